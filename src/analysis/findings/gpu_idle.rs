//! `gpu-idle`: gaps in the GPU's work, grouped by where the launching thread was meanwhile.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::context::{RuleContext, Tally, clipped};
use super::{Evidence, Finding, MAX_PER_RULE, Rule};
use crate::analysis::execution::{Activity, Dialect, IdleInterval};
use crate::base::{Nanos, Span, units};
use crate::model::{EventId, Kind, NameId};

/// Work that starts sooner than this after its launch has only the latency of any launch.
const USUAL_LATENCY: Nanos = Nanos(20_000);
/// Where gaps are shorter than this on average, there is no stall to remove: the host is slow throughout.
const STALL: Nanos = Nanos(1_000_000);

/// Any run has a little idle time everywhere. They count from this many times the smallest saving.
const SCATTERED_FACTOR: i64 = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Cause {
    /// The thread was in this range, operator, frame or call.
    Inside(NameId),
    /// The same for a call, where most of the time passed before it, in nothing that was recorded.
    BeforeCall(NameId),
    /// This work had been launched.
    Queued(NameId),
    /// The file has no call for this work.
    BeforeWork(NameId),
}

#[derive(Default)]
struct IdleTime {
    time: Nanos,
    /// The part of it in which the thread was in no event.
    untraced: Nanos,
    activities: Tally<Activity>,
    /// The innermost events, where they are not the cause itself.
    inner: Tally<NameId>,
    /// The work that ends the latest gap, where the gap began, and how much of it has this cause. The driver's own
    /// migrations do not end a gap.
    latest: Option<(EventId, Nanos, Nanos)>,
    /// Has a span for each gap.
    evidence: Evidence,
}

/// Idle time that one of `others` accounts for is not reported a second time.
pub fn check(context: &RuleContext<'_>, others: &[Finding]) -> Vec<Finding> {
    let has = |rule| others.iter().any(|finding| finding.rule == rule);
    let mut explained = vec![Activity::StartUp, Activity::Profiler];
    if has(Rule::AllocInLoop) {
        explained.push(Activity::Allocating);
    }
    if has(Rule::PageableCopy) || has(Rule::SmallCopies) {
        explained.push(Activity::Copying);
    }

    let mut causes = HashMap::<Cause, IdleTime>::default();
    context.execution.for_each_idle_interval(context.gpu_process, |interval| {
        if !explained.contains(&interval.activity)
            && let Some(cause) = cause(context, &interval)
        {
            causes.entry(cause).or_default().add(context, cause, &interval);
        }
    });
    let mut causes: Vec<(Cause, IdleTime)> =
        causes.into_iter().map(|(cause, idle)| (idle.refine(cause), idle)).collect();
    causes.sort_by_key(|(cause, idle)| (Reverse(idle.time), *cause));

    // The last finding takes all the rest, if that says much more than the next cause alone.
    // Where the file has no calls there is only one thing to say, so one finding says it.
    let is_worth_naming =
        |(cause, idle): &&(Cause, IdleTime)| idle.time >= context.min_saving && !matches!(cause, Cause::BeforeWork(_));
    let named = causes.iter().take(MAX_PER_RULE - 1).take_while(is_worth_naming).count();
    let rest = causes.split_off(named);
    let (next, total) = (rest.first().map(|(_, idle)| idle.time), rest.iter().map(|(_, idle)| idle.time).sum());
    let last = match next {
        Some(next) if next + next < total && total.0 / SCATTERED_FACTOR >= context.min_saving.0 => {
            Some(scattered(context, rest, total))
        }
        _ => rest.into_iter().next().map(|(cause, idle)| finding(context, cause, idle)),
    };
    let findings = causes.into_iter().map(|(cause, idle)| finding(context, cause, idle)).chain(last);
    findings.filter(|finding| finding.saving >= context.min_saving).collect()
}

