//! Which rows and columns of the counters are on show, and in what order.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::cells::{self, Field, Look};
use crate::analysis::kernels::counter_table::{CounterTable, Measure, Rows};
use crate::analysis::kernels::limiter::Limiter;
use crate::analysis::kernels::measured::Measured;
use crate::base::{Cancelled, Progress};
use crate::model::{Quantity, Subject, SubjectKind, Trace};
use crate::ui::kit::theme::LIGHT;
use crate::ui::state::OpenRun;
use crate::ui::table::controls;
use crate::ui::table::old_grid::{Cell, Column, Sort};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Axes {
    #[default]
    CountersAcross,
    CountersDown,
}

/// What the user has set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choice {
    /// Of the table that it applies to.
    pub generation: u64,
    pub axes: Axes,
    pub row_filter: String,
    pub counter_filter: String,
    pub group: Option<String>,
    pub pinned: Vec<Measure>,
    pub folded: BTreeSet<usize>,
    pub baseline: Option<usize>,
    pub sort: Option<Sort>,
}

pub struct Listing {
    pub table: Arc<CounterTable>,
    pub choice: Choice,
    /// Positions in the table.
    pub rows: Vec<usize>,
    pub fields: Vec<Field>,
    pub columns: Vec<Column>,
    /// Every group of counters, with its size.
    pub groups: Vec<(String, usize)>,
    /// For each subject, the position of its row among `rows`.
    pub positions: Vec<Option<u32>>,
    pub is_tree: bool,
    /// Of each row of the table, once it has been shown.
    verdicts: Vec<OnceLock<Option<Limiter>>>,
}

impl Listing {
    pub fn new(
        run: &OpenRun,
        table: Arc<CounterTable>,
        choice: Choice,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let trace = &run.trace;
        let fields = fields(trace, &table, &choice);
        let mut columns: Vec<Column> = fields.iter().map(|field| field.column(trace, &choice)).collect();
        tell_apart(&mut columns);
        let is_tree = table.rows.iter().any(|row| row.has_children);
        let (groups, rows, positions) = (groups(trace, &table), Vec::new(), vec![None; trace.counters.subjects.len()]);
        let verdicts = vec![OnceLock::new(); table.rows.len()];
        let mut listing = Self { verdicts, table, choice, rows, fields, columns, groups, positions, is_tree };
        progress.check()?;
        listing.rows = listing.arrange(run);
        for (position, &row) in (0..).zip(&listing.rows) {
            listing.table.rows[row].subjects.iter().for_each(|id| listing.positions[id.index()] = Some(position));
        }
        if listing.choice.axes == Axes::CountersDown {
            listing.turn(trace);
        }
        Ok(listing)
    }

    pub fn verdict(&self, trace: &Trace, row: usize) -> Option<&Limiter> {
        self.verdicts[row]
            .get_or_init(|| Limiter::of(Measured { trace, subjects: &self.table.rows[row].subjects }))
            .as_ref()
    }

    fn arrange(&self, run: &OpenRun) -> Vec<usize> {
        let (trace, query) = (&run.trace, controls::query(&self.choice.row_filter));
        let name = |row: usize| trace.counters[self.table.rows[row].subjects[0]].name;
        let passes = |&row: &usize| query.as_ref().is_none_or(|query| query.matches_name(trace, name(row)));
        let mut rows: Vec<usize> = (0..self.table.rows.len()).filter(passes).collect();
        if let Some(sort) = &self.choice.sort
            && let Some(column) = self.columns.iter().position(|column| column.title == sort.column)
        {
            let look = Look { run, listing: self, colors: &LIGHT };
            let mut keyed: Vec<_> = rows.iter().map(|&row| (look.cell(row, self.fields[column]), row)).collect();
            // What is missing comes last either way.
            let is_missing = |cell: &Cell| cell.exact.is_none();
            keyed.sort_by(|(a, _), (b, _)| match is_missing(a).cmp(&is_missing(b)) {
                Ordering::Equal => sort.apply(a.order(b)),
                unequal => unequal,
            });
            rows = keyed.into_iter().map(|(_, row)| row).collect();
        }
        self.table.as_tree(&rows, |row| self.choice.folded.contains(&row))
    }

