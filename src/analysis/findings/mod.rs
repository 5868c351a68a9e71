//! Says where time is lost and what to do about it. Each rule has a file; docs/findings.md describes them all.

mod alloc_in_loop;
mod bank_conflicts;
mod blocking_sync;
pub mod changes;
mod context;
mod divergence;
mod exposed_communication;
mod failed_call;
mod finding;
mod gpu_idle;
mod kernels;
mod low_occupancy;
mod no_overlap;
mod page_faults;
mod pageable_copy;
mod small_copies;
mod straggler;
mod tiny_kernels;
mod uncoalesced;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use super::execution::breakdown::TimeBreakdown;
use super::execution::critical_path::CriticalPath;
use super::execution::{Execution, GpuProcess};
use super::kernels::counter_join::CounterJoin;
use super::ranks::collectives::Collectives;
use crate::analysis::run::{OfScope, Scope};
use crate::base::{Cancelled, Nanos, Span, units};
use crate::model::{Kind, Timing};
pub use changes::{Change, Status, changes};
use context::{RuleContext, Tally, clipped};
pub use finding::{Evidence, Finding, Rule};

/// What could win less than this share of the active time is left out.
const MIN_SHARE: f64 = 0.01;
/// No rule gives more findings than this, but for failed calls.
const MAX_PER_RULE: usize = 3;

type Check = fn(&RuleContext<'_>) -> Vec<Finding>;

/// The rules that need only durations.
const KERNEL_RULES: [Check; 4] = [low_occupancy::check, uncoalesced::check, bank_conflicts::check, divergence::check];
const TIMELINE_RULES: [Check; 8] = [
    pageable_copy::check,
    small_copies::check,
    no_overlap::check,
    blocking_sync::check,
    alloc_in_loop::check,
    tiny_kernels::check,
    page_faults::check,
    exposed_communication::check,
];

/// The findings of a run or a part of one, and the two accounts of its time that go with them.
#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    /// The largest saving first.
    pub findings: Vec<Finding>,
    /// What savings are a share of: the active time, or without a real timeline the time of all GPU work.
    pub reference: Nanos,
    /// One or two sentences on the whole, which also say what could not be checked.
    pub verdict: String,
    pub breakdowns: Vec<TimeBreakdown>,
    pub critical_path: CriticalPath,
}

impl OfScope for Diagnosis {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        let (join, collectives) = (scope.of_run::<CounterJoin>()?, scope.of_run::<Collectives>()?);
        let execution = Execution::of(scope)?;
        let reference = if execution.has_real_times() {
            execution.active_time()
        } else {
            execution.gpu_processes.iter().map(|gpu_process| gpu_process.busy.total()).sum()
        };
        // The list is built here, so that no rule's thread stands waiting for another to build it.
        scope.trace().caused();
        let (findings, (breakdowns, critical_path)) = rayon::join(
            || find(&execution, &join, &collectives, reference),
            || rayon::join(|| TimeBreakdown::of(&execution), || CriticalPath::of(&execution)),
        );
        let findings = findings?;
        let verdict = verdict(&execution, &findings, reference);
        Ok(Self { findings, reference, verdict, breakdowns, critical_path })
    }
}

/// The findings of a [`Diagnosis`] alone. A comparison asks for these, so that one run's critical path, which grows
/// with its events, is not held while the other run is diagnosed.
pub struct Findings(pub Vec<Finding>);

impl OfScope for Findings {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        Ok(Self(scope.share::<Diagnosis>()?.findings.clone()))
    }
}

impl Diagnosis {
    /// Such as `Up to 80.7 ms (43.5%)`; `None` for a finding that is not about time.
    pub fn saving_text(&self, finding: &Finding) -> Option<String> {
        let share = units::percent(finding.saving.share_of(self.reference));
        (finding.saving > Nanos::ZERO).then(|| format!("Up to {} ({share})", units::time(finding.saving)))
    }
}

fn find(
    execution: &Execution<'_>,
    join: &CounterJoin,
    collectives: &Collectives,
    reference: Nanos,
) -> Result<Vec<Finding>, Cancelled> {
    let min_saving = Nanos((reference.as_f64() * MIN_SHARE).ceil() as i64).max(Nanos(1));
    let of_process = |gpu_process| {
        execution.progress.check()?;
        Ok((gpu_process, check_process(&RuleContext::new(execution, gpu_process, join, min_saving))))
    };
    let by_process = execution.gpu_processes.par_iter().map(of_process).collect::<Result<Vec<_>, _>>()?;
    execution.progress.check()?;
    let mut findings = merge_repeats(execution, by_process);
    findings.extend(straggler::check(execution, collectives).filter(|finding| finding.saving >= min_saving));
    findings.sort_by(|a, b| (Reverse(a.saving), a.identity()).cmp(&(Reverse(b.saving), b.identity())));
    let mut counts = BTreeMap::<Rule, usize>::new();
    findings.retain(|finding| *counts.entry(finding.rule).and_modify(|count| *count += 1).or_insert(1) <= MAX_PER_RULE);
    findings.extend(failed_call::check(execution));
    for finding in &mut findings {
        finding.saving = finding.saving.min(reference);
        finding.evidence.sort();
    }
    Ok(findings)
}

