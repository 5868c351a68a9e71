//! `warpglass regions`

use std::collections::BTreeMap;

use serde::Serialize;

use super::Outcome;
use super::output::{self, Form};
use super::run::{Files, TimeRange};
use crate::analysis::cpu::regions::{Region, Regions, Spread};
use crate::base::Nanos;
use crate::export::listings;
use crate::export::table::{Align, Table};
use crate::model::{DiagnosticId, Trace, Warning};

/// A CPU program's regions as a tree, with rates and the spread over threads and ranks
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:\n  warpglass regions papi_hl_output\n  warpglass regions perf.csv --json")]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    style: output::Style,
}

#[derive(Serialize)]
struct Document<'a> {
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    depth: usize,
    calls: u64,
    total_ns: Option<Nanos>,
    self_ns: Option<Nanos>,
    rates: BTreeMap<&'static str, f64>,
    threads: Option<SpreadRow>,
    ranks: Option<SpreadRow>,
}

#[derive(Serialize)]
struct SpreadRow {
    count: usize,
    min_ns: Nanos,
    mean_ns: Nanos,
    max_ns: Nanos,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (trace, _) = &arguments.files.load(&TimeRange::default())?;
    let regions = Regions::of(trace);
    let mut warnings = trace.warnings();
    if regions.list.is_empty() {
        warnings.push(Warning::new(
            DiagnosticId::NothingToShow,
            "The run has no regions: they come from PAPI and perf stat",
        ));
    }
    match arguments.style.form() {
        Form::Json => {
            output::json(Document { rows: regions.list.iter().map(|region| row(trace, region)).collect() }, &warnings)
        }
        Form::Csv => output::text(&csv(trace, &regions), &warnings),
        Form::Text if regions.list.is_empty() => output::text("", &warnings),
        Form::Text => output::text(&listings::regions(trace, &regions, usize::MAX).table.text(), &warnings),
    }
}

fn row<'a>(trace: &'a Trace, region: &Region) -> Row<'a> {
    let spread = |Spread { count, min, mean, max }| SpreadRow { count, min_ns: min, mean_ns: mean, max_ns: max };
    Row {
        name: &trace[region.name],
        depth: region.depth,
        calls: region.calls,
        total_ns: region.time,
        self_ns: region.own_time,
        rates: region.rates.iter().map(|(rate, &value)| (rate.key(), value)).collect(),
        threads: region.across_threads().map(spread),
        ranks: region.across_ranks().map(spread),
    }
}

fn csv(trace: &Trace, regions: &Regions) -> String {
    let rates = regions.rates();
    let times = ["total_ns", "self_ns", "thread_min_ns", "thread_max_ns", "rank_min_ns", "rank_max_ns"];
    let titles = ["name", "depth", "calls"].into_iter().chain(times).chain(rates.iter().map(|rate| rate.key()));
    let mut table = Table::new(titles.map(|title| (title, Align::Left)));
    for region in &regions.list {
        let ends = |spread: Option<Spread>| [spread.map(|it| it.min), spread.map(|it| it.max)];
        let times = [[region.time, region.own_time], ends(region.across_threads()), ends(region.across_ranks())];
        let mut cells = vec![trace[region.name].to_owned(), region.depth.to_string(), region.calls.to_string()];
        cells.extend(times.into_iter().flatten().map(|time| time.map(|time| time.0.to_string()).unwrap_or_default()));
        cells.extend(rates.iter().map(|rate| region.rates.get(rate).map(f64::to_string).unwrap_or_default()));
        table.rows.push(cells);
    }
    table.csv()
}
