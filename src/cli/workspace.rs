//! A workspace as a command's FILE, which stands for its traces.

use std::error::Error;
use std::path::PathBuf;

use super::progress_bar::with_progress;
use crate::base::{Progress, Span, units};
use crate::import;
use crate::model::{Diagnostic, DiagnosticId, SourceId, Trace};
use crate::remote::Remote;
use crate::session::origin::{Failure, Origin};
use crate::session::workspace::{Cause, Fingerprints, Found, Opened, State, StoredRunMapping, is_workspace};

/// `None` if none of `files` is a workspace. A command cannot ask, so a trace that is missing or on a host is an error.
pub fn open(files: &[PathBuf]) -> Result<Option<Opened>, Box<dyn Error>> {
    let Some(path) = files.iter().find(|file| is_workspace(file)) else { return Ok(None) };
    if files.len() > 1 {
        return Err(Cause::NotAlone.about(path).into());
    }
    let opened = Opened::read(path, &Progress::default())?;
    for file in opened.files() {
        let problem = match file.state {
            State::Missing => "is missing. Put it beside the workspace, or locate it in the window",
            State::OnHost => "is on a host, which a workspace cannot make a command connect to. Give that name as FILE",
            State::InPlace | State::Moved | State::Changed => continue,
        };
        return Err(format!("{}: the workspace's trace {} {problem}", path.display(), file.path.display()).into());
    }
    Ok(Some(opened))
}

/// Loads the run for a command that reads one. With it comes the time range to describe: `range`, or else the
/// workspace's.
pub fn load_only_run(
    opened: &Opened,
    remote: &Remote,
    options: &import::Options,
    range: Option<Span>,
) -> Result<(Trace, Option<Span>), Box<dyn Error>> {
    if let [run] = &opened.workspace.runs[..] {
        let (trace, _) = load(opened, 0, remote, options, range)?;
        let range = if trace.has_timeline() { range.or(run.part.map(Span::from)) } else { range };
        return Ok((trace, range));
    }
    let name = |run: usize| match (&opened.workspace.runs[run].sample, &opened.found[run][..]) {
        (Some(sample), _) => format!("the sample {sample}"),
        (None, files) => files.iter().map(|file| file.name().display().to_string()).collect::<Vec<_>>().join(" + "),
    };
    let path = opened.path.display();
    let a = name(0);
    let b = name(1);
    Err(format!("{path}: this workspace is a comparison, which the window and `render` open. Its runs are {a} and {b}")
        .into())
}

/// The nth run, with the workspace's clock offsets. Unless a `range` was asked for, a warning tells of the workspace's.
pub fn load(
    opened: &Opened,
    run: usize,
    remote: &Remote,
    options: &import::Options,
    range: Option<Span>,
) -> Result<(Trace, Fingerprints), Box<dyn Error>> {
    let stored = &opened.workspace.runs[run];
    let origin = Origin::of_stored(opened, run)?;
    let import::Options { clock_offsets, .. } = stored.options();
    let own_range = if range.is_none() { stored.part.map(Span::from) } else { None };
    let read = |clock_offsets| {
        let options = import::Options { clock_offsets, ..options.clone() };
        let read = with_progress(|progress| {
            let (trace, fetched) = origin.read(remote, &options, progress)?;
            progress.begin("Taking checksums", 0);
            let fingerprints = origin.fingerprints(&trace, &fetched, progress);
            Ok((trace, fingerprints))
        });
        read.map_err(|failure: Failure| match failure.command {
            Some(command) => format!("{}\n  {command}", failure.message),
            None => failure.message,
        })
    };
    let (mut trace, mut fingerprints) = read(clock_offsets.clone())?;
    if let Some(offsets) = StoredRunMapping::new(stored, &trace).corrected(&clock_offsets) {
        drop(trace);
        (trace, fingerprints) = read(offsets)?;
    }
    let range = own_range.map(|range| {
        format!(
            "The workspace has only the part from {} to {}",
            units::exact_time(range.start),
            units::exact_time(range.end)
        )
    });
    let kernels = stored.choices.left_out_kernels.len();
    let kernels = (kernels > 0).then(|| format!("The workspace leaves out {}", units::counted(kernels, "kernel")));
    let mut found = opened.found[run].clone();
    for (file, &now) in found.iter_mut().zip(&fingerprints) {
        if file.has_changed(now) {
            file.state = State::Changed;
        }
    }
    let remarks = found.iter().filter_map(remark).map(|text| (DiagnosticId::ChangedFile, text));
    for (id, text) in remarks.chain(range.into_iter().chain(kernels).map(|text| (DiagnosticId::PartialRun, text))) {
        let file = Some(opened.path.clone());
        trace.diagnostics.push(Diagnostic { id, source: SourceId(0), file, text, count: 1, first_byte: None });
    }
    Ok((trace, fingerprints))
}

fn remark(file: &Found) -> Option<String> {
    match file.state {
        State::Moved => Some(format!("{} has moved, and was found at {}", file.stored.path, file.path.display())),
        State::Changed => Some(format!("{} has changed since the workspace was saved", file.stored.path)),
        State::InPlace | State::Missing | State::OnHost => None,
    }
}
