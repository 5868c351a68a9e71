//! The arguments that name a run and a time range of it, shared by the commands that read one.

use std::error::Error;
use std::fmt::Display;
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::Arc;
use std::{slice, thread};

use super::choices::LeavingOut;
use super::progress_bar::{showing, with_progress};
use super::workspace;
use crate::analysis::run::{Choices, Run};
use crate::base::{Nanos, Progress, Span, units};
use crate::import;
use crate::model::Trace;
use crate::remote::{Config, Remote};
use crate::session::open;
use crate::session::workspace::is_workspace;

/// What was loaded, and the time range to describe.
type Loaded<T = Arc<Run>> = Result<(T, Span), Box<dyn Error>>;

#[derive(clap::Args)]
pub struct Files {
    /// Profiles, compressed or not, folders or archives of them, here or at HOST:PATH, which form one run; or a workspace; or - for standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// Add TIME to a rank's clock, such as 1=-250us. RANK is the number that `warpglass ranks` shows
    #[arg(long, value_name = "RANK=TIME", value_parser = clock_offset)]
    clock_offset: Vec<(u32, Nanos)>,
}

fn clock_offset(text: &str) -> Result<(u32, Nanos), String> {
    let fields = text.split_once('=').and_then(|(rank, time)| Some((rank.trim().parse().ok()?, time)));
    let (rank, time) = fields.ok_or("expected a rank and a time, such as 1=-250us")?;
    Ok((rank, time.parse()?))
}

impl Files {
    pub fn load(&self, range: &TimeRange) -> Loaded {
        self.load_only(&self.files, range)
    }

    /// Some of the files as a run of their own.
    pub fn load_only(&self, files: &[PathBuf], range: &TimeRange) -> Loaded {
        self.reading.load_with(files, range, &self.clock_offset, None)
    }

    /// With `step` as the range that is the step, in place of a workspace's.
    pub fn load_with_step(&self, range: &TimeRange, step: Option<&str>) -> Loaded {
        self.load_only_with_step(&self.files, range, step)
    }

    pub fn load_only_with_step(&self, files: &[PathBuf], range: &TimeRange, step: Option<&str>) -> Loaded {
        self.reading.load_with(files, range, &self.clock_offset, step)
    }

    pub fn leaving_out(&self) -> &LeavingOut {
        &self.reading.leaving_out
    }

    /// How the flags say that files are to be fetched and read.
    pub fn loading(&self) -> (Remote, import::Options) {
        self.reading.loading(&self.clock_offset)
    }

    /// The two runs of a comparison, which `flag` asked for.
    pub fn pair(&self, flag: &str) -> Result<&[PathBuf; 2], String> {
        self.files[..].try_into().map_err(|_| format!("{flag} takes two runs, not {}", self.files.len()))
    }
}

/// How files are read, whichever argument names them.
#[derive(clap::Args)]
pub struct Reading {
    /// A host whose nsys exports .nsys-rep files that have none at hand
    #[arg(long, value_name = "HOST")]
    nsys_host: Option<String>,
    #[command(flatten)]
    leaving_out: LeavingOut,
}

impl Reading {
    /// The run, and the time range that was asked for: [`Span::ALL`] if none was.
    pub fn load(&self, files: &[PathBuf], range: &TimeRange) -> Loaded {
        self.load_with(files, range, &[], None)
    }

    /// Two runs of one name each. Local ones are read side by side, as parts of a load keep only one core busy.
    pub fn load_pair(&self, [a, b]: [&PathBuf; 2], range: &TimeRange) -> Loaded<[Arc<Run>; 2]> {
        let load = |name| self.load(slice::from_ref(name), range);
        let in_turn = || {
            let ((a, range), (b, _)) = (load(a)?, load(b)?);
            Ok(([a, b], range))
        };
        let is_plain = |name: &PathBuf| (name.is_file() || name.is_dir()) && !is_workspace(name);
        let ((remote, options), progress) = (self.loading(&[]), Progress::default());
        // A host may ask for a password.
        if a == b || !is_plain(a) || !is_plain(b) || remote.config.nsys_host.is_some() {
            return in_turn();
        }
        let (first, second) = thread::scope(|scope| {
            let second = scope.spawn(|| open::run(&remote, slice::from_ref(b), &options, &progress));
            let first = load(a).inspect_err(|_| progress.cancel());
            (first, showing(&progress, || second.join()).unwrap_or_else(|panic| resume_unwind(panic)))
        });
        // Together they need more room than one after the other.
        let lacks_room = |error: &open::Error| {
            matches!(error, open::Error::Import(import::Error { cause: import::Cause::TooBig(_), .. }))
        };
        if first.as_ref().err().and_then(|error| error.downcast_ref()).or(second.as_ref().err()).is_some_and(lacks_room)
        {
            drop((first, second));
            return in_turn();
        }
        let (a, span) = first?;
        let (b, _) = self.prepare(second?, Choices::default(), range.span()?)?;
        Ok(([a, b], span))
    }

    fn loading(&self, rank_offsets: &[(u32, Nanos)]) -> (Remote, import::Options) {
        let usual = Config::from_environment();
        let config = Config { nsys_host: self.nsys_host.clone().or(usual.nsys_host), ..usual };
        let options = import::Options { rank_offsets: rank_offsets.to_vec(), ..import::Options::default() };
        (Remote::new(config), options)
    }

    pub fn load_with(
        &self,
        files: &[PathBuf],
        range: &TimeRange,
        rank_offsets: &[(u32, Nanos)],
        step: Option<&str>,
    ) -> Loaded {
        let (range, (remote, options)) = (range.span()?, self.loading(rank_offsets));
        let mut choices = Choices::default();
        let (trace, span) = match workspace::open(files)? {
            Some(opened) => {
                choices = opened.workspace.runs[0].choices();
                workspace::load_only_run(&opened, &remote, &options, range)?
            }
            None => (with_progress(|progress| open::run(&remote, files, &options, progress))?, range),
        };
        if let Some(step) = step {
            choices.choose_step(step);
        }
        self.prepare(trace, choices, span)
    }

    fn prepare(&self, trace: Trace, choices: Choices, span: Option<Span>) -> Loaded {
        if span.is_some() && !trace.has_timeline() {
            return Err(about_run(&trace, "it has no start times, so --from and --to cannot apply").into());
        }
        Ok((self.leaving_out.apply(Run::new(trace).with_choices(choices))?, span.unwrap_or(Span::ALL)))
    }
}

/// A message that starts with the run's first file.
pub fn about_run(trace: &Trace, problem: impl Display) -> String {
    let file = trace.sources.first().map(|source| source.path.display().to_string()).unwrap_or_default();
    format!("{file}: {problem}")
}

#[derive(clap::Args, Default)]
pub struct TimeRange {
    /// Start at this time after the trace's earliest event, such as 10ms
    #[arg(long, value_name = "TIME")]
    from: Option<Nanos>,
    /// Stop at this time after the trace's earliest event, such as 1.5s
    #[arg(long, value_name = "TIME")]
    to: Option<Nanos>,
}

impl TimeRange {
    /// `None` if neither flag was given.
    pub fn span(&self) -> Result<Option<Span>, String> {
        let span = Span::new(self.from.unwrap_or(Span::ALL.start), self.to.unwrap_or(Span::ALL.end));
        if span.start >= span.end {
            let (from, to) = (units::exact_time(span.start), units::exact_time(span.end));
            return Err(format!("--from ({from}) must be before --to ({to})"));
        }
        Ok(Some(span).filter(|&span| span != Span::ALL))
    }
}
