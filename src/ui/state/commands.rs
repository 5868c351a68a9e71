//! The one table of commands, from which the menus, the shortcuts and the list of shortcuts all come.

use egui::{Key, KeyboardShortcut, Modifiers};

use super::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Command {
    NewWindow,
    NewTab,
    Open,
    OpenAsOneRun,
    OpenFolder,
    OpenClipboard,
    AddFile,
    OpenRemote,
    Record,
    RunAgainAndCompare,
    Debug,
    Debugger(DebugControl),
    Compare,
    OpenTrend,
    Save,
    SaveAs,
    Export(Export),
    Reload,
    LoadRange,
    Reveal,
    CloseTab,
    CloseWindow,
    Settings,
    InstallCommandLine,
    Quit,
    Undo,
    Redo,
    Copy,
    Find,
    FindNext,
    FindPrevious,
    Deselect,
    AddBookmark,
    AddNote,
    KeepMeasurement,
    DeleteAnnotation,
    ZoomIn,
    ZoomOut,
    ZoomToSelection,
    ZoomToGpu,
    ZoomToAll,
    Back,
    Forward,
    NextEvent,
    PreviousEvent,
    FollowLink,
    MeasureEvent,
    NextAnnotation,
    PreviousAnnotation,
    ShowNotes,
    FoldAll,
    UnfoldAll,
    ResetTracks,
    ColorByClass,
    ColorByName,
    ColorByStream,
    ColorByProcess,
    ShowMode(Mode),
    ToggleSidebar,
    ToggleInspector,
    ToggleTables,
    SystemAppearance,
    LightAppearance,
    DarkAppearance,
    NextTable,
    PreviousTable,
    NextTab,
    PreviousTab,
    Manual,
    Shortcuts,
    RevealLog,
}

impl Command {
    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        COMMANDS.iter().find(|entry| entry.command == self)?.shortcut
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Export {
    Picture,
    Report,
    Table,
    Chrome,
    Parquet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DebugControl {
    ContinueOrPause,
    StepOver,
    StepInto,
    StepOut,
    Restart,
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Menu {
    File,
    Edit,
    View,
    Go,
    Window,
    Help,
}

impl Menu {
    pub const ALL: [Self; 6] = [Self::File, Self::Edit, Self::View, Self::Go, Self::Window, Self::Help];

    pub fn title(self) -> &'static str {
        self.into()
    }

    pub fn entries(self) -> impl Iterator<Item = &'static Entry> {
        COMMANDS.iter().filter(move |entry| entry.menu == self)
    }
}

pub struct Entry {
    pub command: Command,
    pub menu: Menu,
    /// A menu draws a line between entries of different sections.
    pub section: u8,
    pub label: &'static str,
    /// One without ⌘ or ⌃ is ordinary typing while a text field has the focus.
    pub shortcut: Option<KeyboardShortcut>,
}

const fn entry(
    menu: Menu,
    section: u8,
    command: Command,
    label: &'static str,
    shortcut: Option<KeyboardShortcut>,
) -> Entry {
    Entry { command, menu, section, label, shortcut }
}

const fn key(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

const fn cmd(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

const fn shift_cmd(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), key))
}

const fn alt_cmd(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::ALT), key))
}

const fn ctrl(more: Modifiers, key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::CTRL.plus(more), key))
}

const fn mode(mode: Mode, key: Key) -> Entry {
    entry(Menu::View, 0, Command::ShowMode(mode), mode.title(), cmd(key))
}

/// The Mac's words. See [`for_this_system`].
pub const REVEAL: &str = "Reveal in Finder";

