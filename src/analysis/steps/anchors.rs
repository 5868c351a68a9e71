//! Finds the loops of a sequence. An anchor is a short piece that comes once in each repeat, so the stretches from one
//! of its places to the next are alike.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use super::sequence::{Operation, Role};
use crate::base::{Cancelled, Progress};

/// Anchors are looked for among so many tokens in the middle, which bounds the cost for any length of run.
const MAX_TOKENS: usize = 200_000;
/// A loop in which every token comes several times needs a longer anchor.
const ANCHOR_LENGTHS: [usize; 4] = [1, 2, 4, 8];
/// So many single tokens, and so many longer anchors, are tried for each rough number of repeats.
const ANCHORS_TRIED: usize = 2;
/// Two stretches that agree in about this share of their tokens are repeats.
const ALIKE: f64 = 0.72;
/// Fewer pieces are shared by chance.
const MIN_SHARED_PIECES: usize = 4;
/// A loop has at least this share of the tokens, and of the kernels' time. The mean of both is at least a half.
const MIN_SHARE: f64 = 0.15;

/// A loop of the sequence, which need not be the program's outermost.
pub struct Period {
    anchor: Range<usize>,
    /// The operations from one place of the anchor to the next, in a usual repeat.
    pub typical: Range<usize>,
    pub repeats: usize,
    /// The share of the tokens that lie in its repeats.
    pub coverage: f64,
    /// From 0 to 1: how much of the work it holds, and how regular it is.
    pub score: f64,
    /// Whether most repeats are as long as the next. They are not between things that happen by chance.
    pub is_even: bool,
}

/// The sequence with each run of one symbol as one token, so that a storm of one kernel does not drown the rest.
pub struct Tokens {
    keys: Vec<u64>,
    /// Where each starts among the operations, and where the last ends.
    starts: Vec<usize>,
    /// The time of the kernels before each, and of all.
    times: Vec<f64>,
}

/// The places of a piece so far.
#[derive(Clone, Copy)]
struct Places {
    first: usize,
    last: usize,
    count: usize,
    last_gap: usize,
    /// The sum of the gaps that are about as long as the one before.
    regular: usize,
}

impl Places {
    fn add_gap(&mut self, gap: usize) {
        if gap.abs_diff(self.last_gap) * 4 <= gap.max(self.last_gap) {
            self.regular += gap;
        }
        self.last_gap = gap;
    }
}

impl Tokens {
    pub fn of(operations: &[Operation]) -> Self {
        let mut tokens = Self { keys: Vec::new(), starts: vec![0], times: vec![0.0] };
        let (mut end, mut time) = (0, 0.0);
        let is_run = |a: &Operation, b: &Operation| {
            a.symbol == b.symbol && a.role != Role::Graph && (a.starts_call || !b.starts_call)
        };
        for run in operations.chunk_by(is_run) {
            // The length of a long run may drift.
            let size = if run.len() < 4 { run.len() as u64 } else { u64::from(run.len().ilog2()) + 2 };
            tokens.keys.push(u64::from(run[0].symbol) << 8 | size << 1 | u64::from(run[0].starts_call));
            end += run.len();
            time += run.iter().filter(|it| it.role.computes()).map(|it| f64::from(it.duration_ns)).sum::<f64>();
            tokens.starts.push(end);
            tokens.times.push(time);
        }
        tokens
    }

    pub fn periods(&self, progress: &Progress) -> Result<Vec<Period>, Cancelled> {
        let margin = self.keys.len().saturating_sub(MAX_TOKENS) / 2;
        let window = margin..self.keys.len() - margin;
        let mut counts = HashMap::<u64, f64>::default();
        for &key in &self.keys[window.clone()] {
            *counts.entry(key).or_default() += 1.0;
        }
        let chance = counts.values().map(|count| count * count).sum::<f64>() / (window.len() as f64).powi(2);
        let anchors = self.likely_anchors(&window);
        let tried = anchors.into_par_iter().map(|anchor| {
            progress.check()?;
            Ok(self.period(anchor, &window, chance))
        });
        Ok(tried.collect::<Result<Vec<_>, Cancelled>>()?.into_iter().flatten().collect())
    }

    /// Where the anchor comes among all operations.
    pub fn places(&self, period: &Period) -> Vec<usize> {
        self.find(&period.anchor, &(0..self.keys.len())).into_iter().map(|token| self.starts[token]).collect()
    }

    fn find(&self, anchor: &Range<usize>, window: &Range<usize>) -> Vec<usize> {
        let pieces = self.keys[window.clone()].windows(anchor.len()).zip(window.clone());
        pieces.filter(|(piece, _)| piece.iter().eq(&self.keys[anchor.clone()])).map(|(_, at)| at).collect()
    }

