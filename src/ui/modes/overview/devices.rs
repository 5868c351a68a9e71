//! The Devices page: a row for each property, and a column for each GPU.

use std::sync::Arc;

use crate::analysis::tables::devices::{self, DevicesTable};
use crate::table::{Table, transposed};
use crate::ui::table::pane::TablePane;
use crate::ui::table::view::TableView;

pub fn pane() -> TablePane {
    let mut pane = TablePane::new(&devices::SPEC, TableView::default());
    pane.reshape = by_property;
    pane
}

/// The GPUs that did work come first.
fn by_property(table: Arc<dyn Table>) -> Arc<dyn Table> {
    let Some(DevicesTable { context: run, rows, .. }) = table.downcast() else { return table };
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&row| (rows[row].busy_share.is_none(), rows[row].device.source, rows[row].device.number));
    let title = |row: usize| match &rows[row].device {
        device if run.trace.sources.len() == 1 => format!("GPU {}", device.number),
        device => format!("GPU {} · {}", device.number, run.trace[device.source].file_name()),
    };
    let titled = order.into_iter().map(|row| (row, title(row))).collect();
    transposed(table, titled)
}
