//! The way from "the system hands us these paths" to the app.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use egui::{Context, ViewportCommand};

use crate::ui::app::{Inbox, Request};

/// It exists before the window does, since a double-click on a file delivers it during the launch. Clones share all.
#[derive(Clone, Default)]
pub struct Arrivals {
    pub inbox: Inbox,
    paths: Arc<Mutex<Vec<PathBuf>>>,
    window: Arc<OnceLock<Context>>,
}

impl Arrivals {
    pub fn receive(&self, paths: Vec<PathBuf>) {
        if paths.is_empty() {
            return;
        }
        self.paths().extend_from_slice(&paths);
        self.inbox.post(Request::Offer(paths));
        if let Some(window) = self.window.get() {
            // A window in the Dock runs no frames.
            window.send_viewport_cmd(ViewportCommand::Minimized(false));
        }
    }

    pub(super) fn attach(&self, window: &Context) {
        self.window.get_or_init(|| window.clone());
    }

    /// Every path received. The system will not hand them to a second process.
    pub(super) fn so_far(&self) -> Vec<PathBuf> {
        self.paths().clone()
    }

    fn paths(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        self.paths.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
