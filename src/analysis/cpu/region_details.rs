//! Two tables about one region: its counters, and its time on each thread and rank.

use std::sync::Arc;

use super::regions::{RankThread, Region};
use crate::analysis::run::Run;
use crate::base::Nanos;
use crate::model::{Counter, CounterId, Rollup};
use crate::table::{Field, Rows, Unit};

/// A counter over all entries of a region.
pub struct CounterSum {
    id: CounterId,
    value: Option<f64>,
    per_call: Option<f64>,
    pub caveat: Option<String>,
}

impl CounterSum {
    fn counter<'a>(&self, run: &'a Run) -> &'a Counter {
        &run.trace.counters[self.id].counter
    }
}

pub type CountersTable = Rows<Arc<Run>, CounterSum>;
pub type ThreadsTable = Rows<Arc<Run>, (RankThread, Nanos)>;

pub fn counters(run: &Arc<Run>, region: &Region) -> CountersTable {
    type F = Field<Arc<Run>, CounterSum>;
    let mut sums = Vec::new();
    for id in run.trace.counters.counter_ids() {
        let (column, value) = (&run.trace.counters[id], region.value(&run.trace, id));
        let caveat = region.entries.iter().find_map(|&entry| column.caveat(entry)).map(str::to_owned);
        let divisor = if column.counter.rollup == Rollup::Sum { region.calls.max(1) as f64 } else { 1.0 };
        if value.is_some() || caveat.is_some() {
            sums.push(CounterSum { id, value, per_call: value.map(|value| value / divisor), caveat });
        }
    }
    let figure = |key: &'static str, title: &'static str, of: fn(&CounterSum) -> Option<f64>| {
        F::new(key, title, Unit::Number, move |_, sum| of(sum).into())
            .label(move |run, sum| Some(sum.counter(run).unit.format(of(sum)?).into()))
    };
    let columns = vec![
        F::new("counter", "Counter", Unit::Text, |run, sum| sum.counter(run).name.as_str().into()).letters(25),
        figure("value", "Value", |sum| sum.value)
            .help("Summed over calls, threads and ranks; a reading is averaged")
            .letters(16),
        figure("per_call", "Per call", |sum| sum.per_call).letters(14),
        F::new("note", "Note", Unit::Name, |run, sum| {
            sum.caveat.as_deref().or(sum.counter(run).about.as_deref()).unwrap_or_default().into()
        })
        .letters(15),
    ];
    Rows::new(Arc::clone(run), sums, columns)
}

pub fn threads(run: &Arc<Run>, region: &Region) -> ThreadsTable {
    type F = Field<Arc<Run>, (RankThread, Nanos)>;
    let columns = vec![
        F::new("thread", "Ran on", Unit::Text, |run, (thread, _)| thread.label(&run.trace).into()).letters(18),
        F::new("time_ns", "Time", Unit::Duration, |_, &(_, time)| time.into()),
    ];
    let rows = region.time_by_thread.iter().map(|(&thread, &time)| (thread, time)).collect();
    Rows::new(Arc::clone(run), rows, columns)
}
