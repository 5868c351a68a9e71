//! The whole window: its tabs, and the requests and commands that open, close and switch them.

mod adding;
mod bars;
mod choose_range;
mod choose_runs;
mod closing;
mod collecting;
pub mod debug;
mod debugging;
mod dialogs;
mod different_runs;
mod export;
mod inbox;
mod locating;
mod merging;
mod notice;
mod pasting;
mod persist;
mod picking;
mod picture;
mod preview;
mod recordings;
mod recovery;
pub mod remote;
mod remote_sheets;
mod restoring;
mod saving;
mod settings_sheet;
mod sidebar;
mod tab;
mod tab_titles;
mod toolbar;
mod trends;
mod welcome;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{CentralPanel, Frame, ThemePreference, Ui};

pub use self::closing::Closing;
use self::dialogs::Dialog;
pub use self::inbox::{Inbox, Request};
pub use self::picture::picture;
pub use self::restoring::StoredTabs;
use self::saving::Afterwards;
pub use self::tab::{Content, Tab};
pub use self::toolbar::TAB_BAR_HEIGHT;
use super::kit::colors::ColorBy;
use super::kit::services::{Pick, Services};
use super::kit::source;
use super::kit::theme::{self, palette};
use super::modes::compare;
use super::modes::document::Document;
use super::state::OpenRun;
use super::state::commands::{self, Command};
use super::state::settings::{Appearance, Settings};
pub use crate::session::origin::Origin;
use crate::session::workspace::has_extension;

/// What the system's window frame leaves to the app.
#[derive(Clone, Copy, Debug, Default)]
pub struct WindowFrame {
    /// Whether to draw a menu bar, where the system has none.
    pub draws_menu: bool,
    /// The room for the window's own buttons, if the tab bar doubles as the title bar.
    pub title_bar_inset: f32,
}

/// What only the program around the app can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PlatformRequest {
    /// Show a file in the system's file manager.
    Reveal(PathBuf),
    RevealLog,
    ShowManual,
    InstallCommandLine,
    NewWindow,
    /// Nothing in this window would be lost by it any more.
    Close(Closing),
    /// Zoom or minimise the window, as the user has set for a double click on a title bar.
    DoubleClickTitleBar,
}

pub struct App {
    pub settings: Settings,
    pub inbox: Inbox,
    pub platform_requests: Vec<PlatformRequest>,
    pub tabs: Vec<Tab>,
    /// `None` shows the first screen.
    pub active: Option<usize>,
    pub frame: WindowFrame,
    /// Whether a drag that began now would belong to a control in the title bar, and so must not move the window.
    pub is_on_title_control: bool,
    services: Services,
    dialog: Option<Dialog>,
    picking: Option<picking::Picking>,
    renaming: Option<tab_titles::Renaming>,
    tabs_opened: u64,
    remote: remote_sheets::RemoteState,
    exports: export::Exports,
    collecting: Option<collecting::Collecting>,
    recovery: recovery::Recovery,
}

impl App {
    /// Call before the first frame.
    pub fn new(services: Services, settings: Settings, frame: WindowFrame) -> Self {
        theme::install(&services.context);
        let inbox = Inbox::default();
        let mut app = Self {
            settings,
            inbox,
            platform_requests: Vec::new(),
            tabs: Vec::new(),
            active: None,
            services,
            frame,
            is_on_title_control: false,
            dialog: None,
            picking: None,
            renaming: None,
            tabs_opened: 0,
            remote: remote_sheets::RemoteState::default(),
            exports: export::Exports::default(),
            collecting: None,
            recovery: recovery::Recovery::default(),
        };
        app.apply_settings();
        app
    }

    pub fn show(&mut self, ui: &mut Ui) {
        self.take_input(ui.ctx());
        if self.frame.draws_menu {
            self.menu_bar(ui);
        }
        self.toolbar(ui);
        self.status_bar(ui);
        self.sidebar(ui);
        self.offer_recovered_notes(ui);
        let view = ui.available_rect_before_wrap();
        CentralPanel::default().frame(Frame::new().fill(palette(ui).canvas)).show(ui, |ui| self.show_tab(ui));
        self.show_exports(ui.ctx(), view);
        self.show_what_if(ui.ctx());
        self.show_dialog(ui.ctx());
        self.show_remote_dialogs(ui.ctx());
        dialogs::drop_overlay(ui, self.can_add_files());
        self.update_recovery_copies();
        self.settings.source_folders = source::folders(ui.ctx());
    }

