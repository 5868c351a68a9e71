//! Counters as rows for programs, and as a block for each kernel for people.

use std::collections::BTreeSet;

use serde::Serialize;

use super::table::{Align, Table};
use crate::analysis::kernels::counter_join::{CounterJoin, Joined};
use crate::analysis::kernels::limiter::{self, Limiter};
use crate::analysis::kernels::measured::Measured;
use crate::base::Span;
use crate::base::units::{self, Unit};
use crate::model::{Column, CounterUnit, SubjectId, SubjectKind, Trace};

#[derive(Clone, Copy, Serialize)]
pub struct Row<'a> {
    pub subject: &'a str,
    pub launch: u32,
    pub unit_index: Option<u32>,
    pub counter: &'a str,
    pub value: Option<f64>,
    pub unit: &'a str,
    pub caveat: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
}

/// What the file holds for one cell: a value, a reason for having none, instances, or nothing.
pub fn rows<'a>(trace: &'a Trace, id: SubjectId, column: &'a Column) -> impl Iterator<Item = Row<'a>> {
    let (subject, instances) = (&trace.counters[id], column.instances(id));
    let whole = Row {
        subject: &trace[subject.name],
        launch: subject.number,
        unit_index: subject.thread,
        counter: &column.counter.name,
        value: column.measured(id),
        unit: column.counter.unit.key(),
        caveat: column.caveat(id).or(column.counter.caveat.as_deref()),
        text: column.text(id),
        // Some ranks come from file names, on which the output for a single file must not depend.
        rank: trace[subject.source].rank.filter(|_| trace.sources.len() > 1),
        calls: Some(subject.calls).filter(|&calls| calls != 1),
        min: column.range(id).map(|range| range.0),
        max: column.range(id).map(|range| range.1),
    };
    let is_missing = column.caveat(id).is_some() && instances.is_empty();
    let instances =
        instances.iter().map(move |&(index, value)| Row { unit_index: Some(index), value: Some(value), ..whole });
    (whole.value.is_some() || whole.text.is_some() || is_missing).then_some(whole).into_iter().chain(instances)
}

/// The subjects that belong to launches inside `range`; for [`Span::ALL`], every one.
pub fn subjects_within(trace: &Trace, join: &CounterJoin, range: Span) -> Vec<SubjectId> {
    if range == Span::ALL {
        return trace.counters.subject_ids().collect();
    }
    let joined = trace.touching(range).filter_map(|(id, _)| join.counters_of(trace, id));
    let lists: BTreeSet<&[SubjectId]> = joined.map(Joined::subjects).collect();
    lists.into_iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect()
}

/// The word for the unit of a series, as counters have it.
pub(super) fn unit_key(unit: Unit) -> &'static str {
    match unit {
        Unit::Number => "",
        Unit::Bytes => "byte",
        Unit::Hertz => "Hz",
        Unit::Percent => "%",
        Unit::Watts => "W",
        Unit::Celsius => "°C",
    }
}

/// A kernel or region with each counter's least, mean and greatest value.
pub struct Block {
    pub name: String,
    /// Such as `3 launches`.
    pub count: String,
    /// What limits it, and its faulty patterns.
    pub remarks: Vec<String>,
    pub table: Table,
}

impl Block {
    /// `None` if the kernel has none of these counters.
    pub fn of(kernel: Measured<'_>, columns: &[&Column]) -> Option<Self> {
        let numbers = ["Min", "Mean", "Max"].map(|title| (title, Align::Right));
        let mut table = Table::new([("Counter", Align::Left)].into_iter().chain(numbers).chain([("", Align::Left)]));
        for column in columns {
            let (counter, spread) = (&column.counter, kernel.spread(column));
            let caveat = kernel.subjects.iter().find_map(|&id| column.caveat(id));
            if spread.is_some() || caveat.is_some() {
                let figures = spread.map(|it| [it.min, it.mean, it.max].map(|value| counter.unit.format(value)));
                let unit = if let CounterUnit::Other(word) = &counter.unit { word } else { "" };
                let note = format!("{unit} {}", caveat.or(counter.caveat.as_deref()).unwrap_or_default());
                let cells = [counter.name.clone()].into_iter().chain(figures.unwrap_or(["–"; 3].map(str::to_owned)));
                table.rows.push(cells.chain([note.trim().to_owned()]).collect());
            }
        }
        let subject = kernel.subject()?;
        let count = match (subject.kind, kernel.calls()) {
            (SubjectKind::Launch, 1) => "1 launch".to_owned(),
            (SubjectKind::Launch, calls) => format!("{} launches", units::count(calls)),
            _ => units::counted(kernel.subjects.len(), "measurement"),
        };
        let verdict = Limiter::of(kernel).map(|limiter| format!("{}. {}", limiter.bound.label(), limiter.reason));
        let faults =
            limiter::patterns(kernel).into_iter().filter_map(|it| Some(format!("{}: {}", it.fault?, it.reading)));
        let (name, remarks) =
            (kernel.trace.short_name(subject.name).to_owned(), verdict.into_iter().chain(faults).collect());
        (!table.rows.is_empty()).then_some(Self { name, count, remarks, table })
    }
}
