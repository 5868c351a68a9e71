//! Asks for paths in the system's dialogs, and goes on with the answer in a later frame.

use std::path::{Path, PathBuf};

use super::{App, Request};
use crate::base::jobs::Job;
use crate::session::origin::Origin;
use crate::ui::kit::services::Pick;

/// What to do with the paths that the user picks.
type Then = Box<dyn FnOnce(&mut App, Vec<PathBuf>)>;

/// The dialog on show.
pub(super) struct Picking(Job<Vec<PathBuf>>, Then);

impl App {
    /// Makes a request of the files or folders that the user picks.
    pub(super) fn pick(&mut self, pick: Pick, request: impl FnOnce(Vec<PathBuf>) -> Request + 'static) {
        self.ask(pick, Box::new(|app, paths| app.handle(request(paths))));
    }

    /// Calls `then` with one path, unless the user cancels. By then another tab may be on show.
    pub fn pick_path(&mut self, pick: Pick, then: impl FnOnce(&mut Self, PathBuf) + 'static) {
        self.ask(pick, Box::new(|app, mut paths| then(app, paths.swap_remove(0))));
    }

    /// What to propose for a file made of the tab on show: its name with `ending`, such as `.png`, beside its files.
    pub fn proposed_path(&self, ending: &str) -> PathBuf {
        let stem = |origin: &Origin| {
            let title = origin.title();
            title.split(['.', ' ']).find(|stem| !stem.is_empty()).unwrap_or("run").replace(':', "-")
        };
        let name = match (self.comparison(), self.active_tab()) {
            (Some(compare), _) => compare.runs.each_ref().map(|run| stem(&run.origin)).join("-vs-"),
            (None, tab) => tab.map_or("run".to_owned(), |tab| stem(&tab.origin)),
        };
        let file = self.local_file().and_then(|file| std::path::absolute(file).ok());
        file.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(name + ending)
    }

    fn ask(&mut self, pick: Pick, then: Then) {
        if self.picking.is_none() {
            self.picking = Some(Picking(self.services.pick(pick), then));
        }
    }

    pub(super) fn take_picked(&mut self) {
        let Some(answer) = self.picking.as_mut().and_then(|picking| picking.0.take()) else { return };
        if let (Some(Picking(_, then)), Ok(paths)) = (self.picking.take(), answer)
            && !paths.is_empty()
        {
            then(self, paths);
        }
    }
}
