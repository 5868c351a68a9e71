//! Decides whether a last line that has no line end is whole.
//!
//! A full disk or a killed job cuts a file anywhere, and `2338` then reads as `23`. But editors and spreadsheets also
//! save whole files without the last line end. The lines above show what a whole line looks like.

use crate::model::{Builder, DiagnosticId};

/// With this many values above it, a cut number is unlikely to be as long as the longest of them.
const MANY_ROWS: usize = 10;
/// Timestamps are at least this long, and all of one length.
const TIMESTAMP_DIGITS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Whole,
    /// Its numbers are whole, but a name or further values may be cut off.
    Unsure,
    /// It cannot be shown that its numbers are whole.
    Cut,
}

impl Ending {
    /// Judges a line by its last cell, which no quote closes. `above` holds that cell of the like lines above.
    pub fn of_cell(cell: &str, above: &[impl AsRef<str>]) -> Self {
        let above: Vec<&str> = above.iter().map(AsRef::as_ref).collect();
        if cell.is_empty() {
            if above.contains(&"") { Self::Whole } else { Self::Cut }
        } else if !is_numeric(cell) {
            Self::of_name(cell, &above)
        } else if is_whole_number(cell, &above) {
            Self::Whole
        } else {
            Self::Cut
        }
    }

    /// As [`of_cell`](Self::of_cell), for a cell that is known to be a name.
    pub fn of_name(name: &str, above: &[&str]) -> Self {
        let is_closed = |name: &str| name.ends_with([')', ']', '}']);
        let all_above = |test: &dyn Fn(&str) -> bool| !above.is_empty() && above.iter().all(|other| test(other));
        let starts_another = above.iter().any(|other| other.len() > name.len() && other.starts_with(name));
        if name.matches(['(', '[', '{']).count() > name.matches([')', ']', '}']).count() {
            Self::Cut
        } else if is_closed(name) {
            // In nvprof's traces, the correlation id follows the name in square brackets.
            if !name.ends_with(']') && all_above(&|other| other.ends_with(']')) { Self::Unsure } else { Self::Whole }
        } else if above.len() > 1 && all_above(&is_closed) {
            Self::Cut
        } else if above.iter().filter(|other| **other == name).count() > 1 && !starts_another {
            Self::Whole
        } else {
            Self::Unsure
        }
    }

    /// Counts a line that is not known to be whole, and says whether it is to be read.
    pub fn admit(self, builder: &mut Builder) -> bool {
        let text = match self {
            Self::Whole => return true,
            Self::Unsure => "The last line has no line end. It was read, but its end may be cut off",
            Self::Cut => "The last line has no line end and may be cut short, so it was left out",
        };
        builder.warn(DiagnosticId::TruncatedFile, text);
        self == Self::Unsure
    }
}

/// `text` without a last line that may be cut. `judge` gets the text above a line that has no line end, and that line.
pub fn whole_lines<'a>(text: &'a str, builder: &mut Builder, judge: impl FnOnce(&str, &str) -> Ending) -> &'a str {
    let (above, last) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
    if last.trim().is_empty() || judge(above, last).admit(builder) { text } else { above }
}

fn is_numeric(cell: &str) -> bool {
    cell.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '+' | '.'))
}

pub(super) fn decimals(number: &str) -> Option<usize> {
    number.rfind(['.', ',']).map(|mark| number.len() - mark - 1)
}

fn is_whole_number(cell: &str, above: &[&str]) -> bool {
    // A unit, as in `85%`, `2.5ms` and `1.5GB/s`, closes a number.
    if cell.ends_with(['%', 's']) {
        return true;
    }
    let numbers: Vec<&str> = above.iter().copied().filter(|other| is_numeric(other)).collect();
    let Some(longest) = numbers.iter().map(|number| number.len()).max() else { return false };
    // No other integer starts with a zero.
    if cell == "0" && numbers.iter().all(|number| number.bytes().all(|byte| byte.is_ascii_digit())) {
        return true;
    }
    if let Some(own) = decimals(cell) {
        // Three digits after a comma, or after one of several marks, can be a group of thousands.
        let is_grouped = |number: &&str| number.contains(',') || number.matches('.').count() > 1;
        let may_be_grouped = own == 3 && numbers.iter().any(is_grouped);
        let is_fixed = (own > 1 || numbers.len() > 2) && numbers.iter().all(|number| decimals(number) == Some(own));
        // A spreadsheet drops trailing zeros, so the numbers above may have fewer decimals.
        let is_finest = own > 2 && numbers.iter().all(|number| decimals(number) <= Some(own));
        if (is_fixed || is_finest) && !may_be_grouped && cell.ends_with(|last: char| last.is_ascii_digit()) {
            return true;
        }
    }
    let is_constant = numbers.len() > 1 && numbers.iter().all(|number| *number == cell);
    let is_timestamp = cell.len() >= TIMESTAMP_DIGITS && numbers.iter().all(|number| number.len() == cell.len());
    let has_one_form = numbers.iter().all(|number| decimals(number) == decimals(cell));
    is_constant || (has_one_form && (is_timestamp || (numbers.len() >= MANY_ROWS && cell.len() >= longest)))
}
