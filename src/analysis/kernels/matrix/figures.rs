//! The rows of the counter matrix, which form a tree where regions nest, and the figure in each cell.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::analysis::kernels::limiter::Limiter;
use crate::analysis::kernels::measure::Measure;
use crate::analysis::kernels::measured::Measured;
use crate::analysis::run::Run;
use crate::model::{Subject, SubjectId, SubjectKind, Trace};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowKind {
    /// A row for each name; for regions, for each path of names.
    #[default]
    Merged,
    Single,
}

/// How a merged row's values make one figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Statistic {
    /// The sum of what adds up, and the mean of the rest.
    Total,
    #[default]
    Mean,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aggregation {
    pub rows: RowKind,
    pub statistic: Statistic,
}

impl Aggregation {
    /// The one that a run opens on.
    pub fn default_for(trace: &Trace) -> Self {
        match trace.counters.subjects.first().map(|subject| subject.kind) {
            Some(SubjectKind::Region) => Self { rows: RowKind::Merged, statistic: Statistic::Total },
            Some(SubjectKind::Interval) => Self { rows: RowKind::Single, statistic: Statistic::Total },
            _ => Self::default(),
        }
    }
}

#[derive(Debug)]
pub struct Row {
    /// In rising order, and never empty.
    pub subjects: Vec<SubjectId>,
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figure {
    pub value: Option<f64>,
    /// The first of the row's subjects whose value has a caveat.
    pub with_caveat: Option<SubjectId>,
}

/// A column is summed up when it is first shown, so that a frame costs only its visible cells.
struct ColumnFigures {
    largest: f64,
    /// Empty for single rows, whose figures are looked up.
    merged: Vec<Figure>,
}

pub struct Figures {
    run: Arc<Run>,
    pub aggregation: Aggregation,
    /// A parent comes before its children.
    pub rows: Vec<Row>,
    pub measures: Vec<Measure>,
    /// Each group of measures, with its size.
    pub groups: Vec<(String, usize)>,
    row_of_subject: Vec<usize>,
    columns: HashMap<Measure, OnceLock<ColumnFigures>>,
    verdicts: Vec<OnceLock<Option<Limiter>>>,
}

impl Figures {
    pub fn new(run: &Arc<Run>, aggregation: Aggregation) -> Self {
        let trace = &run.trace;
        let mut rows: Vec<Row> = Vec::new();
        let mut row_of_subject: Vec<usize> = Vec::new();
        let mut merged = HashMap::default();
        for id in trace.counters.subject_ids() {
            let subject = &trace.counters[id];
            let parent = subject.parent.map(|parent| row_of_subject[parent.index()]);
            let row = match aggregation.rows {
                RowKind::Merged => *merged.entry((parent, subject.name)).or_insert(rows.len()),
                RowKind::Single => rows.len(),
            };
            if row == rows.len() {
                rows.push(Row { subjects: Vec::new(), parent });
            }
            rows[row].subjects.push(id);
            row_of_subject.push(row);
        }
        let measures = Measure::all(trace);
        let groups = measures.chunk_by(|a, b| a.group(trace) == b.group(trace));
        Self {
            run: Arc::clone(run),
            aggregation,
            groups: groups.map(|group| (group[0].group(trace).to_owned(), group.len())).collect(),
            columns: measures.iter().map(|&measure| (measure, OnceLock::new())).collect(),
            verdicts: vec![OnceLock::new(); rows.len()],
            rows,
            measures,
            row_of_subject,
        }
    }

    pub fn trace(&self) -> &Trace {
        &self.run.trace
    }

    pub fn row_of(&self, subject: SubjectId) -> usize {
        self.row_of_subject[subject.index()]
    }

    /// The row's first subject, which stands for the others.
    pub fn subject(&self, row: usize) -> &Subject {
        &self.trace().counters[self.rows[row].subjects[0]]
    }

    pub fn measured(&self, row: usize) -> Measured<'_> {
        Measured { trace: self.trace(), subjects: &self.rows[row].subjects }
    }

    pub fn verdict(&self, row: usize) -> Option<&Limiter> {
        self.verdicts[row].get_or_init(|| Limiter::of(self.measured(row))).as_ref()
    }

    pub fn figure(&self, row: usize, measure: Measure) -> Figure {
        match self.aggregation.rows {
            RowKind::Merged => self.column(measure).map_or_else(Figure::default, |column| column.merged[row]),
            RowKind::Single => self.compute(row, measure),
        }
    }

    /// Why a figure is in doubt or missing: the caveat of one of its values, or else that of its counter.
    pub fn caveat(&self, row: usize, measure: Measure) -> Option<&str> {
        let of_value = self.figure(row, measure).with_caveat.and_then(|id| measure.caveat(self.trace(), id));
        of_value.or_else(|| measure.column(self.trace())?.counter.caveat.as_deref())
    }

    /// The magnitude of the column's largest figure.
    pub fn largest(&self, measure: Measure) -> f64 {
        self.column(measure).map_or(0.0, |column| column.largest)
    }

    fn column(&self, measure: Measure) -> Option<&ColumnFigures> {
        Some(self.columns.get(&measure)?.get_or_init(|| {
            let figures: Vec<Figure> = (0..self.rows.len()).map(|row| self.compute(row, measure)).collect();
            let largest = figures.iter().filter_map(|figure| figure.value).map(f64::abs).fold(0.0, f64::max);
            let merged = if self.aggregation.rows == RowKind::Merged { figures } else { Vec::new() };
            ColumnFigures { largest, merged }
        }))
    }

    fn compute(&self, row: usize, measure: Measure) -> Figure {
        let trace = self.trace();
        let value = measure.spread(self.measured(row)).map(|spread| match self.aggregation.statistic {
            Statistic::Total if measure.adds_up(trace) => spread.sum,
            Statistic::Total | Statistic::Mean => spread.mean,
            Statistic::Min => spread.min,
            Statistic::Max => spread.max,
        });
        let with_caveat = self.rows[row].subjects.iter().copied().find(|&id| measure.caveat(trace, id).is_some());
        Figure { value, with_caveat }
    }
}
