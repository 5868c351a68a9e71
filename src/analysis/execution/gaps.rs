//! The stretches in which a process's GPUs had no work.

use std::cmp::Reverse;

use super::{Activity, Execution, IdleInterval};
use crate::base::{Cancelled, Nanos, Span};
use crate::model::{EventId, ProcessId};

#[derive(Clone, Debug)]
pub struct Gap {
    pub span: Span,
    pub process: ProcessId,
    /// What takes the most of it, and how much.
    pub cause: (Activity, Nanos),
    /// The range, operator, frame or call in which the launching thread spends the most of that.
    pub subject: Option<EventId>,
    /// The program's next work.
    pub next: EventId,
}

impl Execution<'_> {
    /// Every gap, the longest first.
    pub fn gaps(&self) -> Result<Vec<Gap>, Cancelled> {
        if !self.has_real_times() {
            return Ok(Vec::new());
        }
        let (mut gaps, mut intervals) = (Vec::new(), Vec::<IdleInterval>::new());
        for gpu_process in &self.gpu_processes {
            self.for_each_idle_interval(gpu_process, |interval| {
                if intervals.first().is_some_and(|first| first.gap != interval.gap) {
                    gaps.extend(self.gap(gpu_process.process, &mut intervals));
                }
                intervals.push(interval);
            });
            gaps.extend(self.gap(gpu_process.process, &mut intervals));
        }
        self.progress.check()?;
        gaps.sort_unstable_by_key(|gap| (Reverse(gap.span.duration()), gap.span.start, gap.process));
        Ok(gaps)
    }

    /// Sums up the intervals of one gap, and takes them away.
    fn gap(&self, process: ProcessId, intervals: &mut Vec<IdleInterval>) -> Option<Gap> {
        let time =
            |intervals: &[IdleInterval]| intervals.iter().map(|interval| interval.span.duration()).sum::<Nanos>();
        let subject = |interval: &IdleInterval| interval.inner.and_then(|inner| self.threads.subject(inner));
        intervals.sort_by_key(|interval| (interval.activity, subject(interval)));
        let main = intervals.chunk_by(|a, b| a.activity == b.activity).max_by_key(|intervals| time(intervals))?;
        let place = main.chunk_by(|a, b| subject(a) == subject(b)).max_by_key(|intervals| time(intervals))?;
        let IdleInterval { gap, activity, next, .. } = place[0];
        let (cause, subject) = ((activity, time(main)), subject(&place[0]));
        intervals.clear();
        Some(Gap { span: gap, process, cause, subject, next })
    }
}
