//! Each counter of each kernel or region that both runs measured.

use std::sync::Arc;

use super::{ComparisonSpec, SIDE_KEYS, TitledListing};
use crate::analysis::compare::{Comparison, CounterChange, Measured, RUN_NAMES};
use crate::table::{Audience, Field, Listing, Rows, Table, Unit};

pub static SPEC: ComparisonSpec = ComparisonSpec {
    id: "counters",
    title: "Counters",
    when_empty: "No counter that both runs measured changed by more than noise.",
    json_member: Some("counters"),
    build: |comparison, _| Ok(Arc::new(table(comparison, |_| true))),
    sections,
};

/// A section of limited length has this many counters of each kernel, so that it covers several kernels.
const COUNTERS_PER_KERNEL: usize = 4;

/// A row, as the positions of a kernel or region in [`Comparison::measured`] and of one of its counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CounterRow {
    subject: usize,
    counter: usize,
}

pub type CountersTable = Rows<Arc<Comparison>, CounterRow>;

impl CounterRow {
    pub fn subject(self, comparison: &Comparison) -> &Measured {
        &comparison.measured[self.subject]
    }

    pub fn counter(self, comparison: &Comparison) -> &CounterChange {
        &self.subject(comparison).counters[self.counter]
    }
}

/// The rows of the counters that are `wanted`.
pub fn table(comparison: &Arc<Comparison>, wanted: impl Fn(&CounterChange) -> bool) -> CountersTable {
    type F = Field<Arc<Comparison>, CounterRow>;
    let mut rows = Vec::new();
    for (subject, measured) in comparison.measured.iter().enumerate() {
        let counters = (0..measured.counters.len()).filter(|&at| wanted(&measured.counters[at]));
        rows.extend(counters.map(|counter| CounterRow { subject, counter }));
    }
    let value = |side: usize| {
        F::new(SIDE_KEYS[side], RUN_NAMES[side], Unit::Number, move |it, row| row.counter(it).values[side].into())
            .label(move |it, row| Some(row.counter(it).text(side).into()))
            .letters(14)
            .help("The median over launches or threads")
    };
    let columns = vec![
        F::new("subject", "Name", Unit::Name, |it, row| row.subject(it).name.as_str().into())
            .label(|it, row| Some(row.subject(it).label.as_str().into())),
        F::new("counter", "Counter", Unit::Text, |it, row| row.counter(it).label.as_str().into()).searched(),
        F::new("derived", "Derived", Unit::Flag, |it, row| row.counter(it).name.is_none().into()),
        F::new("unit", "Unit", Unit::Text, |it, row| row.counter(it).unit.key().to_string().into()),
        value(0),
        value(1),
        F::new("change", "Change", Unit::Number, |it, row| row.counter(it).change().into())
            .label(|it, row| Some(row.counter(it).change_text().into()))
            .letters(13),
        F::new("about", "About", Unit::Name, |it, row| row.counter(it).about.as_deref().into())
            .letters(56)
            .optional()
            .only_for(Audience::Window),
    ];
    Rows::new(Arc::clone(comparison), rows, columns).showing(["subject", "counter", "a", "b", "change", "about"])
}

fn sections(table: &Arc<dyn Table>, max_rows: usize) -> Vec<TitledListing> {
    let Some(CountersTable { context: comparison, rows, .. }) = table.downcast() else { return Vec::new() };
    let per_kernel = if max_rows == usize::MAX { usize::MAX } else { COUNTERS_PER_KERNEL };
    let mut taken = vec![0; comparison.measured.len()];
    let mut is_listed = vec![false; rows.len()];
    for (row, is_listed) in rows.iter().zip(&mut is_listed) {
        if row.counter(comparison).size() > comparison.noise && taken[row.subject] < per_kernel {
            taken[row.subject] += 1;
            *is_listed = true;
        }
    }
    let listing = Listing::of(Arc::clone(table)).only(|row| is_listed[row]).limit(max_rows);
    vec![("Counters that changed most", listing.showing(&["subject", "a", "b", "change", "counter"]))]
}