fn cause(context: &RuleContext<'_>, interval: &IdleInterval) -> Option<Cause> {
    let (trace, threads, next) = (context.trace, &context.execution.threads, &context.trace[interval.next]);
    match (interval.activity, interval.inner.and_then(|inner| threads.subject(inner))) {
        (Activity::Queued | Activity::Unknown, _) if interval.span.duration() < USUAL_LATENCY => None,
        (Activity::Queued, _) => Some(Cause::Queued(next.name)),
        (Activity::Unknown, _) => Some(Cause::BeforeWork(next.name)),
        (_, Some(subject)) => Some(Cause::Inside(threads.group(&trace[subject]))),
        (_, None) => trace.cause(next).map(|call| Cause::Inside(trace[call].name)),
    }
}

impl Cause {
    fn name(self) -> NameId {
        let (Self::Inside(name) | Self::BeforeCall(name) | Self::Queued(name) | Self::BeforeWork(name)) = self;
        name
    }

    /// Such as `in reload_config`.
    fn phrase(self, context: &RuleContext<'_>) -> String {
        let word = if matches!(self, Self::Inside(_)) { "in" } else { "before" };
        format!("{word} {}", context.label(self.name()))
    }
}

impl IdleTime {
    fn add(&mut self, context: &RuleContext<'_>, cause: Cause, interval: &IdleInterval) {
        let (trace, threads, time) = (context.trace, &context.execution.threads, interval.span.duration());
        self.time += time;
        self.untraced += if interval.inner.is_none() { time } else { Nanos::ZERO };
        self.activities.add(interval.activity, time);
        if let Some(inner) = interval.inner.map(|inner| threads.call(inner).unwrap_or(inner)) {
            if threads.group(&trace[inner]) != cause.name() {
                self.inner.add(trace[inner].name, time);
            }
            let subject = threads.subject(inner).filter(|subject| self.evidence.events.last() != Some(subject));
            self.evidence.events.extend(subject);
        }
        let (began, so_far) = match (self.latest, self.evidence.spans.last_mut()) {
            (Some((next, began, so_far)), Some(span)) if next == interval.next => {
                span.end = interval.span.end;
                (began, so_far)
            }
            _ => {
                self.evidence.spans.push(interval.span);
                (interval.gap.start, Nanos::ZERO)
            }
        };
        self.latest = Some((interval.next, began, so_far + time));
        self.evidence.consider_focus(so_far + time, Span::new(began, interval.gap.end));
    }

    fn refine(&self, cause: Cause) -> Cause {
        match cause {
            Cause::Inside(call) if self.untraced + self.untraced > self.time => Cause::BeforeCall(call),
            _ => cause,
        }
    }

    /// What accounts for over half of the time, if anything does.
    fn dominant<K: Copy + Ord + std::hash::Hash>(&self, tally: &Tally<K>) -> Option<K> {
        tally.largest().filter(|&(_, time)| time + time > self.time).map(|largest| largest.0)
    }
}

fn finding(context: &RuleContext<'_>, cause: Cause, idle: IdleTime) -> Finding {
    let (trace, gaps) = (context.trace, idle.evidence.spans.len());
    let name = context.label(cause.name());
    let inner = idle.dominant(&idle.inner).map(|inner| clipped(&trace[inner]));
    let circumstance = match (cause, &inner) {
        (Cause::Inside(_), None) => format!("while the launching thread is in {name}"),
        (Cause::Inside(_), Some(inner)) => format!("while the launching thread is in {name}, mostly in {inner}"),
        (Cause::BeforeCall(_), _) => format!("while the launching thread runs its own code before calling {name}"),
        (Cause::Queued(_), _) => format!("after {name} has been launched, before it starts"),
        (Cause::BeforeWork(_), _) => format!("before {name}; the file does not say what the host was doing"),
    };
    let has_no_copies = || context.execution.work(context.gpu_process, Kind::Memcpy).next().is_none();
    let lacks_copies = idle.dominant(&idle.activities) == Some(Activity::Copying) && has_no_copies();
    let caveat = if lacks_copies { " The file records no copies, so the GPU may be copying then." } else { "" };
    let subject = match cause {
        Cause::Inside(group) => context.execution.threads.group_label(trace, group),
        _ => &trace[cause.name()],
    };
    Finding {
        rule: Rule::GpuIdle,
        subject: subject.to_owned(),
        title: format!("GPU idle {}", cause.phrase(context)),
        message: format!(
            "The GPU has nothing to do for {}, in {}, {circumstance}.{caveat}",
            units::time(idle.time),
            units::counted(gaps, "gap")
        ),
        advice: advice(cause, &idle, &name, inner.as_deref()),
        saving: idle.time,
        evidence: idle.evidence,
    }
}

