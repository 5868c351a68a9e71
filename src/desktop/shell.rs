//! What surrounds the app in each frame: the system's menu bar, the window's title and size, and stored settings.

use std::collections::BTreeSet;
use std::path::PathBuf;

use egui::{Context, Ui, ViewportCommand};

use super::arrivals::Arrivals;
use super::platform::menu::{Action, NativeMenu};
use super::stored::Stored;
use crate::ui::app::{App, Content, Tab, WindowFrame};
use crate::ui::kit::services::Services;

/// The room that the Mac's three window buttons take from the tab bar.
const WINDOW_BUTTONS_WIDTH: f32 = 70.0;

/// This folder lies beside the settings.
const RECOVERY_FOLDER: &str = "recovery";

/// What the shell needs from outside.
pub struct ShellConfig {
    pub services: Services,
    pub arrivals: Arrivals,
    pub menu: Option<Box<dyn NativeMenu>>,
    pub settings_file: PathBuf,
    /// What `settings_file` holds.
    pub stored: Stored,
}

pub struct Shell {
    pub app: App,
    config: ShellConfig,
    /// What this window read or wrote last. `parts.stored` has the size as it is now.
    saved: Stored,
    title: String,
    /// The tabs whose load is in the log.
    logged: BTreeSet<u64>,
}

impl Shell {
    pub fn new(config: ShellConfig) -> Self {
        let title_bar_inset = if cfg!(target_os = "macos") { WINDOW_BUTTONS_WIDTH } else { 0.0 };
        let frame = WindowFrame { draws_menu: config.menu.is_none(), title_bar_inset };
        let mut app = App::new(config.services.clone(), config.stored.settings.clone(), frame);
        app.inbox = config.arrivals.inbox.clone();
        config.arrivals.attach(&config.services.context);
        app.keep_recovery_copies(config.settings_file.with_file_name(RECOVERY_FOLDER));
        Self { app, saved: config.stored.clone(), config, title: String::new(), logged: BTreeSet::new() }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        self.obey_menu(ui.ctx());
        self.app.show(ui);
        if let Some(menu) = &mut self.config.menu {
            menu.reflect(&self.app);
        }
        self.log_loads();
        self.name_window(ui.ctx());
        self.note_geometry(ui.ctx());
        // Nothing is saved while a divider is being dragged.
        if self.app.settings != self.config.stored.settings && !ui.input(|input| input.pointer.any_down()) {
            self.save();
        }
    }

    pub fn save(&mut self) {
        let ShellConfig { stored, settings_file, .. } = &mut self.config;
        stored.settings.clone_from(&self.app.settings);
        match stored.save(&self.saved, settings_file) {
            Ok(()) => self.saved.clone_from(stored),
            Err(error) => log::warn!("cannot write {}: {error}", settings_file.display()),
        }
        self.app.settings.clone_from(&stored.settings);
    }

    fn obey_menu(&mut self, context: &Context) {
        let Some(menu) = &mut self.config.menu else { return };
        for action in menu.take_chosen() {
            match action {
                Action::Request(request) => self.app.inbox.post(request),
                Action::Edit(edit) if context.input(|input| input.focused) => edit.replay(context),
                Action::Edit(edit) => menu.forward(edit),
            }
        }
    }

    fn log_loads(&mut self) {
        let is_loading = |tab: &&Tab| matches!(tab.content, Content::Locating(_) | Content::Loading { .. });
        let finished = || self.app.tabs.iter().filter(|tab| !is_loading(tab));
        for tab in finished().filter(|tab| !self.logged.contains(&tab.id)) {
            match &tab.content {
                Content::Failed(failure) => log::warn!("could not open {}: {}", tab.title(), failure.message),
                _ => log::info!("opened {}", tab.title()),
            }
        }
        self.logged = finished().map(|tab| tab.id).collect();
    }

    /// On a Mac the title is hidden, but shows in the Window menu, the Dock and Mission Control.
    fn name_window(&mut self, context: &Context) {
        let title = match self.app.active_tab() {
            Some(tab) => format!("{} — Warpglass", tab.title()),
            None => "Warpglass".to_owned(),
        };
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn note_geometry(&mut self, context: &Context) {
        let (maximized, fullscreen) = context.input(|input| (input.viewport().maximized, input.viewport().fullscreen));
        if fullscreen != Some(true) {
            let window = &mut self.config.stored.window;
            // On a Mac, egui learns this only at the launch. There a zoomed window is just a large one.
            window.is_maximized = maximized == Some(true) && !cfg!(target_os = "macos");
            if !window.is_maximized {
                window.size = context.viewport_rect().size().into();
            }
        }
    }
}