    /// Makes the columns those of a table with a row for each counter.
    fn turn(&mut self, trace: &Trace) {
        self.fields.retain(|field| matches!(field, Field::Measure(_)));
        let extra = if self.choice.baseline.is_some() { cells::CHANGE_WIDTH } else { 0.0 };
        let column = |&row: &usize| {
            let subject = &trace.counters[self.table.rows[row].subjects[0]];
            let name = trace.short_name(subject.name);
            let title = match self.table.kind {
                Rows::Merged => name.to_owned(),
                Rows::Single => format!("{name} #{}", subject.number),
            };
            let width = cells::width_for(&title).clamp(cells::COUNT_WIDTH, 200.0) + extra;
            Column::number(&title, width, "")
        };
        let leading = [Column::name("Counter", 420.0), Column::text("Group", 190.0)];
        self.columns = leading.into_iter().chain(self.rows.iter().map(column)).collect();
        tell_apart(&mut self.columns);
    }
}

/// The grid knows columns by their titles.
fn tell_apart(columns: &mut [Column]) {
    let mut seen = foldhash::HashMap::<String, u32>::default();
    for column in columns {
        let count = seen.entry(column.title.clone()).or_default();
        *count += 1;
        if *count > 1 {
            column.title = format!("{} ({count})", column.title);
            column.width += 20.0;
        }
    }
}

pub fn group_of(trace: &Trace, measure: Measure) -> &str {
    match measure {
        Measure::Counter(counter) => trace.counters[counter].counter.group.as_deref().unwrap_or("Counters"),
        Measure::Duration | Measure::Quantity(_) => "Overview",
    }
}

fn groups(trace: &Trace, table: &CounterTable) -> Vec<(String, usize)> {
    let runs = table.measures.chunk_by(|&a, &b| group_of(trace, a) == group_of(trace, b));
    runs.map(|run| (group_of(trace, run[0]).to_owned(), run.len())).collect()
}

fn fields(trace: &Trace, table: &CounterTable, choice: &Choice) -> Vec<Field> {
    let subjects = &trace.counters.subjects;
    let any = |test: fn(&Subject) -> bool| subjects.iter().any(test);
    let places: HashSet<_> = subjects.iter().map(|subject| (subject.process, subject.device, subject.thread)).collect();
    let is_single = table.kind == Rows::Single;
    let is_narrowed = choice.group.is_some() || !choice.counter_filter.trim().is_empty();
    let has_shares = [Quantity::ComputeShare, Quantity::MemoryShare].map(Measure::Quantity);
    let facts = [
        (Field::Name, true),
        (Field::Number, is_single && any(|subject| subject.number > 0 && subject.start.is_none())),
        (Field::Start, is_single && any(|subject| subject.start.is_some())),
        (Field::Place, is_single && places.len() > 1),
        (Field::Calls, any(|subject| subject.calls != 1) || !is_single && table.rows.len() < subjects.len()),
        (Field::Shape, is_single && !is_narrowed && any(|it| it.kind == SubjectKind::Launch && it.launch.is_some())),
        (Field::Verdict, !is_narrowed && has_shares.iter().all(|share| table.measures.contains(share))),
    ];
    let words: Vec<String> = choice.counter_filter.split_whitespace().map(str::to_lowercase).collect();
    let matches = |measure: Measure| {
        let text = cells::searchable(trace, measure).to_lowercase();
        words.iter().all(|word| text.contains(word))
    };
    let is_wanted = |&measure: &Measure| {
        !choice.pinned.contains(&measure)
            && choice.group.as_ref().is_none_or(|group| group == group_of(trace, measure))
            && (words.is_empty() || matches(measure))
    };
    let measures = choice.pinned.iter().copied().chain(table.measures.iter().copied().filter(is_wanted));
    facts.into_iter().filter(|fact| fact.1).map(|fact| fact.0).chain(measures.map(Field::Measure)).collect()
}
