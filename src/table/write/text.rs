//! Aligned text for a terminal.

use unicode_width::UnicodeWidthStr;

use crate::base::escape::printable;
use crate::table::{Listing, Unit};

/// Columns stand two spaces apart. Names come last, as they can be long; but a tree starts with its indented names.
pub fn text(listing: &Listing) -> String {
    let (table, mut columns) = (&*listing.table, listing.page_columns());
    if !table.is_tree() {
        columns.sort_by_key(|&column| table.columns()[column].unit == Unit::Name);
    }
    let titles = columns.iter().map(|&column| printable(&table.columns()[column].title).into_owned());
    let mut lines: Vec<Vec<String>> = vec![titles.collect()];
    for row in listing.rows() {
        let mut cells: Vec<_> =
            columns.iter().map(|&column| printable(&table.text(row, column)).into_owned()).collect();
        if let Some(first) = cells.first_mut() {
            first.insert_str(0, &"  ".repeat(listing.indent(row)));
        }
        lines.push(cells);
    }
    let width = |position: usize| lines.iter().map(|cells| cells[position].width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns.len()).map(width).collect();
    let mut out = String::new();
    for cells in &lines {
        for ((cell, &column), width) in cells.iter().zip(&columns).zip(&widths) {
            let padding = " ".repeat(width - cell.width());
            let is_number = table.columns()[column].unit.is_number();
            out.extend(if is_number { [&padding[..], cell, "  "] } else { [&cell[..], &padding, "  "] });
        }
        out.truncate(out.trim_end_matches(' ').len());
        out.push('\n');
    }
    out
}
