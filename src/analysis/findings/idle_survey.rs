//! A process's idle time, sorted by who may claim it.

use std::sync::Arc;

use crate::analysis::execution::{Execution, GpuProcess};
use crate::analysis::time::spans;
use crate::base::Span;
use crate::model::PlaceId;

/// Each list is in order.
#[derive(Default)]
pub struct IdleSurvey {
    /// See [`is_excused`](crate::analysis::execution::Activity::is_excused).
    pub excused: Arc<Vec<Span>>,
    /// See [`Execution::is_stall`]. They are left to `gpu-idle`, which names their cause.
    pub stalls: Vec<Span>,
}

impl IdleSurvey {
    /// `visit_late` gets the rest of the time in which a thread had not yet launched the next work, in order.
    pub fn of(execution: &Execution<'_>, gpu_process: &GpuProcess, mut visit_late: impl FnMut(PlaceId, Span)) -> Self {
        if !execution.has_real_times() {
            return Self::default();
        }
        let (mut excused, mut stalls) = (Vec::new(), Vec::new());
        let mut late: Option<(PlaceId, Span)> = None;
        execution.for_each_idle_interval(gpu_process, |interval| {
            if interval.activity.is_excused() {
                spans::append(&mut excused, interval.span);
            } else if execution.is_stall(&interval) {
                spans::append(&mut stalls, interval.span);
            } else if let Some(thread) = interval.thread {
                if let Some((last, span)) = &mut late
                    && *last == thread
                    && span.end == interval.span.start
                {
                    span.end = interval.span.end;
                } else if let Some((last, span)) = late.replace((thread, interval.span)) {
                    visit_late(last, span);
                }
            }
        });
        if let Some((thread, span)) = late {
            visit_late(thread, span);
        }
        Self { excused: Arc::new(excused), stalls }
    }
}
