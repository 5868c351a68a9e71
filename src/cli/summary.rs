//! `warpglass summary`

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::Outcome;
use super::output::{self, Form};
use super::run::Query;
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::analysis::time::no_duration;
use crate::analysis::time::summary::{Row, Stats, Summary};
use crate::analysis::time::utilisation::Utilisation;
use crate::base::escape::printable;
use crate::base::{Nanos, Progress, units};
use crate::export::listings;
use crate::export::table::{Align, Listing, Table, optional};
use crate::model::Grouping;
use crate::model::{Device, Kind, NameId, Trace};

/// These kinds are in `totals` even when the trace has none.
const ALWAYS_LISTED: [Kind; 6] = [Kind::Kernel, Kind::Memcpy, Kind::Memset, Kind::Graph, Kind::Api, Kind::Range];

/// Time by kernel, copy, call and range
#[derive(clap::Args)]
#[group(skip)]
#[command(
    after_help = "Examples:\n  warpglass summary run.sqlite\n  warpglass summary rank*.nvvp --from 2s --to 2.5s --csv"
)]
pub struct Arguments {
    #[command(flatten)]
    query: Query,
    /// In text, show at most this many rows of each kind; 0 shows all
    #[arg(long, value_name = "ROWS", default_value_t = 20)]
    top: usize,
}

struct Report<'a> {
    trace: &'a Trace,
    summary: Summary,
    utilisation: Utilisation,
    on_gpu: foldhash::HashMap<NameId, Nanos>,
    /// Kernels that have a count and no time. They come after the summary's rows.
    no_duration: Vec<(NameId, u64)>,
}

#[derive(Serialize)]
struct JsonTotal {
    count: u64,
    total_ns: Option<Nanos>,
    bytes: Option<u64>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let &(ref trace, range) = &arguments.query.load()?;
    let (summary, (utilisation, on_gpu)) = rayon::join(
        || Summary::of(trace, range, Grouping::Name, &Progress::default()),
        || (Utilisation::of(trace, range), GpuRanges::of(trace).time_by_name(trace, range)),
    );
    let report = Report { trace, summary: summary?, utilisation, on_gpu, no_duration: no_duration::launches(trace) };
    let warnings = trace.warnings();
    match arguments.query.style.form() {
        Form::Json => output::json(report.json(), &warnings),
        Form::Csv => output::text(&report.csv(), &warnings),
        Form::Text => output::text(&report.text(output::max_rows(arguments.top)), &warnings),
    }
}

