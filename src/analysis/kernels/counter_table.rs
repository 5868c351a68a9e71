//! The table of counters: its rows, which form a tree where regions nest, and the figure in each cell.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::measured::{Measured, Spread};
use crate::model::{CounterId, CounterUnit, Level, Precision, Quantity, Rollup, SubjectId, Trace};

/// The quantities that lead the table, in this order. Further ones are on the kernel page.
const LEADING: [Quantity; 20] = [
    Quantity::ComputeShare,
    Quantity::MemoryShare,
    Quantity::AchievedOccupancy,
    Quantity::TheoreticalOccupancy,
    Quantity::LoadEfficiency,
    Quantity::StoreEfficiency,
    Quantity::HitRate(Level::L1),
    Quantity::HitRate(Level::L2),
    Quantity::HitRate(Level::L3),
    Quantity::BytesRead(Level::Device),
    Quantity::BytesWritten(Level::Device),
    Quantity::BytesMoved(Level::Device),
    Quantity::BankConflicts,
    Quantity::WarpEfficiency,
    Quantity::DivergentBranches,
    Quantity::MispredictedBranches,
    Quantity::InstructionsPerCycle,
    Quantity::Flops(Precision::Single),
    Quantity::Flops(Precision::Double),
    Quantity::Flops(Precision::Half),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// A row for each name; for regions, for each path of names.
    Merged,
    Single,
}

/// How a merged row's values make one figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    /// The sum of what adds up, and the mean of the rest.
    Total,
    Mean,
    Min,
    Max,
}

/// A column of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    Duration,
    Quantity(Quantity),
    Counter(CounterId),
}

impl Measure {
    /// Those that the trace has: its duration, leading quantities, then counters by group.
    pub fn all(trace: &Trace) -> Vec<Self> {
        let counters = &trace.counters;
        let duration = counters.subjects.iter().any(|subject| subject.duration.is_some()).then_some(Self::Duration);
        let leading = LEADING.into_iter().filter(|&wanted| counters.quantities().any(|quantity| quantity == wanted));
        let mut places: HashMap<Option<&str>, (u32, CounterId)> = HashMap::default();
        for id in counters.counter_ids() {
            let (counter, group) = (&counters[id].counter, counters[id].counter.group.as_deref());
            let place = places.entry(group).or_insert((counter.order, id));
            place.0 = place.0.min(counter.order);
        }
        let mut ids: Vec<CounterId> = counters.counter_ids().collect();
        ids.sort_by_key(|&id| (places[&counters[id].counter.group.as_deref()], counters[id].counter.label.is_none()));
        duration.into_iter().chain(leading.map(Self::Quantity)).chain(ids.into_iter().map(Self::Counter)).collect()
    }

    pub fn value(self, trace: &Trace, id: SubjectId) -> Option<f64> {
        match self {
            Self::Duration => trace.counters[id].duration.map(|duration| duration.as_f64()),
            Self::Quantity(quantity) => trace.counters.quantity(id, quantity),
            Self::Counter(counter) => trace.counters[counter].value(id),
        }
    }

    /// Why one subject's value is in doubt or missing.
    pub fn caveat(self, trace: &Trace, id: SubjectId) -> Option<&str> {
        match self {
            Self::Duration => None,
            Self::Quantity(quantity) => (trace.counters.quantity(id, quantity)
                != trace.counters.sound_quantity(id, quantity))
            .then_some("It comes from a counter that has a caveat"),
            Self::Counter(counter) => trace.counters[counter].caveat(id),
        }
    }

    pub fn unit(self, trace: &Trace) -> CounterUnit {
        match self {
            Self::Duration => CounterUnit::Nanoseconds,
            Self::Quantity(quantity) => quantity.unit(),
            Self::Counter(counter) => trace.counters[counter].counter.unit.clone(),
        }
    }

    fn adds_up(self, trace: &Trace) -> bool {
        match self {
            Self::Counter(counter) => trace.counters[counter].counter.rollup == Rollup::Sum,
            _ => matches!(self.unit(trace), CounterUnit::Nanoseconds | CounterUnit::Bytes | CounterUnit::Count),
        }
    }

    pub fn spread(self, measured: Measured<'_>) -> Option<Spread> {
        match self {
            Self::Counter(counter) => measured.spread(&measured.trace.counters[counter]),
            _ => measured.spread_of(|id| self.value(measured.trace, id)),
        }
    }
}

