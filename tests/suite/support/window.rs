//! Drives the real app without a display. Jobs run inline, and pictures come from the CPU rasteriser.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use egui::{Event, Key, Modifiers, OutputCommand, Pos2, Rect, Role, pos2};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, SnapshotOptions, TestRenderer};
use warpglass::base::Nanos;
use warpglass::model::{EventId, Trace};
use warpglass::ui::app::{App, Content, Origin, Tab, WindowFrame};
use warpglass::ui::kit::services::{Pick, Services};
use warpglass::ui::kit::theme;
use warpglass::ui::modes::document::Document;
use warpglass::ui::offscreen::raster::Rasteriser;
use warpglass::ui::state::settings::Settings;
use warpglass::ui::state::{Action, View};

struct Cpu(Rasteriser);

impl TestRenderer for Cpu {
    fn handle_delta(&mut self, delta: &mut egui::TexturesDelta) {
        self.0.update(delta);
    }

    fn render(&mut self, context: &egui::Context, output: &egui::FullOutput) -> Result<image::RgbaImage, String> {
        let picture = self.0.draw(context, output);
        Ok(image::RgbaImage::from_raw(picture.width as u32, picture.height as u32, picture.rgba).unwrap())
    }
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

/// A built-in sample as a file, which tests can use without the corpus.
pub fn sample(name: &str) -> PathBuf {
    let extension = if name == "transformer" { "json" } else { "sqlite" };
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("samples/{name}.{extension}.zst"))
}

/// Stands in for the system's file dialogs.
#[derive(Default)]
struct Dialogs {
    answer: Vec<PathBuf>,
    shown: Vec<Pick>,
}

/// Each action runs frames until the window is at rest, and fails if it never is.
pub struct Window {
    pub harness: Harness<'static, Option<App>>,
    clipboard: Rc<RefCell<String>>,
    dialogs: Arc<Mutex<Dialogs>>,
}

impl Window {
    /// On the first screen.
    pub fn new() -> Self {
        let dialogs = Arc::<Mutex<Dialogs>>::default();
        let shared = Arc::clone(&dialogs);
        let window = Self::with(move |context| {
            let (mut services, dialogs) = (Services::headless(context), Arc::clone(&shared));
            services.picker = Arc::new(move |pick, reply| {
                let mut dialogs = dialogs.lock().unwrap();
                dialogs.shown.push(pick);
                reply(std::mem::take(&mut dialogs.answer));
            });
            // Whatever nsys or nvdisasm this machine has is not run.
            services.remote.config.nsys = None;
            services.remote.config.nvdisasm = None;
            App::new(services, Settings::default(), WindowFrame::default())
        });
        Self { dialogs, ..window }
    }

