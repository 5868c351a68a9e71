//! Cuts a process's launches into steps at the user's ranges.

use super::launches::{Launch, Repeat};
use crate::base::zoom_index::gallop;
use crate::base::{Nanos, Span};
use crate::model::{EventId, Trace};

/// A step has all that the process launches from the start of its range to the start of the next, on any thread. A
/// range after which nothing is launched is no step. `ranges` are by start.
pub fn repeats(trace: &Trace, launches: &[Launch], ranges: &[EventId]) -> Vec<Repeat> {
    let before = |from: usize, time: Nanos| gallop(launches, from, |launch| trace[launch.call].start < time);
    let (mut repeats, mut first) = (Vec::<Repeat>::new(), 0);
    for &range in ranges {
        let on_host = trace[range].span();
        first = before(first, on_host.start);
        repeats.push(Repeat { launches: first..before(first, on_host.end), on_host, range: Some(range) });
    }
    if repeats.iter().any(|repeat| !repeat.launches.is_empty()) {
        repeats.retain(|repeat| !repeat.launches.is_empty());
    }
    share_out_work_between(trace, launches, &mut repeats);
    repeats.retain(|repeat| !repeat.launches.is_empty());
    repeats
}

/// Work between two ranges ends the earlier step, unless the first range is also preceded by it and the last is not
/// followed by it, as with the upload of a batch. The first and the last step get the same work as the others.
fn share_out_work_between(trace: &Trace, launches: &[Launch], repeats: &mut [Repeat]) {
    let is_same = |(a, b): &(&Launch, &Launch)| trace[a.work].name == trace[b.work].name;
    let same_start = |a: &[Launch], b: &[Launch]| a.iter().zip(b).take_while(is_same).count();
    let same_end = |a: &[Launch], b: &[Launch]| a.iter().rev().zip(b.iter().rev()).take_while(is_same).count();
    let between = |pair: &[Repeat]| &launches[pair[0].launches.end.min(pair[1].launches.start)..pair[1].launches.start];
    let mut gaps: Vec<&[Launch]> = repeats.windows(2).map(between).collect();
    gaps.sort_by_key(|gap| gap.len());
    let Some(&usual) = gaps.get(gaps.len().saturating_sub(1) / 2) else { return };
    let last = repeats.len() - 1;
    let trailing = same_start(usual, &launches[repeats[last].launches.end..]);
    let leading = same_end(&usual[trailing..], &launches[..repeats[0].launches.start]);
    let opening = &usual[usual.len() - leading..];

    repeats[last].launches.end += trailing;
    for position in 0..=last {
        let own = repeats[position].launches.clone();
        let free_from = position.checked_sub(1).map_or(0, |previous| repeats[previous].launches.end.min(own.start));
        let start = own.start - same_end(opening, &launches[free_from..own.start]);
        repeats[position].launches.start = start;
        if position > 0 {
            repeats[position - 1].launches.end = start;
        }
    }
    for repeat in repeats {
        if let Some(own) = launches.get(repeat.launches.clone())
            && let Some((first, last)) = own.first().zip(own.last())
        {
            repeat.on_host = repeat.on_host.hull(Span::new(trace[first.call].start, trace[last.call].end()));
        }
    }
}
