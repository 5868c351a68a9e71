//! Sorts a lane into pixel columns, from left to right, opening only the nodes that cross the edge of a column.

use std::ops::Range;

use super::{BLOCK, FAN_OUT, Node, Spans, ZoomIndex, gallop};
use crate::base::{Nanos, Span, prefetch};

/// What one pixel column holds, or a run of columns that one span fills.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    pub columns: Range<usize>,
    /// The longest span that touches the columns; of equals, the first.
    pub longest: usize,
    /// How much of the columns' time lies in spans.
    pub covered: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exactness {
    Exact,
    /// Spans with no gap or span wider than a column among them may be taken as an even blur, so a cell's figures can
    /// be its neighbours'. The same columns are visited, and every wider span is found. It reads far fewer spans,
    /// each of which can be a cache miss.
    Blurred,
    /// The same, but a whole block is one blur if it has no gap wider than a column and no span wider than three. None of
    /// its spans is read.
    Coarse,
}

/// One span, or several that are taken as one.
#[derive(Clone, Copy)]
struct Stretch {
    extent: Span,
    covered: Nanos,
    longest: usize,
    longest_duration: Nanos,
}

struct Sweep<'a, S: ?Sized, F> {
    index: &'a ZoomIndex,
    spans: &'a S,
    edges: &'a [Nanos],
    range: Span,
    /// Detail up to this length may be blurred.
    grain: Nanos,
    exactness: Exactness,
    column: usize,
    /// The cell that more may yet fall into, with the duration of its longest span.
    open: Option<(Cell, Nanos)>,
    visit: F,
}

impl ZoomIndex {
    /// Visits the columns that hold something, from left to right. Column `c` is `edges[c]..edges[c + 1]`.
    ///
    /// Edges must not decrease. Zoomed in below a nanosecond a pixel, most columns are empty and are skipped.
    pub fn for_each_cell(
        &self,
        spans: &(impl Spans + ?Sized),
        edges: &[Nanos],
        exactness: Exactness,
        visit: impl FnMut(Cell),
    ) {
        let &[left, .., right] = edges else { return };
        let grain = match exactness {
            Exactness::Exact => Nanos::ZERO,
            Exactness::Blurred | Exactness::Coarse => Nanos(((right - left).0 / (edges.len() as i64 - 1) - 1).max(0)),
        };
        let range = Span::new(left, right);
        let mut sweep = Sweep { index: self, spans, edges, range, grain, exactness, column: 0, open: None, visit };
        if left < right {
            sweep.descend(self.levels.len() - 1, 0);
        }
        if let Some((cell, _)) = sweep.open {
            (sweep.visit)(cell);
        }
    }
}

impl<S: Spans + ?Sized, F: FnMut(Cell)> Sweep<'_, S, F> {
    /// Takes the siblings from node `first` of a level on.
    fn descend(&mut self, level: usize, first: usize) {
        let nodes = &self.index.levels[level];
        // What comes next on this level is mostly wanted too.
        for node in nodes.iter().skip(first + 2 * FAN_OUT).take(FAN_OUT) {
            prefetch(node);
        }
        for (at, node) in nodes.iter().enumerate().skip(first).take(FAN_OUT) {
            let Node { extent, longest, longest_duration, .. } = *node;
            if extent.end < self.range.start || extent.start >= self.range.end {
                continue;
            }
            let covered = nodes.get(at + 1).map_or(self.index.total, |next| next.covered_before) - node.covered_before;
            if self.can_stay_whole(extent) || (level == 0 && self.is_one_blur(node)) {
                self.add(Stretch { extent, covered, longest: longest as usize, longest_duration });
            } else if level > 0 {
                self.descend(level - 1, at * FAN_OUT);
            } else {
                self.open_block(at * BLOCK, node, covered);
            }
        }
    }

    #[inline(always)]
    fn can_stay_whole(&mut self, extent: Span) -> bool {
        extent.start >= self.range.start
            && extent.end < self.range.end
            && (extent.duration() <= self.grain || extent.end < self.edges[self.seek(extent.start) + 1])
    }

    #[inline(always)]
    fn is_one_blur(&self, block: &Node) -> bool {
        self.exactness == Exactness::Coarse
            && block.widest_gap < self.grain.0 as f32
            && block.longest_duration.0 / 3 < self.grain.0
            && block.extent.start >= self.range.start
            && block.extent.end < self.range.end
    }

    /// Takes each span of a block, or where it may be blurred, one or two for each column.
    fn open_block(&mut self, first: usize, node: &Node, covered: Nanos) {
        let is_even = node.longest_duration < self.grain && node.widest_gap < self.grain.0 as f32;
        let is_inside = node.extent.start >= self.range.start && node.extent.end < self.range.end;
        let in_a_column = (self.grain.share_of(node.extent.duration()) * BLOCK as f64) as usize;
        // A power of two, so that the same spans stand for their neighbours from one frame to the next.
        let step = if is_even && is_inside { 1 << in_a_column.max(1).ilog2() } else { 1 };
        let count = (self.spans.count() - first).min(BLOCK).div_ceil(step);
        // All are fetched before any is used, so that their cache misses overlap.
        let mut taken = [Span::default(); BLOCK];
        for (at, span) in taken[..count].iter_mut().enumerate() {
            *span = self.spans.span(first + at * step);
        }
        let density = covered.share_of(node.extent.duration());
        for (at, &span) in taken[..count].iter().enumerate() {
            let longest = first + at * step;
            let longest_duration = span.duration();
            let mut stretch = Stretch { extent: span, covered: longest_duration, longest, longest_duration };
            if step > 1 {
                stretch.extent.end = taken[..count].get(at + 1).map_or(node.extent.end, |next| next.start);
                stretch.covered = Nanos((stretch.extent.duration().as_f64() * density) as i64);
            }
            self.add(stretch);
        }
    }

    /// Moves on to the column that holds `time`.
    #[inline(always)]
    fn seek(&mut self, time: Nanos) -> usize {
        if self.edges[self.column + 1] <= time {
            self.column = gallop(self.edges, self.column + 2, |&edge| edge <= time) - 1;
        }
        self.column
    }

    /// Shares a stretch out over its columns.
    #[inline(always)]
    fn add(&mut self, Stretch { extent, covered, longest, longest_duration }: Stretch) {
        if !extent.touches(self.range) {
            return;
        }
        let edges = self.edges;
        let mut from = extent.start.max(self.range.start);
        loop {
            let first = self.seek(from);
            let fills = from == edges[first] && extent.end >= edges[first + 1];
            let after = if fills { gallop(edges, first + 2, |&edge| edge <= extent.end) - 1 } else { first + 1 };
            let part = extent.end.min(edges[after]) - from;
            let covered = match extent.duration() {
                whole if covered == whole => part,
                whole if part == whole => covered,
                whole => Nanos((covered.as_f64() * part.share_of(whole)) as i64),
            };
            self.put(Cell { columns: first..after, longest, covered }, longest_duration);
            from = edges[after];
            if from >= extent.end.min(self.range.end) {
                return;
            }
        }
    }

    #[inline(always)]
    fn put(&mut self, cell: Cell, duration: Nanos) {
        match &mut self.open {
            Some((open, longest)) if open.columns.start == cell.columns.start => {
                open.columns.end = cell.columns.end;
                open.covered += cell.covered;
                if duration > *longest {
                    (open.longest, *longest) = (cell.longest, duration);
                }
            }
            open => {
                if let Some((done, _)) = open.replace((cell, duration)) {
                    (self.visit)(done);
                }
            }
        }
    }
}
