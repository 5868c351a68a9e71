//! A run as tables for other programs, in Parquet or CSV. `docs/sharing.md` has their columns, which are only ever
//! added to. Rows are made one at a time, so that memory does not grow with the run.

mod parquet;
mod sheets;

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

pub use self::sheets::Sheet;
use super::file::{Error, Inputs};
use super::table::write_csv_row;
use crate::base::{Nanos, Progress, Span};
use crate::model::{ArgumentPolicy, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Type {
    Text,
    /// 64 bits with a sign.
    Whole,
    Real,
}

#[derive(Clone, Debug)]
enum Datum<'a> {
    Null,
    Text(Cow<'a, str>),
    Whole(i64),
    Real(f64),
}

impl<'a> From<&'a str> for Datum<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Datum<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<f64> for Datum<'_> {
    fn from(number: f64) -> Self {
        Self::Real(number)
    }
}

impl From<Nanos> for Datum<'_> {
    fn from(time: Nanos) -> Self {
        Self::Whole(time.0)
    }
}

/// An id that does not fit keeps its bits, and so stays different from the others.
macro_rules! whole_from {
    ($($number:ty),*) => {$(
        impl From<$number> for Datum<'_> {
            fn from(number: $number) -> Self {
                Self::Whole(number as i64)
            }
        }
    )*};
}

whole_from!(u32, u64, usize, i64);

impl<T: Into<Self>> From<Option<T>> for Datum<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}

/// Takes a table's rows.
type Sink<'s> = dyn FnMut(&[Datum<'_>]) -> io::Result<()> + 's;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Parquet,
    Csv,
}

pub struct Dataset<'a> {
    pub trace: &'a Trace,
    pub range: Span,
    /// The first column of every table, by which the rows of many exports are told apart.
    pub run: &'a str,
    pub arguments: ArgumentPolicy,
    pub progress: &'a Progress,
}

impl Dataset<'_> {
    /// Every table, also those without rows, so that a query over many exports never lacks a file.
    pub fn write_folder(&self, encoding: Encoding, inputs: &Inputs, folder: &Path) -> Result<(), Error> {
        let extension = if encoding == Encoding::Csv { "csv" } else { "parquet" };
        let names = Sheet::ALL.map(|sheet| format!("{}.{extension}", sheet.name()));
        inputs.write_folder(folder, &names, |index, out| self.write(Sheet::ALL[index], encoding, out))
    }

    pub fn write(&self, sheet: Sheet, encoding: Encoding, out: &mut (impl Write + Send)) -> io::Result<()> {
        self.progress.begin(format!("Writing {}", sheet.name()), 0);
        let columns: Vec<(&str, Type)> = sheet.columns().collect();
        if encoding == Encoding::Parquet {
            return parquet::write(&columns, out, |sink| self.rows(sheet, sink));
        }
        write_csv_row(out, columns.iter().map(|column| column.0))?;
        self.rows(sheet, &mut |row| write_csv_row(out, row.iter().map(csv_cell)))
    }
}

fn csv_cell<'a>(datum: &'a Datum<'_>) -> Cow<'a, str> {
    match datum {
        Datum::Null => "".into(),
        Datum::Text(text) => Cow::Borrowed(text),
        Datum::Whole(number) => number.to_string().into(),
        Datum::Real(number) => number.to_string().into(),
    }
}
