//! A comparison for people: text for a terminal, Markdown for a pull request.

use std::sync::Arc;

use super::{Report, RowLimit};
use crate::analysis::compare::{Card, words};
use crate::analysis::tables::comparison::{ComparisonSpec, TitledListing};
use crate::base::escape::{markdown_text, printable};
use crate::table::{Field, Listing, Rows, Unit, write};

impl Report {
    /// With `only`, that table stands under the headline in place of the usual ones.
    pub fn text(&self, only: Option<&ComparisonSpec>, limit: RowLimit) -> String {
        let mut out: String = write::text(&self.cards()).lines().skip(1).flat_map(|line| [line, "\n"]).collect();
        out += &format!("{}\n", printable(&self.method()));
        let sections = self.sections(only, limit);
        for (title, listing) in &sections {
            out += &format!("\n{title}\n{}{}", write::text(listing), footnote(listing, limit));
        }
        out += &in_place_of(&sections, only);
        if let Some((outcome, reasons)) = self.outcome() {
            out += &format!("\n{outcome}\n");
            out.extend(reasons.iter().map(|reason| format!("  {}\n", printable(reason))));
        }
        out
    }

    /// The first table is open and the others are folded, to keep the comment short.
    pub fn markdown(&self, names: &[String; 2], only: Option<&ComparisonSpec>, limit: RowLimit) -> String {
        let mut out = format!("### {} → {}\n\n", markdown_text(&names[0]), markdown_text(&names[1]));
        if let Some((outcome, reasons)) = self.outcome() {
            out += &format!("**{outcome}**\n\n");
            out.extend(reasons.iter().map(|reason| format!("- {}\n", markdown_text(reason))));
            out += if reasons.is_empty() { "" } else { "\n" };
        }
        out.extend(self.comparison.warnings.iter().map(|warning| format!("> {}\n\n", markdown_text(&warning.message))));
        out += &format!("{}\n{}\n", write::markdown(&self.cards()), markdown_text(&self.method()));
        let sections = self.sections(only, limit);
        for (number, (title, listing)) in sections.iter().enumerate() {
            let body = format!("{}\n{}", write::markdown(listing), footnote(listing, limit));
            out += &match number {
                0 => format!("\n#### {title}\n\n{body}"),
                _ => format!("\n<details><summary>{title}</summary>\n\n{body}</details>\n"),
            };
        }
        out + &in_place_of(&sections, only)
    }

    /// The steps and the noise floor, in a sentence or two.
    pub fn method(&self) -> String {
        let noise = format!("Noise floor {}; ± is a 99% interval.", words::share(self.comparison.noise));
        words::steps(&self.comparison).map_or(noise.clone(), |steps| format!("{steps}. {noise}"))
    }

    /// The sections of `only`, or else of the tables that `compare` prints unasked.
    pub fn sections(&self, only: Option<&ComparisonSpec>, limit: RowLimit) -> Vec<TitledListing> {
        if let Some(spec) = only {
            return self.table(spec).sections(limit);
        }
        let usual = self.tables.iter().filter(|table| table.spec.json_member.is_some());
        usual.flat_map(|table| table.sections(limit)).collect()
    }

    fn cards(&self) -> Listing {
        type F = Field<(), Card>;
        let columns = vec![
            F::new("figure", "Figure", Unit::Text, |(), card| card.title.as_str().into()),
            F::new("value", "A → B", Unit::Text, |(), card| card.value.as_str().into()),
            F::new("change", "Change", Unit::Text, |(), card| card.remark.as_str().into()),
        ];
        Listing::of(Arc::new(Rows::new((), self.comparison.cards(), columns)))
    }

    fn outcome(&self) -> Option<(String, Vec<&str>)> {
        let (limit, trips) = self.check.as_ref()?;
        let outcome =
            if trips.is_empty() { "Passed: nothing is slower by more than" } else { "Failed: slower by more than" };
        Some((format!("{outcome} {}", words::share(*limit)), trips.iter().map(|trip| &*trip.message).collect()))
    }
}

fn footnote(listing: &Listing, limit: RowLimit) -> String {
    let flag = if matches!(limit, RowLimit::Top(_)) { "--top" } else { "--limit" };
    if listing.omitted == 0 {
        String::new()
    } else {
        format!("… and {} more ({flag} 0 shows all)\n", listing.omitted)
    }
}

/// Says so if a table that was asked for has nothing to show.
fn in_place_of(sections: &[TitledListing], only: Option<&ComparisonSpec>) -> String {
    match only {
        Some(spec) if sections.is_empty() => format!("\n{}\n", spec.when_empty),
        _ => String::new(),
    }
}
