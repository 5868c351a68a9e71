//! A framework's operators in both runs, by the GPU time that they launch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::estimate::{Estimate, Part};
use super::like_for_like::Counts;
use super::own_time::DependentLaunches;
use super::row::{judge, surplus};
use super::{ComparedSteps, Row, Verdict, both};
use crate::analysis::names::pairing::Pairing;
use crate::analysis::operators::{gpu_time_of_calls, input_shapes};
use crate::analysis::run::Scope;
use crate::base::{Cancelled, Nanos};
use crate::model::{EventId, INPUT_TYPES, Value};

/// One run's calls of an operator that launched GPU work.
#[derive(Clone, Debug, Default)]
pub struct OperatorCalls {
    /// By start.
    pub events: Vec<EventId>,
    /// As in the run's own table of operators, so with the operators inside it.
    pub gpu_total: Nanos,
    pub host_total: Nanos,
    /// Empty where the file has none, and for all of an operator's calls together.
    pub shapes: String,
    pub types: String,
    /// The GPU time of each call without the waits of dependent launches, and whether it lies in the steps.
    calls: Vec<(Nanos, bool)>,
}

#[derive(Clone, Debug)]
pub struct OperatorChange {
    /// As B has it, or else A.
    pub name: String,
    pub calls: [Option<OperatorCalls>; 2],
    /// On the GPU time of one call.
    pub estimate: Option<Estimate>,
    pub verdict: Verdict,
    /// B's GPU time less A's, over as many steps as the shorter run has.
    pub lost: Nanos,
    /// The same for each shape and type of its inputs, the largest change first.
    pub by_inputs: Vec<OperatorChange>,
}

/// An operator's calls by their shapes and types. None is empty, as some processors compare empty texts very slowly.
type ByInputs<'a> = BTreeMap<[Option<&'a str>; 2], OperatorCalls>;

/// The largest change first. Operators are paired as their rows are.
pub(super) fn compare(
    scopes: &[Scope; 2],
    steps: Option<&[ComparedSteps; 2]>,
    rows: &[Row],
    noise: f64,
) -> Result<Vec<OperatorChange>, Cancelled> {
    let mut all = both(|side| collect(&scopes[side], steps.map(|steps| &steps[side]), rows, side))?;
    let judging = Judging { surplus: [0, 1].map(|side| surplus(steps, side)), noise };
    let mut changes = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        scopes[0].progress.check()?;
        let calls = all.each_mut().map(|all| all.remove(&number).unwrap_or_default().into_values().collect::<Vec<_>>());
        if calls.iter().any(|calls| !calls.is_empty()) {
            changes.push(judging.operator(row.name(), calls));
        }
    }
    changes.sort_by_key(|change| Reverse(change.lost.0.unsigned_abs()));
    Ok(changes)
}

/// By the position of the operator's row.
fn collect<'a>(
    scope: &'a Scope,
    steps: Option<&ComparedSteps>,
    rows: &[Row],
    side: usize,
) -> Result<HashMap<usize, ByInputs<'a>>, Cancelled> {
    let (trace, mut found) = (scope.trace(), HashMap::<usize, ByInputs<'a>>::default());
    let mut row_numbers = HashMap::default();
    for (number, row) in rows.iter().enumerate() {
        let group =
            row.groups[side].iter().filter(|it| it.events.first().is_some_and(|&id| trace.is_operator(&trace[id])));
        row_numbers.extend(group.flat_map(|group| &group.names).map(|&name| ((row.kind, name), number)));
    }
    if row_numbers.is_empty() {
        return Ok(found);
    }
    let dependent = scope.of_run::<DependentLaunches>()?;
    let recorded = gpu_time_of_calls(scope, &|id| trace[id].duration)?;
    let own_time = |id| dependent.own_span(trace, id).duration();
    let own = if dependent.is_empty() { &recorded } else { &gpu_time_of_calls(scope, &own_time)? };
    for (&(id, recorded), &(_, own)) in recorded.iter().zip(own) {
        let event = &trace[id];
        let Some(&row) = row_numbers.get(&(event.kind, event.name)).filter(|_| recorded > Nanos::ZERO) else {
            continue;
        };
        let shapes = input_shapes(trace, event);
        let types = if let Some(Value::Text(types)) = trace.field(event, INPUT_TYPES) { types } else { "" };
        let new = || OperatorCalls { shapes: shapes.to_owned(), types: types.to_owned(), ..OperatorCalls::default() };
        let inputs = [shapes, types].map(|text| Some(text).filter(|text| !text.is_empty()));
        let calls = found.entry(row).or_default().entry(inputs).or_insert_with(new);
        calls.events.push(id);
        calls.gpu_total += recorded;
        calls.host_total += event.duration;
        calls.calls.push((own, steps.is_some_and(|steps| steps.holds(trace, event))));
    }
    Ok(found)
}

