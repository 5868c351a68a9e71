//! Where a run comes from, reading it, and why that can fail.

use std::path::{Path, PathBuf};

use super::open;
use super::samples::{SAMPLES, Sample};
use super::workspace::{self, Cause, Fingerprints, Found, Opened};
use crate::base::Progress;
use crate::base::fs::temporary::Temporary;
use crate::import;
use crate::model::Trace;
use crate::remote::{Fetched, Remote};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Files(Vec<PathBuf>),
    Sample(&'static Sample),
    /// A replay of another run with changes.
    Prediction,
    /// A program in a debugger.
    Debugger,
}

impl Origin {
    /// The origin of the nth run of a workspace.
    pub fn of_stored(opened: &Opened, run: usize) -> Result<Self, workspace::Error> {
        let Some(name) = &opened.workspace.runs[run].sample else {
            return Ok(Self::Files(opened.found[run].iter().map(Found::name).collect()));
        };
        let unknown = || Cause::Damaged(format!("there is no sample called “{name}”")).about(&opened.path);
        SAMPLES.iter().find(|sample| sample.name == name).map(Self::Sample).ok_or_else(unknown)
    }

    pub fn title(&self) -> String {
        let name = |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        match self {
            Self::Sample(sample) => sample.name.to_owned(),
            Self::Prediction => "Prediction".to_owned(),
            Self::Debugger => "Debugger".to_owned(),
            Self::Files(paths) => match &paths[..] {
                [] => String::new(),
                [only] => name(only),
                [first, others @ ..] => format!("{} + {}", name(first), others.len()),
            },
        }
    }

    /// The files that were named. A sample has none.
    pub fn paths(&self) -> &[PathBuf] {
        if let Self::Files(paths) = self { paths } else { &[] }
    }

    /// Standard input and pipes give their content only once.
    pub fn can_be_read_again(&self) -> bool {
        !matches!(self, Self::Prediction | Self::Debugger)
            && !self.paths().iter().any(|path| import::io::stream::is_stream(path))
    }

    /// The trace, and the files on this machine that it was read from.
    pub fn read(
        &self,
        remote: &Remote,
        options: &import::Options,
        progress: &Progress,
    ) -> Result<(Trace, Fetched), Failure> {
        match self {
            Self::Files(paths) => read_files(paths, remote, options, progress),
            Self::Prediction => Err("A prediction has no file. Preview it again from its run.".to_owned().into()),
            Self::Debugger => Err("A program in a debugger has no trace.".to_owned().into()),
            Self::Sample(sample) => {
                let file = Temporary::file(sample.name, sample.bytes)
                    .map_err(|cause| format!("The sample {}: {cause}", sample.name))?;
                Ok((open::run(remote, &[file.path().to_owned()], options, progress)?, Fetched::default()))
            }
        }
    }

    /// The fingerprint of each path, from what [`read`](Self::read) has just given. It reads the files once more.
    pub fn fingerprints(&self, trace: &Trace, fetched: &Fetched, progress: &Progress) -> Fingerprints {
        workspace::fingerprints(self.paths(), &fetched.paths, trace, progress)
    }
}

fn read_files(
    paths: &[PathBuf],
    remote: &Remote,
    options: &import::Options,
    progress: &Progress,
) -> Result<(Trace, Fetched), Failure> {
    if let Some(path) = paths.iter().find(|path| workspace::is_workspace(path)) {
        return Err(Failure { is_workspace: paths.len() == 1, ..Cause::NotAlone.about(path).to_string().into() });
    }
    let failure = |error: open::Error| {
        // A host that was asked to export may be out of reach, and another may do.
        let was_asked = remote.config.nsys_host.is_some() && matches!(error, open::Error::Fetch(_));
        Failure { needs_nsys: was_asked || error.needs_nsys(), ..error.into() }
    };
    let fetched = remote.fetch(paths, progress).map_err(|error| failure(error.into()))?;
    let trace = open::fetched(remote, &fetched, options, progress).map_err(failure)?;
    Ok((trace, fetched))
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub message: String,
    /// What the user can run to get a file that opens.
    pub command: Option<String>,
    /// Whether a host with `nsys` would help.
    pub needs_nsys: bool,
    /// Whether a host could not be reached, so that a second try may work.
    pub can_retry: bool,
    /// Whether the one file is no trace but a workspace.
    pub is_workspace: bool,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, command: None, needs_nsys: false, can_retry: false, is_workspace: false }
    }
}

impl From<open::Error> for Failure {
    fn from(error: open::Error) -> Self {
        let command = error.export_command().map(str::to_owned);
        let message = error.to_string();
        let message =
            command.as_ref().and_then(|command| message.strip_suffix(command)).unwrap_or(&message).trim().to_owned();
        let can_retry = matches!(&error, open::Error::Fetch(error) if error.cause.is_of_connection());
        Self { command, can_retry, ..message.into() }
    }
}
