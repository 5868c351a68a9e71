//! What surrounds the app: files from the system, the menu bar, stored settings, and the real window.

mod documents;
mod menu;
#[cfg(target_os = "linux")]
mod real_window;
mod stored;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use egui_kittest::Harness;
use warpglass::desktop::arrivals::Arrivals;
use warpglass::desktop::platform::menu::{Action, Edit, Item, NativeMenu, recent_items};
use warpglass::desktop::shell::{Shell, ShellConfig};
use warpglass::desktop::stored::Stored;
use warpglass::ui::app::App;
use warpglass::ui::kit::services::Services;
use warpglass::ui::kit::theme;

/// Stands in for AppKit.
#[derive(Default)]
struct System {
    chosen: Vec<Action>,
    forwarded: Vec<Edit>,
    recent: Vec<Item>,
}

thread_local! {
    /// What the shell has logged since its launch. Each test has a thread of its own.
    static LOG: RefCell<Vec<String>> = RefCell::default();
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("warpglass")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            LOG.with_borrow_mut(|log| log.push(record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

fn logged() -> Vec<String> {
    LOG.with_borrow(Vec::clone)
}

struct MenuBar(Rc<RefCell<System>>);

impl NativeMenu for MenuBar {
    fn take_chosen(&mut self) -> Vec<Action> {
        std::mem::take(&mut self.0.borrow_mut().chosen)
    }

    fn forward(&self, edit: Edit) {
        self.0.borrow_mut().forwarded.push(edit);
    }

    fn reflect(&mut self, app: &App) {
        self.0.borrow_mut().recent = recent_items(app);
    }
}

/// The shell as on a Mac, from a launch to its first rest.
struct Launched {
    harness: Harness<'static, Option<Shell>>,
    system: Rc<RefCell<System>>,
}

impl Launched {
    /// Settings are kept in `folder`.
    fn new(folder: &Path, arrivals: &Arrivals) -> Self {
        let _ = log::set_logger(&Logger);
        log::set_max_level(log::LevelFilter::Info);
        LOG.take();
        let system = Rc::<RefCell<System>>::default();
        let (settings_file, arrivals, shared) = (folder.join("settings.json"), arrivals.clone(), Rc::clone(&system));
        let show = move |ui: &mut egui::Ui, shell: &mut Option<Shell>| {
            let start = || {
                Shell::new(ShellConfig {
                    services: Services::headless(ui.ctx()),
                    arrivals: arrivals.clone(),
                    menu: Some(Box::new(MenuBar(Rc::clone(&shared)))),
                    stored: Stored::read(&settings_file).unwrap_or_default(),
                    settings_file: settings_file.clone(),
                })
            };
            shell.get_or_insert_with(start).show(ui);
        };
        let builder = Harness::builder().with_size([1200.0, 700.0]).with_os(egui::os::OperatingSystem::Mac);
        let builder = builder.with_max_steps(60).allow_missing_glyphs().with_context_setup(theme::install);
        Self { harness: builder.build_ui_state(show, None), system }
    }

    fn shell(&mut self) -> &mut Shell {
        self.harness.state_mut().as_mut().unwrap()
    }

    fn app(&mut self) -> &mut App {
        &mut self.shell().app
    }

    fn tabs(&mut self) -> Vec<String> {
        self.app().tabs.iter().map(|tab| tab.title()).collect()
    }

    /// Picks an item from the menu bar by its label.
    fn choose(&mut self, label: &str) {
        let recent = self.system.borrow().recent.clone();
        let items =
            warpglass::ui::state::commands::Menu::ALL.into_iter().flat_map(warpglass::desktop::platform::menu::items);
        let action = items.chain(recent).find_map(|item| match item {
            Item::Choice(choice) if choice.label == label => Some(choice.action),
            _ => None,
        });
        self.system.borrow_mut().chosen.push(action.unwrap_or_else(|| panic!("no item is called {label}")));
        self.harness.run();
    }
}

/// Writes a trace of one event.
fn profile(folder: &Path, name: &str) -> PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, r#"[{"name": "step", "ph": "X", "pid": 1, "tid": 1, "ts": 0, "dur": 5}]"#).unwrap();
    path.canonicalize().unwrap()
}
