//! `warpglass ranks`

use serde_json::json;

use super::Outcome;
use super::output::{self, Form};
use super::run::Query;
use crate::analysis::ranks::{Rank, ranks};
use crate::export::listings::{self, RANK_FIGURES};
use crate::export::table::{Align, Table};
use crate::model::Trace;

/// Compute, communication, their overlap and idle time for each rank
#[derive(clap::Args)]
#[group(skip)]
#[command(
    after_help = "Examples:\n  warpglass ranks traces/\n  warpglass ranks job.zip --clock-offset 1=-250us --json"
)]
pub struct Arguments {
    #[command(flatten)]
    query: Query,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (ref trace, range) = arguments.query.load()?;
    let (ranks, warnings) = (if trace.has_timeline() { ranks(trace, range) } else { Vec::new() }, trace.warnings());
    match arguments.query.style.form() {
        Form::Json => {
            output::json(json!({ "ranks": ranks.iter().map(|rank| json(trace, rank)).collect::<Vec<_>>() }), &warnings)
        }
        Form::Csv => output::text(&csv(trace, &ranks), &warnings),
        Form::Text if ranks.is_empty() => output::text("There is no timed GPU work here.\n", &warnings),
        Form::Text => output::text(&listings::ranks(trace, &ranks, usize::MAX).table.text(), &warnings),
    }
}

fn json(trace: &Trace, rank: &Rank) -> serde_json::Value {
    let mut row = json!({ "rank": rank.number, "process": trace[rank.process].label() });
    RANK_FIGURES.iter().for_each(|(_, key, figure)| row[key] = figure(rank).0.into());
    row
}

fn csv(trace: &Trace, ranks: &[Rank]) -> String {
    let titles = ["rank", "process"].into_iter().chain(RANK_FIGURES.map(|figure| figure.1));
    let mut table = Table::new(titles.map(|title| (title, Align::Left)));
    for rank in ranks {
        let names = [rank.number.to_string(), trace[rank.process].label()];
        table.rows.push(names.into_iter().chain(RANK_FIGURES.map(|figure| figure.2(rank).0.to_string())).collect());
    }
    table.csv()
}
