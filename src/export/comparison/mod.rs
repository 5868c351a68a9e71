//! A comparison with the findings of both runs, as text, Markdown, JSON and CSV.

mod data;
mod findings;
mod prose;

use crate::analysis::compare::{Comparison, RUN_NAMES, Trip};
use crate::analysis::findings::{Diagnosis, Finding};
use crate::analysis::run::Scope;
use crate::base::{Cancelled, Span};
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
    /// `scopes` are those that were compared.
    pub fn of(scopes: &'a [Scope; 2], comparison: &'a Comparison) -> Result<Self, Cancelled> {
        let traces = scopes.each_ref().map(Scope::trace);
        let ranges = scopes.each_ref().map(|scope| scope.range);
        let diagnose = |side: usize| scopes[side].get::<Diagnosis>().map(|it| it.findings.clone());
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
