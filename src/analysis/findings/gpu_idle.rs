//! `gpu-idle`: the idle time that no other finding has claimed, grouped by what explains it.

use std::cmp::Reverse;
use std::hash::Hash;

use super::context::{RuleContext, Tally};
use super::idle_advice::{self, Circumstances};
use super::kernels::is_library;
use super::ledger::Ledger;
use super::{Evidence, Finding, MAX_PER_RULE, Rule};
use crate::analysis::execution::{Activity, Culprit, IdleInterval, clipped};
use crate::analysis::time::spans::{self, Cutter};
use crate::base::intern::Keyed;
use crate::base::{Nanos, Span, units};
use crate::model::{CALL_STACK, EventId, Kind, NameId, PlaceId, StackId};

/// Work that starts sooner than this after its launch has only the latency of any launch.
const USUAL_LATENCY: Nanos = Nanos(20_000);
/// Any run has a little idle time everywhere. It counts from this many times the smallest saving.
const SCATTERED_FACTOR: i64 = 5;
const FRAMES_NAMED: usize = 3;

/// Idle time is first sorted by these, as each has one remedy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Cause {
    Host(Culprit),
    /// The work had been launched.
    Queued,
    /// The file has no call for the work.
    Unknown,
}

#[derive(Default)]
struct IdleTime {
    time: Nanos,
    /// The part of it in stalls.
    stalled: Nanos,
    activities: Tally<Activity>,
    threads: Tally<PlaceId>,
    /// The innermost events, where they are not the cause itself.
    inner: Tally<NameId>,
    next_work: Tally<NameId>,
    /// The part before work that a graph launched.
    before_graphs: Nanos,
    stacks: Tally<StackId>,
    /// The innermost event of the longest interval.
    longest: Option<(Nanos, EventId)>,
    /// The work that ends the latest gap, where the gap began, and how much of it has this cause. The driver's own
    /// migrations do not end a gap.
    latest: Option<(EventId, Nanos, Nanos)>,
    gaps: usize,
    /// Its spans leave out what other causes have of a gap.
    evidence: Evidence,
}

pub fn check(context: &RuleContext<'_>, ledger: &Ledger) -> Vec<Finding> {
    let execution = context.execution;
    let unclaimed = Vec::from_iter(spans::outside(ledger.free_or_excused(), context.gpu_process.busy.spans()));
    let free = spans::outside(unclaimed.iter().copied(), &context.idle.excused);
    if free.map(Span::duration).sum::<Nanos>() < context.min_saving {
        return Vec::new();
    }
    let (mut causes, mut cutter) = (Keyed::default(), Cutter(&unclaimed));
    execution.for_each_idle_interval_near(context.gpu_process, &unclaimed, |whole| {
        cutter.cut(whole.span, |span, is_free| {
            let cause = match whole.activity {
                activity if !is_free || activity.is_excused() => return,
                Activity::Queued | Activity::Unknown if whole.span.duration() < USUAL_LATENCY => return,
                Activity::Queued => Cause::Queued,
                Activity::Unknown => Cause::Unknown,
                _ => Cause::Host(execution.culprit(&whole)),
            };
            let (_, idle) = causes.value(cause, || (cause, IdleTime::default()));
            idle.add(context, cause, &IdleInterval { span, ..whole });
        });
    });
    let mut causes: Vec<(Cause, IdleTime)> = causes.values;
    causes.sort_by_key(|(cause, idle)| (Reverse(idle.time), *cause));

    // A host that is slow throughout is one cause, however many places it is spread over, unless one of them has most.
    let (mut spread, mut distinct): (Vec<_>, Vec<_>) = causes.into_iter().partition(|(_, idle)| idle.is_slow_host());
    let total = |causes: &[(Cause, IdleTime)]| causes.iter().map(|(_, idle)| idle.time).sum::<Nanos>();
    if spread.first().is_some_and(|(_, idle)| idle.time + idle.time >= total(&spread)) {
        distinct.push(spread.remove(0));
        distinct.sort_by_key(|(cause, idle)| (Reverse(idle.time), *cause));
    }
    // The last finding takes all the rest of the host's, if that says much more than the next cause alone.
    let named = distinct.iter().take(MAX_PER_RULE - 1).take_while(|(_, idle)| idle.time >= context.min_saving).count();
    let mut rest = distinct.split_off(named);
    let next = rest.first().map_or(Nanos::ZERO, |(_, idle)| idle.time);
    let of_host = |(cause, _): &(Cause, IdleTime)| matches!(cause, Cause::Host(_));
    let all = total(&spread) + rest.iter().filter(|it| of_host(it)).map(|(_, idle)| idle.time).sum();
    let last = if next + next < all && all.0 / SCATTERED_FACTOR >= context.min_saving.0 {
        spread.extend(rest.into_iter().filter(of_host));
        spread.sort_by_key(|(cause, idle)| (Reverse(idle.time), *cause));
        Some(scattered(context, spread, all))
    } else {
        rest.truncate(1);
        rest.pop().map(|(cause, idle)| finding(context, cause, idle))
    };
    let findings = distinct.into_iter().map(|(cause, idle)| finding(context, cause, idle)).chain(last);
    let mut findings: Vec<Finding> = findings.filter(|finding| finding.saving >= context.min_saving).collect();
    for finding in &mut findings {
        finding.evidence.keep_spans_as_stalls(context.gpu_process.process);
    }
    findings
}

