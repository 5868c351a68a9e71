//! The faults of a core dump or a sanitizer's report.

use std::sync::Arc;

use super::fields::{self, RunField};
use super::{Built, Options, TableSpec};
use crate::analysis::run::Scope;
use crate::model::SourceId;
use crate::model::crash::{Crash, Fault};
use crate::table::{Rows, Unit};

pub static SPEC: TableSpec = TableSpec {
    id: "faults",
    title: "Faults",
    about: "Each fault of a core dump or a sanitizer's report",
    when_empty: "The run records no fault.",
    examples: &["core.nvcudmp --csv"],
    terminal_rows: 0,
    options: &[],
    applies: |trace, _| trace.sources.iter().any(|source| source.crash.is_some()),
    build,
};

struct Row {
    source: SourceId,
    crash: Arc<Crash>,
    index: usize,
}

impl Row {
    fn fault(&self) -> &Fault {
        &self.crash.faults[self.index]
    }
}

fn build(scope: &Scope, _: &Options) -> Built {
    let mut rows = Vec::new();
    for (source, file) in (0..).map(SourceId).zip(&scope.trace().sources) {
        if let Some(crash) = &file.crash {
            rows.extend((0..crash.faults.len()).map(|index| Row { source, crash: Arc::clone(crash), index }));
        }
    }
    let shown = ["exception", "kernel", "source_file", "line", "pc", "count", "rank"];
    Ok(Arc::new(Rows::new(Arc::clone(&scope.run), rows, columns()).showing(shown)))
}

fn columns() -> Vec<RunField<Row>> {
    type F = RunField<Row>;
    let mut columns = Vec::from(fields::of_file(|_, row: &Row| row.source));
    columns.extend([
        F::new("exception", "Exception", Unit::Text, |_, row| row.fault().exception.as_str().into()).searched(),
        F::new("kernel", "Kernel", Unit::Name, |_, row| row.fault().kernel.as_deref().into()),
        F::new("pc", "PC", Unit::Text, |_, row| row.fault().site.pc.map(|pc| format!("{pc:#x}")).into()),
        F::new("source_file", "Source file", Unit::Name, |_, row| row.fault().site.file.as_deref().into()),
        F::new("line", "Line", Unit::Id, |_, row| row.fault().site.line.into()),
        F::new("count", "Count", Unit::Count, |_, row| row.fault().count.into()),
    ]);
    columns
}
