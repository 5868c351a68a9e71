//! Puts events in order. Where they lie on the disk, each pass that writes is dear, so they are copied out in one.

use std::cmp::Reverse;

use super::census::{BLOCK, Census};
use crate::base::{Nanos, Span, memory, sort};
use crate::model::Event;

/// About so many blocks begin in a window, which is sorted in memory.
const BLOCKS_PER_WINDOW: usize = 64;
/// Where blocks reach into more windows than this on average, they are too mixed to be read for each.
const MAX_MEAN_WINDOWS: usize = 8;

/// By start, outer events first; ties keep the file's order. `finish` gets all of them in that order, some at a time.
pub fn by_start(events: &mut Vec<Event>, census: &Census, mut finish: impl FnMut(&mut [Event]) + Send) {
    let windows = if memory::is_on_disk_with_room(events) { windows(&census.starts_of_blocks) } else { None };
    let Some(windows) = windows else {
        sort_in_place(events);
        events.shrink_to_fit();
        return finish(events);
    };
    let (mut sorted, mut ready, mut next) = (Vec::with_capacity(events.len()), Vec::new(), Vec::new());
    for window in windows.iter().chain([&Window::default()]) {
        let hand_on = || {
            finish(&mut ready);
            sorted.extend_from_slice(&ready);
        };
        rayon::join(hand_on, || window.gather(events, &mut next));
        std::mem::swap(&mut ready, &mut next);
    }
    *events = sorted;
}

fn sort_in_place(events: &mut [Event]) {
    sort::nearly_sorted(events, |event| (event.start, Reverse(event.duration), event.kind));
}

/// A range of starts, and the blocks that can have events in it.
#[derive(Default)]
struct Window {
    starts: Span,
    blocks: Vec<u32>,
}

impl Window {
    fn gather(&self, events: &[Event], into: &mut Vec<Event>) {
        into.clear();
        for &block in &self.blocks {
            let block = events[block as usize * BLOCK..].iter().take(BLOCK);
            into.extend(block.filter(|event| (self.starts.start..self.starts.end).contains(&event.start)));
        }
        sort_in_place(into);
    }
}

/// `blocks` has the first and the last start of each.
fn windows(blocks: &[Span]) -> Option<Vec<Window>> {
    let mut edges: Vec<Nanos> = blocks.iter().map(|block| block.start).collect();
    edges.sort_unstable();
    edges = edges.into_iter().step_by(BLOCKS_PER_WINDOW).chain([Nanos::MAX]).collect();
    edges.dedup();
    let window_at = |time: Nanos| edges.partition_point(|&edge| edge <= time) - 1;
    let reached = |block: &Span| window_at(block.start)..window_at(block.end) + 1;
    if blocks.iter().map(|block| reached(block).len()).sum::<usize>() > MAX_MEAN_WINDOWS * blocks.len() {
        return None;
    }
    let mut windows: Vec<Window> =
        edges.windows(2).map(|edges| Window { starts: Span::new(edges[0], edges[1]), blocks: Vec::new() }).collect();
    for (number, block) in (0..).zip(blocks) {
        for window in &mut windows[reached(block)] {
            window.blocks.push(number);
        }
    }
    Some(windows)
}
