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
mod headline;
mod idle_advice;
mod idle_survey;
mod kernels;
mod ledger;
mod low_occupancy;
mod memory_growth;
mod no_overlap;
mod page_faults;
mod pageable_copy;
mod partial_warps;
mod predict;
mod slow_products;
mod small_copies;
mod straggler;
mod tiny_kernels;
mod uncoalesced;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::execution::breakdown::TimeBreakdown;
use super::execution::critical_path::CriticalPath;
use super::execution::{Execution, ExecutionIndex, GpuProcess};
use super::kernels::class::KernelClasses;
use super::kernels::counter_join::CounterJoin;
use super::owners::{Line, Owners};
use super::ranks::stragglers::Stragglers;
use super::steps::Steps;
use super::time::spans;
use super::what_if::Refusal;
use crate::analysis::run::{OfScope, Scope};
use crate::base::{Cancelled, Nanos, Span, units};
use crate::model::Timing;
pub use changes::{Change, Status, changes};
use context::RuleContext;
pub use finding::{Evidence, Finding, Rule};
use kernels::LaunchGroup;
use ledger::{Ledger, REMAINDER_DIVISOR};

/// What could win less than this share of the active time is left out.
const MIN_SHARE: f64 = 0.01;
/// No rule gives more findings than this, but for failed calls.
const MAX_PER_RULE: usize = 3;

/// Below this share of its bound, a prediction is shown with the bound.
const WELL_SHORT: f64 = 0.9;

/// A finding's source line is that of over half of this many of its events, spread evenly.
const LINE_SAMPLES: usize = 1000;

/// In the order in which they claim time: what is certain to cost it comes before what a faster host would hide.
const TIMELINE_RULES: [fn(&RuleContext<'_>, &mut Ledger) -> Option<Finding>; 8] = [
    page_faults::check,
    alloc_in_loop::check,
    pageable_copy::check,
    small_copies::check,
    no_overlap::check,
    exposed_communication::check,
    blocking_sync::check,
    tiny_kernels::check,
];
/// The rules that need only durations.
const KERNEL_RULES: [fn(&RuleContext<'_>) -> Vec<Finding>; 5] =
    [low_occupancy::check, partial_warps::check, uncoalesced::check, bank_conflicts::check, divergence::check];

/// The findings of a run or a part of one, and the two accounts of its time that go with them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Diagnosis {
    /// The largest [gain](Finding::gain) first.
    pub findings: Vec<Finding>,
    /// What savings are a share of: the time of the breakdown, or without a real timeline that of all GPU work.
    pub reference: Nanos,
    /// One sentence: how busy the GPU is, and where the most is to be won. Start-up comes first if it takes most of the run.
    pub headline: String,
    /// What was checked, what was left out and what could not be checked.
    pub verdict: String,
    /// Why no finding has a predicted saving.
    pub refusal: Option<Refusal>,
    pub breakdown: Arc<TimeBreakdown>,
    pub critical_path: CriticalPath,
}

impl OfScope for Diagnosis {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        scope.cached(|| diagnose(scope))
    }
}

fn diagnose(scope: &Scope) -> Result<Diagnosis, Cancelled> {
    let execution = prepared(scope)?;
    // The path is the longest chain of work, so it begins first.
    let (critical_path, (assessment, breakdown)) = rayon::join(
        || CriticalPath::of(scope, &execution),
        || rayon::join(|| assess(scope, &execution), || scope.get::<TimeBreakdown>()),
    );
    let (Assessment { findings, reference, refusal }, breakdown, critical_path) =
        (assessment?, breakdown?, critical_path?);
    let headline = headline::headline(&execution, &breakdown, &findings, reference);
    let verdict = headline::verdict(&execution, &findings, reference);
    Ok(Diagnosis { findings, reference, headline, verdict, refusal, breakdown, critical_path })
}

/// The findings of a [`Diagnosis`] alone. A comparison asks for these, and so is spared the critical path.
#[derive(Serialize, Deserialize)]
pub struct Findings(pub Vec<Finding>);

impl OfScope for Findings {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        let scope = &Diagnosis::usual_scope(scope)?;
        match scope.peek::<Diagnosis>() {
            Some(diagnosis) => Ok(Self(diagnosis.findings.clone())),
            None => scope.cached(|| Ok(Self(assess(scope, &prepared(scope)?)?.findings))),
        }
    }
}

