//! Chooses the events to keep of a run that does not fit in memory, so that a time range has the whole run's figures.
//!
//! Kept are all events in a span around the range, with the calls and the GPU work that belong to them however far
//! apart these lie. Of the rest of the run, only what those figures depend on is kept:
//!
//! - the first event of each name in each place, by which ranks, threads and first launches are found;
//! - the ranges, by which steps are numbered;
//! - the first and the last launch between any two edges of ranges, which tell whether and when a range ran on a GPU.
//!
//! That takes three passes over a file: a [`Survey`], a [`LaunchSearch`] and a [`Selection`].

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::base::{Nanos, Span};
use crate::model::{Event, Kind, Loaded, NameId, PlaceId, Site};

/// Correlation numbers are surveyed in blocks of this many, as neighbours are close in time.
const BLOCK: u32 = 256;
const EVENTS_PER_SAMPLE: usize = 256;

#[derive(Clone, Copy, Debug, Default)]
struct Block {
    calls: Option<Span>,
    work: Option<Span>,
    /// A bit for each number that has GPU work.
    launched: [u64; BLOCK as usize / 64],
}

/// A small index of a file, on its own clock.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// The keys are a pid and a block's number. Many formats give all GPU work pid 0.
    blocks: HashMap<(u64, u32), Block>,
    /// The start and the correlation number of the first event of each name.
    firsts: HashMap<(PlaceId, Kind, NameId), (Nanos, u32)>,
    range_edges: HashMap<PlaceId, Vec<Nanos>>,
    ranges: usize,
    sampled_starts: Vec<Nanos>,
    has_work_without_number: bool,
    pub has_arrows_to_gpu: bool,
}

/// Events of one place, kind and name. Ranges often have a number in their names, so they are one group.
pub fn group(event: &Event) -> (PlaceId, Kind, NameId) {
    (event.place, event.kind, if event.kind == Kind::Range { NameId::default() } else { event.name })
}

fn is_call(event: &Event) -> bool {
    matches!(event.kind, Kind::Api | Kind::InnerApi)
}

fn hull(before: Option<Span>, span: Span) -> Option<Span> {
    Some(before.map_or(span, |before| before.hull(span)))
}

impl Survey {
    pub fn add(&mut self, event: &Event, site: Site, pid: u64, position: usize) {
        if position.is_multiple_of(EVENTS_PER_SAMPLE) {
            self.sampled_starts.push(event.start);
        }
        let own = (event.start, event.correlation);
        let first = self.firsts.entry(group(event)).or_insert(own);
        *first = own.min(*first);
        if event.correlation == 0 {
            self.has_work_without_number |= event.kind.is_gpu_work();
            return;
        }
        let block = self.blocks.entry((pid, event.correlation / BLOCK)).or_default();
        if site.device().is_some() {
            let bit = event.correlation % BLOCK;
            block.work = hull(block.work, event.span());
            block.launched[bit as usize / 64] |= u64::from(event.kind.is_gpu_work()) << (bit % 64);
        } else if is_call(event) {
            block.calls = hull(block.calls, event.span());
        }
    }

    pub fn add_range(&mut self, range: &Event) {
        self.range_edges.entry(range.place).or_default().extend([range.start, range.end()]);
        self.ranges += 1;
    }

    pub fn bytes(&self) -> usize {
        let tables = self.blocks.capacity() * (16 + size_of::<Block>()) + self.firsts.capacity() * 32;
        tables + (2 * self.ranges + self.sampled_starts.len()) * size_of::<Nanos>()
    }

    /// Call it between the survey and its use.
    pub fn sort(&mut self) {
        self.sampled_starts.sort_unstable();
        for edges in self.range_edges.values_mut() {
            edges.sort_unstable();
        }
    }

    /// Whether correlation numbers alone tell the call of each piece of GPU work. They do not where the file has
    /// arrows instead, or merges processes and names none for the work.
    pub fn links_by_number(&self) -> bool {
        let callers: BTreeSet<u64> = self.blocks.iter().filter(|it| it.1.calls.is_some()).map(|it| it.0.0).collect();
        let has_unowned_work = self.blocks.iter().any(|(&(pid, _), block)| pid == 0 && block.work.is_some());
        let is_merged = callers.len() > 1 && has_unowned_work;
        !(is_merged || (self.has_work_without_number && self.has_arrows_to_gpu))
    }

    /// The blocks that can hold the GPU work of a process's calls.
    fn work_blocks(&self, pid: u64, block: u32) -> impl Iterator<Item = &Block> {
        [pid, 0].into_iter().filter_map(move |pid| self.blocks.get(&(pid, block)))
    }

