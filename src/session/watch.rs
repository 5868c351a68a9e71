//! Notices that the local files of an open run have changed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;

use crate::base::fs;
use crate::base::jobs::{Job, JobRunner, Threading};

const INTERVAL: Duration = Duration::from_secs(1);
/// Only so many files of a folder are watched.
const MAX_FILES: usize = 2000;

/// The state of some files at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    paths: Vec<PathBuf>,
    /// `None` if none of them is on this machine.
    state: Option<u64>,
}

impl Stamp {
    pub fn of(paths: &[PathBuf]) -> Self {
        Self { paths: paths.to_vec(), state: state_of(paths) }
    }

    /// Files that have gone are no reason to reload.
    fn is_outdated(&self) -> bool {
        self.state.is_some() && state_of(&self.paths).is_some_and(|state| Some(state) != self.state)
    }
}

fn state_of(paths: &[PathBuf]) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    let mut has_any = false;
    for path in paths {
        let files = fs::walk(path).take(MAX_FILES).flatten();
        for file in files.filter(|file| !super::workspace::has_extension(file)) {
            if let Ok(facts) = file.metadata() {
                (&file, facts.len(), facts.modified().ok()).hash(&mut hasher);
                has_any = true;
            }
        }
    }
    has_any.then(|| hasher.finish())
}

/// Watches the run on show from another thread, so that an idle window does not repaint.
#[derive(Default)]
pub struct Watch {
    stamp: Stamp,
    job: Option<Job<()>>,
    has_changed: bool,
}

impl Watch {
    pub fn has_changed(&mut self, jobs: &JobRunner, stamp: &Stamp) -> bool {
        if jobs.threading == Threading::Inline {
            return stamp.is_outdated();
        }
        if self.stamp != *stamp {
            let watched = stamp.clone();
            let wait = move |progress: &crate::base::Progress| {
                while progress.check().is_ok() && !watched.is_outdated() {
                    std::thread::sleep(INTERVAL);
                }
            };
            *self = Self { stamp: stamp.clone(), job: stamp.state.map(|_| jobs.wait(wait)), has_changed: false };
        }
        self.has_changed |= self.job.as_mut().and_then(Job::take).is_some();
        self.has_changed
    }
}
