//! The findings of both runs: new, remaining and mended.

use serde_json::{Value, json};

use super::Report;
use crate::analysis::findings::{Finding, changes};
use crate::base::units;
use crate::export::findings::JsonFinding;
use crate::export::table::{Align, Table};

impl Report<'_> {
    pub(super) fn findings_json(&self) -> Vec<Value> {
        let [before, after] = &self.findings;
        let entries = changes(before, after).into_iter().map(|change| {
            let findings = change.findings(before, after);
            let [a, b] = [0, 1].map(|side| findings[side].map(|finding| JsonFinding::new(self.traces[side], finding)));
            json!({ "status": change.status.key(), "a": a, "b": b })
        });
        entries.collect()
    }

    pub(super) fn findings_table(&self) -> Table {
        let [before, after] = &self.findings;
        let numbers = ["At stake in A", "At stake in B"].map(|title| (title, Align::Right));
        let mut table = Table::new(numbers.into_iter().chain([("Status", Align::Left), ("Finding", Align::Left)]));
        let saving =
            |finding: Option<&Finding>| finding.map_or("–".to_owned(), |finding| units::time(finding.saving));
        for change in changes(before, after) {
            let [a, b] = change.findings(before, after);
            let title = b.or(a).map(|finding| finding.title.clone()).unwrap_or_default();
            table.rows.push(vec![saving(a), saving(b), change.status.key().to_owned(), title]);
        }
        table
    }
}
