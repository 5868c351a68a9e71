//! A framework's operators: their own and total time on the CPU, and the GPU time that they launched.
//!
//! The rules are those of PyTorch's `key_averages`. Operators, ranges and API calls nest, and Python frames are looked
//! through. An operator that does nothing but call its namesake is one call, not two. Unlike there, GPU time
//! follows [`Owners`], so a range that waits for the backward pass has that pass's GPU time.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::analysis::operator_work::OperatorWork;
use crate::analysis::operator_work::tally::Tally;
use crate::analysis::owners::{self, Inherited, Owners};
use crate::analysis::run::{Run, Scope};
use crate::base::{Cancelled, Nanos, Progress};
use crate::model::{Event, EventId, INPUT_SHAPES, INPUT_TYPES, Kind, NameId, Trace, Value};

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

#[derive(Clone, Debug, PartialEq)]
pub struct OperatorRow {
    /// [`Kind::Operator`] or [`Kind::Range`].
    pub kind: Kind,
    /// Numbered steps are one row: `ProfilerStep#`.
    pub name: String,
    pub domain: Option<String>,
    /// `None` when rows are by name alone; empty where the file has no shapes.
    pub shapes: Option<String>,
    /// The same for the types of its inputs.
    pub types: Option<String>,
    pub calls: u64,
    pub times: Times,
    /// Of the calls whose work is known.
    pub work: Tally,
    /// The call that took longest on the CPU.
    pub longest: EventId,
}

impl OperatorRow {
    pub fn matches(&self, trace: &Trace, event: &Event) -> bool {
        event.kind == self.kind
            && row_name(trace, event) == self.name
            && trace.domain(event.name) == self.domain.as_deref()
            && self.shapes.as_ref().is_none_or(|shapes| shapes == input_shapes(trace, event))
            && self.types.as_ref().is_none_or(|types| types == input_types(trace, event))
    }
}

fn row_name<'a>(trace: &'a Trace, event: &Event) -> &'a str {
    let name = &trace[event.name];
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    if event.kind == Kind::Range && stem.ends_with('#') { stem } else { name }
}

pub fn input_shapes<'a>(trace: &'a Trace, event: &Event) -> &'a str {
    if let Some(Value::Text(shapes)) = trace.field(event, INPUT_SHAPES) { shapes } else { "" }
}

fn input_types<'a>(trace: &'a Trace, event: &Event) -> &'a str {
    if let Some(Value::Text(types)) = trace.field(event, INPUT_TYPES) { types } else { "" }
}