    /// Takes the results of jobs and starts those that follow. Call it also while the window is covered.
    pub fn poll(&mut self) {
        self.take_picked();
        self.poll_workspaces();
        for tab in &mut self.tabs {
            match (tab.poll(&self.services), &tab.workspace, &tab.origin) {
                (true, Some(path), _) => self.settings.remember(std::slice::from_ref(path)),
                (true, None, Origin::Files(paths)) => self.settings.remember(paths),
                _ => {}
            }
        }
        self.reopen_workspaces();
        self.follow_additions();
        self.poll_remote();
        self.poll_debugging();
        self.poll_exports();
    }

    /// Whether a load, a recording or an export is under way.
    pub fn is_working(&self) -> bool {
        let is_loading = self.tabs.iter().flat_map(Tab::runs).any(|run| matches!(run.content, Content::Loading { .. }));
        is_loading || self.unfinished_work().is_some()
    }

    /// Call after `settings` has been changed from outside.
    pub fn apply_settings(&mut self) {
        self.set_appearance(self.settings.appearance);
        source::set_folders(&self.services.context, self.settings.source_folders.clone());
        if self.settings.cache_mb.is_some() {
            self.services.remote.config.cache_bytes = crate::remote::cache_bytes(self.settings.cache_mb);
        }
    }

    pub fn active_tab(&self) -> Option<&Tab> {
        self.tabs.get(self.active?)
    }

    pub fn active_tab_mut(&mut self) -> Option<&mut Tab> {
        self.tabs.get_mut(self.active?)
    }

    /// The document on show.
    pub fn document(&self) -> Option<&Document> {
        self.active_tab()?.document()
    }

    pub fn document_mut(&mut self) -> Option<&mut Document> {
        self.active_tab_mut()?.document_mut()
    }

    /// Shows a run that is already loaded.
    pub fn add_run(&mut self, origin: Origin, run: OpenRun) -> Option<&mut Document> {
        self.add_tab(|id, services| Tab::of_run(id, origin, Arc::new(run), services));
        self.document_mut()
    }

    pub fn is_enabled(&self, command: Command) -> bool {
        use Command as C;
        match command {
            C::Open | C::OpenAsOneRun | C::OpenFolder | C::OpenClipboard | C::Shortcuts => true,
            C::SystemAppearance | C::LightAppearance | C::DarkAppearance | C::Compare | C::OpenTrend => true,
            C::OpenRemote | C::Record | C::Manual | C::InstallCommandLine => true,
            C::NewWindow | C::NewTab | C::CloseTab | C::CloseWindow | C::Settings | C::Quit => true,
            C::Debug => true,
            C::Debugger(control) => self.debugger().is_some_and(|page| page.allows(control)),
            C::RunAgainAndCompare => self.can_run_again_and_compare(),
            C::LoadRange => self
                .active_tab()
                .is_some_and(|tab| matches!(&tab.content, Content::Open(it) if it.run.trace.has_timeline())),
            C::Save | C::SaveAs => self.active_tab().is_some_and(Tab::can_be_saved),
            C::Reload => self.active_tab().is_some_and(|tab| tab.origin.can_be_read_again()),
            C::AddFile => self.can_add_files(),
            C::ToggleSidebar | C::ShowMode(_) => self.has_sidebar(),
            C::Export(what) => self.can_export(what),
            C::RevealLog => true,
            C::Reveal => self.local_file().is_some(),
            C::NextTab | C::PreviousTab => !self.tabs.is_empty(),
            _ => self.document().is_some_and(|document| document.is_enabled(command)),
        }
    }

    /// Whether a command that has a tick in its menu is on; `None` for the others.
    pub fn is_on(&self, command: Command) -> Option<bool> {
        let color_by = self.document().map_or(ColorBy::Class, |document| document.view.color_by);
        Some(match command {
            Command::ColorByClass => color_by == ColorBy::Class,
            Command::ColorByName => color_by == ColorBy::Name,
            Command::ColorByStream => color_by == ColorBy::Stream,
            Command::ColorByProcess => color_by == ColorBy::Process,
            Command::ShowMode(mode) => self.mode() == Some(mode),
            Command::ToggleSidebar => !self.folds_sidebar(),
            Command::ToggleInspector => self.settings.layout.shows_inspector,
            Command::ToggleTables => self.settings.layout.shows_tables,
            Command::SystemAppearance => self.settings.appearance == Appearance::System,
            Command::LightAppearance => self.settings.appearance == Appearance::Light,
            Command::DarkAppearance => self.settings.appearance == Appearance::Dark,
            _ => return None,
        })
    }