struct Assessment {
    findings: Vec<Finding>,
    reference: Nanos,
    refusal: Option<Refusal>,
}

/// Builds what the rules share, so that no rule's thread stands waiting for another to build it.
fn prepared(scope: &Scope) -> Result<Execution<'_>, Cancelled> {
    scope.get::<Stragglers>()?;
    scope.of_run::<KernelClasses>()?;
    scope.trace().prepare_caused();
    Execution::of(scope)
}

fn assess(scope: &Scope, execution: &Execution<'_>) -> Result<Assessment, Cancelled> {
    let (join, stragglers) = (scope.of_run::<CounterJoin>()?, scope.get::<Stragglers>()?);
    let reference = if execution.has_real_times() {
        execution.active_time()
    } else {
        execution.gpu_processes.iter().map(|gpu_process| gpu_process.busy.total()).sum()
    };
    let mut findings = find(execution, &join, &stragglers, reference)?;
    let refusal = if execution.has_real_times() { predict::predict(scope, &mut findings, reference)? } else { None };
    findings.sort_by_key(|finding| Reverse(finding.gain()));
    findings.extend(memory_growth::check(scope)?);
    Ok(Assessment { findings, reference, refusal })
}

impl Diagnosis {
    /// What findings are about unless a part of the run is asked for: its steady steps, if it has any.
    pub fn usual_scope(scope: &Scope) -> Result<Scope, Cancelled> {
        if scope.range == Span::ALL && scope.trace().timing == Timing::Real {
            // The search for steps keeps one core busy, and what follows it needs these.
            rayon::in_place_scope(|meanwhile| {
                meanwhile.spawn(|_| {
                    if ExecutionIndex::prepare_calls(scope).is_ok() {
                        scope.trace().prepare_caused();
                    }
                    // Steps that came at once came from the cache, which may have the findings too.
                    if scope.run.peek::<Steps>().is_none() {
                        _ = scope.of_run::<Owners>();
                    }
                });
                Steps::scope(&scope.run, &scope.progress)
            })
        } else {
            Ok(scope.clone())
        }
    }

    /// Such as `Up to 80.7 ms (43.5%)` or `Up to 2.02 ms per step (43.5%)`; `None` for a finding that is not about time.
    fn saving_text(&self, finding: &Finding) -> Option<String> {
        let share = units::percent(finding.saving.share_of(self.reference));
        let per_step = finding.per_step().map(|time| format!("{} per step", units::time(time)));
        let time = per_step.unwrap_or_else(|| units::time(finding.saving));
        (finding.saving > Nanos::ZERO).then(|| format!("Up to {time} ({share})"))
    }

    /// The prediction, or without one the upper bound.
    pub fn gain_text(&self, finding: &Finding) -> Option<String> {
        self.prediction_text(finding).or_else(|| self.saving_text(finding))
    }

    /// The same, and the bound beside a prediction that falls well short of it.
    pub fn gain_and_bound_text(&self, finding: &Finding) -> Option<String> {
        let mut text = self.gain_text(finding)?;
        if finding.gain().share_of(finding.saving) < WELL_SHORT {
            text += &format!(" · {}", self.saving_text(finding)?);
        }
        Some(text)
    }

    /// Such as `Predicted 1.80 ms per step (38.7%)`.
    fn prediction_text(&self, finding: &Finding) -> Option<String> {
        Some(match finding.evidence.predicted_saving? {
            Nanos::ZERO => "No gain alone".to_owned(),
            gain => format!("Predicted {} ({})", finding.gain_text(), units::percent(gain.share_of(self.reference))),
        })
    }

    pub fn has_predictions(&self) -> bool {
        self.findings.iter().any(|finding| finding.evidence.predicted_saving.is_some())
    }
}