pub static COMMANDS: &[Entry] = &[
    entry(Menu::File, 0, Command::NewWindow, "New Window", cmd(Key::N)),
    entry(Menu::File, 0, Command::NewTab, "New Tab", cmd(Key::T)),
    entry(Menu::File, 0, Command::Open, "Open…", cmd(Key::O)),
    entry(Menu::File, 0, Command::OpenAsOneRun, "Open Files as One Run…", shift_cmd(Key::O)),
    entry(Menu::File, 0, Command::OpenClipboard, "Open from Clipboard", None),
    entry(Menu::File, 0, Command::OpenFolder, "Open Folder…", None),
    entry(Menu::File, 0, Command::AddFile, "Add a File to This Run…", shift_cmd(Key::A)),
    entry(Menu::File, 1, Command::OpenRemote, "Open Remote…", alt_cmd(Key::O)),
    entry(Menu::File, 1, Command::Record, "Record…", shift_cmd(Key::R)),
    entry(Menu::File, 1, Command::RunAgainAndCompare, "Run Again and Compare", alt_cmd(Key::R)),
    entry(Menu::File, 1, Command::Debug, "Debug…", shift_cmd(Key::D)),
    entry(Menu::File, 2, Command::Save, "Save Workspace", cmd(Key::S)),
    entry(Menu::File, 2, Command::SaveAs, "Save Workspace As…", shift_cmd(Key::S)),
    entry(Menu::File, 3, Command::Export(Export::Report), "Export Report…", cmd(Key::E)),
    entry(Menu::File, 3, Command::Export(Export::Picture), "Export View as PNG…", shift_cmd(Key::E)),
    entry(Menu::File, 3, Command::Export(Export::Table), "Export Table as CSV…", alt_cmd(Key::E)),
    entry(Menu::File, 3, Command::Export(Export::Chrome), "Export Chrome JSON…", None),
    entry(Menu::File, 3, Command::Export(Export::Parquet), "Export Parquet Tables…", None),
    entry(Menu::File, 4, Command::Compare, "Compare…", cmd(Key::D)),
    entry(Menu::File, 4, Command::OpenTrend, "Open Folder as a Trend…", None),
    entry(Menu::File, 5, Command::Reload, "Reload", cmd(Key::R)),
    entry(Menu::File, 5, Command::Reveal, REVEAL, shift_cmd(Key::J)),
    entry(Menu::File, 5, Command::LoadRange, "Load a Time Range…", None),
    entry(Menu::File, 5, Command::CloseTab, "Close Tab", cmd(Key::W)),
    entry(Menu::File, 5, Command::CloseWindow, "Close Window", shift_cmd(Key::W)),
    entry(Menu::File, 6, Command::Settings, "Settings…", cmd(Key::Comma)),
    entry(Menu::File, 6, Command::InstallCommandLine, "Install Command Line Tool…", None),
    entry(Menu::File, 7, Command::Quit, "Quit Warpglass", cmd(Key::Q)),
    entry(Menu::Edit, 0, Command::Undo, "Undo", cmd(Key::Z)),
    entry(Menu::Edit, 0, Command::Redo, "Redo", shift_cmd(Key::Z)),
    entry(Menu::Edit, 1, Command::Copy, "Copy", cmd(Key::C)),
    entry(Menu::Edit, 1, Command::Deselect, "Deselect", key(Key::Escape)),
    entry(Menu::Edit, 2, Command::Find, "Find", cmd(Key::F)),
    entry(Menu::Edit, 2, Command::FindNext, "Find Next", cmd(Key::G)),
    entry(Menu::Edit, 2, Command::FindPrevious, "Find Previous", shift_cmd(Key::G)),
    entry(Menu::Edit, 3, Command::AddBookmark, "Add Bookmark", key(Key::B)),
    entry(Menu::Edit, 3, Command::AddNote, "Add Note", key(Key::N)),
    entry(Menu::Edit, 3, Command::KeepMeasurement, "Keep Measurement", key(Key::K)),
    entry(Menu::Edit, 4, Command::DeleteAnnotation, "Delete Bookmark or Note", key(Key::Backspace)),
    mode(Mode::Overview, Key::Num1),
    mode(Mode::Timeline, Key::Num2),
    mode(Mode::Kernels, Key::Num3),
    mode(Mode::Model, Key::Num4),
    mode(Mode::Memory, Key::Num5),
    mode(Mode::Ranks, Key::Num6),
    mode(Mode::Cpu, Key::Num7),
    mode(Mode::Query, Key::Num8),
    entry(Menu::View, 1, Command::ZoomIn, "Zoom In", cmd(Key::Equals)),
    entry(Menu::View, 1, Command::ZoomOut, "Zoom Out", cmd(Key::Minus)),
    entry(Menu::View, 1, Command::ZoomToSelection, "Zoom to Selection", key(Key::F)),
    entry(Menu::View, 1, Command::ZoomToGpu, "Zoom to GPU Activity", cmd(Key::Num9)),
    entry(Menu::View, 1, Command::ZoomToAll, "Zoom to Whole Run", cmd(Key::Num0)),
    entry(Menu::View, 2, Command::FoldAll, "Fold All Groups", None),
    entry(Menu::View, 2, Command::UnfoldAll, "Unfold All Groups", None),
    entry(Menu::View, 2, Command::ResetTracks, "Reset Tracks", None),
    entry(Menu::View, 3, Command::ColorByClass, "Colour by Kernel Class", None),
    entry(Menu::View, 3, Command::ColorByName, "Colour by Name", None),
    entry(Menu::View, 3, Command::ColorByStream, "Colour by Stream", None),
    entry(Menu::View, 3, Command::ColorByProcess, "Colour by Process", None),
    entry(Menu::View, 4, Command::ToggleSidebar, "Full Sidebar", alt_cmd(Key::S)),
    entry(Menu::View, 4, Command::ToggleInspector, "Inspector", cmd(Key::I)),
    entry(Menu::View, 4, Command::ToggleTables, "Drawer", cmd(Key::J)),
    entry(Menu::View, 5, Command::SystemAppearance, "System Appearance", None),
    entry(Menu::View, 5, Command::LightAppearance, "Light Appearance", None),
    entry(Menu::View, 5, Command::DarkAppearance, "Dark Appearance", None),
    entry(Menu::Go, 0, Command::Back, "Back", cmd(Key::OpenBracket)),
    entry(Menu::Go, 0, Command::Forward, "Forward", cmd(Key::CloseBracket)),
    entry(Menu::Go, 1, Command::NextEvent, "Next Event", key(Key::ArrowRight)),
    entry(Menu::Go, 1, Command::PreviousEvent, "Previous Event", key(Key::ArrowLeft)),
    entry(Menu::Go, 1, Command::FollowLink, "Follow Launch Arrow", key(Key::L)),
    entry(Menu::Go, 1, Command::MeasureEvent, "Measure Selected Event", key(Key::M)),
    entry(Menu::Go, 2, Command::NextAnnotation, "Next Bookmark or Note", key(Key::CloseBracket)),
    entry(Menu::Go, 2, Command::PreviousAnnotation, "Previous Bookmark or Note", key(Key::OpenBracket)),
    entry(Menu::Go, 2, Command::ShowNotes, "List Bookmarks and Notes", cmd(Key::B)),
    entry(Menu::Go, 3, Command::Debugger(DebugControl::ContinueOrPause), "Continue or Pause", cmd(Key::Y)),
    entry(Menu::Go, 3, Command::Debugger(DebugControl::StepOver), "Step Over", cmd(Key::K)),
    entry(Menu::Go, 3, Command::Debugger(DebugControl::StepInto), "Step Into", cmd(Key::L)),
    entry(Menu::Go, 3, Command::Debugger(DebugControl::StepOut), "Step Out", shift_cmd(Key::L)),
    entry(Menu::Go, 3, Command::Debugger(DebugControl::Restart), "Restart Program", None),
    // On a Mac a disabled menu item keeps its keys, and ⌘. cancels a query.
    entry(Menu::Go, 3, Command::Debugger(DebugControl::Stop), "Stop Debugging", alt_cmd(Key::Period)),
    entry(Menu::Window, 0, Command::NextTab, "Next Tab", ctrl(Modifiers::NONE, Key::Tab)),
    entry(Menu::Window, 0, Command::PreviousTab, "Previous Tab", ctrl(Modifiers::SHIFT, Key::Tab)),
    entry(Menu::Window, 1, Command::NextTable, "Next Table", alt_cmd(Key::ArrowDown)),
    entry(Menu::Window, 1, Command::PreviousTable, "Previous Table", alt_cmd(Key::ArrowUp)),
    entry(Menu::Help, 0, Command::Manual, "Warpglass Manual", None),
    entry(Menu::Help, 0, Command::Shortcuts, "Keyboard Shortcuts", key(Key::Questionmark)),
    entry(Menu::Help, 1, Command::RevealLog, "Show Log File", None),
];