    /// The first file of the tab on show that is on this machine.
    fn local_file(&self) -> Option<&PathBuf> {
        self.active_tab()?.origin.paths().iter().find(|path| matches!(crate::remote::Location::parse(path), Ok(None)))
    }

    fn take_input(&mut self, context: &egui::Context) {
        let dropped: Vec<PathBuf> =
            context.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        let mut requests = self.inbox.take(&self.services.jobs.wake);
        if !dropped.is_empty() {
            self.drop_files(dropped);
        }
        requests.extend(commands::pressed(context).into_iter().map(Request::Command));
        for request in requests {
            self.handle(request);
        }
        self.take_pasted(context);
        self.poll();
    }

    fn handle(&mut self, request: Request) {
        match request {
            Request::Offer(paths) if matches!(self.dialog, Some(Dialog::ChooseRuns(_))) => {
                self.offer_for_comparison(paths)
            }
            Request::Compare(origins) => self.compare(origins),
            Request::Trend(runs) => self.add_trend(runs),
            Request::TrendOfFolders(folders) => self.add_trend_of_folders(&folders),
            Request::ChooseRun(side, origin) => self.choose_run(side, origin),
            Request::PickRun(side) => {
                self.pick(Pick::Files, move |paths| Request::ChooseRun(side, Origin::Files(paths)))
            }
            Request::SetBaseline(tab, baseline) => self.set_baseline(tab, baseline),
            Request::PickBaseline(tab) => {
                self.pick(Pick::Files, move |paths| Request::SetBaseline(tab, Some(Origin::Files(paths))))
            }
            Request::Offer(paths) => self.offer(paths),
            Request::Open(origin) => self.open(origin),
            Request::AddFiles(tab, paths) => self.add_files(tab, paths),
            Request::Command(command) if self.is_enabled(command) => self.command(command),
            Request::Command(_) => {}
            Request::SelectTab(index) => self.active = index.filter(|&index| index < self.tabs.len()),
            Request::CloseTab(index) => self.close_tab(index),
            Request::Close(closing) => self.close(closing),
            Request::Alert { title, message } => self.alert(&title, message),
            Request::LoadRange(range) => {
                if let Some(index) = self.active {
                    self.tabs[index].show_range(range);
                }
            }
            Request::Debug(launch) => self.debug(*launch),
            Request::ClearRecent => self.settings.recent.clear(),
        }
    }

