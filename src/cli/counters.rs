//! `warpglass counters`

use serde::Serialize;
use serde_json::json;

use super::Outcome;
use super::output::{self, Form};
use super::run::Query;
use crate::analysis::kernels::counter_join::CounterJoin;
use crate::analysis::kernels::hot_lines::{self, HotLines};
use crate::analysis::kernels::limiter::{self, Limiter};
use crate::analysis::kernels::measured::{self, Measured};
use crate::analysis::kernels::occupancy::Resource;
use crate::base::Span;
use crate::base::escape::printable;
use crate::export::counters::{Block, Row, rows, subjects_within};
use crate::export::table::{optional, write_csv_row};
use crate::model::{CodeLine, Column, DiagnosticId, Quantity, SubjectId, SubjectKind, Trace, Warning};

/// JSON lists this many of a kernel's hottest source lines.
const LINES_LISTED: usize = 50;

/// Hardware counters by launch or region
#[derive(clap::Args)]
#[group(skip)]
#[command(
    after_help = "Examples:\n  warpglass counters run.ncu-rep --counter dram\n  warpglass counters papi_hl_output --csv"
)]
pub struct Arguments {
    #[command(flatten)]
    query: Query,
    /// Only kernels or regions whose name contains this; may be repeated
    #[arg(long, value_name = "TEXT")]
    subject: Vec<String>,
    /// Only counters whose name contains this; may be repeated
    #[arg(long, value_name = "TEXT")]
    counter: Vec<String>,
}

struct Selection<'a> {
    trace: &'a Trace,
    subjects: Vec<SubjectId>,
    columns: Vec<&'a Column>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let &(ref trace, range) = &arguments.query.load()?;
    let counters = &trace.counters;
    let join = CounterJoin::of(trace);
    let subjects = within(trace, &join, range)?.into_iter();
    let subjects = subjects.filter(|&id| contains_any(&trace[counters[id].name], &arguments.subject));
    let columns = counters.columns.iter().filter(|column| contains_any(&column.counter.name, &arguments.counter));
    let selection = Selection { trace, subjects: subjects.collect(), columns: columns.collect() };
    let mut warnings = trace.warnings();
    if counters.columns.is_empty() {
        warnings.push(Warning::new(DiagnosticId::NothingToShow, "The run has no counters"));
    } else if selection.rows().next().is_none() {
        warnings.push(Warning::new(DiagnosticId::NothingToShow, "No counter value passes the filters"));
    }
    match arguments.query.style.form() {
        Form::Json => {
            let kernels = selection.kernels();
            let kernels = kernels.iter().filter_map(|subjects| kernel_json(Measured { trace, subjects })).collect();
            let joined = join.summary().map(|_| json!({"kernels": join.kernels, "matched": join.matched}));
            output::json(Document { rows: &selection, kernels, joined }, &warnings)
        }
        Form::Csv => selection.write_csv(&warnings),
        Form::Text => output::text(&selection.text(&join), &warnings),
    }
}

fn contains_any(name: &str, parts: &[String]) -> bool {
    parts.is_empty() || parts.iter().any(|part| name.to_lowercase().contains(&part.to_lowercase()))
}

#[derive(Serialize)]
struct Document<'a> {
    rows: &'a Selection<'a>,
    kernels: Vec<serde_json::Value>,
    joined: Option<serde_json::Value>,
}

impl Serialize for Selection<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}

impl<'a> Selection<'a> {
    fn rows(&self) -> impl Iterator<Item = Row<'a>> {
        self.subjects
            .iter()
            .flat_map(move |&id| self.columns.iter().flat_map(move |column| rows(self.trace, id, column)))
    }

    fn write_csv(&self, warnings: &[Warning]) -> Outcome {
        output::warn(warnings);

        let titles = ["subject", "launch", "unit_index", "counter", "value", "unit", "caveat", "text", "rank", "calls"];
        output::print(|out| {
            write_csv_row(out, titles)?;
            for Row { subject, launch, unit_index, counter, value, unit, caveat, text, rank, calls, .. } in self.rows()
            {
                let (launch, index, value) = (launch.to_string(), optional(unit_index), optional(value));
                let (caveat, text) = (caveat.unwrap_or_default(), text.unwrap_or_default());
                let (rank, calls) = (optional(rank), calls.unwrap_or(1).to_string());
                write_csv_row(out, [subject, &launch, &index, counter, &value, unit, caveat, text, &rank, &calls])?;
            }
            Ok(())
        })
    }

    fn kernels(&self) -> Vec<Vec<SubjectId>> {
        measured::by_name(self.trace, self.subjects.iter().copied())
    }

    /// A block for each name, with each counter's least, mean and greatest value.
    fn text(&self, join: &CounterJoin) -> String {
        let kernels = self.kernels();
        let blocks =
            kernels.iter().filter_map(|subjects| Block::of(Measured { trace: self.trace, subjects }, &self.columns));
        let blocks = blocks.map(|it| {
            let remarks: String = it.remarks.iter().map(|remark| format!("{}\n", printable(remark))).collect();
            format!("{} ({})\n{remarks}{}", printable(&it.name), it.count, it.table.text())
        });
        join.summary().map(|summary| summary + "\n").into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
    }
}

/// What the window's kernel page shows first.
fn kernel_json(kernel: Measured<'_>) -> Option<serde_json::Value> {
    let subject = kernel.subject().filter(|subject| subject.kind == SubjectKind::Launch)?;
    let (limiter, occupancy, lines) = (Limiter::of(kernel), kernel.occupancy(), HotLines::of(kernel));
    let faults: Vec<_> = limiter::patterns(kernel).into_iter().filter_map(|pattern| pattern.fault).collect();
    let line = |line: &&CodeLine| {
        json!({
            "file": line.file, "line": line.line, "offset": line.offset,
            "samples": line.samples, "instructions": line.instructions,
            "divergence": hot_lines::divergence(line),
            "global_excess": hot_lines::global_excess(line), "shared_excess": hot_lines::shared_excess(line),
        })
    };
    Some(json!({
        "name": &kernel.trace[subject.name],
        "launches": kernel.calls(),
        "bound": limiter.as_ref().map(|limiter| limiter.bound.key()),
        "reason": limiter.as_ref().map(|limiter| &limiter.reason),
        "compute_percent": kernel.quantity(Quantity::ComputeShare),
        "memory_percent": kernel.quantity(Quantity::MemoryShare),
        "theoretical_occupancy": kernel.theoretical_occupancy(),
        "achieved_occupancy": kernel.quantity(Quantity::AchievedOccupancy),
        "occupancy_limiter": occupancy.and_then(|occupancy| occupancy.limiter()).map(Resource::label),
        "faults": faults,
        "samples": Some(lines.total.samples).filter(|&samples| samples > 0),
        "lines": lines.hottest_first().iter().take(LINES_LISTED).map(line).collect::<Vec<_>>(),
    }))
}

/// The subjects that belong to launches inside `range`.
fn within(trace: &Trace, join: &CounterJoin, range: Span) -> Result<Vec<SubjectId>, String> {
    if range != Span::ALL && join.matched == 0 {
        let file = trace.sources.first().map(|source| source.path.display().to_string()).unwrap_or_default();
        return Err(format!("{file}: no counters belong to launches on its timeline, so --from and --to cannot apply"));
    }
    Ok(subjects_within(trace, join, range))
}