impl IdleTime {
    fn add(&mut self, context: &RuleContext<'_>, cause: Cause, interval: &IdleInterval) {
        let (trace, execution, time) = (context.trace, context.execution, interval.span.duration());
        let (threads, next) = (&execution.threads, &trace[interval.next]);
        self.time += time;
        self.activities.add(interval.activity, time);
        self.next_work.add(next.name, time);
        if execution.is_stall(interval) {
            self.stalled += time;
        }
        if trace.cause(next).is_some_and(|call| execution.launches_graph(call)) {
            self.before_graphs += time;
        }
        if let Some(thread) = interval.thread {
            self.threads.add(thread, time);
        }
        for sample in execution.samples(interval) {
            self.stacks.add(sample.stack, sample.weight);
        }
        if let Some(innermost) = interval.inner {
            self.longest = self.longest.max(Some((time, innermost)));
            let inner = interval.call.unwrap_or(innermost);
            let subject = if inner == innermost { interval.subject } else { threads.subject(inner) };
            let is_around = subject.is_none_or(|subject| subject == inner) && trace[inner].kind == Kind::Range;
            if !is_around && cause != Cause::Host(Culprit::Inside(threads.group(&trace[inner]))) {
                self.inner.add(trace[inner].name, time);
            }
            if matches!(cause, Cause::Host(Culprit::Inside(_))) {
                self.evidence.events.extend(subject.filter(|subject| self.evidence.events.last() != Some(subject)));
            }
        }
        spans::append(&mut self.evidence.spans, interval.span);
        let (began, so_far) = match self.latest {
            Some((next, began, so_far)) if next == interval.next => (began, so_far),
            _ => {
                self.gaps += 1;
                (interval.gap.start, Nanos::ZERO)
            }
        };
        self.latest = Some((interval.next, began, so_far + time));
        self.evidence.consider_focus(so_far + time, Span::new(began, interval.gap.end));
    }

    /// Whether it is mostly the ordinary cost of preparing and launching work.
    fn is_slow_host(&self) -> bool {
        let is_ordinary =
            |(activity, _): &(Activity, Nanos)| matches!(activity, Activity::HostCode | Activity::Launching);
        let ordinary = self.activities.iter().filter(is_ordinary).map(|(_, time)| time).sum::<Nanos>() - self.stalled;
        ordinary + ordinary > self.time
    }

    /// What accounts for over half of the time, if anything does.
    fn dominant<K: Copy + Ord + Hash>(&self, tally: &Tally<K>) -> Option<K> {
        tally.largest().filter(|&(_, time)| time + time > self.time).map(|largest| largest.0)
    }

    /// A sentence on the hottest CPU stack, else on the backtrace of the longest interval's call.
    fn stack(&self, context: &RuleContext<'_>) -> Option<String> {
        let trace = context.trace;
        if let Some((hottest, time)) = self.stacks.largest() {
            let stacks = std::iter::successors(Some(hottest), |&stack| trace.samples[stack].caller);
            let frames = frames(stacks.map(|stack| trace.short_name(trace.samples[stack].function)));
            let share = units::percent(time.share_of(self.stacks.total()));
            return Some(format!(" The hottest CPU stack has {share} of the samples: {frames}."));
        }
        let call = self.longest.map(|(_, id)| &trace[id]).filter(|call| matches!(call.kind, Kind::Api | Kind::Os))?;
        let backtrace = trace.field(call, CALL_STACK)?.to_string();
        Some(format!(" The longest {} comes from {}.", &trace[call.name], frames(backtrace.split(';'))))
    }
}

