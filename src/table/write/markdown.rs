//! A Markdown table, for a pull request or a chat.

use crate::base::escape::markdown_text;
use crate::table::Listing;

pub fn markdown(listing: &Listing) -> String {
    let (table, columns) = (&*listing.table, listing.page_columns());
    let line = |cell: &dyn Fn(usize) -> String| {
        format!("| {} |\n", columns.iter().map(|&column| cell(column)).collect::<Vec<_>>().join(" | "))
    };
    let mut out = line(&|column| markdown_text(&table.columns()[column].title));
    out += &line(&|column| if table.columns()[column].unit.is_number() { "---:" } else { "---" }.to_owned());
    for row in listing.rows() {
        out += &line(&|column| {
            let indent = if column == columns[0] { listing.indent(row) } else { 0 };
            "&emsp;".repeat(indent) + &markdown_text(&table.text(row, column))
        });
    }
    out
}
