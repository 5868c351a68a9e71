//! The counter matrix with its axes swapped: a row for each counter, and a column for each launch or region.

use std::borrow::Cow;
use std::sync::Arc;

use super::CounterMatrix;
use super::columns::{CHANGE_LETTERS, COUNT_LETTERS, number_duplicates};
use super::figures::RowKind;
use crate::table::{Column, Table, Unit, Value};

pub const COUNTER_COLUMN: usize = 0;
const LEADING_COLUMNS: usize = 2;
/// A subject's name is cut to so many letters in a column's title.
const MAX_TITLE_LETTERS: usize = 28;

pub struct SwappedMatrix {
    pub matrix: Arc<CounterMatrix>,
    /// For each row, the matrix's column.
    pub matrix_columns: Vec<usize>,
    /// For each column after the leading ones, the matrix's row.
    matrix_rows: Vec<usize>,
    columns: Vec<Column>,
}

impl SwappedMatrix {
    /// `matrix_rows` become the columns, in that order.
    pub fn new(matrix: Arc<CounterMatrix>, matrix_rows: Vec<usize>) -> Self {
        let mut columns = vec![
            Column { letters: Some(58), ..Column::new("counter", "Counter", Unit::Name) },
            Column { letters: Some(25), ..Column::new("group", "Group", Unit::Text) },
        ];
        columns.extend(matrix_rows.iter().map(|&row| subject_column(&matrix, row)));
        number_duplicates(&mut columns);
        let matrix_columns = (0..matrix.contents.len()).filter(|&column| matrix.measure(column).is_some()).collect();
        Self { matrix, matrix_columns, matrix_rows, columns }
    }

    /// The matrix's row that a column shows.
    pub fn matrix_row(&self, column: usize) -> Option<usize> {
        Some(self.matrix_rows[column.checked_sub(LEADING_COLUMNS)?])
    }
}

fn subject_column(matrix: &CounterMatrix, row: usize) -> Column {
    let subject = matrix.figures.subject(row);
    let name = matrix.figures.trace().short_name(subject.name);
    let number = match matrix.figures.aggregation.rows {
        RowKind::Merged => String::new(),
        RowKind::Single => format!(" #{}", subject.number),
    };
    let key = format!("{name}{number}");
    let title = match name.char_indices().nth(MAX_TITLE_LETTERS) {
        Some((end, _)) => format!("{}…{number}", &name[..end]),
        None => key.clone(),
    };
    let letters = COUNT_LETTERS + if matrix.baseline.is_some() { CHANGE_LETTERS } else { 0 };
    Column { help: key.clone().into(), letters: Some(letters), ..Column::new(key, title, Unit::Number) }
}

impl Table for SwappedMatrix {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn len(&self) -> usize {
        self.matrix_columns.len()
    }

    fn value(&self, row: usize, column: usize) -> Value<'_> {
        let counter = self.matrix_columns[row];
        match self.matrix_row(column) {
            Some(matrix_row) => self.matrix.value(matrix_row, counter),
            None if column == COUNTER_COLUMN => (*self.matrix.columns()[counter].key).into(),
            None => self.matrix.measure(counter).map(|measure| measure.group(self.matrix.figures.trace())).into(),
        }
    }

    fn label(&self, row: usize, column: usize) -> Option<Cow<'_, str>> {
        let counter = self.matrix_columns[row];
        match self.matrix_row(column) {
            Some(matrix_row) => self.matrix.label(matrix_row, counter),
            None if column == COUNTER_COLUMN => Some((*self.matrix.columns()[counter].title).into()),
            None => None,
        }
    }
}
