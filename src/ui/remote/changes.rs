//! Notices that the local files of an open run have changed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::ui::host::{Host, Job, Threading};

const INTERVAL: Duration = Duration::from_secs(1);
/// Of a larger folder, only so much is watched.
const MOST_ENTRIES: usize = 2000;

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
    let (mut queue, mut hasher, mut has_any) = (paths.to_vec(), DefaultHasher::new(), false);
    for _ in 0..MOST_ENTRIES {
        let Some(path) = queue.pop() else { break };
        match path.metadata() {
            Ok(facts) if facts.is_file() => {
                (&path, facts.len(), facts.modified().ok()).hash(&mut hasher);
                has_any = true;
            }
            Ok(facts) if facts.is_dir() => queue.extend(visible_entries(&path)),
            _ => {}
        }
    }
    has_any.then(|| hasher.finish())
}

fn visible_entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().take(MOST_ENTRIES);
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = visible.map(|entry| entry.path()).collect();
    paths.retain(|path| !crate::workspace::has_extension(path));
    paths.sort();
    paths
}

/// Watches the run on show from another thread, so that an idle window does not repaint.
#[derive(Default)]
pub struct Watch {
    stamp: Stamp,
    job: Option<Job<()>>,
    has_changed: bool,
}

impl Watch {
    pub fn has_changed(&mut self, host: &Host, stamp: &Stamp) -> bool {
        if host.threading == Threading::Inline {
            return stamp.is_outdated();
        }
        if self.stamp != *stamp {
            let watched = stamp.clone();
            let wait = move |progress: &crate::model::Progress| {
                while progress.check().is_ok() && !watched.is_outdated() {
                    std::thread::sleep(INTERVAL);
                }
            };
            *self = Self { stamp: stamp.clone(), job: stamp.state.map(|_| host.wait(wait)), has_changed: false };
        }
        self.has_changed |= self.job.as_mut().and_then(Job::take).is_some();
        self.has_changed
    }
}
