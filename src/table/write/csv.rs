//! CSV in which no name can be a formula.

use std::borrow::Cow;
use std::io::{self, Write};

use super::for_each_row;
use crate::base::Progress;
use crate::base::escape::spreadsheet_text;
use crate::table::{Listing, Value};

pub fn csv(listing: &Listing, out: impl Write, progress: &Progress) -> io::Result<()> {
    let (table, columns) = (&*listing.table, listing.program_columns());
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(columns.iter().map(|&column| cell((*table.columns()[column].key).into()))).map_err(cause)?;
    for_each_row(listing, progress, |row| {
        writer.write_record(columns.iter().map(|&column| cell(table.value(row, column)))).map_err(cause)
    })?;
    writer.flush()
}

fn cell(value: Value<'_>) -> Cow<'_, [u8]> {
    let Value::Text(text) = value else { return value.exact().into_owned().into_bytes().into() };
    // In much of Europe a spreadsheet ends a cell at a semicolon, and what follows could be a formula.
    match text {
        Cow::Borrowed(text) if !text.contains(';') && spreadsheet_text(text) == text => text.as_bytes().into(),
        _ => text.split(';').map(spreadsheet_text).collect::<Vec<_>>().join(";").into_bytes().into(),
    }
}

/// The system's own error, so that a full disk or a closed pipe is called that.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
