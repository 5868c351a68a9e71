//! Time by kernel, copy, call and range.
//!
//! The rule for an event that crosses the edge of the time range: it counts as one call and adds only its part inside
//! to the total, so the totals of adjoining ranges add up. Minimum, median, mean, maximum, the histogram, bytes and
//! throughput describe whole events.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::analysis::run::{OfScope, Scope};
use crate::base::{Cancelled, Nanos, Span};
use crate::model::{EventGroup, Grouping, Kind, Launch, Shape, Total};

pub const HISTOGRAM_BINS: usize = 16;

/// A figure that the file cannot give is `None`. Means and medians are rounded down to a whole nanosecond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stats {
    pub count: u64,
    #[serde(rename = "total_ns")]
    pub total: Nanos,
    #[serde(rename = "min_ns")]
    pub min: Option<Nanos>,
    #[serde(rename = "median_ns")]
    pub median: Option<Nanos>,
    #[serde(rename = "mean_ns")]
    pub mean: Option<Nanos>,
    #[serde(rename = "max_ns")]
    pub max: Option<Nanos>,
    pub bytes: Option<u64>,
}

impl Stats {
    /// Reorders `durations`.
    pub fn of(durations: &mut [Nanos]) -> Self {
        let (mut total, mut min, mut max) = (Nanos::ZERO, Nanos::MAX, Nanos(i64::MIN));
        for &duration in &*durations {
            (total, min, max) = (total + duration, min.min(duration), max.max(duration));
        }
        let count = durations.len() as u64;
        let (min, max) = (count > 0).then_some((min, max)).unzip();
        Self { count, total, min, median: median(durations), mean: mean(total, count), max, bytes: None }
    }
}

fn median(durations: &mut [Nanos]) -> Option<Nanos> {
    let (middle, is_even) = (durations.len() / 2, durations.len().is_multiple_of(2));
    durations.first()?;
    let (lower, &mut upper, _) = durations.select_nth_unstable(middle);
    let lower = if is_even { lower.iter().max()? } else { &upper };
    Some(Nanos(lower.0.midpoint(upper.0)))
}

