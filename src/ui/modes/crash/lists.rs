//! The plain tables: faults, the threads that had one, and calls.

use egui::Ui;

use super::Focus;
use crate::base::units;
use crate::model::crash::{Crash, Fault, Frame};
use crate::model::{Source, plain_name};
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{bar, placeholder};
use crate::ui::table::old_grid::{Cell, Column, Contents, Grid};

#[derive(Default)]
pub struct Lists {
    faults: Grid,
    threads: Grid,
    host_calls: Grid,
}

/// The position of each fault's report, and its own in that. A report without faults has one row.
pub fn fault_rows(reports: &[(&Source, &Crash)]) -> Vec<(usize, usize)> {
    let counts = reports.iter().map(|report| report.1.faults.len().max(1)).enumerate();
    counts.flat_map(|(report, count)| (0..count).map(move |fault| (report, fault))).collect()
}

/// The heading of a part of the page, with room for controls after it.
pub fn heading(ui: &mut Ui, title: &str, controls: impl FnOnce(&mut Ui)) {
    bar(ui, 32.0, palette(ui).chrome, |ui| {
        ui.label(egui::RichText::new(title).font(crate::ui::kit::theme::strong(12.5)));
        controls(ui);
    });
}

/// Shows rows in the order that the header asks for. `selected` and the result are positions before sorting.
pub fn show_sorted(
    ui: &mut Ui,
    (grid, name): (&mut Grid, &str),
    Contents { columns, rows, selected, cell }: Contents<'_>,
) -> Option<usize> {
    let order = grid.arrange(columns, rows, "", cell);
    let selected = selected.and_then(|selected| order.iter().position(|&row| row == selected));
    let contents = Contents { columns, rows, selected, cell: &|row, column| cell(order[row], column) };
    grid.show(ui, name, &contents).chosen.map(|row| order[row])
}

pub fn function_cell(frame: &Frame) -> Cell {
    let whole = frame.function.as_deref().unwrap_or("(unknown)");
    Cell { tooltip: Some(whole.to_owned()), ..Cell::text(plain_name(whole)) }
}

/// Its line, or for want of one its address.
pub fn position_cell(frame: &Frame) -> Cell {
    let pc = frame.pc.map(|pc| format!("{pc:#x}"));
    let tooltip = [frame.file.clone(), pc.as_ref().map(|pc| format!("PC {pc}"))].into_iter().flatten();
    let tooltip = Some(tooltip.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty());
    Cell { tooltip, ..frame.short_position().or(pc).map_or_else(Cell::missing, Cell::text) }
}

impl Lists {
    pub fn faults(
        &mut self,
        ui: &mut Ui,
        reports: &[(&Source, &Crash)],
        rows: &[(usize, usize)],
        focus: Focus,
    ) -> Option<Focus> {
        let columns = [Column::name("Fault", 80.0), Column::number("Count", 54.0, "")];
        let cell = |row: usize, column: usize| {
            let (source, crash) = reports[rows[row].0];
            let fault = crash.faults.get(rows[row].1);
            if column == 1 {
                return Cell::count(fault.map_or(0, |fault| fault.count));
            }
            let file = (reports.len() > 1).then(|| source.file_name());
            let position = fault.and_then(|fault| fault.site.short_position());
            let exception = fault.map_or("No fault", |fault| &fault.exception).to_owned();
            Cell::text([file, position, Some(exception)].into_iter().flatten().collect::<Vec<_>>().join(" · "))
        };
        let selected = rows.iter().position(|&row| row == (focus.report, focus.fault));
        let contents = Contents { columns: &columns, rows: rows.len(), selected, cell: &cell };
        let (report, fault) = rows[show_sorted(ui, (&mut self.faults, "faults"), contents)?];
        Some(Focus::on_fault(report, reports[report].1, fault))
    }

    pub fn threads(&mut self, ui: &mut Ui, fault: &Fault) {
        if fault.occurrences.is_empty() {
            return placeholder(ui, "This error names no thread.");
        }
        let columns = [Column::name("Block", 74.0), Column::name("Thread", 80.0), Column::text("Address", 128.0)];
        let cell = |row: usize, column: usize| match (fault.occurrences[row], column) {
            (it, 0) => Cell::text(it.block.to_string()),
            (it, 1) => Cell::text(it.thread.to_string()),
            (it, _) => it.address.map_or_else(Cell::missing, |address| Cell::text(format!("{address:#x}"))),
        };
        let contents = Contents { columns: &columns, rows: fault.occurrences.len(), selected: None, cell: &cell };
        show_sorted(ui, (&mut self.threads, "threads"), contents);
    }

    pub fn host_calls(&mut self, ui: &mut Ui, frames: &[Frame]) {
        heading(ui, "Backtrace on the host", |ui| _ = ui.weak(units::counted(frames.len(), "call")));
        let columns = [Column::name("Function", 120.0), Column::text("Where", 140.0)];
        let cell =
            |row: usize, column| if column == 0 { function_cell(&frames[row]) } else { position_cell(&frames[row]) };
        let contents = Contents { columns: &columns, rows: frames.len(), selected: None, cell: &cell };
        show_sorted(ui, (&mut self.host_calls, "host calls"), contents);
    }
}
