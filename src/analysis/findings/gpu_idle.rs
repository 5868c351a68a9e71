//! `gpu-idle`: gaps in the GPU's work, grouped by where the launching thread was meanwhile.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::context::{RuleContext, Tally, clipped};
use super::{Evidence, Finding, MAX_PER_RULE, Rule};
use crate::analysis::execution::{Activity, Dialect, Piece};
use crate::base::{Nanos, Span, units};
use crate::model::{EventId, Kind, NameId};

/// Work that starts sooner than this after its launch has only the latency of any launch.
const USUAL_LATENCY: Nanos = Nanos(20_000);
/// Where gaps are shorter than this on average, there is no stall to remove: the host is slow throughout.
const STALL: Nanos = Nanos(1_000_000);

/// Any run has crumbs of idle time everywhere. They count from this many times the smallest saving.
const SCATTERED_FLOORS: i64 = 5;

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
struct Blame {
    time: Nanos,
    /// The part of it in which the thread was in no event.
    untraced: Nanos,
    activities: Tally<Activity>,
    /// The innermost events, where they are not the cause itself.
    inner: Tally<NameId>,
    /// The work that ends the latest gap, where the gap began, and how much of it is blamed. The driver's own
    /// migrations do not end a gap.
    latest: Option<(EventId, Nanos, Nanos)>,
    /// Has a span for each gap.
    evidence: Evidence,
}

/// Idle time that one of `others` accounts for is not reported a second time.
pub fn check(context: &RuleContext<'_>, others: &[Finding]) -> Vec<Finding> {
    let has = |rule| others.iter().any(|finding| finding.rule == rule);
    let mut explained = vec![Activity::StartUp, Activity::Profiler];
    explained.extend(has(Rule::AllocInLoop).then_some(Activity::Allocating));
    explained.extend((has(Rule::PageableCopy) || has(Rule::SmallCopies)).then_some(Activity::Copying));

    let mut blames = HashMap::<Cause, Blame>::default();
    context.execution.for_each_idle_piece(context.gpu_process, |piece| {
        if let Some(cause) = cause(context, &piece).filter(|_| !explained.contains(&piece.activity)) {
            blames.entry(cause).or_default().add(context, cause, &piece);
        }
    });
    let mut blames: Vec<(Cause, Blame)> =
        blames.into_iter().map(|(cause, blame)| (blame.refine(cause), blame)).collect();
    blames.sort_by_key(|(cause, blame)| (Reverse(blame.time), *cause));

    // The last finding takes all the rest, if that says much more than the next cause alone.
    // Where the file has no calls there is only one thing to say, so one finding says it.
    let is_worth_naming =
        |(cause, blame): &&(Cause, Blame)| blame.time >= context.floor && !matches!(cause, Cause::BeforeWork(_));
    let named = blames.iter().take(MAX_PER_RULE - 1).take_while(is_worth_naming).count();
    let rest = blames.split_off(named);
    let (next, total) = (rest.first().map(|(_, blame)| blame.time), rest.iter().map(|(_, blame)| blame.time).sum());
    let last = match next {
        Some(next) if next + next < total && total.0 / SCATTERED_FLOORS >= context.floor.0 => {
            Some(scattered(context, rest, total))
        }
        _ => rest.into_iter().next().map(|(cause, blame)| finding(context, cause, blame)),
    };
    let findings = blames.into_iter().map(|(cause, blame)| finding(context, cause, blame)).chain(last);
    findings.filter(|finding| finding.saving >= context.floor).collect()
}

