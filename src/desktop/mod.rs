//! The real window: eframe around the shell.

pub mod arrivals;
pub mod failure;
mod file_dialogs;
mod graphics;
pub mod log_file;
pub mod platform;
pub mod shell;
pub mod stored;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use egui::{IconData, Rangef, ViewportBuilder};

use self::arrivals::Arrivals;
use self::failure::Failures;
use self::shell::{Shell, ShellConfig};
use self::stored::{Geometry, SMALLEST_WINDOW, Stored};
use crate::base::fs::folders;
use crate::base::jobs::{Panicked, Threading};
use crate::ui::app::{PlatformRequest, Request, TAB_BAR_HEIGHT};
use crate::ui::kit::services::Services;

/// From the left edge of the window to its close button, on a Mac.
const WINDOW_BUTTONS_MARGIN: f32 = 16.0;

struct Window {
    shell: Shell,
    failures: Failures,
}

impl eframe::App for Window {
    /// This runs also while the window is in the Dock.
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        self.shell.app.guard_closing(context);
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        if ui.ctx().cumulative_frame_nr() > 0 {
            self.failures.note_drawn();
        }
        frame.set_traffic_lights_position(ui.ctx(), Rangef::new(0.0, TAB_BAR_HEIGHT), WINDOW_BUTTONS_MARGIN);
        // A panic that rayon brings here from another thread passes the panic hook by.
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.shell.show(ui))) {
            self.failures.give_up(&Panicked::from(&*panic).to_string());
        }
        for request in std::mem::take(&mut self.shell.app.platform_requests) {
            reveal(&match request {
                PlatformRequest::Reveal(path) => path,
                PlatformRequest::RevealLog => log_file::path(),
            });
        }
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.shell.save();
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no display to open the window on; `warpglass --help` lists the commands that need none")]
pub struct NoDisplay;

/// Runs until the window is closed. Any other failure is shown in a dialog and ends the program.
pub fn run(requests: Vec<Request>) -> Result<(), NoDisplay> {
    log_file::start();
    let arrivals = Arrivals::default();
    let failures = Failures::watch(arrivals.clone());
    for request in requests {
        arrivals.inbox.post(request);
    }
    let from_system = arrivals.clone();
    platform::listen_for_documents(move |paths| from_system.receive(paths));

    let settings_file = folders::settings().join("settings.json");
    let stored = Stored::read(&settings_file).unwrap_or_else(|error| {
        log::warn!("using the default settings in place of {}: {error}", settings_file.display());
        Stored::default()
    });
    let options = options(stored.window);
    let create: eframe::AppCreator<'_> = Box::new(|creation| {
        log::info!("drawing with {}", graphics::describe(creation));
        let context = creation.egui_ctx.clone();
        let menu = platform::install_menu(&context).unwrap_or_else(|error| {
            log::warn!("the menu is inside the window, for want of a menu bar: {error}");
            None
        });
        let services = Services { picker: Arc::new(file_dialogs::pick), ..Services::headless(&context) }
            .with_threading(Threading::Background);
        let mut shell = Shell::new(ShellConfig { services, arrivals, menu, settings_file, stored });
        shell.app.answer_ssh_questions(std::env::current_exe()?);
        Ok(Box::new(Window { shell, failures: failures.clone() }))
    });
    match eframe::run_native("Warpglass", options, create) {
        Ok(()) => Ok(()),
        Err(eframe::Error::WinitEventLoop(error)) => {
            log::error!("{error}");
            Err(NoDisplay)
        }
        Err(error) => failures.give_up(&error.to_string()),
    }
}

fn options(window: Geometry) -> eframe::NativeOptions {
    let viewport = ViewportBuilder::default()
        .with_inner_size(egui::Vec2::from(window.size).max(SMALLEST_WINDOW.into()))
        .with_min_inner_size(SMALLEST_WINDOW)
        .with_maximized(window.is_maximized)
        // On a Mac the tab bar doubles as the title bar.
        .with_fullsize_content_view(true)
        .with_titlebar_shown(false)
        .with_title_shown(false)
        // Without an empty icon, eframe paints its own over the bundle's in the Dock.
        .with_icon(IconData::default());
    let mut options = eframe::NativeOptions { viewport, renderer: graphics::chosen_renderer(), ..Default::default() };
    graphics::ask_for_little(&mut options.wgpu_options);
    options
}

fn reveal(path: &Path) {
    if let Err(error) = std::path::absolute(path).and_then(|path| platform::reveal(&path)) {
        log::warn!("cannot reveal {}: {error}", path.display());
    }
}