fn find(
    execution: &Execution<'_>,
    join: &CounterJoin,
    stragglers: &Stragglers,
    reference: Nanos,
) -> Result<Vec<Finding>, Cancelled> {
    let min_saving = Nanos((reference.as_f64() * MIN_SHARE).ceil() as i64).max(Nanos(1));
    let straggler = stragglers.0.as_ref().filter(|straggler| straggler.delays.total() >= min_saving);
    let (straggling, culprit) = straggler.and_then(|straggler| straggler::check(execution, straggler)).unzip();
    let of_process = |gpu_process| {
        execution.progress.check()?;
        let context = RuleContext::new(execution, gpu_process, min_saving);
        let taken = straggler.zip(culprit).map(|(it, culprit)| straggler::claimed(execution, it, culprit, gpu_process));
        Ok((gpu_process, check_process(context, join, &taken.unwrap_or_default())))
    };
    let by_process = execution.gpu_processes.par_iter().map(of_process).collect::<Result<Vec<_>, _>>()?;
    execution.progress.check()?;
    let mut findings = merge_repeats(execution, by_process);
    findings.extend(straggling);
    findings.sort_by(|a, b| (Reverse(a.saving), a.identity()).cmp(&(Reverse(b.saving), b.identity())));
    let mut counts = BTreeMap::<Rule, usize>::new();
    findings.retain(|finding| *counts.entry(finding.rule).and_modify(|count| *count += 1).or_insert(1) <= MAX_PER_RULE);
    // Findings of different ranks can be about the same moments, and together win no more than there is.
    let mut left = reference;
    for finding in &mut findings {
        finding.saving = finding.saving.min(left);
        left = left - finding.saving;
    }
    findings.retain(|finding| finding.saving.0 > min_saving.0 / REMAINDER_DIVISOR);
    findings.extend(failed_call::check(execution));
    let mut steps_by_rank = vec![0; execution.rank_count()];
    for gpu_process in &execution.gpu_processes {
        steps_by_rank[gpu_process.rank_index] += gpu_process.steady_steps;
    }
    let steady_steps = steps_by_rank.into_iter().max().unwrap_or(0);
    for Finding { rule, evidence, .. } in &mut findings {
        evidence.sort();
        evidence.steady_steps = steady_steps;
        // Idle time has the line of its cause, which `gpu-idle` knows best.
        if *rule != Rule::GpuIdle {
            evidence.line = main_line(execution, evidence).cloned();
        }
    }
    Ok(findings)
}

fn main_line<'a>(execution: &'a Execution<'_>, evidence: &Evidence) -> Option<&'a Line> {
    let sample = evidence.events.iter().step_by(evidence.events.len() / LINE_SAMPLES + 1);
    let lines: Vec<Option<&Line>> = sample.map(|&id| execution.owners.line(execution.trace, id)).collect();
    let mut counts = foldhash::HashMap::<&Line, usize>::default();
    for &line in lines.iter().flatten() {
        *counts.entry(line).or_default() += 1;
    }
    counts.into_iter().find(|&(_, count)| count + count > lines.len()).map(|(line, _)| line)
}

/// `taken` is the time that a finding about all processes has.
fn check_process(mut context: RuleContext<'_>, join: &CounterJoin, taken: &[Span]) -> Vec<Finding> {
    let (execution, gpu_process) = (context.execution, context.gpu_process);
    let open = spans::difference(&gpu_process.parts, taken);
    let (mut ledger, mut findings) =
        (Ledger::new(open, Arc::clone(&context.idle.excused), context.min_saving), Vec::new());
    if execution.has_real_times() {
        findings.extend(TIMELINE_RULES.iter().filter_map(|check| check(&context, &mut ledger)));
    }
    let (shapes, idle) = rayon::join(
        || LaunchGroup::all(execution, gpu_process, join),
        || if execution.has_real_times() { gpu_idle::check(&context, &ledger) } else { Vec::new() },
    );
    (context.shapes, context.ledger) = (shapes, ledger);
    findings.extend(slow_products::check(&mut context));
    let mut of_kernels: Vec<Finding> = KERNEL_RULES.iter().flat_map(|check| check(&context)).collect();
    kernels::compound(&context, &mut of_kernels);
    findings.into_iter().chain(idle).chain(of_kernels).collect()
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
