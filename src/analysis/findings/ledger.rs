//! Keeps count of the time that findings have claimed, so that no two claim the same.

use std::sync::Arc;

use crate::analysis::time::spans::{self, Cutter};
use crate::base::{Nanos, Span, units};

/// A finding most of whose time others have claimed is kept down to this fraction of the smallest saving.
pub const REMAINDER_DIVISOR: i64 = 2;

/// Of one process.
#[derive(Default)]
pub struct Ledger {
    /// The time that may be claimed at all, but for `excused`, which can cut it into millions of parts.
    open: Vec<Span>,
    excused: Arc<Vec<Span>>,
    /// All that findings have asked for, whether it was open or not.
    taken: Vec<Span>,
    min_saving: Nanos,
}

pub struct Claim {
    /// The time that no earlier finding had.
    pub saving: Nanos,
    /// The time that was asked for, earlier findings' included.
    pub whole: Nanos,
}

impl Ledger {
    pub fn new(open: Vec<Span>, excused: Arc<Vec<Span>>, min_saving: Nanos) -> Self {
        Self { open, excused, taken: Vec::new(), min_saving }
    }

    /// The time that is still to be had, in order.
    pub fn free(&self) -> impl Iterator<Item = Span> {
        spans::outside(self.free_or_excused(), &self.excused)
    }

    pub fn free_or_excused(&self) -> impl Iterator<Item = Span> {
        spans::outside(self.open.iter().copied(), &self.taken)
    }

    /// Takes what is free of `wanted`, which may be in any order. Takes nothing if that is too little for a finding.
    pub fn claim(&mut self, wanted: Vec<Span>) -> Option<Claim> {
        let (mut wanted, mut whole, mut saving) = (spans::union(wanted), Nanos::ZERO, Nanos::ZERO);
        let (mut open, mut taken) = (Cutter(&self.open), Cutter(&self.taken));
        for span in spans::outside(wanted.iter().copied(), &self.excused) {
            open.cut(span, |part, is_open| {
                if is_open {
                    whole += part.duration();
                    taken.cut(part, |piece, is_taken| saving += if is_taken { Nanos::ZERO } else { piece.duration() });
                }
            });
        }
        if whole < self.min_saving || saving.0 <= self.min_saving.0 / REMAINDER_DIVISOR {
            return None;
        }
        wanted.append(&mut self.taken);
        self.taken = spans::union(wanted);
        Some(Claim { saving, whole })
    }
}

impl Claim {
    /// A sentence, with a space before it, if other findings have a tenth of the time or more.
    pub fn remark(&self) -> String {
        let shared = self.whole - self.saving;
        if shared.share_of(self.whole) < 0.1 {
            return String::new();
        }
        format!(" Of the {} at stake, {} count towards other findings.", units::time(self.whole), units::time(shared))
    }
}