    /// The pieces that come at the most even distances.
    fn likely_anchors(&self, window: &Range<usize>) -> Vec<Range<usize>> {
        let mut by_repeats = BTreeMap::<(u32, bool), Vec<(Reverse<usize>, usize, usize)>>::new();
        for length in ANCHOR_LENGTHS {
            let mut pieces = HashMap::<&[u64], Places>::default();
            for (piece, at) in self.keys[window.clone()].windows(length).zip(window.clone()) {
                let places =
                    pieces.entry(piece).or_insert(Places { first: at, last: at, count: 0, last_gap: 0, regular: 0 });
                places.add_gap(at - places.last);
                places.last = at;
                places.count += 1;
            }
            for mut places in pieces.into_values() {
                places.add_gap(places.last_gap.min(window.end - places.last));
                if places.regular as f64 >= window.len() as f64 * MIN_SHARE {
                    let roughly = (places.count as f64).log(1.25) as u32;
                    by_repeats.entry((roughly, length > 1)).or_default().push((
                        Reverse(places.regular),
                        length,
                        places.first,
                    ));
                }
            }
        }
        let mut anchors = Vec::new();
        for mut pieces in by_repeats.into_values() {
            pieces.sort_unstable();
            pieces.dedup_by_key(|piece| piece.0);
            anchors.extend(pieces.iter().take(ANCHORS_TRIED).map(|&(_, length, first)| first..first + length));
        }
        anchors
    }

    /// `chance` is how likely two tokens are equal by accident.
    fn period(&self, anchor: Range<usize>, window: &Range<usize>, chance: f64) -> Option<Period> {
        let mut places = self.find(&anchor, window);
        let &[.., previous, last] = &places[..] else { return None };
        places.push((last + (last - previous)).min(window.end));
        let stretch = |at: usize| &self.keys[places[at]..places[at + 1]];
        let is_like_next: Vec<bool> =
            (0..places.len() - 2).map(|at| are_alike(stretch(at), stretch(at + 1), chance)).collect();
        let pairs: Vec<usize> = (0..is_like_next.len()).filter(|&at| is_like_next[at]).collect();
        let in_loop = pairs.last()? + 1 - pairs.first()?;
        let regularity = pairs.len() as f64 / in_loop as f64;
        let mut repeats: Vec<usize> = pairs.iter().flat_map(|&at| [at, at + 1]).collect();
        repeats.dedup();

        let time = |tokens: Range<usize>| self.times[tokens.end] - self.times[tokens.start];
        let coverage = repeats.iter().map(|&at| stretch(at).len()).sum::<usize>() as f64 / window.len() as f64;
        let time_share = repeats.iter().map(|&at| time(places[at]..places[at + 1])).sum::<f64>() / time(window.clone());
        let share = coverage.midpoint(time_share);
        let is_loop = coverage >= MIN_SHARE && time_share >= MIN_SHARE && share >= 0.5 && regularity >= 0.5;
        // A longer anchor can be an accident that comes now and then in a noisy loop.
        let is_exact = || pairs.iter().filter(|&&at| stretch(at) == stretch(at + 1)).count() * 2 >= pairs.len();
        if !is_loop || (anchor.len() > 1 && !is_exact()) {
            return None;
        }
        let is_as_long = |&&at: &&usize| stretch(at).len().abs_diff(stretch(at + 1).len()) * 10 <= stretch(at).len();
        let is_even = pairs.iter().filter(is_as_long).count() * 5 >= in_loop * 3;
        let mut by_length = pairs;
        by_length.sort_by_key(|&at| stretch(at).len());
        let typical = by_length[by_length.len() / 2];
        let typical = self.starts[places[typical]]..self.starts[places[typical + 1]];
        Some(Period { anchor, typical, repeats: repeats.len(), coverage, score: share * regularity, is_even })
    }
}

/// Compares the pieces of two stretches, which are so long that shuffled work would share few of them.
fn are_alike(a: &[u64], b: &[u64], chance: f64) -> bool {
    let (shorter, longer) = (a.len().min(b.len()), a.len().max(b.len()));
    if a == b {
        return true;
    }
    let length = ((0.15 / longer as f64).log(chance).ceil() as usize).clamp(2, 16);
    if shorter < length || shorter * 2 <= longer {
        return false;
    }
    let mut pieces = HashMap::<&[u64], u32>::default();
    for piece in a.windows(length) {
        *pieces.entry(piece).or_default() += 1;
    }
    let mut shared = 0usize;
    for piece in b.windows(length) {
        if let Some(left) = pieces.get_mut(piece).filter(|left| **left > 0) {
            *left -= 1;
            shared += 1;
        }
    }
    // A token that differs spoils every piece that holds it.
    shared >= MIN_SHARED_PIECES && shared as f64 >= (longer + 1 - length) as f64 * ALIKE.powi(length.min(3) as i32)
}
