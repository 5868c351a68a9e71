//! Why the GPU had nothing to do.
//!
//! A gap ends with some work. Until the call that launched it returns, the host is late, and the cause is whatever
//! the launching thread was doing. From then on the work is queued.

use super::{Execution, GpuProcess, Role, Sweep, ThreadState};
use crate::base::Span;
use crate::model::EventId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr, strum::EnumString)]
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
}

impl Activity {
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
        }
    }
}

/// A part of a gap that has one cause.
#[derive(Clone, Copy, Debug)]
pub struct IdleInterval {
    pub span: Span,
    pub gap: Span,
    pub activity: Activity,
    /// The innermost event on the launching thread.
    pub inner: Option<EventId>,
    /// The program's next work.
    pub next: EventId,
}

impl Execution<'_> {
    /// Visits every moment of a process's active time in which it had no work running, in order.
    pub fn for_each_idle_interval(&self, gpu_process: &GpuProcess, mut visit: impl FnMut(IdleInterval)) {
        let mut sweep = Sweep::new(self.trace, &self.threads, self.progress);
        let mut reach = gpu_process.active.start;
        let mut launches =
            gpu_process.work.iter().filter_map(|&id| Some((id, self.trace.cause(&self.trace[id])?))).peekable();
        for next in self.each(&gpu_process.work) {
            let span = self.span(next);
            let gap = Span::new(reach, span.start);
            reach = reach.max(span.end);
            if gap.start >= gap.end {
                continue;
            }
            // The driver's own work, such as a migration, has no call. The program's next work tells what it was doing.
            while launches.next_if(|launch| launch.0 < next).is_some() {}
            let Some((next, call)) = launches.peek().map(|&(work, call)| (work, &self.trace[call])) else {
                visit(IdleInterval { span: gap, gap, activity: Activity::Unknown, inner: None, next });
                continue;
            };
            let launched = call.end().clamp(gap.start, gap.end);
            sweep.visit(call.place, Span::new(gap.start, launched), |span, state| {
                let inner = if let ThreadState::Event(inner) = state { Some(inner) } else { None };
                visit(IdleInterval { span, gap, activity: self.activity(state), inner, next });
            });
            if launched < gap.end {
                visit(IdleInterval {
                    span: Span::new(launched, gap.end),
                    gap,
                    activity: Activity::Queued,
                    inner: None,
                    next,
                });
            }
        }
    }

    pub fn activity(&self, state: ThreadState) -> Activity {
        let call = match state {
            ThreadState::Overhead => return Activity::Profiler,
            ThreadState::Untraced => None,
            ThreadState::Event(inner) => self.threads.call(inner),
        };
        match call.map(|call| (self.is_start_up(call), self.role(call))) {
            None => Activity::HostCode,
            Some((true, _)) => Activity::StartUp,
            Some((_, Role::Launch)) => Activity::Launching,
            Some((_, Role::Copy | Role::AsyncCopy)) => Activity::Copying,
            Some((_, Role::Allocate | Role::Free)) => Activity::Allocating,
            Some((_, Role::Synchronise | Role::Poll)) => Activity::Synchronising,
            Some(_) => Activity::OtherCall,
        }
    }
}