/// Further keys, which no menu shows. With ⇧ held, most keyboards make a brace of a bracket.
const SECOND_SHORTCUTS: [(Command, Option<KeyboardShortcut>); 6] = [
    (Command::NextTab, shift_cmd(Key::CloseBracket)),
    (Command::NextTab, shift_cmd(Key::CloseCurlyBracket)),
    (Command::NextTab, alt_cmd(Key::ArrowRight)),
    (Command::PreviousTab, shift_cmd(Key::OpenBracket)),
    (Command::PreviousTab, shift_cmd(Key::OpenCurlyBracket)),
    (Command::PreviousTab, alt_cmd(Key::ArrowLeft)),
];

/// What the pointer and held keys do in the timeline, for the list of shortcuts.
pub const GESTURES: [(&str, &str); 8] = [
    ("Zoom about the pointer", "Pinch, ⌘-scroll, W and S"),
    ("Pan", "Two fingers, drag, A and D"),
    ("Scroll the tracks", "Scroll, ↑ and ↓"),
    ("Measure", "Drag on the ruler, or ⇧-drag"),
    ("Zoom to a span", "⌘-drag"),
    ("Fit an event", "Double-click"),
    ("Pin or hide a track", "Right-click its name"),
    ("Reorder a track", "Drag its name"),
];