#[derive(Debug)]
pub struct Row {
    /// In rising order.
    pub subjects: Vec<SubjectId>,
    pub parent: Option<usize>,
    pub depth: u32,
    pub has_children: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figure {
    pub value: Option<f64>,
    /// The first of the row's subjects whose value has a caveat.
    pub doubted: Option<SubjectId>,
}

/// What is worked out of a column when it is first shown, so that the cost of a frame is that of the visible cells.
struct Worked {
    largest: f64,
    /// Only of merged rows; a single row's figure is looked up.
    figures: Vec<Figure>,
}

pub struct CounterTable {
    /// A parent comes before its children.
    pub rows: Vec<Row>,
    pub measures: Vec<Measure>,
    pub kind: Rows,
    statistic: Statistic,
    worked: HashMap<Measure, OnceLock<Worked>>,
}

impl CounterTable {
    pub fn new(trace: &Trace, kind: Rows, statistic: Statistic) -> Self {
        let (mut rows, mut row_of) = (Vec::<Row>::new(), Vec::<usize>::new());
        let mut merged = HashMap::default();
        for id in trace.counters.subject_ids() {
            let subject = &trace.counters[id];
            let parent = subject.parent.map(|parent| row_of[parent.index()]);
            let row = match kind {
                Rows::Merged => *merged.entry((parent, subject.name)).or_insert(rows.len()),
                Rows::Single => rows.len(),
            };
            if row == rows.len() {
                let depth = parent.map_or(0, |parent| rows[parent].depth + 1);
                rows.push(Row { subjects: Vec::new(), parent, depth, has_children: false });
                parent.into_iter().for_each(|parent| rows[parent].has_children = true);
            }
            rows[row].subjects.push(id);
            row_of.push(row);
        }
        let measures = Measure::all(trace);
        let worked = measures.iter().map(|&measure| (measure, OnceLock::new())).collect();
        Self { rows, measures, kind, statistic, worked }
    }

    pub fn figure(&self, trace: &Trace, row: usize, measure: Measure) -> Figure {
        let known = self.worked(trace, measure).and_then(|worked| worked.figures.get(row).copied());
        known.unwrap_or_else(|| self.compute(trace, row, measure))
    }

    /// The size of the column's largest figure.
    pub fn largest(&self, trace: &Trace, measure: Measure) -> f64 {
        self.worked(trace, measure).map_or(0.0, |worked| worked.largest)
    }

    fn worked(&self, trace: &Trace, measure: Measure) -> Option<&Worked> {
        Some(self.worked.get(&measure)?.get_or_init(|| {
            let figures: Vec<Figure> = (0..self.rows.len()).map(|row| self.compute(trace, row, measure)).collect();
            let largest = figures.iter().filter_map(|figure| figure.value).map(f64::abs).fold(0.0, f64::max);
            Worked { largest, figures: if self.kind == Rows::Merged { figures } else { Vec::new() } }
        }))
    }

    fn compute(&self, trace: &Trace, row: usize, measure: Measure) -> Figure {
        let subjects = &self.rows[row].subjects;
        let value = measure.spread(Measured { trace, subjects }).map(|spread| match self.statistic {
            Statistic::Total if measure.adds_up(trace) => spread.sum,
            Statistic::Total | Statistic::Mean => spread.mean,
            Statistic::Min => spread.min,
            Statistic::Max => spread.max,
        });
        Figure { value, doubted: subjects.iter().copied().find(|&id| measure.caveat(trace, id).is_some()) }
    }

    /// Arranges `sorted` rows so that each is followed by its children, unless it `is_folded`. A row whose parent
    /// is not among them stands at the top level.
    pub fn as_tree(&self, sorted: &[usize], is_folded: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut is_listed = vec![false; self.rows.len()];
        sorted.iter().for_each(|&row| is_listed[row] = true);
        let mut children: HashMap<Option<usize>, Vec<usize>> = HashMap::default();
        for &row in sorted.iter().rev() {
            children.entry(self.rows[row].parent.filter(|&parent| is_listed[parent])).or_default().push(row);
        }
        let (mut waiting, mut order) = (children.remove(&None).unwrap_or_default(), Vec::new());
        while let Some(row) = waiting.pop() {
            order.push(row);
            waiting.extend(children.remove(&Some(row)).filter(|_| !is_folded(row)).unwrap_or_default());
        }
        order
    }
}
