//! An HTML table, for the report. Its classes are styled in `export/report/style.css`.

use crate::base::escape::html_text;
use crate::table::{Listing, Tone};

/// The class that gives text the colour of a tone.
pub fn tone_class(tone: Tone) -> &'static str {
    match tone {
        Tone::Better => "good",
        Tone::Worse => "bad",
        Tone::Caution => "caution",
        Tone::Neutral => "weak",
    }
}

/// The column `share`, where a table has one, is drawn as a bar too.
pub fn html(listing: &Listing) -> String {
    let (table, columns) = (&*listing.table, listing.page_columns());
    let barred = table.column("share");
    let class = |column: usize| match table.columns()[column].unit {
        _ if barred == Some(column) => " class=\"number share\"",
        unit if unit.is_number() => " class=\"number\"",
        _ => "",
    };
    let mut out = String::from("<table><thead><tr>");
    for &column in &columns {
        out += &format!("<th{}>{}</th>", class(column), html_text(&table.columns()[column].title));
    }
    out += "</tr></thead><tbody>\n";
    for row in listing.rows() {
        out += "<tr>";
        for &column in &columns {
            let indent = if column == columns[0] { listing.indent(row) } else { 0 };
            let mut text = html_text(&table.text(row, column));
            if barred == Some(column) {
                let percent = 100.0 * table.value(row, column).as_f64().unwrap_or(0.0).clamp(0.0, 1.0);
                text = format!("<span class=\"bar\"><i style=\"width:{percent:.1}%\"></i></span><span>{text}</span>");
            }
            let toned = table.tone(row, column).map(|tone| format!(" class=\"verdict {}\"", tone_class(tone)));
            out += &format!("<td{}>{}{text}</td>", toned.as_deref().unwrap_or(class(column)), "&emsp;".repeat(indent));
        }
        out += "</tr>\n";
    }
    out + "</tbody></table>\n"
}
