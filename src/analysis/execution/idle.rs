//! Why the GPU had nothing to do.
//!
//! A gap ends with some work. Until the call that launched it returns, the host is late, and the cause is whatever
//! the launching thread was doing. From then on the work is queued.

use serde::{Deserialize, Serialize};

use super::enclosing::Enclosing;
use super::{Execution, GpuProcess, Role, Sweep, ThreadState};
use crate::analysis::time::spans::Cutter;
use crate::base::zoom_index::gallop;
use crate::base::{Nanos, Span};
use crate::model::{EventId, PlaceId};

/// So many gaps ahead, so many events before the gap's end are brought in from memory.
const GAPS_AHEAD: usize = 6;
const EVENTS_AROUND_GAP: usize = 6;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::IntoStaticStr,
    strum::EnumString,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "snake_case")]
pub enum Activity {
    /// The program's own code, or the operating system on its behalf.
    HostCode,
    Launching,
    Copying,
    Allocating,
    Synchronising,
    OtherCall,
    /// The work had been launched, but had not started.
    Queued,
    StartUp,
    Profiler,
    /// The file does not have the call that launched the work.
    Unknown,
    /// The GPU may have been busy: with work whose records were lost or not read, or that the user left out.
    Unrecorded,
}

impl Activity {
    /// Every activity, in the order of `activity as usize`.
    pub const ALL: [Self; 11] = [
        Self::HostCode,
        Self::Launching,
        Self::Copying,
        Self::Allocating,
        Self::Synchronising,
        Self::OtherCall,
        Self::Queued,
        Self::StartUp,
        Self::Profiler,
        Self::Unknown,
        Self::Unrecorded,
    ];

    /// The word in JSON.
    pub fn key(self) -> &'static str {
        self.into()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::HostCode => "Host code",
            Self::Launching => "Launch calls",
            Self::Copying => "Copy calls",
            Self::Allocating => "Allocating and freeing",
            Self::Synchronising => "Synchronising",
            Self::OtherCall => "Other API calls",
            Self::Queued => "Launched, not started",
            Self::StartUp => "Start-up",
            Self::Profiler => "Profiler overhead",
            Self::Unknown => "Cause not recorded",
            Self::Unrecorded => "GPU work missing or left out",
        }
    }

    /// Whether the time is not the program's to lose again and again, so that no finding may claim it.
    pub fn is_excused(self) -> bool {
        matches!(self, Self::StartUp | Self::Profiler | Self::Unrecorded)
    }
}

/// A part of a gap that has one cause.
#[derive(Clone, Copy, Debug)]
pub struct IdleInterval {
    pub span: Span,
    pub gap: Span,
    pub activity: Activity,
    /// The thread that was late; `None` if none was.
    pub thread: Option<PlaceId>,
    /// The innermost event on that thread.
    pub inner: Option<EventId>,
    /// That event's [subject](super::Threads::subject) and [call](super::Threads::call).
    pub subject: Option<EventId>,
    pub call: Option<EventId>,
    /// The program's next work.
    pub next: EventId,
}