fn advice(cause: Cause, idle: &IdleTime, name: &str, inner: Option<&str>) -> String {
    let is_stall = idle.time.0 / idle.evidence.spans.len().max(1) as i64 >= STALL.0;
    let mentions = |words: &[&str]| {
        let names = format!("{name} {}", inner.unwrap_or_default()).to_lowercase();
        words.iter().any(|word| names.contains(word))
    };
    match (cause, idle.dominant(&idle.activities)) {
        (Cause::Queued(_), _) => {
            "Look for what holds it back: another process on this GPU, managed memory on the move, or a driver that \
             collects launches until it is flushed."
        }
        (Cause::BeforeWork(_), _) => "Record again with API calls traced, to see what the host does in these gaps.",
        (_, Some(Activity::Allocating)) => "Allocate before the GPU work begins and reuse the memory, or use a pool.",
        (_, Some(Activity::Copying)) => "Copy asynchronously from pinned memory, so that the call returns at once.",
        (_, Some(Activity::Synchronising)) => "Queue the next work before waiting, so that the GPU has it at hand.",
        (_, Some(Activity::OtherCall)) => "Make these calls once, before the GPU work begins, and keep their results.",
        (_, Some(Activity::Launching)) => "Launch fewer, larger pieces of work, or replay the sequence as a graph.",
        _ if mentions(&["dataloader", "load_batch", "next_batch", "get_batch", "__next__"]) => {
            "Prepare batches ahead of their use: more loader workers, prefetching, and less work for each sample."
        }
        _ if mentions(&["gloo", "nccl", "mpi_", "all_reduce", "allreduce"]) => {
            "The host is communicating, or waiting for other ranks. Look for a straggler, and queue GPU work to run \
             meanwhile."
        }
        _ if !is_stall => {
            "The host prepares work more slowly than the GPU finishes it. Do less between launches, make each launch \
             larger, or replay the sequence as a graph."
        }
        (Cause::BeforeCall(_), _) => {
            "Move that host work to another thread, or queue GPU work before it. Ranges around it (NVTX, ROCTX) or \
             CPU sampling would show which code it is."
        }
        _ if idle.activities.iter().any(|part| part.0 == Activity::Launching) => {
            "Shorten what the host does there between launches, or queue enough GPU work first. Its call tree shows \
             where the time goes."
        }
        _ => return format!("Shorten {name}, move it to another thread, or queue enough GPU work before it begins."),
    }
    .to_owned()
}

/// One finding for many small causes, of which `causes` has the largest first.
fn scattered(context: &RuleContext<'_>, causes: Vec<(Cause, IdleTime)>, total: Nanos) -> Finding {
    let example = |(cause, idle): &(Cause, IdleTime)| format!("{} {}", units::time(idle.time), cause.phrase(context));
    let examples: Vec<String> = causes.iter().take(3).map(example).collect();
    let is_unrecorded = causes.iter().all(|(cause, _)| matches!(cause, Cause::BeforeWork(_)));
    let message = format!(
        "The GPU has nothing to do for {}, spread over {}. The largest: {}.",
        units::time(total),
        units::counted(causes.len(), "place"),
        examples.join(", ")
    );
    let advice = if is_unrecorded {
        "Record again with API calls traced, to see what the host does in these gaps."
    } else if context.execution.dialect == Dialect::PyTorch {
        "No one stall is to blame: the host is slow throughout. Try torch.compile, CUDA graphs or larger batches."
    } else {
        "No one stall is to blame. Let the host run ahead by waiting less often, and give the GPU more work per launch."
    };
    let mut parts = causes.into_iter().map(|(_, idle)| idle.evidence);
    let mut evidence = parts.next().unwrap_or_default();
    for part in parts {
        evidence.join(part);
    }
    Finding {
        rule: Rule::GpuIdle,
        subject: "many places".to_owned(),
        title: "GPU idle in many places".to_owned(),
        message,
        advice: advice.to_owned(),
        saving: total,
        evidence,
    }
}
