//! The counters of each kernel or region that both runs measured.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Row, words};
use crate::analysis::names::pairing::pair_kernels;
use crate::model::{Counter, CounterUnit, Kind, NameId, Rollup, SubjectId, SubjectKind, Trace};

#[derive(Clone, Debug)]
pub struct Measured {
    /// The full name in B.
    pub name: String,
    pub label: String,
    /// The position of its row among the comparison's, if it has times.
    pub row: Option<usize>,
    /// Those that every vendor's counters are mapped to, then the vendor's own; of each, the largest change first.
    pub counters: Vec<CounterChange>,
}

#[derive(Clone, Debug)]
pub struct CounterChange {
    /// The vendor's name; `None` for a quantity that was derived from the vendor's counters.
    pub name: Option<String>,
    pub label: String,
    pub about: Option<String>,
    pub unit: CounterUnit,
    /// The median over launches, or over a region's threads for one entry.
    pub values: [Option<f64>; 2],
}

impl CounterChange {
    /// B over A, less one.
    pub fn change(&self) -> Option<f64> {
        let (a, b) = (self.values[0]?, self.values[1]?);
        if a == b { Some(0.0) } else { (a != 0.0).then(|| (b - a) / a.abs()) }
    }

    /// How much it changed, from 0 to about 1: of its full scale if it has one, else of the larger value.
    pub fn size(&self) -> f64 {
        match self.values {
            [Some(a), Some(b)] if a != b => (b - a).abs() / self.unit.full_scale().unwrap_or(a.abs().max(b.abs())),
            _ => 0.0,
        }
    }

    pub fn text(&self, side: usize) -> String {
        self.values[side].map_or(words::NOTHING.to_owned(), |value| self.unit.format(value))
    }

    /// In points for a percentage, else as a share of A's value.
    pub fn change_text(&self) -> String {
        match (self.values, self.change()) {
            ([Some(a), Some(b)], _) if self.unit == CounterUnit::Percent => words::points(b - a),
            (_, Some(change)) => words::change(change),
            ([Some(_), Some(_)], None) => "from zero".to_owned(),
            _ => words::NOTHING.to_owned(),
        }
    }
}

/// The rows of counters that have one name.
type Named = (NameId, Vec<SubjectId>);

/// The result is in the order of `rows`, whose pairs hold here too. Kernels without times come last.
pub(super) fn compare(traces: [&Trace; 2], rows: &[Row]) -> Vec<Measured> {
    let named = traces.map(by_name);
    if named.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let names = [0, 1].map(|side| named[side].iter().map(|one| &traces[side][one.0]).collect::<Vec<_>>());
    let [rows_a, rows_b] = [0, 1].map(|side| rows_of(&names[side], rows, side));
    let in_b: BTreeMap<usize, usize> = rows_b.iter().enumerate().filter_map(|(at, row)| Some(((*row)?, at))).collect();
    let by_spelling = pair_kernels([&names[0], &names[1]]);
    let measure = |a: usize| {
        let b = rows_a[a].and_then(|row| in_b.get(&row).copied()).or(by_spelling[a])?;
        let row = rows_a[a].or(rows_b[b]);
        Some(Measured {
            name: names[1][b].to_owned(),
            label: row.map_or_else(|| traces[1].short_name(named[1][b].0).to_owned(), |row| rows[row].label()),
            row,
            counters: changes(traces, [&named[0][a].1, &named[1][b].1]),
        })
    };
    let mut measured: Vec<Measured> = (0..named[0].len()).into_par_iter().filter_map(measure).collect();
    measured.sort_by_key(|one| one.row.unwrap_or(usize::MAX));
    measured
}

fn by_name(trace: &Trace) -> Vec<Named> {
    let mut named = BTreeMap::<NameId, Vec<SubjectId>>::new();
    for id in trace.counters.subject_ids() {
        named.entry(trace.counters[id].name).or_default().push(id);
    }
    let mut named: Vec<Named> = named.into_iter().collect();
    named.sort_by_key(|one| one.1[0]);
    named
}

/// The row of each name. Counters from a file of their own may spell a kernel differently from the timeline.
fn rows_of(names: &[&str], rows: &[Row], side: usize) -> Vec<Option<usize>> {
    let wanted = rows.iter().enumerate().filter(|(_, row)| matches!(row.kind, Kind::Kernel | Kind::Range));
    let (numbers, row_names): (Vec<usize>, Vec<&str>) =
        wanted.filter_map(|(number, row)| Some((number, &*row.groups[side].as_ref()?.name))).unzip();
    pair_kernels([names, &row_names]).into_iter().map(|partner| partner.map(|at| numbers[at])).collect()
}

fn changes(traces: [&Trace; 2], subjects: [&[SubjectId]; 2]) -> Vec<CounterChange> {
    let mut derived = BTreeMap::new();
    let mut vendors = BTreeMap::new();
    for (side, counters) in traces.iter().map(|trace| &trace.counters).enumerate() {
        let typical = |rollup: Rollup, value: &dyn Fn(SubjectId) -> Option<f64>| {
            let entries = |id: SubjectId| match counters[id].kind {
                SubjectKind::Region if rollup == Rollup::Sum => counters[id].calls.max(1) as f64,
                _ => 1.0,
            };
            median(subjects[side].iter().filter_map(|&id| Some(value(id)? / entries(id))).collect())
        };
        for quantity in counters.quantities().filter(|quantity| quantity.is_measurement()) {
            let (label, about, unit) = (quantity.label(), Some(quantity.about().to_owned()), quantity.unit());
            let rollup = Counter::new("", unit.clone()).rollup;
            let new = CounterChange { name: None, label, about, unit, values: [None; 2] };
            derived.entry(quantity).or_insert(new).values[side] =
                typical(rollup, &|id| counters.quantity(id, quantity));
        }
        for column in &counters.columns {
            let Some(value) = typical(column.counter.rollup, &|id| column.value(id)) else { continue };
            let counter = &column.counter;
            let new = || CounterChange {
                name: Some(counter.name.clone()),
                label: counter.name.clone(),
                about: counter.about.clone().or_else(|| counter.label.clone()),
                unit: counter.unit.clone(),
                values: [None; 2],
            };
            vendors.entry((&counter.name, counter.unit.key())).or_insert_with(new).values[side] = Some(value);
        }
    }
    let mut all: Vec<CounterChange> = derived.into_values().chain(vendors.into_values()).collect();
    all.retain(|counter| counter.values != [None; 2]);
    all.sort_by(|a, b| a.name.is_some().cmp(&b.name.is_some()).then(b.size().total_cmp(&a.size())));
    all
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    Some(values.get(values.len().checked_sub(1)? / 2)?.midpoint(values[values.len() / 2]))
}
