//! `warpglass operators`

use serde::Serialize;
use serde_json::json;

use super::Outcome;
use super::output::{self, Form};
use super::run::{Query, about_run};
use crate::analysis::loaded;
use crate::analysis::time::operators::{OperatorGrouping, OperatorRow, Times, operators};
use crate::base::Progress;
use crate::export::listings;
use crate::export::table::{Align, Table};
use crate::model::Kind;

/// Own and total time of each operator on the CPU, and the GPU time that it launched
#[derive(clap::Args)]
#[group(skip)]
#[command(
    after_help = "Examples:\n  warpglass operators train.pt.trace.json.gz\n  warpglass operators traces/ --by-shape --csv"
)]
pub struct Arguments {
    #[command(flatten)]
    query: Query,
    /// A row for each shape of the inputs too
    #[arg(long)]
    by_shape: bool,
    /// In text, show at most this many rows; 0 shows all
    #[arg(long, value_name = "ROWS", default_value_t = 30)]
    top: usize,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    kind: Kind,
    name: &'a str,
    input_shapes: Option<&'a str>,
    count: u64,
    #[serde(flatten)]
    times: Times,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (ref trace, range) = arguments.query.load()?;
    loaded::check_operators(trace, range).map_err(|why| about_run(trace, why))?;
    let grouping = if arguments.by_shape { OperatorGrouping::NameAndShapes } else { OperatorGrouping::Name };
    let rows = operators(trace, range, grouping, &Progress::default())?;
    let warnings = trace.warnings();
    match arguments.query.style.form() {
        Form::Json => output::json(json!({ "rows": rows.iter().map(json_row).collect::<Vec<_>>() }), &warnings),
        Form::Csv => output::text(&csv(&rows), &warnings),
        Form::Text if rows.is_empty() => output::text("There are no operators or ranges here.\n", &warnings),
        Form::Text => {
            let listing = listings::operators(&rows, output::max_rows(arguments.top));
            output::text(&(listing.table.text() + &listing.footnote()), &warnings)
        }
    }
}

fn json_row(row: &OperatorRow) -> JsonRow<'_> {
    JsonRow { kind: row.kind, name: &row.name, input_shapes: row.shapes.as_deref(), count: row.calls, times: row.times }
}

fn csv(rows: &[OperatorRow]) -> String {
    let titles = ["kind", "name", "input_shapes", "count", "gpu_own_ns", "gpu_total_ns", "cpu_own_ns", "cpu_total_ns"];
    let mut table = Table::new(titles.map(|title| (title, Align::Left)));
    for row in rows {
        let names = [row.kind.key().to_owned(), row.name.clone(), row.shapes.clone().unwrap_or_default()];
        let numbers =
            [row.calls.to_string()].into_iter().chain(listings::operator_times(row).map(|time| time.0.to_string()));
        table.rows.push(names.into_iter().chain(numbers).collect());
    }
    table.csv()
}
