//! A comparison for people: text for a terminal, Markdown for a pull request.

use super::Report;
use crate::analysis::compare::{Row, Section, words};
use crate::base::escape::{markdown_text, printable};
use crate::export::table::{Align, Listing, Table};

/// Of each kernel, so that a table's few rows cover several kernels.
const COUNTERS_EACH: usize = 4;

impl Report<'_> {
    pub fn text(&self, max_rows: usize) -> String {
        let mut out: String = self.cards().text().lines().skip(1).flat_map(|line| [line, "\n"]).collect();
        out += &format!("{}\n", printable(&self.method()));
        out.extend(self.listings(max_rows).iter().map(Listing::text));
        if let Some((outcome, reasons)) = self.outcome() {
            out += &format!("\n{outcome}\n");
            out.extend(reasons.iter().map(|reason| format!("  {}\n", printable(reason))));
        }
        out
    }

    /// The first table is open and the others are folded, to keep the comment short.
    pub fn markdown(&self, names: &[String; 2], max_rows: usize) -> String {
        let mut out = format!("### {} → {}\n\n", markdown_text(&names[0]), markdown_text(&names[1]));
        if let Some((outcome, reasons)) = self.outcome() {
            out += &format!("**{outcome}**\n\n");
            out.extend(reasons.iter().map(|reason| format!("- {}\n", markdown_text(reason))));
            out += if reasons.is_empty() { "" } else { "\n" };
        }
        out.extend(self.comparison.warnings.iter().map(|warning| format!("> {}\n\n", markdown_text(&warning.message))));
        out += &format!("{}\n{}\n", self.cards().markdown(), markdown_text(&self.method()));
        for (number, mut listing) in self.listings(max_rows).into_iter().enumerate() {
            listing.table.columns.rotate_right(1);
            listing.table.rows.iter_mut().for_each(|cells| cells.rotate_right(1));
            let (title, body) = (listing.title, format!("{}\n{}", listing.table.markdown(), listing.footnote()));
            out += &match number {
                0 => format!("\n#### {title}\n\n{body}"),
                _ => format!("\n<details><summary>{title}</summary>\n\n{body}</details>\n"),
            };
        }
        out
    }

    fn cards(&self) -> Table {
        let mut table = Table::new(["Figure", "A → B", "Change"].map(|title| (title, Align::Left)));
        table.rows.extend(self.comparison.cards().into_iter().map(|card| vec![card.title, card.value, card.remark]));
        table
    }

    pub fn method(&self) -> String {
        let noise = format!("Noise floor {}; ± is a 99% interval.", words::share(self.comparison.noise));
        words::steps(self.comparison).map_or(noise.clone(), |steps| format!("{steps}. {noise}"))
    }

    fn outcome(&self) -> Option<(String, Vec<&str>)> {
        let (limit, trips) = self.check.as_ref()?;
        let outcome =
            if trips.is_empty() { "Passed: nothing is slower by more than" } else { "Failed: slower by more than" };
        Some((format!("{outcome} {}", words::share(*limit)), trips.iter().map(|trip| &*trip.message).collect()))
    }

    /// Names come last, as they can be long.
    pub fn listings(&self, max_rows: usize) -> Vec<Listing> {
        let sections = Section::ALL.into_iter().map(|section| self.section(section, max_rows));
        let findings = Listing { title: "Findings", table: self.findings_table(), hidden: 0 };
        sections.chain([self.counters(max_rows), findings]).filter(|listing| !listing.is_empty()).collect()
    }

    fn section(&self, section: Section, max_rows: usize) -> Listing {
        let has_steps = self.comparison.steps.is_some();
        let typical = words::typical_title(self.comparison);
        let (in_a, in_b) = (format!("{typical} A"), format!("{typical} B"));
        let numbers = ["Calls A", "Calls B", &in_a, &in_b, "Change per call", "Total"];
        let numbers = numbers.into_iter().chain(has_steps.then_some("Per step")).map(|title| (title, Align::Right));
        let table = Table::new(numbers.chain([("Verdict", Align::Left), ("Name", Align::Left)]));
        let cells = |row: &Row| {
            let mut cells = vec![words::calls(row, 0), words::calls(row, 1)];
            cells.extend([words::typical(row, 0), words::typical(row, 1), words::row_change(row)]);
            cells.push(words::signed_time(row.lost));
            cells.extend(has_steps.then(|| words::per_step(row)));
            cells.extend([words::verdict(row), row.label()]);
            cells
        };
        let rows = self.comparison.rows.iter().filter(|row| row.section() == section);
        Listing::new(section.label(), table, rows, cells, max_rows)
    }

    fn counters(&self, max_rows: usize) -> Listing {
        let numbers = ["A", "B", "Change"].map(|title| (title, Align::Right));
        let table = Table::new(numbers.into_iter().chain([("Counter", Align::Left), ("Name", Align::Left)]));
        let each = if max_rows == usize::MAX { max_rows } else { COUNTERS_EACH };
        let rows = self.comparison.measured.iter().flat_map(|one| {
            let changed = one.counters.iter().filter(|counter| counter.size() > self.comparison.noise).take(each);
            changed.map(|it| vec![it.text(0), it.text(1), it.change_text(), it.label.clone(), one.label.clone()])
        });
        Listing::new("Counters that changed most", table, rows, |cells| cells, max_rows)
    }
}
