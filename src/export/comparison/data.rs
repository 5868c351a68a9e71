//! A comparison for programs: JSON and CSV.

use serde::Serialize;
use serde_json::{Value, json};

use super::Report;
use crate::analysis::compare::{Basis, Row, Verdict};
use crate::analysis::time::summary::Stats;
use crate::base::Nanos;
use crate::export::table::{Align, Table, optional};
use crate::model::Kind;

#[derive(Serialize)]
struct JsonRow<'a> {
    kind: Kind,
    name: &'a str,
    /// Only where A spells it differently.
    #[serde(skip_serializing_if = "Option::is_none")]
    name_a: Option<&'a str>,
    a: Option<Stats>,
    b: Option<Stats>,
    change: Option<f64>,
    verdict: Verdict,
    estimate: Option<JsonEstimate>,
    lost_ns: Nanos,
    lost_to_calls_ns: Nanos,
    per_step_ns: Option<[Nanos; 2]>,
}

#[derive(Clone, Copy, Serialize)]
struct JsonEstimate {
    change: f64,
    low: f64,
    high: f64,
    basis: Basis,
}

impl<'a> JsonRow<'a> {
    fn of(row: &'a Row) -> Self {
        let [a, b] = row.groups.each_ref().map(|group| group.as_ref().map(|group| group.stats));
        Self {
            kind: row.kind,
            name: row.name(),
            name_a: row.groups[0].as_ref().map(|group| &*group.name).filter(|&name| name != row.name()),
            a,
            b,
            change: row.median_change(),
            verdict: row.verdict,
            estimate: row.estimate.map(|(estimate, basis)| {
                let [low, high] = estimate.interval();
                JsonEstimate { change: estimate.change(), low, high, basis }
            }),
            lost_ns: row.lost,
            lost_to_calls_ns: row.lost_to_calls,
            per_step_ns: row.per_step,
        }
    }
}

impl Report<'_> {
    pub fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Document<'a> {
            a: Value,
            b: Value,
            noise: f64,
            fail_over: Option<Value>,
            rows: Vec<JsonRow<'a>>,
            counters: Vec<Value>,
            findings: Vec<Value>,
        }
        Document {
            a: self.run_json(0),
            b: self.run_json(1),
            noise: self.comparison.noise,
            fail_over: self.check.as_ref().map(|(limit, trips)| json!({ "limit": limit, "tripped": trips })),
            rows: self.comparison.rows.iter().map(JsonRow::of).collect(),
            counters: self.counters_json(),
            findings: self.findings_json(),
        }
    }

    fn run_json(&self, side: usize) -> Value {
        let (comparison, usage) = (&self.comparison, self.comparison.usage[side]);
        let steps = comparison.steps.as_ref().map(|steps| {
            let (steps, gpu_time) = (&steps[side], comparison.time(Kind::is_gpu_work)[side]);
            json!({ "name": steps.name, "count": steps.count, "length_ns": steps.length, "gpu_time_ns": gpu_time })
        });
        json!({
            "format": self.traces[side].sources.first().map(|source| source.format),
            "active_ns": usage.and_then(|usage| usage.active_time()),
            "gpu_busy_ns": usage.map(|usage| usage.busy),
            "gpu_time_ns": comparison.total(Kind::is_gpu_work)[side],
            "kernel_ns": comparison.total(|kind| kind == Kind::Kernel)[side],
            "copy_ns": comparison.total(|kind| kind == Kind::Memcpy)[side],
            "steps": steps,
        })
    }

    fn counters_json(&self) -> Vec<Value> {
        let all = self.comparison.measured.iter().flat_map(|one| one.counters.iter().map(move |it| (&one.name, it)));
        all.map(|(subject, counter)| {
            json!({
                "subject": subject, "counter": counter.label, "derived": counter.name.is_none(),
                "unit": counter.unit.key(), "a": counter.values[0], "b": counter.values[1], "change": counter.change(),
            })
        })
        .collect()
    }

    pub fn csv(&self) -> String {
        let titles = "kind name verdict change estimate low high lost_ns lost_to_calls_ns a_count b_count a_total_ns \
                      b_total_ns a_median_ns b_median_ns a_per_step_ns b_per_step_ns";
        let mut table = Table::new(titles.split(' ').map(|title| (title, Align::Left)));
        for row in self.comparison.rows.iter().map(JsonRow::of) {
            let (estimate, stats) = (row.estimate, [row.a, row.b]);
            let mut cells = [row.kind.key(), row.name, row.verdict.word()].map(str::to_owned).to_vec();
            cells.push(optional(row.change));
            cells.extend(
                [estimate.map(|it| it.change), estimate.map(|it| it.low), estimate.map(|it| it.high)].map(optional),
            );
            cells.extend([row.lost_ns.0, row.lost_to_calls_ns.0].map(|time| time.to_string()));
            cells.extend(stats.map(|stats| optional(stats.map(|stats| stats.count))));
            cells.extend(stats.map(|stats| optional(stats.map(|stats| stats.total.0))));
            cells.extend(stats.map(|stats| optional(stats.and_then(|stats| Some(stats.median?.0)))));
            cells.extend([0, 1].map(|side| optional(row.per_step_ns.map(|times| times[side].0))));
            table.rows.push(cells);
        }
        table.csv()
    }
}