impl OperatorCalls {
    /// `None` if there are none.
    fn together<'a>(all: impl Iterator<Item = &'a Self>) -> Option<Self> {
        let mut sum = Self::default();
        for calls in all {
            sum.events.extend(&calls.events);
            sum.calls.extend(&calls.calls);
            sum.gpu_total += calls.gpu_total;
            sum.host_total += calls.host_total;
        }
        sum.events.sort_unstable();
        (!sum.events.is_empty()).then_some(sum)
    }

    fn times(&self, only_in_steps: bool) -> Vec<Nanos> {
        self.calls.iter().filter(|call| call.1 || !only_in_steps).map(|call| call.0).collect()
    }

    /// Its number of calls and its time, without this share of those in the steps.
    fn scaled(&self, surplus: f64) -> (f64, f64) {
        let weight = |call: &(Nanos, bool)| if call.1 { 1.0 - surplus } else { 1.0 };
        (self.calls.iter().map(weight).sum(), self.calls.iter().map(|call| call.0.as_f64() * weight(call)).sum())
    }
}

struct Judging {
    surplus: [f64; 2],
    noise: f64,
}

impl Judging {
    /// Calls are paired by shapes and types, and then by shapes alone, as a change of precision keeps those.
    fn operator(&self, name: &str, calls: [Vec<OperatorCalls>; 2]) -> OperatorChange {
        let mut pairing = Pairing::new(calls.each_ref().map(Vec::len));
        pairing.round(|side, at| Some((&calls[side][at].shapes, &calls[side][at].types)), |_| true);
        pairing.round(|side, at| Some(&calls[side][at].shapes), |_| true);
        let whole = calls.each_ref().map(|calls| OperatorCalls::together(calls.iter()));
        let pairs = pairing.into_pairs(calls);

        let mut parts: Vec<Part> = pairs.iter().filter_map(|pair| self.part(pair)).collect();
        let unpaired =
            |side: usize| pairs.iter().filter(move |it| it[1 - side].is_none()).flat_map(move |it| &it[side]);
        parts.extend(self.part(&[0, 1].map(|side| OperatorCalls::together(unpaired(side)))));
        let mut change = self.change(name, whole, &parts);
        for pair in pairs {
            let part = self.part(&pair);
            change.by_inputs.push(self.change(name, pair, part.as_slice()));
        }
        change.by_inputs.sort_by_key(|change| Reverse(change.lost.0.unsigned_abs()));
        change
    }

    /// Of the calls in the steps, if both runs have such.
    fn part(&self, pair: &[Option<OperatorCalls>; 2]) -> Option<Part> {
        let pair = [pair[0].as_ref()?, pair[1].as_ref()?];
        let only_in_steps = pair.iter().all(|calls| calls.calls.iter().any(|call| call.1));
        let [a, b] = pair.map(|calls| calls.times(only_in_steps));
        let counts = Counts::of([0, 1].map(|side| pair[side].scaled(self.surplus[side]).0));
        Some(if counts == Counts::Equal { Part::in_order([&a, &b]) } else { Part::independent([&a, &b]) })
    }

    fn change(&self, name: &str, calls: [Option<OperatorCalls>; 2], parts: &[Part]) -> OperatorChange {
        let [a, b] = [0, 1].map(|side| calls[side].as_ref().map_or(0.0, |calls| calls.scaled(self.surplus[side]).1));
        let (lost, estimate) = (Nanos((b - a).round() as i64), Estimate::of(parts));
        let verdict = match (&calls, estimate) {
            ([None, _], _) => Verdict::Added,
            ([_, None], _) => Verdict::Removed,
            ([Some(a), Some(b)], _) if a.calls == b.calls => Verdict::Same,
            (_, Some(estimate)) => judge(&estimate, true, false, self.noise),
            (_, None) => Verdict::Unsure,
        };
        OperatorChange { name: name.to_owned(), calls, estimate, verdict, lost, by_inputs: Vec::new() }
    }
}

impl OperatorChange {
    /// One run's GPU time for a call of the same inputs; if only that run has the operator, its mean.
    pub fn typical(&self, side: usize) -> Option<Nanos> {
        let calls = self.calls[side].as_ref()?;
        Some(self.estimate.map_or(Nanos(calls.gpu_total.0 / calls.events.len() as i64), |it| it.times[side]))
    }
}