    /// A workspace always gets a tab of its own. About several other files the user is asked.
    fn offer(&mut self, paths: Vec<PathBuf>) {
        let (workspaces, traces): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_named_as_workspace(path));
        for path in workspaces {
            self.open_workspace(path);
        }
        match traces.len() {
            0 => {}
            1 => self.open(Origin::Files(traces)),
            _ => self.dialog = Some(Dialog::HowToOpen(traces)),
        }
    }

    fn open(&mut self, origin: Origin) {
        match origin.paths() {
            [path] if is_named_as_workspace(path) => self.open_workspace(path.clone()),
            _ => self.add_tab(|id, services| Tab::open(id, origin, services)),
        }
    }

    fn command(&mut self, command: Command) {
        let count = self.tabs.len();
        match command {
            Command::NewWindow => self.platform_requests.push(PlatformRequest::NewWindow),
            Command::NewTab => self.active = None,
            Command::CloseWindow => self.close(Closing::Window),
            Command::Quit => self.close(Closing::App),
            Command::Settings => self.open_settings(),
            Command::InstallCommandLine => self.platform_requests.push(PlatformRequest::InstallCommandLine),
            Command::Manual => self.platform_requests.push(PlatformRequest::ShowManual),
            Command::Open => self.pick(Pick::Files, Request::Offer),
            Command::OpenAsOneRun => self.pick(Pick::Files, |paths| Request::Open(Origin::Files(paths))),
            Command::OpenFolder => self.pick(Pick::Folder, Request::Offer),
            Command::OpenClipboard => {
                // The text arrives as a paste in the next frame, which a focused text field would take.
                self.services.context.memory_mut(|memory| memory.stop_text_input());
                self.services.context.send_viewport_cmd(egui::ViewportCommand::RequestPaste);
            }
            Command::AddFile => self.pick_files_to_add(),
            Command::Compare => self.ask_for_runs(),
            Command::OpenTrend => self.pick(Pick::Folder, Request::TrendOfFolders),
            Command::Export(what) => self.export(what),
            Command::OpenRemote => self.open_remote(),
            Command::Record => self.open_recorder(),
            Command::Debug => self.ask_what_to_debug(None, Vec::new()),
            Command::Debugger(control) => self.control_debugger(control),
            Command::RunAgainAndCompare => self.run_again_and_compare(),
            Command::Save => self.save(Afterwards::Stay),
            Command::SaveAs => self.save_as(Afterwards::Stay),
            Command::Reload => {
                if let Some(index) = self.active {
                    self.reload(index);
                }
            }
            Command::ShowMode(mode) => self.show_mode(mode),
            Command::ShowNotes => self.show_notes(),
            Command::CloseTab => match self.active {
                Some(index) => self.close_tab(index),
                // The first screen stands for a new tab.
                None if count > 0 => self.active = Some(count - 1),
                None => self.close(Closing::Window),
            },
            Command::Reveal => self.platform_requests.extend(self.local_file().cloned().map(PlatformRequest::Reveal)),
            Command::RevealLog => self.platform_requests.push(PlatformRequest::RevealLog),
            Command::NextTab => self.active = Some(self.active.map_or(0, |index| (index + 1) % count)),
            Command::PreviousTab => self.active = Some((self.active.unwrap_or(0) + count - 1) % count),
            Command::ToggleSidebar => self.settings.layout.folds_sidebar = Some(!self.folds_sidebar()),
            Command::ToggleInspector => self.settings.layout.shows_inspector ^= true,
            Command::ToggleTables => self.settings.layout.shows_tables ^= true,
            Command::SystemAppearance => self.set_appearance(Appearance::System),
            Command::LightAppearance => self.set_appearance(Appearance::Light),
            Command::DarkAppearance => self.set_appearance(Appearance::Dark),
            Command::LoadRange => self.dialog = Some(Dialog::ChooseRange(self.range_to_offer())),
            Command::Shortcuts => self.dialog = Some(Dialog::Shortcuts),
            _ => {
                if let Some(document) = self.document_mut() {
                    document.command(command);
                }
            }
        }
    }

    fn add_tab(&mut self, make: impl FnOnce(u64, &Services) -> Tab) {
        let id = self.new_tab_id();
        self.active = Some(self.tabs.len());
        self.tabs.push(make(id, &self.services));
    }

    fn new_tab_id(&mut self) -> u64 {
        self.tabs_opened += 1;
        self.tabs_opened
    }

    fn reload(&mut self, index: usize) {
        let tab = &mut self.tabs[index];
        match tab.origin.paths() {
            // It has not come as far as its traces.
            [path] if !tab.can_be_saved() && is_named_as_workspace(path) => {
                *tab = Tab::of_workspace(tab.id, path.clone(), &self.services)
            }
            _ => tab.reload(&self.services),
        }
    }

    fn show_notes(&mut self) {
        match self.active_tab_mut().map(|tab| &mut tab.content) {
            Some(Content::Comparison(compare)) => compare.apply(compare::Action::ShowPane(compare::Pane::Notes)),
            Some(Content::Open(document)) => {
                document.view.show_pane(super::state::Pane::Notes);
                self.settings.layout.shows_tables = true;
            }
            _ => {}
        }
    }

    fn set_appearance(&mut self, appearance: Appearance) {
        self.settings.appearance = appearance;
        self.services.context.set_theme(match appearance {
            Appearance::System => ThemePreference::System,
            Appearance::Light => ThemePreference::Light,
            Appearance::Dark => ThemePreference::Dark,
        });
    }

    fn show_tab(&mut self, ui: &mut Ui) {
        let Some(index) = self.active else { return self.welcome(ui) };
        if self.show_export_page(ui) {
            return;
        }
        if matches!(self.tabs[index].content, Content::Locating(_)) {
            return self.show_locating(ui, index);
        }
        self.show_strips(ui);
        ui.push_id(self.tabs[index].id, |ui| {
            if self.show_notice(ui, index) {
                return;
            }
            match &mut self.tabs[index].content {
                Content::Locating(_) | Content::Loading { .. } | Content::Failed(_) => {}
                Content::Comparison(compare) => compare.show(ui),
                Content::Trend(trend) => {
                    if let Some(runs) = trend.show(ui, &self.services) {
                        self.inbox.post(Request::Compare(runs));
                    }
                }
                Content::Debugger(page) => page.show(ui),
                Content::Open(document) => document.show(ui, &mut self.settings.layout),
            }
        });
    }
}

/// Only a job may open a file, as that can wait for a privacy prompt or for iCloud. It finds the workspaces of other names.
fn is_named_as_workspace(path: &Path) -> bool {
    has_extension(path) && !path.is_dir()
}
