//! A [`Listing`] in each format. Text, Markdown and HTML are for people, and have short names and rounded figures. CSV,
//! JSON and Parquet are for programs, and have full names and every digit.

mod csv;
mod html;
mod json;
mod markdown;
mod parquet;
mod text;

use std::io;

pub use self::csv::csv;
pub use self::html::{html, tone_class};
pub use self::json::{JsonFacts, JsonRows};
pub use self::markdown::markdown;
pub use self::parquet::parquet;
pub use self::text::text;
use super::Listing;
use crate::base::Progress;

/// Progress is reported, and a cancelled job stops, after this many rows.
const ROWS_PER_STEP: usize = 1 << 12;

fn for_each_row(
    listing: &Listing,
    progress: &Progress,
    mut write: impl FnMut(usize) -> io::Result<()>,
) -> io::Result<()> {
    for (position, row) in listing.rows().enumerate() {
        if position % ROWS_PER_STEP == ROWS_PER_STEP - 1 {
            progress.advance(ROWS_PER_STEP as u64)?;
        }
        write(row)?;
    }
    Ok(())
}