    pub fn with(make: impl Fn(&egui::Context) -> App + 'static) -> Self {
        let clipboard = Rc::new(RefCell::new(String::new()));
        let copied = Rc::clone(&clipboard);
        let show = move |ui: &mut egui::Ui, app: &mut Option<App>| {
            // The harness keeps a margin, which the real window does not have.
            let whole = ui.ctx().content_rect();
            let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(whole));
            ui.set_clip_rect(whole);
            app.get_or_insert_with(|| make(ui.ctx())).show(&mut ui);
            for command in ui.output(|output| output.commands.clone()) {
                if let OutputCommand::CopyText(text) = command {
                    copied.replace(text);
                }
            }
        };
        let builder = Harness::builder().with_size([1440.0, 900.0]).with_os(egui::os::OperatingSystem::Mac);
        let builder = builder.with_max_steps(60).with_step_dt(0.05).with_render_cursor(false).allow_missing_glyphs();
        let harness =
            builder.with_context_setup(theme::install).renderer(Cpu(Rasteriser::default())).build_ui_state(show, None);
        Self { harness, clipboard, dialogs: Arc::default() }
    }

    pub fn showing(trace: impl Fn() -> Trace + 'static) -> Self {
        Self::with(move |context| {
            let mut app = App::new(Services::headless(context), Default::default(), Default::default());
            app.add_run(Origin::Files(vec!["built".into()]), warpglass::ui::state::OpenRun::of_trace(trace()));
            app
        })
    }

    pub fn opened(path: &Path) -> Self {
        let mut window = Self::new();
        window.drop_files(&[path]);
        window
    }

    pub fn settle(&mut self) {
        self.harness.run();
    }

    /// Reloads a run of the first tab in a job that never ends, and clicks Cancel.
    pub fn cancel_load(&mut self, run_of: impl FnOnce(&mut Tab) -> &mut Tab) {
        let services = Services::headless(&self.harness.ctx);
        let (job, _finish) = services.jobs.job();
        let progress = job.progress.clone();
        let run = run_of(&mut self.app_mut().tabs[0]);
        run.reload(&services);
        run.content = Content::Loading { job };
        self.harness.step();
        self.harness.get_by_label("Cancel").click();
        self.harness.run_steps(3);
        assert!(progress.check().is_err());
        self.settle();
    }

    /// What the user picks in the next file dialog. Without this, a dialog is cancelled.
    pub fn will_pick(&self, path: &Path) {
        self.dialogs.lock().unwrap().answer = vec![path.to_owned()];
    }

    /// The file dialogs that were shown so far.
    pub fn dialogs_shown(&self) -> Vec<Pick> {
        self.dialogs.lock().unwrap().shown.clone()
    }

    pub fn drop_files(&mut self, paths: &[&Path]) {
        let dropped = paths.iter().map(|path| Arc::new(Dropped(path.to_path_buf())) as egui::DroppedFileHandle);
        self.harness.input_mut().dropped_files.extend(dropped);
        self.settle();
    }

    pub fn app(&self) -> &App {
        self.harness.state().as_ref().unwrap()
    }

    pub fn app_mut(&mut self) -> &mut App {
        self.harness.state_mut().as_mut().unwrap()
    }

    pub fn document(&self) -> &Document {
        self.app().document().unwrap()
    }

    pub fn view(&self) -> &View {
        &self.document().view
    }

    pub fn trace(&self) -> &Trace {
        &self.document().run.trace
    }

    pub fn apply(&mut self, action: Action) {
        self.app_mut().document_mut().unwrap().apply(action);
        self.settle();
    }

    /// Picks an entry of the toolbar's scope menu.
    pub fn choose_scope(&mut self, title: &str) {
        self.click("Scope: ");
        self.click(title);
    }

    pub fn clipboard(&self) -> String {
        self.clipboard.borrow().clone()
    }

    /// Whether any control's name holds this text.
    pub fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// The names of the controls of one role, from top to bottom. A table's rows are [`Role::Row`].
    pub fn names(&self, role: Role) -> Vec<String> {
        let mut nodes: Vec<_> = self.harness.query_all_by_role(role).collect();
        nodes.sort_by(|a, b| a.rect().top().total_cmp(&b.rect().top()));
        nodes.iter().map(|node| node.accesskit_node().label().unwrap_or_default()).collect()
    }

    /// The name of the table row that is marked.
    pub fn selected_row(&self) -> Option<String> {
        self.marked_rows().into_iter().next()
    }

    /// Those of all tables on show.
    pub fn marked_rows(&self) -> Vec<String> {
        let is_marked =
            |node: &egui_kittest::Node<'_>| node.accesskit_node().toggled() == Some(egui::accesskit::Toggled::True);
        let marked = self.harness.query_all_by_role(Role::Row).filter(is_marked);
        marked.filter_map(|node| node.accesskit_node().label()).collect()
    }

    /// Clicks the tab of exactly this title, which a heading may have too.
    pub fn click_tab(&mut self, title: &str) {
        self.click_at(self.harness.get_by_role_and_label(Role::Tab, title).rect().center());
    }

    /// Of the control with exactly this name, or else the first whose name holds it.
    pub fn rect(&self, name: &str) -> Rect {
        let found = self.harness.query_all_by_label(name).chain(self.harness.query_all_by_label_contains(name)).next();
        found.unwrap_or_else(|| panic!("nothing is called {name:?}")).rect()
    }

    pub fn click(&mut self, name: &str) {
        self.click_at(self.rect(name).center());
    }

    pub fn click_at(&mut self, position: Pos2) {
        self.clicks(position, egui::PointerButton::Primary, 1);
    }

    pub fn clicks(&mut self, pos: Pos2, button: egui::PointerButton, count: usize) {
        // Long enough after the click before not to count as its double.
        let later = self.harness.ctx.input(|input| input.time) + 1.0;
        self.harness.input_mut().time = Some(later);
        self.harness.step();
        // From there the clock runs on by itself.
        self.harness.input_mut().time = None;
        self.harness.hover_at(pos);
        for pressed in [true, false].repeat(count) {
            self.harness.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        }
        self.settle();
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2, modifiers: Modifiers) {
        let button =
            |pos, pressed| Event::PointerButton { pos, button: egui::PointerButton::Primary, pressed, modifiers };
        let moves = [from.lerp(to, 0.5), to].map(Event::PointerMoved);
        let start = [Event::ModifiersChanged(modifiers), Event::PointerMoved(from), button(from, true)];
        let end = [button(to, false), Event::ModifiersChanged(Modifiers::NONE)];
        start.into_iter().chain(moves).chain(end).for_each(|event| self.harness.event(event));
        self.settle();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Clicks a text field and types into it.
    pub fn type_into(&mut self, field: &str, text: &str) {
        self.click(field);
        self.harness.event(Event::Text(text.to_owned()));
        self.settle();
    }

    /// Where `time` is in the first lane of a track.
    pub fn point(&self, track: &str, time: Nanos) -> Pos2 {
        let timeline = self.rect("Timeline");
        pos2(
            timeline.left() + self.view().viewport.position(time) as f32 * timeline.width(),
            self.rect(track).top() + 11.0,
        )
    }

    /// The events whose short name is `name`, by start.
    pub fn events(&self, name: &str) -> Vec<EventId> {
        let trace = self.trace();
        trace.select(|event| trace.short_name(event.name) == name)
    }

    /// Compares the picture with `tests/snapshots/NAME.png`; `UPDATE_SNAPSHOTS=1` records it.
    pub fn snapshot(&mut self, name: &str) {
        self.harness.remove_cursor();
        self.settle();
        // Processors round the edges of glyphs a little differently.
        self.harness.snapshot_options(name, &SnapshotOptions::new().threshold(2.0).max_failed_pixels(40));
    }
}
