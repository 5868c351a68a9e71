//! Regions that a CPU program marked, as a tree with calls, rates, and the spread over threads and ranks.
//!
//! Entries with the same names from the top down are one region, whichever thread or rank made them. A region
//! includes those inside it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use crate::analysis::run::{OfRun, Run};
use crate::base::Cancelled;
use crate::base::Progress;
use crate::base::{Nanos, units};
use crate::model::{
    CounterId, CounterRow, CounterUnit, Level, NameId, Precision, ProcessId, Quantity, Rollup, SubjectId, SubjectKind,
    Trace,
};

/// A ratio of two sums over a region's entries, so that a long entry weighs more than a short one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rate {
    /// Time on a CPU over time on the clock.
    CpuUse,
    InstructionsPerCycle,
    /// The operations of all threads over the time of the slowest.
    Flops,
    Misses(Level),
    MispredictedBranches,
}

impl Rate {
    pub const ALL: [Self; 7] = [
        Self::CpuUse,
        Self::InstructionsPerCycle,
        Self::Flops,
        Self::Misses(Level::L1),
        Self::Misses(Level::L2),
        Self::Misses(Level::L3),
        Self::MispredictedBranches,
    ];

    /// The word for it in JSON and CSV.
    pub fn key(self) -> &'static str {
        self.words()[0]
    }

    pub fn label(self) -> &'static str {
        self.words()[1]
    }

    pub fn about(self) -> &'static str {
        self.words()[2]
    }

    fn words(self) -> [&'static str; 3] {
        const MISSES: &str = "The share of accesses that did not find their data in this cache.";
        match self {
            Self::CpuUse => ["cpu_percent", "CPU use", "Time on a CPU over time on the clock. The rest is waiting."],
            Self::InstructionsPerCycle => ["instructions_per_cycle", "IPC", "Instructions completed in a cycle."],
            Self::Flops => [
                "flops_per_second",
                "FLOP/s",
                "The floating-point operations of all threads, over the time of the slowest.",
            ],
            Self::Misses(Level::L1) => ["l1_miss_percent", "L1 misses", MISSES],
            Self::Misses(Level::L2) => ["l2_miss_percent", "L2 misses", MISSES],
            Self::Misses(_) => ["l3_miss_percent", "L3 misses", MISSES],
            Self::MispredictedBranches => {
                ["mispredicted_percent", "Mispredicted", Quantity::MispredictedBranches.about()]
            }
        }
    }

    pub fn format(self, value: f64) -> String {
        match self {
            Self::InstructionsPerCycle => format!("{value:.2}"),
            Self::Flops => units::scaled(value, &["FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"]),
            _ => CounterUnit::Percent.format(value),
        }
    }

    /// What one entry adds above and below the line.
    fn terms(self, entry: CounterRow<'_>) -> Option<(f64, f64)> {
        let time = || entry.subject().duration.map(Nanos::as_f64);
        let weighted = |share: f64, whole| entry.quantity(whole).map(|whole| (share * whole, whole));
        match self {
            Self::CpuUse => Some((100.0 * entry.quantity(Quantity::CpuTime)?, time()?)),
            Self::InstructionsPerCycle => entry.quantity(Quantity::Instructions).zip(entry.quantity(Quantity::Cycles)),
            Self::Flops => {
                let by_precision = Precision::ALL.into_iter().filter_map(|it| entry.quantity(Quantity::Flops(it)));
                entry.quantity(Quantity::AllFlops).or(by_precision.reduce(|sum, more| sum + more)).zip(time())
            }
            Self::Misses(level) => {
                weighted(100.0 - entry.quantity(Quantity::HitRate(level))?, Quantity::Accesses(level))
            }
            Self::MispredictedBranches => weighted(entry.quantity(Quantity::MispredictedBranches)?, Quantity::Branches),
        }
    }
}

/// A thread of a rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RankThread {
    pub process: Option<ProcessId>,
    pub thread: Option<u32>,
}

impl RankThread {
    /// `Rank 2, thread 0`; only what the run has several of.
    pub fn label(self, trace: &Trace) -> String {
        let name = |id: ProcessId| trace.rank_of(id).label().unwrap_or_else(|| format!("Process {}", id.index() + 1));
        let process = if trace.processes.len() > 1 { self.process.map(name) } else { None };
        match (process, self.thread) {
            (Some(process), Some(thread)) => format!("{process}, thread {thread}"),
            (None, Some(thread)) => format!("Thread {thread}"),
            (process, None) => process.unwrap_or_else(|| "All threads".to_owned()),
        }
    }
}

/// How a region's time differs between two or more threads or ranks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub count: usize,
    pub min: Nanos,
    pub mean: Nanos,
    pub max: Nanos,
}

impl Spread {
    fn of(times: &[Nanos]) -> Option<Self> {
        let (min, max, count) = (*times.iter().min()?, *times.iter().max()?, times.len());
        (count > 1).then(|| Self {
            count,
            min,
            mean: Nanos(times.iter().copied().sum::<Nanos>().0 / count as i64),
            max,
        })
    }

    /// How much longer the slowest takes than the mean: 0.25 for a quarter.
    pub fn imbalance(self) -> f64 {
        (self.max - self.mean).share_of(self.mean)
    }
}

