//! Brings all that a recording wrote to this machine, and removes from the host only what has arrived.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::plan::RUNS_FOLDER;
use crate::base::fs::folder_of;
use crate::base::{Progress, units};
use crate::remote::error::{Cause, Error, Result};
use crate::remote::fetch::browse;
use crate::remote::fetch::cache::Cache;
use crate::remote::fetch::nsys::{self, Report};
use crate::remote::fetch::tree::{self, TreeFile};
use crate::remote::ssh::session::Session;
use crate::remote::ssh::transfer;
use crate::remote::{Entry, Recording, Remote, shell};

/// A recording's files as the profiler wrote them. The copies last as long as this value.
pub struct Collected {
    /// Whether the result is a folder. If it is not, it is the only one of `files`.
    pub is_folder: bool,
    pub files: Vec<CollectedFile>,
    /// Why a report has no export.
    pub export_failure: Option<Cause>,
    arrived: Vec<Entry>,
    _cache: Cache,
}

pub struct CollectedFile {
    /// The path within the result's folder.
    pub name: PathBuf,
    pub copy: PathBuf,
    pub is_report: bool,
    /// The SQLite export of an Nsight Systems report, unless the profiler wrote one itself.
    pub export: Option<PathBuf>,
}

impl Remote {
    pub fn collect(&self, recording: &Recording, progress: &Progress) -> std::result::Result<Collected, Error> {
        self.collect_files(recording, progress).map_err(|cause| cause.about(recording.result.name()))
    }

    /// Removes a recording's folder from its host, unless it holds anything that is not in `saved`.
    pub fn discard(
        &self,
        recording: &Recording,
        saved: &Collected,
        progress: &Progress,
    ) -> std::result::Result<(), Error> {
        let folder = &recording.folder;
        self.with_session(&folder.host, progress, |session| remove(session, &folder.path, &saved.arrived, progress))
            .map_err(|cause| cause.about(folder.name()))
    }

    fn collect_files(&self, recording: &Recording, progress: &Progress) -> Result<Collected> {
        let host = &recording.result.host;
        let cache = Cache::open(&self.config)?;
        let folder = cache.new_folder()?;
        let name_of = |file: &TreeFile| -> PathBuf {
            let is_named = file.within.as_os_str().is_empty();
            if is_named { file.entry.path.file_name().unwrap_or_default().into() } else { file.within.clone() }
        };
        let tree = self.with_session(host, progress, |session| {
            let tree = tree::list(session, &recording.result.path, progress)?;
            let bytes = tree.files.iter().map(|file| file.entry.bytes).sum();
            progress.begin(format!("Fetching {} from {host}", units::bytes(bytes as f64)), bytes);
            for file in &tree.files {
                transfer::request(session, &file.entry);
            }
            for file in &tree.files {
                let copy = folder.join(name_of(file));
                fs::create_dir_all(folder_of(&copy))?;
                transfer::receive(session, &file.entry, &copy, progress)?;
            }
            Ok(tree)
        })?;
        let mut files = Vec::new();
        let mut export_failure = None;
        for file in &tree.files {
            let name = name_of(file);
            let mut export = None;
            let copy = folder.join(&name);
            let is_report = nsys::has_report_name(&name) && nsys::is_report(&copy);
            if is_report && !nsys::has_export(&copy) {
                let target = cache.new_folder()?.join("export.sqlite");
                match self.export(&Report::Remote(host, &file.entry), &target, progress) {
                    Ok(()) => export = Some(target),
                    Err(cause) => export_failure = Some(cause),
                }
            }
            files.push(CollectedFile { name, copy, is_report, export });
        }
        let arrived = tree.files.into_iter().map(|file| file.entry).collect();
        Ok(Collected { is_folder: tree.root.is_folder, files, export_failure, arrived, _cache: cache })
    }
}

/// Removes a run's folder if each file in it, at any depth and hidden or not, is empty or still as in `arrived`.
pub fn remove(session: &mut Session, folder: &Path, arrived: &[Entry], progress: &Progress) -> Result<()> {
    let arrived: HashSet<_> = arrived.iter().map(|file| (&file.identity, &file.version, file.bytes)).collect();
    let mut left = browse::all_files(session, folder, progress)?;
    left.retain(|file| file.bytes > 0 && !arrived.contains(&(&file.identity, &file.version, file.bytes)));
    if let Some(first) = left.first() {
        return Err(Cause::NotFetched { count: left.len(), example: first.path.clone() });
    }
    let script = format!(r#"rm -rf {} && {{ rmdir "$PWD/{RUNS_FOLDER}" 2>/dev/null; :; }}"#, shell::word(folder));
    session.ask(&script, progress).map(drop)
}
