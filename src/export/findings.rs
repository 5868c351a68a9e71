//! A finding as JSON has it.

use serde::Serialize;

use crate::analysis::findings::{Finding, Rule};
use crate::base::Nanos;
use crate::model::Trace;

#[derive(Serialize)]
pub struct JsonFinding<'a> {
    rule: Rule,
    subject: &'a str,
    title: &'a str,
    message: &'a str,
    advice: &'a str,
    saving_ns: Nanos,
    start_ns: Option<Nanos>,
    end_ns: Option<Nanos>,
}

impl<'a> JsonFinding<'a> {
    pub fn new(trace: &Trace, finding: &'a Finding) -> Self {
        let Finding { rule, subject, title, message, advice, saving, evidence } = finding;
        let (start_ns, end_ns) = trace.has_timeline().then_some((evidence.focus.start, evidence.focus.end)).unzip();
        Self { rule: *rule, subject, title, message, advice, saving_ns: *saving, start_ns, end_ns }
    }
}