/// Whether a text field would take these keys for text or for moving in it.
pub fn is_typing(shortcut: KeyboardShortcut) -> bool {
    !shortcut.modifiers.command && !shortcut.modifiers.ctrl
}

/// Takes this frame's shortcuts out of the input.
pub fn pressed(context: &egui::Context) -> Vec<Command> {
    let is_busy = is_busy(context);
    let all = COMMANDS.iter().map(|entry| (entry.command, entry.shortcut)).chain(SECOND_SHORTCUTS);
    let mut entries: Vec<_> = all.filter_map(|(command, shortcut)| Some((command, shortcut?))).collect();
    let is_for_text = |command: Command| matches!(command, Command::Copy | Command::Undo | Command::Redo);
    entries.retain(|(command, shortcut)| !is_busy || (!is_typing(*shortcut) && !is_for_text(*command)));
    // egui lets ⇧⌘G pass for ⌘G, so the shortcut with more modifiers must be asked for first.
    entries.sort_by_key(|(_, shortcut)| !(shortcut.modifiers.shift || shortcut.modifiers.alt));
    context.input_mut(|input| {
        let mut commands: Vec<_> =
            entries.into_iter().filter(|entry| input.consume_shortcut(&entry.1)).map(|entry| entry.0).collect();
        // The system turns ⌘C into an event of its own, and ⌘+ is ⇧⌘= on most keyboards.
        if !is_busy && input.events.contains(&egui::Event::Copy) {
            commands.push(Command::Copy);
        }
        if input.consume_key(Modifiers::COMMAND, Key::Plus) {
            commands.push(Command::ZoomIn);
        }
        commands
    })
}

/// Text with the Mac's symbols for keys spelt out, and its words replaced, on other systems.
pub fn for_this_system(context: &egui::Context, text: &str) -> String {
    if context.os().is_mac() {
        return text.to_owned();
    }
    let spelt = [("⌘-", "Ctrl-"), ("⇧-", "Shift-"), ("⌘", "Ctrl+"), ("⇧", "Shift+"), ("⌥", "Alt+"), ("⌃", "Ctrl+")];
    spelt.iter().fold(text.replace(REVEAL, "Show in Folder"), |text, (symbol, word)| text.replace(symbol, word))
}

pub fn shortcut_text(context: &egui::Context, shortcut: KeyboardShortcut) -> String {
    let Modifiers { alt, ctrl, shift, command, .. } = shortcut.modifiers;
    let symbols =
        [(ctrl, "⌃"), (alt, "⌥"), (shift, "⇧"), (command, "⌘")].into_iter().filter(|held| held.0).map(|held| held.1);
    let key = key_text(shortcut.logical_key, context.os().is_mac());
    for_this_system(context, &symbols.chain([key]).collect::<String>())
}

pub fn key_text(key: Key, is_mac: bool) -> &'static str {
    match key {
        Key::ArrowLeft => "←",
        Key::ArrowRight => "→",
        Key::ArrowUp => "↑",
        Key::ArrowDown => "↓",
        Key::Escape => "Esc",
        Key::Backspace if is_mac => "Delete",
        Key::Equals => "+",
        other => other.symbol_or_name(),
    }
}

/// Whether a text field, a menu or a dialog has the keyboard.
pub fn is_busy(context: &egui::Context) -> bool {
    context.text_edit_focused()
        || egui::Popup::is_any_open(context)
        || context.memory(|memory| memory.top_modal_layer().is_some())
}
