//! Each collective that all ranks took part in, and who came last. The longest waits come first.

use std::cmp::Reverse;
use std::sync::Arc;

use super::fields::{self, RunField};
use super::{Built, Options, TableSpec};
use crate::analysis::ranks::collectives::{Collective, Collectives};
use crate::analysis::run::Scope;
use crate::base::{Nanos, Span, units};
use crate::model::{Event, EventId, Trace};
use crate::table::{Rows, Target, Unit};

pub static SPEC: TableSpec = TableSpec {
    id: "collectives",
    title: "Collectives",
    about: "Each collective with the rank that came last, the longest wait first",
    when_empty: "No collective was found that all ranks call equally often.",
    examples: &["traces/", "traces/ --limit 5 --json"],
    terminal_rows: 30,
    options: &[],
    applies: |_, contents| contents.has_ranks,
    build,
};

struct Row {
    collective: Collective,
    last_rank: Option<u32>,
}

impl Row {
    /// The collective on the rank that came last.
    fn last(&self) -> EventId {
        self.collective.events[self.collective.late]
    }

    fn range_of(&self, trace: &Trace, time: fn(&Event) -> Nanos) -> Span {
        let times = || self.collective.events.iter().map(|&id| time(&trace[id]));
        Span::new(times().min().unwrap_or_default(), times().max().unwrap_or_default())
    }
}

fn build(scope: &Scope, _: &Options) -> Built {
    let trace = scope.trace();
    let all = scope.of_run::<Collectives>()?;
    let matched = all.matched.iter().filter(|collective| all.exchanges.is_empty() || !collective.is_stand_in);
    let mut collectives: Vec<Collective> =
        matched.chain(&all.exchanges).filter(|collective| collective.touches(trace, scope.range)).cloned().collect();
    collectives.sort_by_key(|collective| Reverse(collective.delay.duration()));
    let caption = match collectives.first() {
        Some(first) if first.is_stand_in => {
            "No collective matched, so these are ranges that ranks leave together".into()
        }
        _ => units::counted(collectives.len(), "collective"),
    };
    let row = |collective: Collective| Row { last_rank: collective.late_rank(trace), collective };
    let table = Rows::new(Arc::clone(&scope.run), collectives.into_iter().map(row).collect(), columns())
        .with_caption(caption)
        .with_subject(|run, row| Some((run.trace[row.last()].kind, run.trace[row.last()].name)))
        .with_events(|_, row, id| row.collective.events.contains(&id))
        .with_target(|run, row| {
            let Collective { events, delay, .. } = &row.collective;
            let focus = events.iter().map(|&id| run.trace[id].span()).fold(*delay, Span::hull);
            Some(Target::Evidence { events: events.clone(), spans: vec![*delay], focus, selected: Some(row.last()) })
        });
    Ok(Arc::new(table))
}

fn columns() -> Vec<RunField<Row>> {
    type F = RunField<Row>;
    vec![
        fields::name("name", "Collective", |trace, row| Some(trace[row.last()].name)),
        F::new("last_rank", "Last rank", Unit::Id, |_, row| row.last_rank.into())
            .help("The rank that spent the least time in it, which needs no common clock")
            .searched(),
        F::new("late_ns", "Late by", Unit::Duration, |_, row| row.collective.delay.duration().into())
            .help("How much later than the last but one it arrived"),
        F::new("start_ns", "Arrival", Unit::Timestamp, |run, row| run.trace[row.last()].start.into())
            .help("When the last rank arrived"),
        F::new("duration_ns", "Shortest", Unit::Duration, |run, row| run.trace[row.last()].duration.into())
            .help("The last rank's time in it: about what the communication itself takes"),
        F::new("longest_ns", "Longest", Unit::Duration, |run, row| {
            row.range_of(&run.trace, |it| it.duration).end.into()
        })
        .help("The first rank's time in it"),
        F::new("end_spread_ns", "Ends differ by", Unit::Duration, |run, row| {
            row.range_of(&run.trace, Event::end).duration().into()
        })
        .help("Ranks leave a collective together, so a steady difference is one of their clocks"),
    ]
}
