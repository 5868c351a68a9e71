//! The report on what changed between two runs.

use super::Figure;
use super::page::Page;
use super::run::{MAX_ROWS, part};
use crate::analysis::compare::RUN_NAMES;
use crate::export::comparison::Report;
use crate::export::table::{Align, Table};

pub fn of_comparison(report: &Report<'_>, names: &[String; 2], timelines: Option<&Figure>) -> String {
    let comparison = report.comparison;
    let side = |side: usize| {
        let part = part(report.traces[side], report.ranges[side]).map(|part| format!(", {part}"));
        format!("{} is {}{}", RUN_NAMES[side], names[side], part.unwrap_or_default())
    };
    let mut page = Page::new(&names.join(" → "), &[side(0), side(1)]);
    page.cards(&comparison.cards());
    page.warnings(&report.warnings());
    page.remark(&report.method());
    if let Some(figure) = timelines {
        page.figure(figure, "Both runs on one scale of time.");
    }
    let listings = report.listings(MAX_ROWS);
    if listings.is_empty() {
        page.paragraph("The runs have no timed work and no changed counters to compare.");
    }
    for listing in listings {
        page.section(listing.title);
        page.listing(listing);
    }
    page.section("Set-up");
    let mut table = Table::new(["", RUN_NAMES[0], RUN_NAMES[1]].map(|title| (title, Align::Left)));
    for fact in &comparison.setup {
        let label = if fact.differs() { format!("{} (differs)", fact.label) } else { fact.label.clone() };
        table.rows.push(vec![label, fact.text(0).to_owned(), fact.text(1).to_owned()]);
    }
    page.table(&table);
    page.finish()
}