/// The calls that start in the scope, each whole, with the largest own GPU time first, then the largest own CPU time.
pub fn operators(scope: &Scope, grouping: OperatorGrouping) -> Result<Vec<OperatorRow>, Cancelled> {
    let Scope { range, progress, .. } = scope;
    let trace = scope.trace();
    let calls = Calls::of(&scope.run, &*scope.of_run()?, &|work| trace[work].duration, progress)?;
    let work = scope.of_run::<OperatorWork>()?;
    let mut rows = HashMap::<(Kind, &str, [Option<&str>; 3]), OperatorRow>::default();
    for call in calls.list.iter().filter(|call| !call.is_merged) {
        progress.check()?;
        let event = &trace[call.id];
        if !(range.start..range.end).contains(&event.start) {
            continue;
        }
        let shapes = (grouping == OperatorGrouping::NameAndShapes).then(|| input_shapes(trace, event));
        let types = shapes.map(|_| input_types(trace, event));
        let (name, domain) = (row_name(trace, event), trace.domain(event.name));
        let row = rows.entry((event.kind, name, [domain, shapes, types])).or_insert_with(|| {
            let (shapes, times) = (shapes.map(str::to_owned), Times::default());
            OperatorRow {
                kind: event.kind,
                name: name.to_owned(),
                domain: domain.map(str::to_owned),
                shapes,
                types: types.map(str::to_owned),
                work: Tally::default(),
                calls: 0,
                times,
                longest: call.id,
            }
        });
        row.calls += 1;
        if let Some(counted) = work.call(call.id) {
            row.work.add(&work, counted);
        }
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

/// The GPU time of each call that starts in the scope, as its row counts it, given the time of each piece of GPU work.
pub fn gpu_time_of_calls(scope: &Scope, time: &dyn Fn(EventId) -> Nanos) -> Result<Vec<(EventId, Nanos)>, Cancelled> {
    let (trace, range) = (scope.trace(), scope.range.start..scope.range.end);
    let calls = Calls::of(&scope.run, &*scope.of_run()?, time, &scope.progress)?.list;
    let counted = calls.into_iter().filter(|call| !call.is_merged && range.contains(&trace[call.id].start));
    let mut times: Vec<_> = counted.map(|call| (call.id, call.times.gpu_total)).collect();
    times.shrink_to_fit();
    Ok(times)
}

struct Call {
    id: EventId,
    /// The position of the call around it, or of the one that waits for it on another thread.
    outer: Option<u32>,
    children: u32,
    /// Whether it counts as part of its namesake around it.
    is_merged: bool,
    times: Times,
    /// GPU time of what it captured in graphs. That counts for the operators around it, but not for the ranges.
    replayed: Nanos,
}

/// Operators and ranges, outer ones first.
#[derive(Default)]
struct Calls {
    list: Vec<Call>,
    /// For each event on a thread, the position of the innermost call that is it or holds it.
    innermost: Inherited<Option<u32>>,
    /// The calls around the replays of captured graphs.
    replaying: HashSet<usize>,
}

impl Calls {
    fn of(run: &Run, owners: &Owners, time: &dyn Fn(EventId) -> Nanos, progress: &Progress) -> Result<Self, Cancelled> {
        let trace = &*run.trace;
        let mut calls = Self::default();
        for (id, event) in trace.iter() {
            progress.check()?;
            calls.add(trace, owners, id, event);
        }
        for (id, _) in trace.iter().filter(|(_, event)| event.kind.is_gpu_work() && !run.leaves_out(event)) {
            progress.check()?;
            calls.add_work(trace, owners, id, time(id));
        }
        calls.add_up(trace, progress)?;
        Ok(calls)
    }

    fn add_work(&mut self, trace: &Trace, owners: &Owners, work: EventId, duration: Nanos) {
        let Some(origin) = owners::origin(trace, work) else { return };
        let position = |id: EventId| self.innermost.get(trace, id).map(|position| position as usize);
        let captured = owners.captured_operator(work).and_then(position);
        let cross_thread = owners.cross_thread_ranges(trace, origin);
        if let Some(own) = captured.or(position(origin)).or_else(|| position(*cross_thread.last()?)) {
            self.list[own].times.gpu_own += duration;
        }
        if let Some(captured) = captured {
            self.list[captured].replayed += duration;
            let mut around = position(origin);
            while let Some(call) = around
                && self.replaying.insert(call)
            {
                around = self.list[call].outer.map(|outer| outer as usize);
            }
        }
        for holder in cross_thread.into_iter().chain([origin]).filter_map(position) {
            self.list[holder].times.gpu_total += duration;
        }
    }

    fn add(&mut self, trace: &Trace, owners: &Owners, id: EventId, event: &Event) {
        let parent = if trace.device_of(event).is_none() { owners.outer(trace, id) } else { None };
        let outer = parent.and_then(|parent| self.innermost.get(trace, parent));
        let is_call = matches!(event.kind, Kind::Operator | Kind::Range) && trace.device_of(event).is_none();
        // The time of whatever is inside an API call has been taken off with that call.
        let is_in_api = parent.is_some_and(|parent| matches!(trace[parent].kind, Kind::Api | Kind::InnerApi));
        if let Some(outer) = outer
            && (is_call || event.kind == Kind::Api)
            && !is_in_api
            && trace[self.list[outer as usize].id].place == event.place
        {
            let outer = &mut self.list[outer as usize];
            outer.children += 1;
            outer.times.cpu_own = (outer.times.cpu_own - event.duration).max(Nanos::ZERO);
        }
        self.innermost.push(trace, id, if is_call { Some(self.list.len() as u32) } else { outer });
        if is_call {
            let times = Times { cpu_own: event.duration, cpu_total: event.duration, ..Times::default() };
            self.list.push(Call { id, outer, children: 0, is_merged: false, times, replayed: Nanos::ZERO });
        }
    }

    fn add_up(&mut self, trace: &Trace, progress: &Progress) -> Result<(), Cancelled> {
        // An operator that both captures and replays, as a compiled function does, has the time of its replays already.
        let replaying: HashSet<NameId> = self.replaying.iter().map(|&call| trace[self.list[call].id].name).collect();
        for position in (0..self.list.len()).rev() {
            progress.check()?;
            let Call { id, outer, times, mut replayed, .. } = self.list[position];
            if replaying.contains(&trace[id].name) {
                replayed = Nanos::ZERO;
            }
            self.list[position].times.gpu_total += replayed;
            let Some(outer) = outer else { continue };
            let outer = &mut self.list[outer as usize];
            if trace.is_operator(&trace[outer.id]) {
                outer.replayed += replayed;
            }
            outer.times.gpu_total += times.gpu_total;
            if outer.children == 1 && trace[outer.id].name == trace[id].name && trace[outer.id].place == trace[id].place
            {
                outer.times.cpu_own += times.cpu_own;
                outer.times.gpu_own += times.gpu_own;
                self.list[position].is_merged = true;
            }
        }
        Ok(())
    }
}
