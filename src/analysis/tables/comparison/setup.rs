//! How each run was recorded, side by side.

use std::sync::Arc;

use super::{ComparisonSpec, SIDE_KEYS};
use crate::analysis::compare::{Comparison, Difference, RUN_NAMES};
use crate::table::{Audience, Field, Listing, Rows, Table, Tone, Unit};

pub static SPEC: ComparisonSpec = ComparisonSpec {
    id: "setup",
    title: "Set-up",
    when_empty: "Neither run says how it was recorded.",
    json_member: None,
    build: |comparison, _| Ok(table(comparison)),
    sections: |table, _| vec![(SPEC.title, Listing::of(Arc::clone(table)))],
};

fn table(comparison: &Comparison) -> Arc<dyn Table> {
    type F = Field<(), Difference>;
    let value = |side: usize| {
        F::new(SIDE_KEYS[side], RUN_NAMES[side], Unit::Name, move |(), fact| fact.values[side].as_deref().into())
    };
    let columns = vec![
        F::new("fact", "Fact", Unit::Text, |(), fact| fact.label.as_str().into()).searched(),
        value(0),
        value(1),
        F::new("differs", "Differs", Unit::Flag, |(), fact| fact.differs().into()),
        F::new("affects_times", "Can change times", Unit::Flag, |(), fact| fact.affects_times().into()),
        F::new("difference", "Difference", Unit::Text, |(), fact| {
            let remark = if fact.affects_times() { "differs, and can change times" } else { "differs" };
            fact.differs().then_some(remark).into()
        })
        .tone(|(), fact| (fact.differs() && fact.affects_times()).then_some(Tone::Caution))
        .optional()
        .searched()
        .only_for(Audience::People),
    ];
    Arc::new(Rows::new((), comparison.setup.clone(), columns).showing(["fact", "a", "b", "difference"]))
}
