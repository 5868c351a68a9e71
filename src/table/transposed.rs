//! A table on its side, for few rows with many columns.

use std::sync::Arc;

use super::{Field, Listing, Rows, Table, Unit};

/// A row for each column that the window shows of `table`, and a column for each of `rows`, under its title.
pub fn transposed(table: Arc<dyn Table>, rows: Vec<(usize, String)>) -> Arc<dyn Table> {
    type F = Field<Arc<dyn Table>, usize>;
    let mut columns = vec![
        F::new("property", "Property", Unit::Text, |table, &column| (*table.columns()[column].title).into()).searched(),
    ];
    for (row, title) in rows {
        let text = F::new(format!("row_{row}"), title, Unit::Text, move |table, &column| {
            if table.value(row, column).is_null() {
                Default::default()
            } else {
                super::Value::Text(table.text(row, column))
            }
        });
        columns.push(text.searched());
    }
    let (properties, caption) = (Listing::of(Arc::clone(&table)).window_columns(), table.caption().map(str::to_owned));
    Arc::new(Rows::new(table, properties, columns).with_caption(caption))
}
