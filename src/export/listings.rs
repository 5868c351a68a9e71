//! A run's tables for people, which the terminal and the HTML report share. Names come last, as they can be long.

use std::sync::Arc;

use super::table::{Align, Listing, Table};
use crate::analysis::cpu::regions::{Region, Regions, Spread};
use crate::analysis::execution::breakdown::TimeBreakdown;
use crate::analysis::execution::critical_path::CriticalPath;
use crate::analysis::ranks::Rank;
use crate::analysis::time::no_duration;
use crate::analysis::time::operators::OperatorRow;
use crate::analysis::time::summary::{Row, Stats, Summary};
use crate::base::{Nanos, units};
use crate::model::{Kind, NameId, Trace};

/// The critical path is shown with this many names.
const MAX_NAMES: usize = 10;
/// Deeper regions are not indented further.
const MAX_INDENTS: usize = 32;

/// The time on the GPU of each range's name.
pub type OnGpu = foldhash::HashMap<NameId, Nanos>;

pub fn range_on_gpu(on_gpu: &OnGpu, row: &Row) -> Option<Nanos> {
    on_gpu.get(&row.key.name).filter(|_| row.key.kind == Kind::Range).copied()
}

/// GPU work, then each other kind that has rows.
pub fn summary(trace: &Trace, summary: &Summary, on_gpu: &OnGpu, max_rows: usize) -> Vec<Listing> {
    let time = |time: Option<Nanos>| time.map_or("–".to_owned(), units::time);
    let section = |title, wanted: &dyn Fn(Kind) -> bool| {
        let rows = || summary.rows.iter().filter(|row| wanted(row.key.kind));
        let mut titles = vec!["Share", "Total", "Calls", "Median", "Min", "Max"];
        let has_bytes = rows().any(|row| row.stats.bytes.is_some());
        let has_gpu_time = rows().any(|row| range_on_gpu(on_gpu, row).is_some());
        titles.extend(has_bytes.then_some("Bytes").into_iter().chain(has_gpu_time.then_some("On GPU")));
        let cells = |row: &Row| {
            let Stats { count, total, min, median, max, bytes, .. } = row.stats;
            let mut cells = vec![units::percent(summary.share(row)), units::time(total), units::count(count)];
            cells.extend([median, min, max].map(time));
            cells.extend(has_bytes.then(|| bytes.map(|bytes| units::bytes(bytes as f64)).unwrap_or_default()));
            cells.extend(has_gpu_time.then(|| time(range_on_gpu(on_gpu, row))));
            cells.push(trace.short_name(row.key.name).to_owned());
            cells
        };
        Listing::new(title, numbers_then("Name", titles), rows(), cells, max_rows)
    };
    let others = Kind::ALL.into_iter().filter(|kind| !kind.is_gpu_work());
    let others = others.map(|kind| section(kind.plural(), &|other| other == kind));
    let cells = |(name, count)| vec![units::count(count), trace.short_name(name).to_owned()];
    let (title, launches) = ("Kernels whose time was not recorded", no_duration::launches(trace).into_iter());
    let no_duration = Listing::new(title, numbers_then("Name", ["Calls"]), launches, cells, max_rows);
    [section("GPU work", &Kind::is_gpu_work), no_duration]
        .into_iter()
        .chain(others)
        .filter(|listing| !listing.is_empty())
        .collect()
}

fn numbers_then<'a>(name: &'a str, numbers: impl IntoIterator<Item = &'a str>) -> Table {
    Table::new(numbers.into_iter().map(|title| (title, Align::Right)).chain([(name, Align::Left)]))
}

pub fn operator_times(row: &OperatorRow) -> [Nanos; 4] {
    [row.times.gpu_own, row.times.gpu_total, row.times.cpu_own, row.times.cpu_total]
}

pub fn operators(rows: &[OperatorRow], max_rows: usize) -> Listing {
    let table = numbers_then("Name", ["Own GPU", "Total GPU", "Own CPU", "Total CPU", "Calls"]);
    let cells = |row: &OperatorRow| {
        let name = format!("{} {}", row.name, row.shapes.as_deref().unwrap_or_default());
        operator_times(row).map(units::time).into_iter().chain([units::count(row.calls), name]).collect()
    };
    Listing::new("Operators and the GPU time that they launched", table, rows.iter(), cells, max_rows)
}