#[derive(Clone, Debug)]
pub struct Region {
    pub name: NameId,
    /// Its position in the list.
    pub parent: Option<usize>,
    pub depth: usize,
    pub has_children: bool,
    pub entries: Vec<SubjectId>,
    pub calls: u64,
    /// Summed over threads and ranks.
    pub time: Option<Nanos>,
    /// `time` less that of the regions directly inside.
    pub own_time: Option<Nanos>,
    pub time_by_thread: BTreeMap<RankThread, Nanos>,
    pub rates: BTreeMap<Rate, f64>,
}

impl Region {
    fn new(name: NameId, depth: usize) -> Self {
        let (entries, time_by_thread, rates) = Default::default();
        Self {
            name,
            parent: None,
            depth,
            has_children: false,
            entries,
            calls: 0,
            time: None,
            own_time: None,
            time_by_thread,
            rates,
        }
    }

    /// Over all threads of all ranks, if some rank ran it on several.
    pub fn across_threads(&self) -> Option<Spread> {
        let times: Vec<Nanos> = self.time_by_thread.values().copied().collect();
        Spread::of(&times).filter(|spread| spread.count > self.rank_times().len())
    }

    /// A rank takes as long as its slowest thread.
    pub fn across_ranks(&self) -> Option<Spread> {
        Spread::of(&self.rank_times())
    }

    fn rank_times(&self) -> Vec<Nanos> {
        let threads: Vec<_> = self.time_by_thread.iter().collect();
        let ranks = threads.chunk_by(|a, b| a.0.process == b.0.process);
        ranks.filter_map(|threads| threads.iter().map(|thread| *thread.1).max()).collect()
    }

    /// A counter over all entries: their sum, or for a reading their mean.
    pub fn value(&self, trace: &Trace, counter: CounterId) -> Option<f64> {
        let column = &trace.counters[counter];
        let values = self.entries.iter().filter_map(|&entry| column.value(entry));
        let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        (count > 0.0).then_some(if column.counter.rollup == Rollup::Sum { sum } else { sum / count })
    }

    fn rate(&self, trace: &Trace, rate: Rate) -> Option<f64> {
        let terms = self.entries.iter().filter_map(|&entry| rate.terms(trace.counters.row(entry)));
        let (above, below) = terms.reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
        let below = if rate == Rate::Flops { self.time_by_thread.values().max()?.as_f64() / 1e9 } else { below };
        (below > 0.0).then(|| above / below)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Regions {
    /// Each followed by those inside it; siblings with the longest first.
    pub list: Vec<Arc<Region>>,
}

impl Regions {
    pub fn exist_in(trace: &Trace) -> bool {
        trace.counters.subjects.iter().any(|subject| subject.kind != SubjectKind::Launch)
    }

    fn of(trace: &Trace, progress: &Progress) -> Result<Self, Cancelled> {
        let (mut regions, parents) = gather(trace);
        // The regions at the top are listed after the last region's children.
        let top = regions.len();
        let mut children = vec![Vec::new(); top + 1];
        for (index, parent) in parents.iter().enumerate() {
            children[parent.unwrap_or(top)].push(index);
        }
        for siblings in &mut children {
            siblings.sort_by_key(|&index| (regions[index].time, std::cmp::Reverse(index)));
        }
        let mut list = Vec::with_capacity(top);
        let mut pending = std::mem::take(&mut children[top]);
        while let Some(index) = pending.pop() {
            progress.check()?;
            let inside: Nanos = children[index].iter().filter_map(|&child| regions[child].time).sum();
            let mut region = std::mem::replace(&mut regions[index], Region::new(NameId::default(), 0));
            region.has_children = !children[index].is_empty();
            region.own_time = region.time.map(|time| (time - inside).max(Nanos::ZERO));
            region.rates = Rate::ALL.into_iter().filter_map(|rate| Some((rate, region.rate(trace, rate)?))).collect();
            for &child in &children[index] {
                regions[child].parent = Some(list.len());
            }
            list.push(Arc::new(region));
            pending.append(&mut children[index]);
        }
        Ok(Self { list })
    }

    /// The rates that some region has.
    pub fn rates(&self) -> Vec<Rate> {
        Rate::ALL.into_iter().filter(|rate| self.list.iter().any(|region| region.rates.contains_key(rate))).collect()
    }
}

/// The regions in the order of their first entry, and the index of each one's parent.
fn gather(trace: &Trace) -> (Vec<Region>, Vec<Option<usize>>) {
    let counters = &trace.counters;
    let (mut regions, mut parents) = (Vec::<Region>::new(), Vec::new());
    let mut by_path = HashMap::default();
    let mut region_of: Vec<Option<usize>> = vec![None; counters.subjects.len()];
    for id in counters.subject_ids().filter(|&id| counters[id].kind != SubjectKind::Launch) {
        let entry = &counters[id];
        let parent = entry.parent.and_then(|parent| region_of[parent.index()]);
        let index = *by_path.entry((parent, entry.name)).or_insert_with(|| {
            regions.push(Region::new(entry.name, parent.map_or(0, |parent| regions[parent].depth + 1)));
            parents.push(parent);
            regions.len() - 1
        });
        region_of[id.index()] = Some(index);
        let region = &mut regions[index];
        region.entries.push(id);
        region.calls = region.calls.saturating_add(entry.calls);
        if let Some(duration) = entry.duration {
            *region.time.get_or_insert_default() += duration;
            *region.time_by_thread.entry(RankThread { process: entry.process, thread: entry.thread }).or_default() +=
                duration;
        }
    }
    (regions, parents)
}

impl OfRun for Regions {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        Self::of(&run.trace, progress)
    }
}
