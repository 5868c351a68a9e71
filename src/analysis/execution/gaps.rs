//! The stretches in which a process's GPUs had no work.

use std::cmp::Reverse;

use super::{Activity, Execution, Piece};
use crate::base::{Nanos, Span};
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
    /// The longest first.
    pub fn gaps(&self) -> Vec<Gap> {
        let (mut gaps, mut pieces) = (Vec::new(), Vec::<Piece>::new());
        for gpu_process in self.gpu_processes.iter().filter(|_| self.has_real_times()) {
            self.for_each_idle_piece(gpu_process, |piece| {
                if pieces.first().is_some_and(|first| first.gap != piece.gap) {
                    gaps.extend(self.gap(gpu_process.process, &mut pieces));
                }
                pieces.push(piece);
            });
            gaps.extend(self.gap(gpu_process.process, &mut pieces));
        }
        gaps.sort_unstable_by_key(|gap| (Reverse(gap.span.duration()), gap.span.start, gap.process));
        gaps
    }

    /// Sums up the pieces of one gap, and takes them away.
    fn gap(&self, process: ProcessId, pieces: &mut Vec<Piece>) -> Option<Gap> {
        let time = |pieces: &[Piece]| pieces.iter().map(|piece| piece.span.duration()).sum::<Nanos>();
        let subject = |piece: &Piece| piece.inner.and_then(|inner| self.threads.subject(inner));
        pieces.sort_by_key(|piece| (piece.activity, subject(piece)));
        let main = pieces.chunk_by(|a, b| a.activity == b.activity).max_by_key(|pieces| time(pieces))?;
        let place = main.chunk_by(|a, b| subject(a) == subject(b)).max_by_key(|pieces| time(pieces))?;
        let Piece { gap, activity, next, .. } = place[0];
        let (cause, subject) = ((activity, time(main)), subject(&place[0]));
        pieces.clear();
        Some(Gap { span: gap, process, cause, subject, next })
    }
}