/// A title, a name for programs, and the figure.
pub type RankFigure = (&'static str, &'static str, fn(&Rank) -> Nanos);

pub const RANK_FIGURES: [RankFigure; 7] = [
    ("Start", "start_ns", |rank| rank.active.start),
    ("Active", "active_ns", Rank::active_time),
    ("Compute", "compute_ns", |rank| rank.compute),
    ("Communication", "communication_ns", |rank| rank.communication),
    ("Overlap", "overlap_ns", |rank| rank.overlap),
    ("Copies", "transfer_ns", Rank::transfers),
    ("Idle", "idle_ns", Rank::idle),
];

pub fn ranks(trace: &Trace, ranks: &[Rank], max_rows: usize) -> Listing {
    let titles = ["Rank"].into_iter().chain(RANK_FIGURES.map(|figure| figure.0)).chain(["Overlapped"]);
    let cells = |rank: &Rank| {
        let mut cells = vec![rank.number.to_string()];
        cells.extend(RANK_FIGURES.map(|figure| units::time(figure.2(rank))));
        cells.extend([rank.overlap_share().map_or("–".to_owned(), units::percent), trace[rank.process].label()]);
        cells
    };
    Listing::new("Ranks", numbers_then("Process", titles), ranks.iter(), cells, max_rows)
}

pub fn regions(trace: &Trace, regions: &Regions, max_rows: usize) -> Listing {
    type Across = fn(&Region) -> Option<Spread>;
    let rates = regions.rates();
    let mut spreads: Vec<(&str, Across)> = vec![("Threads", Region::across_threads), ("Ranks", Region::across_ranks)];
    spreads.retain(|(_, spread)| regions.list.iter().any(|region| spread(region).is_some()));
    let numbers = ["Calls", "Total", "Self"].into_iter().chain(rates.iter().map(|rate| rate.label()));
    let numbers = numbers.chain(spreads.iter().map(|spread| spread.0)).map(|title| (title, Align::Right));
    let table = Table::new([("Region", Align::Left)].into_iter().chain(numbers));
    let cells = |region: &Arc<Region>| {
        let name = format!("{}{}", "  ".repeat(region.depth.min(MAX_INDENTS)), &trace[region.name]);
        let range = |it: Spread| format!("{} × {} to {}", it.count, units::time(it.min), units::time(it.max));
        let figures = ([region.time, region.own_time].into_iter().map(|time| time.map(units::time)))
            .chain(rates.iter().map(|rate| region.rates.get(rate).map(|&value| rate.format(value))))
            .chain(spreads.iter().map(|spread| spread.1(region).map(range)));
        let figures = figures.map(|figure| figure.unwrap_or_else(|| "–".to_owned()));
        [name, units::count(region.calls)].into_iter().chain(figures).collect()
    };
    Listing::new("Regions", table, regions.list.iter(), cells, max_rows)
}

pub fn breakdown(breakdown: &TimeBreakdown) -> Listing {
    let rows = breakdown.parts.iter().map(|&(to, time)| (time, to.label()));
    shares("Where the active time goes", breakdown.active.duration(), rows)
}

pub fn critical_path(path: &CriticalPath) -> Listing {
    let (named, rest) = path.shares.split_at(path.shares.len().min(MAX_NAMES));
    let others = (rest.iter().map(|share| share.time).sum(), units::counted(rest.len(), "other"));
    let rows = named.iter().map(|share| (share.time, share.label.clone())).chain((!rest.is_empty()).then_some(others));
    shares("Critical path", path.length(), rows)
}

fn shares(title: &'static str, whole: Nanos, rows: impl Iterator<Item = (Nanos, String)>) -> Listing {
    let cells = |(time, name): (Nanos, String)| vec![units::percent(time.share_of(whole)), units::time(time), name];
    Listing::new(title, numbers_then("", ["Share", "Time"]), rows, cells, usize::MAX)
}
