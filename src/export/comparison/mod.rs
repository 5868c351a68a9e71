//! A comparison with the findings of both runs, as text, Markdown, JSON and CSV.

mod data;
mod findings;
mod prose;

use crate::analysis::compare::{Comparison, RUN_NAMES, Trip};
use crate::analysis::findings::{Diagnosis, Finding};
use crate::base::{Cancelled, Progress, Span};
use crate::model::{DiagnosticId, Trace, Warning};

pub struct Report<'a> {
    pub traces: [&'a Trace; 2],
    pub comparison: &'a Comparison,
    pub ranges: [Span; 2],
    findings: [Vec<Finding>; 2],
    /// The limit of `--fail-over`, and what exceeds it.
    pub check: Option<(f64, Vec<Trip>)>,
}

impl<'a> Report<'a> {
    /// `ranges` are those that were compared.
    pub fn of(
        traces: [&'a Trace; 2],
        comparison: &'a Comparison,
        ranges: [Span; 2],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let diagnose = |side: usize| Diagnosis::of(traces[side], ranges[side], progress).map(|it| it.findings);
        Ok(Self { traces, comparison, ranges, findings: [diagnose(0)?, diagnose(1)?], check: None })
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.comparison.warnings.clone();
        if self.check.is_some() && !self.comparison.rows.iter().any(|row| row.kind.is_gpu_work()) {
            warnings.push(Warning::new(
                DiagnosticId::OptionNotApplied,
                "Neither run has GPU work, so --fail-over has nothing to check",
            ));
        }
        for (name, trace) in RUN_NAMES.iter().zip(self.traces) {
            warnings.extend(trace.warnings().into_iter().map(|warning| warning.labelled(name)));
        }
        warnings
    }
}