/// The innermost frames. Those without a symbol, which are in brackets, are passed over where there are others.
fn frames<'a>(innermost_first: impl Iterator<Item = &'a str>) -> String {
    let mut names: Vec<&str> = innermost_first.collect();
    names.retain(|name| !["_start", "__libc_start_main", "__libc_start_call_main"].contains(name));
    if names.iter().any(|name| !name.starts_with('[')) {
        names.retain(|name| !name.starts_with('['));
    }
    names.dedup();
    names.into_iter().take(FRAMES_NAMED).map(clipped).collect::<Vec<_>>().join(" ← ")
}

fn finding(context: &RuleContext<'_>, cause: Cause, mut idle: IdleTime) -> Finding {
    let (trace, execution) = (context.trace, context.execution);
    let next = idle.next_work.largest().map(|(name, _)| name);
    let most_often = match (idle.dominant(&idle.next_work), next) {
        (Some(name), _) => format!(", mostly before {}", context.label(name)),
        (None, Some(name)) => format!(", longest before {}", context.label(name)),
        (None, None) => String::new(),
    };
    let inner = idle.dominant(&idle.inner).map(|inner| clipped(trace.short_name(inner)));
    let mostly = inner.as_ref().map(|inner| format!(", mostly in {inner}")).unwrap_or_default();
    let (subject, title, circumstance) = match cause {
        Cause::Host(culprit) => {
            let name = context.label(culprit.name());
            let circumstance = match culprit {
                Culprit::Inside(_) | Culprit::Sampled(_) => format!("while the launching thread is in {name}{mostly}"),
                _ => format!("until the launching thread gets to {name}{mostly}"),
            };
            let subject = match culprit {
                Culprit::Inside(group) => execution.threads.group_label(trace, group),
                _ => &trace[culprit.name()],
            };
            (subject, format!("GPU idle {}", execution.phrase(culprit)), circumstance)
        }
        Cause::Queued => (
            "launched work",
            "Launched work does not start".to_owned(),
            format!("although the host has launched the next work{most_often}"),
        ),
        Cause::Unknown => (
            "work without a call",
            "GPU idle for a cause that is not recorded".to_owned(),
            format!("before work that has no launch call in the file{most_often}"),
        ),
    };
    let mut message = format!(
        "The GPU has nothing to do for {}, in {}, {circumstance}.",
        units::time(idle.time),
        units::counted(idle.gaps, "gap")
    );
    message.extend(idle.stack(context));
    let activity = idle.dominant(&idle.activities);
    let circumstances = Circumstances {
        culprit: if let Cause::Host(culprit) = cause { Some(culprit) } else { None },
        activity,
        inner: inner.as_deref(),
        thread: idle.dominant(&idle.threads),
        is_stall: idle.stalled + idle.stalled > idle.time,
        is_before_first_use: idle
            .latest
            .is_some_and(|(next, ..)| idle.gaps == 1 && is_first_use_of_library(context, next)),
        is_before_graphs: idle.before_graphs + idle.before_graphs > idle.time,
    };
    let advice = idle_advice::for_cause(context, &circumstances);
    idle.evidence.line = idle.longest.and_then(|(_, inner)| execution.owners.line(trace, inner)).cloned();
    let subject = subject.to_owned();
    Finding { rule: Rule::GpuIdle, subject, title, message, advice, saving: idle.time, evidence: idle.evidence }
}

fn is_first_use_of_library(context: &RuleContext<'_>, work: EventId) -> bool {
    let (trace, name) = (context.trace, context.trace[work].name);
    is_library(&trace[name]) && !trace.events().take(work.index()).any(|event| event.name == name)
}

/// One finding for many small causes, of which `causes` has the largest first.
fn scattered(context: &RuleContext<'_>, causes: Vec<(Cause, IdleTime)>, total: Nanos) -> Finding {
    let example = |(cause, idle): &(Cause, IdleTime)| match cause {
        Cause::Host(culprit) => Some(format!("{} {}", units::time(idle.time), context.execution.phrase(*culprit))),
        _ => None,
    };
    let examples: Vec<String> = causes.iter().filter_map(example).take(3).collect();
    let message = format!(
        "The GPU has nothing to do for {}, spread over {}. The largest: {}.",
        units::time(total),
        units::counted(causes.len(), "place"),
        examples.join(", ")
    );
    let before_graphs: Nanos = causes.iter().map(|(_, idle)| idle.before_graphs).sum();
    let advice = idle_advice::for_slow_host(context, before_graphs + before_graphs > total);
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
        advice: format!("No one stall is to blame. {advice}"),
        saving: total,
        evidence,
    }
}
