//! A framework's operators: their own and total time on the CPU, and the GPU time that they launched.
//!
//! The rules are those of PyTorch's `key_averages`. Operators, ranges and API calls nest, and Python frames are looked
//! through. An operator that does nothing but call its namesake is one call, not two.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::analysis::run::Scope;
use crate::base::{Cancelled, Nanos, Progress};
use crate::model::{Event, EventId, INPUT_SHAPES, Kind, Trace, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum OperatorGrouping {
    #[default]
    Name,
    NameAndShapes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Times {
    /// On the CPU, less the operators, ranges and API calls inside.
    #[serde(rename = "cpu_own_ns")]
    pub cpu_own: Nanos,
    #[serde(rename = "cpu_total_ns")]
    pub cpu_total: Nanos,
    /// The GPU work that it launched, less what operators and ranges inside it did.
    #[serde(rename = "gpu_own_ns")]
    pub gpu_own: Nanos,
    #[serde(rename = "gpu_total_ns")]
    pub gpu_total: Nanos,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperatorRow {
    /// [`Kind::Operator`] or [`Kind::Range`].
    pub kind: Kind,
    /// Numbered steps are one row: `ProfilerStep#`.
    pub name: String,
    /// `None` when rows are by name alone; empty where the file has no shapes.
    pub shapes: Option<String>,
    pub calls: u64,
    pub times: Times,
    /// The call that took longest on the CPU.
    pub longest: EventId,
}

impl OperatorRow {
    pub fn matches(&self, trace: &Trace, event: &Event) -> bool {
        event.kind == self.kind
            && row_name(trace, event) == self.name
            && self.shapes.as_ref().is_none_or(|shapes| shapes == input_shapes(trace, event))
    }
}

fn row_name<'a>(trace: &'a Trace, event: &Event) -> &'a str {
    let name = &trace[event.name];
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    if event.kind == Kind::Range && stem.ends_with('#') { stem } else { name }
}

fn input_shapes<'a>(trace: &'a Trace, event: &Event) -> &'a str {
    if let Some(Value::Text(shapes)) = trace.field(event, INPUT_SHAPES) { shapes } else { "" }
}

/// The calls that start in the scope, each whole, with the largest own GPU time first, then the largest own CPU time.
pub fn operators(scope: &Scope, grouping: OperatorGrouping) -> Result<Vec<OperatorRow>, Cancelled> {
    let Scope { range, progress, .. } = scope;
    let trace = scope.trace();
    let calls = Calls::of(trace, progress)?;
    let mut rows = HashMap::<(Kind, &str, Option<&str>), OperatorRow>::default();
    for call in calls.list.iter().filter(|call| !call.is_merged) {
        progress.check()?;
        let event = &trace[call.id];
        if !(range.start..range.end).contains(&event.start) {
            continue;
        }
        let shapes = (grouping == OperatorGrouping::NameAndShapes).then(|| input_shapes(trace, event));
        let name = row_name(trace, event);
        let row = rows.entry((event.kind, name, shapes)).or_insert_with(|| {
            let (shapes, times) = (shapes.map(str::to_owned), Times::default());
            OperatorRow { kind: event.kind, name: name.to_owned(), shapes, calls: 0, times, longest: call.id }
        });
        row.calls += 1;
        row.times.cpu_own += call.times.cpu_own;
        row.times.cpu_total += call.times.cpu_total;
        row.times.gpu_own += call.times.gpu_own;
        row.times.gpu_total += call.times.gpu_total;
        if event.duration > trace[row.longest].duration {
            row.longest = call.id;
        }
    }
    let mut rows: Vec<OperatorRow> = rows.into_values().collect();
    rows.sort_unstable_by_key(|row| (Reverse((row.times.gpu_own, row.times.cpu_own)), row.longest));
    Ok(rows)
}

struct Call {
    id: EventId,
    /// The position of the call around it.
    outer: Option<u32>,
    children: u32,
    /// Whether it counts as part of its namesake around it.
    is_merged: bool,
    times: Times,
}

/// Operators and ranges, outer ones first.
struct Calls {
    list: Vec<Call>,
    /// For each event on a thread, the position of the innermost call that is it or holds it.
    innermost: Vec<Option<u32>>,
}

impl Calls {
    fn of(trace: &Trace, progress: &Progress) -> Result<Self, Cancelled> {
        let mut calls = Self { list: Vec::new(), innermost: Vec::with_capacity(trace.len()) };
        for (id, event) in trace.iter() {
            progress.check()?;
            calls.add(trace, id, event);
        }
        for event in trace.events().filter(|event| event.kind.is_gpu_work()) {
            progress.check()?;
            if let Some(position) = trace.cause(event).and_then(|call| calls.innermost[call.index()]) {
                calls.list[position as usize].times.gpu_own += event.duration;
                calls.list[position as usize].times.gpu_total += event.duration;
            }
        }
        calls.add_up(trace, progress)?;
        Ok(calls)
    }

    fn add(&mut self, trace: &Trace, id: EventId, event: &Event) {
        let parent = if trace.device_of(event).is_none() { event.parent } else { None };
        let outer = parent.and_then(|parent| self.innermost[parent.index()]);
        let is_call = matches!(event.kind, Kind::Operator | Kind::Range) && trace.device_of(event).is_none();
        // The time of whatever is inside an API call has been taken off with that call.
        let is_in_api = parent.is_some_and(|parent| matches!(trace[parent].kind, Kind::Api | Kind::InnerApi));
        if let Some(outer) = outer
            && (is_call || event.kind == Kind::Api)
            && !is_in_api
        {
            let outer = &mut self.list[outer as usize];
            outer.children += 1;
            outer.times.cpu_own = (outer.times.cpu_own - event.duration).max(Nanos::ZERO);
        }
        self.innermost.push(if is_call { Some(self.list.len() as u32) } else { outer });
        if is_call {
            let times = Times { cpu_own: event.duration, cpu_total: event.duration, ..Times::default() };
            self.list.push(Call { id, outer, children: 0, is_merged: false, times });
        }
    }

    fn add_up(&mut self, trace: &Trace, progress: &Progress) -> Result<(), Cancelled> {
        for position in (0..self.list.len()).rev() {
            progress.check()?;
            let Call { id, outer: Some(outer), times, .. } = self.list[position] else { continue };
            let outer = &mut self.list[outer as usize];
            outer.times.gpu_total += times.gpu_total;
            if outer.children == 1 && trace[outer.id].name == trace[id].name {
                outer.times.cpu_own += times.cpu_own;
                outer.times.gpu_own += times.gpu_own;
                self.list[position].is_merged = true;
            }
        }
        Ok(())
    }
}