impl Report<'_> {
    /// The GPUs that did work; all that the file lists if none did.
    fn devices(&self) -> Vec<&Device> {
        let used = self.trace.devices.iter().zip(&self.utilisation.devices);
        used.filter(|(_, usage)| usage.active.is_some() || self.utilisation.all.active.is_none())
            .map(|pair| pair.0)
            .collect()
    }

    fn on_gpu(&self, row: &Row) -> Option<Nanos> {
        listings::range_on_gpu(&self.on_gpu, row)
    }

    fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Document<'a> {
            format: Option<&'a str>,
            span_ns: Option<Nanos>,
            active_ns: Option<Nanos>,
            gpu_busy_ns: Option<Nanos>,
            compute_utilisation: Option<f64>,
            devices: Vec<serde_json::Value>,
            totals: BTreeMap<Kind, JsonTotal>,
            rows: Vec<JsonRow<'a>>,
        }
        #[derive(Serialize)]
        struct JsonRow<'a> {
            kind: Kind,
            name: &'a str,
            #[serde(flatten)]
            stats: JsonStats,
            #[serde(skip_serializing_if = "Option::is_none")]
            on_gpu_ns: Option<Nanos>,
        }
        #[derive(Serialize)]
        #[serde(untagged)]
        enum JsonStats {
            Timed(Stats),
            NoDuration(serde_json::Value),
        }

        let (trace, all) = (self.trace, &self.utilisation.all);
        let timed = trace.has_timeline();
        let row = |row: &Row| JsonRow {
            kind: row.key.kind,
            name: &trace[row.key.name],
            stats: JsonStats::Timed(row.stats),
            on_gpu_ns: self.on_gpu(row),
        };
        let no_duration = self.no_duration.iter().map(|&(name, count)| {
            let mut stats = json!(Stats { count, ..Stats::default() });
            stats["total_ns"].take();
            JsonRow { kind: Kind::Kernel, name: &trace[name], stats: JsonStats::NoDuration(stats), on_gpu_ns: None }
        });
        Document {
            format: trace.sources.first().map(|source| source.format),
            span_ns: (timed || self.is_empty()).then(|| self.utilisation.range.duration()),
            active_ns: all.active.filter(|_| timed).map(|active| active.duration()),
            gpu_busy_ns: timed.then_some(all.busy),
            compute_utilisation: timed.then(|| self.utilisation.compute_share(all)),
            devices: self
                .devices()
                .iter()
                .map(|device| json!({ "name": device.name, "number": device.number }))
                .collect(),
            totals: self.json_totals(),
            rows: self.summary.rows.iter().map(row).chain(no_duration).collect(),
        }
    }

    fn json_totals(&self) -> BTreeMap<Kind, JsonTotal> {
        let total = |kind: Kind| {
            let timed = self.summary.totals.get(&kind).copied().unwrap_or_default();
            let no_duration = self.no_duration.iter().filter(|_| kind == Kind::Kernel);
            let count = no_duration.map(|kernel| kernel.1).fold(timed.count, u64::saturating_add);
            // Only a copy or a memset can have a size that is not known.
            let bytes = timed.bytes.or((count == 0 || !matches!(kind, Kind::Memcpy | Kind::Memset)).then_some(0));
            (kind, JsonTotal { count, total_ns: (timed.count > 0 || count == 0).then_some(timed.total), bytes })
        };
        self.summary.totals.keys().copied().chain(ALWAYS_LISTED).map(total).collect()
    }

    fn is_empty(&self) -> bool {
        self.summary.rows.is_empty() && self.no_duration.is_empty()
    }

    fn csv(&self) -> String {
        let titles =
            ["kind", "name", "count", "total_ns", "min_ns", "median_ns", "mean_ns", "max_ns", "bytes", "on_gpu_ns"];
        let mut table = Table::new(titles.map(|title| (title, Align::Left)));
        let time = |time: Option<Nanos>| optional(time.map(|time| time.0));
        for row in &self.summary.rows {
            let Stats { count, total, min, median, mean, max, bytes } = row.stats;
            let mut cells = vec![row.key.kind.key().to_owned(), self.trace[row.key.name].to_owned(), count.to_string()];
            cells.extend([Some(total), min, median, mean, max].map(time));
            cells.extend([optional(bytes), time(self.on_gpu(row))]);
            table.rows.push(cells);
        }
        for &(name, count) in &self.no_duration {
            let mut cells = vec![Kind::Kernel.key().to_owned(), self.trace[name].to_owned(), count.to_string()];
            cells.resize(titles.len(), String::new());
            table.rows.push(cells);
        }
        table.csv()
    }

    fn text(&self, max_rows: usize) -> String {
        let mut out = self.heading();
        if self.is_empty() {
            let is_empty = self.trace.events.is_empty() && self.trace.totals.is_empty();
            out += if is_empty {
                "\nThis profile holds no activity.\n"
            } else {
                "\nThere is no activity in this time range.\n"
            };
        }
        out.extend(listings::summary(self.trace, &self.summary, &self.on_gpu, max_rows).iter().map(Listing::text));
        out
    }

    fn heading(&self) -> String {
        let (trace, all) = (self.trace, &self.utilisation.all);
        let mut first: Vec<String> = trace.sources.iter().map(|source| source.profiler.clone()).collect();
        first.dedup();
        first.extend(trace.has_timeline().then(|| units::time(self.utilisation.range.duration())));
        let events = self
            .summary
            .totals
            .values()
            .map(|total| total.count)
            .chain(self.no_duration.iter().map(|kernel| kernel.1))
            .fold(0, u64::saturating_add);
        first.push(units::counted(events as usize, "event"));
        let mut lines = vec![first.join(" · ")];
        lines.extend(self.devices().iter().map(|device| device.label()));
        if let (Some(active), Some(busy), true) = (all.active, all.busy_share(), trace.has_timeline()) {
            let (busy, compute) = (units::percent(busy), units::percent(self.utilisation.compute_share(all)));
            lines.push(format!(
                "GPU busy {busy} of {} active · compute utilisation {compute}",
                units::time(active.duration())
            ));
        }
        lines.iter().map(|line| format!("{}\n", printable(line))).collect()
    }
}
