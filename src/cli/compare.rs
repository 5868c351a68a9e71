//! `warpglass compare`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::output::{self, Form};
use super::progress_bar::with_progress;
use super::run::{Reading, TimeRange};
use super::{Outcome, one_of};
use crate::analysis::compare::{DEFAULT_NOISE, FailOn, Gate, Settings, StepChoice};
use crate::analysis::run::Run;
use crate::analysis::tables::comparison::{COMPARISON_TABLES, ComparisonSpec, changes};
use crate::base::escape::printable;
use crate::base::{Cancelled, Progress, Span};
use crate::export::comparison::{Report, RowLimit};
use crate::model::ArgumentPolicy;
use crate::table::write;

const EXAMPLES: &str = "Examples:
  warpglass compare before.sqlite after.sqlite
  warpglass compare main.json.gz branch.json.gz --markdown --fail-over 5
  warpglass compare main.json.gz branch.json.gz --table by-module
  warpglass compare before.ncu-rep after.ncu-rep --table counters --csv
  warpglass compare old.nvvp new.nvvp --pair boundary_segment=boundary_fused";

/// What changed from run A to run B, and whether that is more than noise
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The baseline: a profile, or a folder that holds one run
    a: PathBuf,
    /// The run to judge
    b: PathBuf,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    range: TimeRange,
    #[command(flatten)]
    style: output::Style,
    /// Exit with 1 if a steady step, or a kernel or copy that takes at least 1% of GPU time, is slower by more than
    /// this; with 2 if there is nothing to judge
    #[arg(long, value_name = "PERCENT", value_parser = share)]
    fail_over: Option<f64>,
    /// What --fail-over judges; `gpu` leaves out the host's time, for machines with noisy CPUs [default: all]
    #[arg(long, value_name = "WHAT", requires = "fail_over", value_parser = one_of(vec![("all", FailOn::All), ("gpu", FailOn::Gpu)]))]
    fail_on: Option<FailOn>,
    #[command(flatten)]
    judging: Judging,
    /// Print this table in place of the usual ones
    #[arg(long, value_name = "NAME", value_parser = one_of(COMPARISON_TABLES.iter().map(|&spec| (spec.id, spec)).collect()))]
    table: Option<&'static ComparisonSpec>,
    /// Print at most this many rows of each table, in any form; 0 prints all
    #[arg(long, value_name = "ROWS")]
    limit: Option<usize>,
    /// In text and Markdown, show at most this many rows of each table; 0 shows all
    #[arg(long, value_name = "ROWS", default_value_t = 15)]
    top: usize,
}

/// How two runs are held against each other.
#[derive(clap::Args)]
pub struct Judging {
    /// How much two runs of one program may differ [default: 5]
    #[arg(long, value_name = "PERCENT", value_parser = share)]
    noise: Option<f64>,
    /// The repeating range that is one step; `kernels` finds it in the GPU's work, and `none` compares the runs as wholes
    #[arg(long, value_name = "RANGE")]
    step: Option<String>,
    /// Treat two names, whole or as this command prints them, as one kernel or range
    #[arg(long, value_name = "IN_A=IN_B", value_parser = two_names)]
    pair: Vec<[String; 2]>,
}

impl Judging {
    pub fn is_given(&self) -> bool {
        self.noise.is_some() || self.step.is_some() || !self.pair.is_empty()
    }

    pub fn settings(&self, range: Span, arguments: ArgumentPolicy) -> Settings {
        Settings {
            noise: self.noise.unwrap_or(DEFAULT_NOISE),
            ranges: [range; 2],
            step: match self.step.as_deref() {
                None => StepChoice::Automatic,
                Some("none") => StepChoice::None,
                Some(name) => StepChoice::Named(name.to_owned()),
            },
            pairs: self.pair.clone(),
            arguments,
        }
    }
}

pub fn share(percent: &str) -> Result<f64, String> {
    let percent = percent.trim_end_matches('%').parse().ok().filter(|percent: &f64| (0.0..1e9).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or_else(|| "expected a percentage of 0 or more, such as 5".to_owned())
}

fn two_names(text: &str) -> Result<[String; 2], String> {
    let (a, b) = text.split_once('=').ok_or("expected two names with = between them")?;
    Ok([a, b].map(|name| name.trim().to_owned()))
}

/// Compares two runs, and builds their tables.
pub fn report(runs: [&Arc<Run>; 2], settings: &Settings) -> Result<Report, Cancelled> {
    with_progress(|progress| Report::between(runs, settings, progress))
}

fn print(report: &Report, arguments: &Arguments) -> Outcome {
    let (warnings, only) = (report.warnings(), arguments.table);
    let limit = match arguments.limit {
        Some(rows) => RowLimit::Every(output::max_rows(rows)),
        None => RowLimit::Top(output::max_rows(arguments.top)),
    };
    match arguments.style.form() {
        Form::Json => output::json(report.json(only, limit), &warnings),
        Form::Csv => {
            let listing = match only {
                Some(spec) => report.table(spec).listing(limit),
                None => report.table(&changes::SPEC).listing(limit).ending_with(changes::LAST_MAIN_COLUMN),
            };
            output::warn(&warnings);
            output::print(|out| write::csv(&listing, out, &Progress::default()))
        }
        Form::Markdown => {
            let names = [&arguments.a, &arguments.b].map(|path| path.display().to_string());
            output::text(&report.markdown(&names, only, limit), &warnings)
        }
        Form::Text => output::text(&report.text(only, limit), &warnings),
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (runs, range) = arguments.reading.load_pair([&arguments.a, &arguments.b], &arguments.range)?;
    let settings = arguments.judging.settings(range, ArgumentPolicy::Hide);
    let mut report = report(runs.each_ref(), &settings)?;
    report.gate = arguments.fail_over.map(|limit| report.comparison.gate(limit, arguments.fail_on.unwrap_or_default()));
    finish_with_gate(print(&report, arguments), report.gate)
}

/// The exit status of a command that has printed its result.
pub fn finish_with_gate(printed: Outcome, gate: Option<Gate>) -> Outcome {
    let Some(gate) = gate.filter(|gate| gate.judged.is_none() || !gate.trips.is_empty()) else { return printed };
    // A reader that closes the pipe early must not turn a failed check into a pass.
    if printed.as_ref().is_err_and(|error| !super::is_closed_pipe(&**error)) {
        return printed;
    }
    if gate.judged.is_none() {
        return Err(gate.sentence.into());
    }
    for trip in &gate.trips {
        let _ = writeln!(io::stderr(), "failed: {}", printable(&trip.message));
    }
    Ok(ExitCode::FAILURE)
}
