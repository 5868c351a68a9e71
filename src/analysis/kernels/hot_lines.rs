//! A kernel's measurements by source line, summed over launches, and the source that goes with them.

use std::collections::BTreeMap;

use super::measured::Measured;
use crate::model::{CodeLine, Stall};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HotLines {
    /// By file and line.
    pub lines: Vec<CodeLine>,
    /// The sums over all lines.
    pub total: CodeLine,
}

impl HotLines {
    pub fn of(kernel: Measured<'_>) -> Self {
        let mut lines: BTreeMap<_, CodeLine> = BTreeMap::new();
        let mut total = CodeLine::default();
        for line in kernel.subjects.iter().filter_map(|&id| kernel.trace.counters.notes(id)).flat_map(|it| &it.lines) {
            let key = (&line.file, line.line, line.line.is_none().then_some(line.offset));
            lines.entry(key).and_modify(|sum| sum.add(line)).or_insert_with(|| line.clone());
            total.add(line);
        }
        Self { lines: lines.into_values().collect(), total }
    }

    /// A line's share, from 0 to 1, of the samples; without samples, of the instructions.
    pub fn heat(&self, line: &CodeLine) -> f64 {
        let of_instructions = || ratio(line.instructions, self.total.instructions);
        ratio(line.samples, self.total.samples).or_else(of_instructions).unwrap_or(0.0)
    }

    pub fn hottest_first(&self) -> Vec<&CodeLine> {
        let mut lines: Vec<&CodeLine> = self.lines.iter().collect();
        lines.sort_by(|a, b| self.heat(b).total_cmp(&self.heat(a)));
        lines
    }
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// The share, from 0 to 1, of a line's branches at which threads parted.
pub fn divergence(line: &CodeLine) -> Option<f64> {
    ratio(line.divergent_branches, line.branches)
}

/// Global transactions over the fewest that could have done.
pub fn global_excess(line: &CodeLine) -> Option<f64> {
    ratio(line.global_transactions, line.ideal_global_transactions)
}

/// Shared-memory transactions over the number without bank conflicts.
pub fn shared_excess(line: &CodeLine) -> Option<f64> {
    ratio(line.shared_transactions, line.ideal_shared_transactions)
}

/// The reason for which warps were most often found at a line.
pub fn main_stall(line: &CodeLine) -> Option<Stall> {
    line.stalls.iter().max_by_key(|stall| stall.1).map(|stall| stall.0)
}
