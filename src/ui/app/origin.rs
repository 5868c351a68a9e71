//! Where a run comes from, reading it, and why that can fail.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use crate::analysis::run::Run;
use crate::base::Progress;
use crate::base::fs::temporary::Temporary;
use crate::base::jobs::{Job, Threading};
use crate::import;
use crate::model::Trace;
use crate::remote::Remote;
use crate::session::open;
use crate::session::samples::Sample;
use crate::session::watch::Stamp;
use crate::session::workspace::{self, Fingerprints};
use crate::ui::kit::services::Services;
use crate::ui::state::OpenRun;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Files(Vec<PathBuf>),
    Sample(&'static Sample),
}

impl Origin {
    pub fn title(&self) -> String {
        let name = |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        match self {
            Self::Sample(sample) => sample.name.to_owned(),
            Self::Files(paths) => match &paths[..] {
                [] => String::new(),
                [only] => name(only),
                [first, others @ ..] => format!("{} + {}", name(first), others.len()),
            },
        }
    }

    /// None for a sample.
    pub fn paths(&self) -> &[PathBuf] {
        if let Self::Files(paths) = self { paths } else { &[] }
    }

    /// Starts to read the run.
    pub fn load(&self, options: &import::Options, services: &Services) -> Job<Result<Arc<OpenRun>, Failure>> {
        let (origin, options, is_timed) =
            (self.clone(), options.clone(), services.jobs.threading == Threading::Background);
        let remote = services.remote.clone();
        services.jobs.spawn(move |progress| {
            let began = Instant::now();
            let stamp = Stamp::of(origin.paths());
            let read = || {
                let (trace, fingerprints) = origin.read(&remote, &options, progress)?;
                progress.begin("Laying out the timeline", 0);
                let mut run = OpenRun::new(Run::new(trace), progress).map_err(|cancelled| cancelled.to_string())?;
                run.fingerprints = fingerprints;
                Ok::<_, Failure>(run)
            };
            // Threads of its own, so that a long load does not hold up the jobs of other tabs.
            let mut run = rayon::ThreadPoolBuilder::new().build().map_or_else(|_| read(), |pool| pool.install(read))?;
            run.opened_in = is_timed.then(|| began.elapsed());
            run.stamp = stamp;
            Ok(Arc::new(run))
        })
    }

    /// The trace, and the fingerprint of each path as it was read.
    pub fn read(
        &self,
        remote: &Remote,
        options: &import::Options,
        progress: &Progress,
    ) -> Result<(Trace, Fingerprints), Failure> {
        match self {
            Self::Files(paths) => read_files(paths, remote, options, progress),
            Self::Sample(sample) => {
                let file = Temporary::file(sample.name, sample.bytes)
                    .map_err(|cause| format!("The sample {}: {cause}", sample.name))?;
                Ok((open::run(remote, &[file.path().to_owned()], options, progress)?, Vec::new()))
            }
        }
    }
}

fn read_files(
    paths: &[PathBuf],
    remote: &Remote,
    options: &import::Options,
    progress: &Progress,
) -> Result<(Trace, Fingerprints), Failure> {
    if let Some(path) = paths.iter().find(|path| workspace::is_workspace(path)) {
        return Err(workspace::Cause::NotAlone.about(path).to_string().into());
    }
    let failure = |error: open::Error| {
        // A host that was asked to export may be out of reach, and another may do.
        let was_asked = remote.config.nsys_host.is_some() && matches!(error, open::Error::Fetch(_));
        Failure { needs_nsys: was_asked || error.needs_nsys(), ..error.into() }
    };
    let fetched = remote.fetch(paths, progress).map_err(|error| failure(error.into()))?;
    let trace = open::fetched(&fetched, options, progress).map_err(failure)?;
    let fingerprints = workspace::fingerprints(paths, &fetched.paths, &trace, progress);
    Ok((trace, fingerprints))
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub message: String,
    /// What the user can run to get a file that opens.
    pub command: Option<String>,
    /// Whether a host with `nsys` would help.
    pub needs_nsys: bool,
    /// Whether a part of the run would fit where the whole does not.
    pub is_too_big: bool,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, command: None, needs_nsys: false, is_too_big: false }
    }
}

impl From<open::Error> for Failure {
    fn from(error: open::Error) -> Self {
        let command = error.export_command().map(str::to_owned);
        let message = error.to_string();
        let message =
            command.as_ref().and_then(|command| message.strip_suffix(command)).unwrap_or(&message).trim().to_owned();
        let is_too_big =
            matches!(error, open::Error::Import(import::Error { cause: import::Cause::TooBig { .. }, .. }));
        Self { message, command, needs_nsys: false, is_too_big }
    }
}