fn mean(total: Nanos, count: u64) -> Option<Nanos> {
    total.0.checked_div(count.try_into().ok()?).map(Nanos)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub key: EventGroup,
    pub stats: Stats,
    /// The whole durations added up: `stats.total` plus what lies outside the time range.
    pub whole_time: Nanos,
    /// Calls in equal steps from the minimum to the maximum. All zero for a row that is only a total.
    pub histogram: [u32; HISTOGRAM_BINS],
    /// The sample standard deviation of the durations; `None` for a single call, and for a row that is only a total.
    pub deviation: Option<Nanos>,
    /// A kernel's first launch.
    pub launch: Option<Launch>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KindTotal {
    pub count: u64,
    #[serde(rename = "total_ns")]
    pub total: Nanos,
    pub bytes: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Largest total first.
    pub rows: Vec<Row>,
    pub totals: BTreeMap<Kind, KindTotal>,
}

impl Summary {
    /// The scope keeps the summary by name. The one by shape can have a row for each event, so only its users hold it.
    pub fn grouped(scope: &Scope, grouping: Grouping) -> Result<Arc<Self>, Cancelled> {
        match grouping {
            Grouping::Name => scope.get(),
            Grouping::NameAndShape => Self::of(scope, grouping).map(Arc::new),
        }
    }

    /// Rows that a file holds only as totals have no place in time, so they count only for [`Span::ALL`].
    fn of(scope: &Scope, grouping: Grouping) -> Result<Self, Cancelled> {
        let trace = scope.trace();
        // A row is of one kind, so two threads need not share any.
        let (on_gpu, others) = rayon::join(
            || rows_of(scope, grouping, Kind::is_gpu_work),
            || rows_of(scope, grouping, |kind| !kind.is_gpu_work()),
        );
        let mut rows = others?;
        rows.append(&mut on_gpu?);
        rows.par_sort_unstable_by(|a, b| {
            let tie = |row: &Row| (row.key.kind, &trace[row.key.name], row.key.shape);
            Reverse(a.stats.total).cmp(&Reverse(b.stats.total)).then_with(|| tie(a).cmp(&tie(b)))
        });
        let mut totals = BTreeMap::<Kind, KindTotal>::new();
        for row in &rows {
            let total = totals.entry(row.key.kind).or_default();
            total.count = total.count.saturating_add(row.stats.count);
            total.total += row.stats.total;
            total.bytes = add_bytes(total.bytes, row.stats.bytes);
        }
        Ok(Self { rows, totals })
    }

    /// A row's part of all GPU work if it is GPU work, else of its own kind.
    pub fn share(&self, row: &Row) -> f64 {
        let alike = |kind: Kind| kind == row.key.kind || (kind.is_gpu_work() && row.key.kind.is_gpu_work());
        row.stats.total.share_of(self.totals.iter().filter(|(kind, _)| alike(**kind)).map(|(_, sum)| sum.total).sum())
    }
}

fn rows_of(scope: &Scope, grouping: Grouping, is_wanted: impl Fn(Kind) -> bool) -> Result<Vec<Row>, Cancelled> {
    let (trace, range, progress) = (scope.trace(), scope.range, &scope.progress);
    let mut groups = Groups { last_by_name: vec![u32::MAX; trace.names.ids().count()], ..Groups::default() };
    for (_, event) in scope.touching() {
        progress.check()?;
        if !is_wanted(event.kind) {
            continue;
        }
        let group = match grouping {
            Grouping::Name => groups.get(EventGroup { kind: event.kind, name: event.name, shape: None }),
            Grouping::NameAndShape => groups.get(EventGroup::of(trace, event, grouping)),
        };
        if group.durations.is_empty() {
            group.launch = trace.launch(event).copied();
        }
        group.durations.push(event.duration);
        group.inside += scope.overlap(event);
        if let Some(transfer) = trace.transfer(event) {
            group.bytes = add_bytes(group.bytes, transfer.bytes);
        }
    }
    for total in trace.totals.iter().filter(|total| range == Span::ALL && is_wanted(total.kind)) {
        if scope.run.leaves_out_name(total.kind, total.name) {
            continue;
        }
        let shape = (grouping == Grouping::NameAndShape).then_some(Shape::Any);
        groups.get(EventGroup { kind: total.kind, name: total.name, shape }).totals.push(total);
    }
    groups
        .list
        .into_par_iter()
        .with_max_len(1)
        .map(|(key, group)| progress.check().map(|()| group.into_row(key)))
        .collect()
}

fn add_bytes(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    a.into_iter().chain(b).reduce(u64::saturating_add)
}

#[derive(Default)]
struct Groups<'a> {
    list: Vec<(EventGroup, Group<'a>)>,
    positions: HashMap<EventGroup, u32>,
    /// The position that each name last had. Most names have one group, so this spares most events the hashing.
    last_by_name: Vec<u32>,
}

impl<'a> Groups<'a> {
    #[inline(always)]
    fn get(&mut self, key: EventGroup) -> &mut Group<'a> {
        let last = &mut self.last_by_name[key.name.index()];
        if self.list.get(*last as usize).is_none_or(|(known, _)| *known != key) {
            *last = *self.positions.entry(key).or_insert_with(|| {
                self.list.push((key, Group::default()));
                self.list.len() as u32 - 1
            });
        }
        &mut self.list[*last as usize].1
    }
}

#[derive(Default)]
struct Group<'a> {
    durations: Vec<Nanos>,
    inside: Nanos,
    bytes: Option<u64>,
    launch: Option<Launch>,
    totals: Vec<&'a Total>,
}

impl Group<'_> {
    fn into_row(mut self, key: EventGroup) -> Row {
        let mut stats = Stats { bytes: self.bytes, ..Stats::of(&mut self.durations) };
        let mut histogram = [0; HISTOGRAM_BINS];
        let mut deviation = None;
        if self.totals.is_empty()
            && let Some((min, max)) = stats.min.zip(stats.max)
        {
            let mean = stats.total.as_f64() / stats.count as f64;
            let mut squares = 0.0;
            let width = (max - min).as_f64();
            for &duration in &self.durations {
                squares += (duration.as_f64() - mean).powi(2);
                let position = if min == max { 0.5 } else { (duration - min).as_f64() / width };
                histogram[usize::from((position * HISTOGRAM_BINS as f64) as u8).min(HISTOGRAM_BINS - 1)] += 1;
            }
            deviation = (stats.count > 1).then(|| Nanos((squares / (stats.count - 1) as f64).sqrt().round() as i64));
        }
        let outside = stats.total - self.inside;
        for total in self.totals {
            let is_first = stats.count == 0;
            stats.min = if is_first { total.min } else { stats.min.zip(total.min).map(|(a, b)| a.min(b)) };
            stats.max = if is_first { total.max } else { stats.max.zip(total.max).map(|(a, b)| a.max(b)) };
            stats.count = stats.count.saturating_add(total.count);
            stats.total += total.total;
            stats.bytes = add_bytes(stats.bytes, total.bytes);
            (stats.median, stats.mean) = (None, mean(stats.total, stats.count));
        }
        let inside = Stats { total: stats.total - outside, ..stats };
        Row { key, whole_time: stats.total, stats: inside, histogram, deviation, launch: self.launch }
    }
}

impl OfScope for Summary {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        scope.cached(|| Self::of(scope, Grouping::Name))
    }
}