    /// `span`, widened to the calls and the GPU work of every launch that is under way in it.
    fn with_launches(&self, span: Span) -> Span {
        let mut wide = span;
        for (&(pid, number), block) in &self.blocks {
            let work = self.work_blocks(pid, number).filter_map(|block| block.work).reduce(Span::hull);
            if let (Some(calls), Some(work)) = (block.calls, work)
                && calls.hull(work).touches(span)
            {
                let both = calls.hull(work);
                wide = wide.hull(Span::new(both.start, both.end + Nanos(1)));
            }
        }
        wide
    }

    /// About how many events are kept for `span`, apart from what the ranges outside it need.
    pub fn events_for(&self, span: Span) -> usize {
        let Span { start, end } = self.with_launches(span);
        let before = |time| self.sampled_starts.partition_point(|&sample| sample < time);
        (before(end) - before(start)) * EVENTS_PER_SAMPLE + 2 * self.firsts.len()
    }
}

/// For each key, the event that starts first and the one that ends last.
#[derive(Clone, Debug, Default)]
struct Outermost(HashMap<(PlaceId, u32), [Event; 2]>);

impl Outermost {
    fn add(&mut self, number: u32, event: &Event) {
        let [first, last] = self.0.entry((event.place, number)).or_insert([*event; 2]);
        if event.start < first.start {
            *first = *event;
        }
        if event.end() > last.end() {
            *last = *event;
        }
    }
}

/// Finds a thread's first and last launch between each two edges of its ranges and of the loaded span.
#[derive(Clone, Debug)]
pub struct LaunchSearch {
    survey: Arc<Survey>,
    loaded: Loaded,
    launches: Outermost,
}

impl LaunchSearch {
    /// `loaded` is on the file's clock.
    pub fn new(mut survey: Survey, loaded: Loaded) -> Self {
        if !loaded.has_all_ranges {
            survey.range_edges = HashMap::default();
        }
        Self { survey: Arc::new(survey), loaded, launches: Outermost::default() }
    }

    pub fn add(&mut self, event: &Event, pid: u64) {
        let bit = event.correlation % BLOCK;
        let has_work = |block: &Block| block.launched[bit as usize / 64] >> (bit % 64) & 1 == 1;
        if is_call(event) && self.survey.work_blocks(pid, event.correlation / BLOCK).any(has_work) {
            let edges = self.survey.range_edges.get(&event.place).map_or(&[][..], Vec::as_slice);
            let passed = |edges: &[Nanos]| edges.partition_point(|&edge| edge <= event.start) as u32;
            self.launches.add(passed(edges) + passed(&[self.loaded.span.start, self.loaded.span.end]), event);
        }
    }

    pub fn selection(&self) -> Selection {
        let firsts = self.survey.firsts.values();
        let launches = self.launches.0.values().flatten();
        let numbers = firsts.clone().map(|first| first.1).chain(launches.map(|call| call.correlation));
        Selection {
            span: self.survey.with_launches(self.loaded.span),
            has_all_ranges: self.loaded.has_all_ranges,
            starts: Arc::new(firsts.map(|first| first.0).collect()),
            correlations: Arc::new(numbers.filter(|&number| number != 0).collect()),
            work: Outermost::default(),
        }
    }
}

/// The events to keep of one file.
#[derive(Clone, Debug)]
pub struct Selection {
    span: Span,
    has_all_ranges: bool,
    starts: Arc<HashSet<Nanos>>,
    correlations: Arc<HashSet<u32>>,
    /// One call can launch a graph of thousands of kernels, of which two tell when it ran.
    work: Outermost,
}

impl Selection {
    pub fn holds(&self, time: Nanos) -> bool {
        (self.span.start..self.span.end).contains(&time)
    }

    pub fn admits(&mut self, event: &Event, site: Site) -> bool {
        let is_wanted_range = event.kind == Kind::Range && self.has_all_ranges;
        if event.span().touches(self.span) || is_wanted_range || self.starts.contains(&event.start) {
            return true;
        }
        let is_wanted_launch = self.correlations.contains(&event.correlation);
        if is_wanted_launch && event.kind.is_gpu_work() {
            self.work.add(event.correlation, event);
        }
        is_wanted_launch && site.device().is_none()
    }

    /// The GPU work that [`admits`](Self::admits) turned away for the time being.
    pub fn take_outermost_work(&mut self) -> Vec<Event> {
        let mut events: Vec<Event> = std::mem::take(&mut self.work).0.into_values().flatten().collect();
        events.dedup();
        events.sort_by_key(|event| (event.start, event.place, event.correlation));
        events
    }
}