fn check_process(context: &RuleContext<'_>) -> Vec<Finding> {
    let has_real_times = context.execution.has_real_times();
    let mut rules = KERNEL_RULES.to_vec();
    if has_real_times {
        rules.extend(TIMELINE_RULES);
    }
    let mut findings: Vec<Finding> = rules.par_iter().flat_map_iter(|check| check(context)).collect();
    findings.retain(|finding| finding.saving >= context.min_saving);
    if has_real_times {
        findings.extend(gpu_idle::check(context, &findings));
    }
    findings
}

/// Processes run side by side, so a problem that several have keeps the numbers of the one that it costs most.
fn merge_repeats(execution: &Execution<'_>, by_process: Vec<(&GpuProcess, Vec<Finding>)>) -> Vec<Finding> {
    let mut repeats = BTreeMap::<(Rule, String), Vec<(&GpuProcess, Finding)>>::new();
    for (gpu_process, findings) in by_process {
        for finding in findings {
            repeats.entry((finding.rule, finding.identity().1.to_owned())).or_default().push((gpu_process, finding));
        }
    }
    let merge = |repeats: Vec<(&GpuProcess, Finding)>| {
        let mut repeats = add_up_cycles(repeats);
        repeats.sort_by_key(|(gpu_process, finding)| (finding.saving, Reverse(gpu_process.process)));
        let (gpu_process, mut worst) = repeats.pop()?;
        if execution.rank_count() > 1 {
            worst.message = format!("{}: {}", execution.trace.rank_label(gpu_process.process), worst.message);
        }
        match repeats.len() {
            0 => {}
            1 => worst.message += " One other process has the same problem.",
            others => worst.message += &format!(" {others} other processes have the same problem."),
        }
        for (_, repeat) in repeats {
            worst.evidence.join(repeat.evidence);
        }
        Some(worst)
    };
    repeats.into_values().filter_map(merge).collect()
}

/// The profiling cycles of a rank follow one another, so what a problem costs in each adds up.
fn add_up_cycles(repeats: Vec<(&GpuProcess, Finding)>) -> Vec<(&GpuProcess, Finding)> {
    let mut by_rank = BTreeMap::<usize, Vec<(&GpuProcess, Finding)>>::new();
    for (gpu_process, finding) in repeats {
        by_rank.entry(gpu_process.rank_index).or_default().push((gpu_process, finding));
    }
    let mut sums = Vec::new();
    for mut cycles in by_rank.into_values() {
        cycles.sort_by_key(|(gpu_process, finding)| (finding.saving, Reverse(gpu_process.process)));
        let Some((gpu_process, mut worst)) = cycles.pop() else { continue };
        if !cycles.is_empty() {
            worst.message +=
                &format!(" These are the figures of one of {} profiling cycles that have it.", cycles.len() + 1);
        }
        for (_, other) in cycles {
            worst.saving += other.saving;
            worst.evidence.join(other.evidence);
        }
        sums.push((gpu_process, worst));
    }
    sums
}

fn verdict(execution: &Execution<'_>, findings: &[Finding], reference: Nanos) -> String {
    let trace = execution.trace;
    if execution.gpu_processes.is_empty() {
        let has_only_totals = trace.totals.iter().any(|total| total.kind.is_gpu_work());
        return match (has_only_totals || !trace.counters.is_empty(), execution.range == Span::ALL) {
            (true, true) => "The file does not time single GPU launches, so there is nothing to check.",
            (false, true) => "The file holds no GPU work, so there is nothing to check.",
            (_, false) => "There is no GPU work in this time range.",
        }
        .to_owned();
    }
    let (time, limit) = match trace.timing {
        Timing::Real => ("active time", ""),
        Timing::CounterRun => ("GPU time", " Collecting counters changed the timeline, so only kernels were checked."),
        Timing::Untimed => ("GPU time", " The file has no start times, so only kernels were checked."),
    };
    let reference = units::time(reference);
    match findings.len() {
        0 if limit.is_empty() => {
            let next = next_step(execution).unwrap_or_default();
            format!("The run looks healthy: no rule could win 1% of its {reference} of {time}.{next}")
        }
        0 => format!("No rule could win 1% of the {reference} of {time}.{limit}"),
        count => format!("{} in {reference} of {time}.{limit}", units::counted(count, "finding")),
    }
}

/// Where a run without findings or counters could still gain.
fn next_step(execution: &Execution<'_>) -> Option<String> {
    if !execution.trace.counters.is_empty() {
        return None;
    }
    let kernels = execution.gpu_processes.iter().flat_map(|gpu_process| execution.work(gpu_process, Kind::Kernel));
    let times: Tally<_> = kernels.map(|(id, kernel)| (kernel.name, execution.span(id).duration())).collect();
    let (name, time) = times.largest()?;
    let (name, share) = (clipped(execution.trace.short_name(name)), units::percent(time.share_of(times.total())));
    Some(format!(" {name} has {share} of the kernel time; its counters would show whether it could be faster."))
}
