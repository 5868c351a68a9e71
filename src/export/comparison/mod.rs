//! A comparison with its tables, as text, Markdown, JSON and datasets.

mod dataset;
mod json;
mod prose;

use std::sync::Arc;

use crate::analysis::compare::{Comparison, Gate, RUN_NAMES, Settings, both};
use crate::analysis::execution::ExecutionIndex;
use crate::analysis::findings::{Diagnosis, Findings};
use crate::analysis::run::{Run, Scope};
use crate::analysis::tables::comparison::{COMPARISON_TABLES, ComparisonSpec, TitledListing};
use crate::base::{Cancelled, Progress};
use crate::model::Warning;
use crate::table::{Listing, Table};

pub use self::dataset::ComparisonDataset;

pub struct Report {
    pub comparison: Arc<Comparison>,
    /// The parts of the runs that were compared.
    pub scopes: [Scope; 2],
    /// One for each entry of `COMPARISON_TABLES`.
    pub tables: Vec<ReportTable>,
    /// The result of `--fail-over`.
    pub gate: Option<Gate>,
}

pub struct ReportTable {
    pub spec: &'static ComparisonSpec,
    table: Arc<dyn Table>,
}

/// How many rows of each table are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowLimit {
    /// Shortens the long tables for people, as `--top` does.
    Top(usize),
    /// Bounds every table in every form, as `--limit` does.
    Every(usize),
}

impl Report {
    pub fn between(runs: [&Arc<Run>; 2], settings: &Settings, progress: &Progress) -> Result<Self, Cancelled> {
        let scopes = settings.scopes(runs, progress);
        // The breakdown mostly needs the same indexes as the findings.
        let indexes = both(|side| {
            let index = Diagnosis::usual_scope(&scopes[side])?.share::<ExecutionIndex>()?;
            scopes[side].get::<Findings>().map(|_| index)
        })?;
        Self::of(Comparison::with_indexes(runs, settings, indexes.into(), progress)?, scopes)
    }

    pub fn of(comparison: Comparison, scopes: [Scope; 2]) -> Result<Self, Cancelled> {
        let (comparison, mut tables) = (Arc::new(comparison), Vec::new());
        for &spec in COMPARISON_TABLES {
            tables.push(ReportTable { spec, table: (spec.build)(&comparison, &scopes)? });
        }
        Ok(Self { comparison, scopes, tables, gate: None })
    }

    /// The table of an entry of `COMPARISON_TABLES`.
    pub fn table(&self, spec: &ComparisonSpec) -> &ReportTable {
        &self.tables[self.tables.iter().position(|table| table.spec.id == spec.id).unwrap_or_default()]
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.comparison.warnings.clone();
        for (name, scope) in RUN_NAMES.iter().zip(&self.scopes) {
            warnings.extend(scope.trace().warnings().into_iter().map(|warning| warning.labelled(name)));
        }
        warnings
    }
}

impl ReportTable {
    /// The rows for programs.
    pub fn listing(&self, limit: RowLimit) -> Listing {
        Listing::of(Arc::clone(&self.table)).limit(limit.bound())
    }

    /// The sections for people that have rows.
    pub fn sections(&self, limit: RowLimit) -> Vec<TitledListing> {
        let (RowLimit::Top(rows) | RowLimit::Every(rows)) = limit;
        let sections = (self.spec.sections)(&self.table, rows).into_iter().filter(|(_, listing)| !listing.is_empty());
        sections.map(|(title, listing)| (title, listing.limit(limit.bound()))).collect()
    }
}

impl RowLimit {
    pub const NONE: Self = Self::Every(usize::MAX);

    /// The most rows that any table may have.
    fn bound(self) -> usize {
        match self {
            Self::Top(_) => usize::MAX,
            Self::Every(rows) => rows,
        }
    }
}
