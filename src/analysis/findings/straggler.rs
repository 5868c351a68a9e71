//! `straggler`: the rank for which the others wait, and what it does meanwhile.

use std::sync::Arc;

use super::context::Tally;
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::{Culprit, Execution, GpuProcess};
use crate::analysis::ranks::stragglers::Straggler;
use crate::analysis::time::spans;
use crate::analysis::time::work::WorkClass;
use crate::base::{Nanos, Span, units};
use crate::model::{EventId, ProcessId};

/// What is named as the cause must explain this share of the delay.
const EXPLAINING_SHARE: f64 = 0.25;
/// The late rank is held against so many of the ranks that wait for it, which do the same work.
const MAX_PEERS: usize = 8;

/// With the finding comes the place in which the late rank's GPU idles, if one explains the delay.
pub fn check(execution: &Execution<'_>, straggler: &Straggler) -> Option<(Finding, Option<Culprit>)> {
    let (trace, saving, number) = (execution.trace, straggler.delays.total(), straggler.rank);
    let rank_of = |process: ProcessId| trace.rank_of(process).number;
    let cycles = |rank: u32| execution.gpu_processes.iter().filter(move |it| rank_of(it.process) == Some(rank));
    let process = cycles(number).next()?.process;

    let mut evidence = Evidence::default();
    let (late, delays) =
        (straggler.ranks.iter().flat_map(|&rank| cycles(rank)), Arc::new(straggler.delays.spans().to_vec()));
    evidence.stalls.extend(late.map(|it| (it.process, Arc::clone(&delays))));
    for &span in straggler.delays.spans() {
        evidence.consider_focus(span.duration(), span);
        evidence.spans.push(span);
    }
    let held_up = || straggler.held_up.iter().map(|&index| &execution.collectives.all[index]);
    evidence.events.extend(held_up().flat_map(|collective| &collective.events));

    let worst = held_up().max_by_key(|collective| collective.delay.duration())?;
    let ranks = worst.events.iter().filter_map(|&id| rank_of(trace[trace[id].place].process));
    let mut peers: Vec<u32> = ranks.filter(|rank| !straggler.ranks.contains(rank)).collect();
    peers.sort_unstable();
    peers.dedup();
    let others = if peers.len() == 1 { "the other rank" } else { "the other ranks" };
    peers.truncate(MAX_PEERS);

    let who = trace.rank_of(process).label().unwrap_or_else(|| format!("Rank {number}, {},", trace[process].label()));
    let arrivals = format!(
        "the last to arrive at {} of {}",
        units::count(straggler.held_up.len() as u64),
        units::counted(straggler.collective_count, "collective")
    );
    let time = units::time(saving);
    let mut message = match straggler.ranks.len() {
        1 => format!("{who} is {arrivals}, and keeps {others} waiting for {time}."),
        count => {
            format!("These {count} ranks are {arrivals}, and keep {others} waiting for {time}. {who} is the latest.")
        }
    };
    let mut excess = Tally::default();
    for gpu_process in cycles(number) {
        for_each_use(execution, gpu_process, |cause, time| excess.add(cause, time));
    }
    let time_of = |rank: u32| cycles(rank).map(|it| spans::total(&it.parts)).sum::<Nanos>();
    for &peer in &peers {
        // Ranks can differ in their number of steady steps.
        let scale = if execution.is_steady { time_of(number).share_of(time_of(peer)) } else { 1.0 };
        let weighted = |time: Nanos| Nanos(-(time.as_f64() * scale / peers.len() as f64).round() as i64);
        for gpu_process in cycles(peer) {
            for_each_use(execution, gpu_process, |cause, time| excess.add(cause, weighted(time)));
        }
    }
    let explains = |(_, time): &(Cause, Nanos)| time.share_of(saving) >= EXPLAINING_SHARE;
    let specific: Tally<Cause> = excess.iter().filter(|&(cause, _)| cause != Cause::IdleAnywhere).collect();
    let cause = specific.largest().filter(explains).or_else(|| excess.largest().filter(explains));
    let (sentence, advice) = explain(execution, cause);
    message += &sentence;
    let culprit = if let Some((Cause::Idle(culprit), _)) = cause { Some(culprit) } else { None };
    if let Some(culprit) = culprit {
        for gpu_process in cycles(number) {
            add_culprit(execution, gpu_process, culprit, &mut evidence);
        }
    }
    let open = execution.rank_count();
    if let Some(size) = trace[trace[process].source].world_size.filter(|&size| size as usize > open) {
        message += &format!(" Only {open} of the job's {size} ranks are open, so another may be later.");
    }
    let (subject, title) = (format!("rank {number}"), straggler.title());
    Some((Finding { rule: Rule::Straggler, subject, title, message, advice, saving, evidence }, culprit))
}

