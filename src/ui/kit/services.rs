//! What the interface asks of the program around it: threads for jobs, and file dialogs.

use std::path::PathBuf;
use std::sync::Arc;

use crate::base::jobs::{Job, JobRunner, Threading};
use crate::remote::{Config, Remote};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pick {
    Files,
    Folder,
    /// A path to write to. This one is proposed; without a folder in it, the system proposes that.
    Save(PathBuf),
}

/// Called, on any thread, with what the user chose; with nothing if the dialog was cancelled.
pub type Reply = Box<dyn FnOnce(Vec<PathBuf>) + Send>;
/// Shows a dialog. It is called on the UI thread and must not wait for the answer.
pub type Picker = Arc<dyn Fn(Pick, Reply) + Send + Sync>;

#[derive(Clone)]
pub struct Services {
    pub context: egui::Context,
    pub jobs: JobRunner,
    pub picker: Picker,
    pub remote: Remote,
}

impl Services {
    /// No threads, and dialogs that are cancelled at once.
    pub fn headless(context: &egui::Context) -> Self {
        let window = context.clone();
        Self {
            context: context.clone(),
            jobs: JobRunner { threading: Threading::Inline, wake: Arc::new(move || window.request_repaint()) },
            picker: Arc::new(|_, reply| reply(Vec::new())),
            remote: Remote::new(Config::from_environment()),
        }
    }

    pub fn with_threading(mut self, threading: Threading) -> Self {
        self.jobs.threading = threading;
        self
    }

    pub fn pick(&self, pick: Pick) -> Job<Vec<PathBuf>> {
        let (job, finish) = self.jobs.job();
        (self.picker)(pick, Box::new(|paths| finish(Ok(paths))));
        job
    }
}