fn cause(context: &RuleContext<'_>, piece: &Piece) -> Option<Cause> {
    let (trace, threads, next) = (context.trace, &context.execution.threads, &context.trace[piece.next]);
    match (piece.activity, piece.inner.and_then(|inner| threads.subject(inner))) {
        (Activity::Queued | Activity::Unknown, _) if piece.span.duration() < USUAL_LATENCY => None,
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

impl Blame {
    fn add(&mut self, context: &RuleContext<'_>, cause: Cause, piece: &Piece) {
        let (trace, threads, time) = (context.trace, &context.execution.threads, piece.span.duration());
        self.time += time;
        self.untraced += if piece.inner.is_none() { time } else { Nanos::ZERO };
        self.activities.add(piece.activity, time);
        if let Some(inner) = piece.inner.map(|inner| threads.call(inner).unwrap_or(inner)) {
            if threads.group(&trace[inner]) != cause.name() {
                self.inner.add(trace[inner].name, time);
            }
            let subject = threads.subject(inner).filter(|subject| self.evidence.events.last() != Some(subject));
            self.evidence.events.extend(subject);
        }
        let (began, so_far) = match (self.latest, self.evidence.spans.last_mut()) {
            (Some((next, began, so_far)), Some(span)) if next == piece.next => {
                span.end = piece.span.end;
                (began, so_far)
            }
            _ => {
                self.evidence.spans.push(piece.span);
                (piece.gap.start, Nanos::ZERO)
            }
        };
        self.latest = Some((piece.next, began, so_far + time));
        self.evidence.weigh(so_far + time, Span::new(began, piece.gap.end));
    }

    fn refine(&self, cause: Cause) -> Cause {
        match cause {
            Cause::Inside(call) if self.untraced + self.untraced > self.time => Cause::BeforeCall(call),
            _ => cause,
        }
    }

    /// What accounts for over half of the time, if anything does.
    fn chief<K: Copy + Ord + std::hash::Hash>(&self, tally: &Tally<K>) -> Option<K> {
        tally.largest().filter(|&(_, time)| time + time > self.time).map(|largest| largest.0)
    }
}

fn finding(context: &RuleContext<'_>, cause: Cause, blame: Blame) -> Finding {
    let (trace, gaps) = (context.trace, blame.evidence.spans.len());
    let name = context.label(cause.name());
    let inner = blame.chief(&blame.inner).map(|inner| clipped(&trace[inner]));
    let circumstance = match (cause, &inner) {
        (Cause::Inside(_), None) => format!("while the launching thread is in {name}"),
        (Cause::Inside(_), Some(inner)) => format!("while the launching thread is in {name}, mostly in {inner}"),
        (Cause::BeforeCall(_), _) => format!("while the launching thread runs its own code before calling {name}"),
        (Cause::Queued(_), _) => format!("after {name} has been launched, before it starts"),
        (Cause::BeforeWork(_), _) => format!("before {name}; the file does not say what the host was doing"),
    };
    let has_no_copies = || context.execution.work(context.gpu_process, Kind::Memcpy).next().is_none();
    let is_blind = blame.chief(&blame.activities) == Some(Activity::Copying) && has_no_copies();
    let caveat = if is_blind { " The file records no copies, so the GPU may be copying then." } else { "" };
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
            units::time(blame.time),
            units::counted(gaps, "gap")
        ),
        advice: advice(cause, &blame, &name, inner.as_deref()),
        saving: blame.time,
        evidence: blame.evidence,
    }
}

fn advice(cause: Cause, blame: &Blame, name: &str, inner: Option<&str>) -> String {
    let is_stall = blame.time.0 / blame.evidence.spans.len().max(1) as i64 >= STALL.0;
    let mentions = |words: &[&str]| {
        let names = format!("{name} {}", inner.unwrap_or_default()).to_lowercase();
        words.iter().any(|word| names.contains(word))
    };
    match (cause, blame.chief(&blame.activities)) {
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
        _ if blame.activities.iter().any(|part| part.0 == Activity::Launching) => {
            "Shorten what the host does there between launches, or queue enough GPU work first. Its call tree shows \
             where the time goes."
        }
        _ => return format!("Shorten {name}, move it to another thread, or queue enough GPU work before it begins."),
    }
    .to_owned()
}

/// One finding for many small causes, of which `blames` has the largest first.
fn scattered(context: &RuleContext<'_>, blames: Vec<(Cause, Blame)>, total: Nanos) -> Finding {
    let example = |(cause, blame): &(Cause, Blame)| format!("{} {}", units::time(blame.time), cause.phrase(context));
    let examples: Vec<String> = blames.iter().take(3).map(example).collect();
    let is_unrecorded = blames.iter().all(|(cause, _)| matches!(cause, Cause::BeforeWork(_)));
    let message = format!(
        "The GPU has nothing to do for {}, spread over {}. The largest: {}.",
        units::time(total),
        units::counted(blames.len(), "place"),
        examples.join(", ")
    );
    let advice = if is_unrecorded {
        "Record again with API calls traced, to see what the host does in these gaps."
    } else if context.execution.dialect == Dialect::PyTorch {
        "No one stall is to blame: the host is slow throughout. Try torch.compile, CUDA graphs or larger batches."
    } else {
        "No one stall is to blame. Let the host run ahead by waiting less often, and give the GPU more work a launch."
    };
    let mut parts = blames.into_iter().map(|(_, blame)| blame.evidence);
    let mut evidence = parts.next().unwrap_or_default();
    parts.for_each(|part| evidence.join(part));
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