/// The time of a process that no other finding may claim: the delays, and on a late rank the idle time that causes them.
pub fn claimed(
    execution: &Execution<'_>,
    straggler: &Straggler,
    culprit: Option<Culprit>,
    gpu_process: &GpuProcess,
) -> Vec<Span> {
    let mut claimed = straggler.delays_of(gpu_process.process);
    let is_late = execution.trace.rank_of(gpu_process.process).number.is_some_and(|it| straggler.ranks.contains(&it));
    if is_late && let Some(culprit) = culprit {
        execution.for_each_idle_interval(gpu_process, |interval| {
            if execution.culprit(&interval) == culprit {
                claimed.push(interval.span);
            }
        });
    }
    spans::union(claimed)
}

/// What a rank can spend more time on than others do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Cause {
    Kernels,
    Idle(Culprit),
    IdleAnywhere,
}

fn for_each_use(execution: &Execution<'_>, gpu_process: &GpuProcess, mut visit: impl FnMut(Cause, Nanos)) {
    execution.for_each_idle_interval(gpu_process, |interval| {
        if !interval.activity.is_excused() {
            visit(Cause::Idle(execution.culprit(&interval)), interval.span.duration());
            visit(Cause::IdleAnywhere, interval.span.duration());
        }
    });
    let computes = |&id: &EventId| execution.classes.of(&execution.trace[id]).is_some_and(WorkClass::is_compute);
    visit(
        Cause::Kernels,
        execution.each(&gpu_process.work).filter(computes).map(|id| execution.span(id).duration()).sum(),
    );
}

/// A sentence with a space before it, and the advice.
fn explain(execution: &Execution<'_>, cause: Option<(Cause, Nanos)>) -> (String, String) {
    const SLOW_HOST: &str =
        "Its host launches work more slowly. Check the CPU cores that it is bound to, and what else runs on them.";
    let Some((cause, time)) = cause else {
        return (
            String::new(),
            "Compare its share of the data, its CPU cores and its GPU's clocks with the others'.".into(),
        );
    };
    let idles = |place: &str| format!(" Its GPU idles {} longer than theirs {place}.", units::time(time));
    match cause {
        Cause::Kernels => (
            format!(" Its kernels take {} longer than theirs.", units::time(time)),
            "Share the work out evenly, and check whether its GPU is slower, throttled or shared.".to_owned(),
        ),
        Cause::Idle(culprit @ (Culprit::Inside(name) | Culprit::Sampled(name))) => (
            idles(&execution.phrase(culprit)),
            format!(
                "Find out why {} is slower on this rank: its share of the data, its storage, or its CPU cores.",
                execution.label(name)
            ),
        ),
        Cause::Idle(culprit @ Culprit::Queued(_)) => (
            idles(&execution.phrase(culprit)),
            "That work had been launched. Check what its stream waits for, and whether its GPU is shared.".to_owned(),
        ),
        Cause::Idle(culprit) => (idles(&execution.phrase(culprit)), SLOW_HOST.to_owned()),
        Cause::IdleAnywhere => (idles("in all, with no one place to blame"), SLOW_HOST.to_owned()),
    }
}

/// Adds the ranges or operators in which the GPU idles, and the source line of the longest gap.
fn add_culprit(execution: &Execution<'_>, gpu_process: &GpuProcess, culprit: Culprit, evidence: &mut Evidence) {
    let mut longest = Nanos::ZERO;
    execution.for_each_idle_interval(gpu_process, |interval| {
        if execution.culprit(&interval) != culprit {
            return;
        }
        let subject = interval.subject;
        evidence.events.extend(subject.filter(|subject| evidence.events.last() != Some(subject)));
        if interval.span.duration() > longest {
            longest = interval.span.duration();
            evidence.line = execution.line(&interval).cloned();
        }
    });
}