impl Execution<'_> {
    /// Visits every moment of a process's [`parts`](GpuProcess::parts) in which it had no work running, in order.
    pub fn for_each_idle_interval(&self, gpu_process: &GpuProcess, visit: impl FnMut(IdleInterval)) {
        self.for_each_idle_interval_near(gpu_process, &gpu_process.parts, visit);
    }

    /// The same for the gaps that touch one of `wanted`, which are in order.
    pub fn for_each_idle_interval_near(
        &self,
        gpu_process: &GpuProcess,
        mut wanted: &[Span],
        mut visit: impl FnMut(IdleInterval),
    ) {
        let trace = self.trace;
        let mut sweeps = [(); 2].map(|()| Sweep::new(trace, &self.threads, self.progress));
        let (mut parts, mut unrecorded) = (Cutter(&gpu_process.parts), Cutter(&gpu_process.unrecorded));
        let mut explain = |whole: Span, next: EventId, call: Option<EventId>| {
            parts.cut(whole, |gap, is_in_scope| {
                if !is_in_scope {
                    return;
                }
                unrecorded.cut(gap, |span, is_unrecorded| {
                    let activity = if is_unrecorded { Activity::Unrecorded } else { Activity::Unknown };
                    let (thread, inner, subject) = (None, None, None);
                    let interval = IdleInterval { span, gap, activity, thread, inner, subject, call: None, next };
                    match call {
                        Some(call) if !is_unrecorded => self.follow_launch(&mut sweeps, call, interval, &mut visit),
                        _ => visit(interval),
                    }
                });
            });
        };
        let (work, active) = (&gpu_process.work, gpu_process.active);
        let end_of = |id: EventId| trace[id].end().max(active.start);
        let between = gpu_process.gaps.iter().enumerate().map(|(number, &(before, position))| {
            if let Some(&(before, position)) = gpu_process.gaps.get(number + GAPS_AHEAD) {
                trace.prefetch(before.index()..before.index() + 1);
                let next = work[position as usize].index();
                trace.prefetch(next.saturating_sub(EVENTS_AROUND_GAP)..next + 1);
            }
            (end_of(before), position as usize)
        });
        let mut launched = 0;
        for (start, position) in self.progress.until_cancelled([(active.start, 0)].into_iter().chain(between)) {
            let gap = Span::new(start, trace[work[position]].start);
            wanted = &wanted[gallop(wanted, 0, |span| span.end <= gap.start)..];
            if gap.start >= gap.end || wanted.first().is_none_or(|span| span.start >= gap.end) {
                continue;
            }
            // The driver's own work, such as a migration, has no call. The program's next work tells what it was doing.
            launched = launched.max(position);
            launched += work[launched..].iter().take_while(|&&id| trace.cause(&trace[id]).is_none()).count();
            match work.get(launched) {
                Some(&next) => explain(gap, next, trace.cause(&trace[next])),
                None => explain(gap, work[position], None),
            }
        }
        if let Some(&last) = work.last()
            && end_of(gpu_process.last_to_end) < active.end
        {
            explain(Span::new(end_of(gpu_process.last_to_end), active.end), last, None);
        }
    }

    /// Cuts `idle` into what the thread of `call` did until that returned, and the time after it.
    fn follow_launch(
        &self,
        [own, waiting]: &mut [Sweep<'_>; 2],
        call: EventId,
        idle: IdleInterval,
        visit: &mut impl FnMut(IdleInterval),
    ) {
        own.skip_towards(call, idle.span.start);
        let call = &self.trace[call];
        let launched: Nanos = call.end().clamp(idle.span.start, idle.span.end);
        let mut blame = |thread: PlaceId, span: Span, state: ThreadState| {
            let inner = if let ThreadState::Event(inner) = state { Some(inner) } else { None };
            let Enclosing { subject, call } = self.threads.around(state);
            let activity = self.activity_in(call, state);
            visit(IdleInterval { span, activity, thread: Some(thread), inner, subject, call, ..idle });
        };
        own.visit(call.place, Span::new(idle.span.start, launched), |span, state| {
            match self.autograd.waiting_at(call.place, call.start) {
                // An autograd thread has nothing to do until the thread that calls `backward()` gets there.
                Some(caller) if state == ThreadState::Untraced => {
                    waiting.visit(caller, span, |span, state| blame(caller, span, state));
                }
                _ => blame(call.place, span, state),
            }
        });
        if launched < idle.span.end {
            visit(IdleInterval { span: Span::new(launched, idle.span.end), activity: Activity::Queued, ..idle });
        }
    }

    pub fn activity(&self, state: ThreadState) -> Activity {
        self.activity_in(self.threads.around(state).call, state)
    }

    #[inline(always)]
    fn activity_in(&self, call: Option<EventId>, state: ThreadState) -> Activity {
        match call.map(|call| (self.is_start_up(call), self.role(call))) {
            None if state == ThreadState::Overhead => Activity::Profiler,
            None if state == ThreadState::LoadingCode => Activity::StartUp,
            None => Activity::HostCode,
            Some((true, _)) => Activity::StartUp,
            Some((_, Role::Launch)) => Activity::Launching,
            Some((_, Role::Copy)) if !self.calls.has_copies => Activity::Unrecorded,
            Some((_, Role::Copy | Role::AsyncCopy)) => Activity::Copying,
            Some((_, Role::Allocate | Role::Free)) => Activity::Allocating,
            Some((_, Role::Synchronise | Role::Poll)) => Activity::Synchronising,
            Some(_) => Activity::OtherCall,
        }
    }
}
