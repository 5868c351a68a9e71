//! Where the thread was: its calls, the kernel's arguments, and the source of the chosen call.

use egui::{Frame as Fill, Panel, Ui};

use super::lists::{function_cell, heading, position_cell, show_sorted};
use super::{Focus, Focused};
use crate::model::crash::{Argument, Frame};
use crate::ui::kit::services::Services;
use crate::ui::kit::source::{Finder, Listing};
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{from_right, placeholder};
use crate::ui::table::old_grid::{Cell, Column, Contents, Grid, ROW_HEIGHT};

/// How many rows a table here has before it scrolls.
const ROWS_IN_VIEW: usize = 4;

#[derive(Default)]
pub struct Code {
    calls: Grid,
    arguments: Grid,
    /// The call that the user chose, and in what.
    chosen: Option<(Focus, usize)>,
    finder: Finder,
    listing: Listing,
}

struct Call {
    label: String,
    frame: Frame,
    is_fault: bool,
}

pub fn applies_to(focused: &Focused<'_>) -> bool {
    !calls(focused).is_empty()
}

/// The faulting instruction comes first where the lane has moved on from it.
fn calls(Focused { crash, fault, warp, lane, focus, .. }: &Focused<'_>) -> Vec<Call> {
    let fault = fault.filter(|_| warp.is_none_or(|warp| warp.fault == Some(focus.fault)));
    let frames = lane.map(|lane| crash.backtrace(lane)).or(fault.map(|it| it.backtrace.clone())).unwrap_or_default();
    let site = fault.map(|fault| &fault.site).filter(|site| **site != Frame::default());
    let apart = site.filter(|&site| frames.first() != Some(site));
    let apart = apart.map(|site| Call { label: "Fault".to_owned(), frame: site.clone(), is_fault: true });
    let numbered = frames.into_iter().enumerate().map(|(depth, frame)| Call {
        label: format!("#{depth}"),
        is_fault: depth == 0 && site == Some(&frame),
        frame,
    });
    apart.into_iter().chain(numbered).collect()
}

/// A strip as high as a table of `rows` rows.
fn strip<R>(ui: &mut Ui, name: &str, rows: usize, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let height = (ROW_HEIGHT * (rows.min(ROWS_IN_VIEW) + 1) as f32 + 6.0).min(ui.available_height() / 3.0);
    let panel = Panel::top(ui.scope_id().with(name)).frame(Fill::NONE).show_separator_line(false);
    panel.exact_size(height).show(ui, contents).inner
}

impl Code {
    pub fn show(&mut self, ui: &mut Ui, services: &Services, focused: &Focused<'_>) {
        let calls = calls(focused);
        let with_line = || calls.iter().position(|call| call.frame.line.is_some());
        let chosen = self.chosen.filter(|chosen| chosen.0 == focused.focus).map(|chosen| chosen.1).or_else(with_line);
        let title =
            focused.lane.map_or("Backtrace on the GPU".to_owned(), |it| format!("Backtrace of thread {}", it.thread));
        heading(ui, &title, |_| {});
        if let Some(row) = strip(ui, "calls", calls.len(), |ui| self.show_calls(ui, &calls, chosen)) {
            self.chosen = Some((focused.focus, row));
            ui.ctx().request_repaint();
        }
        let grid = focused.warp.and_then(|warp| focused.crash.grids.get(warp.grid));
        if let Some(arguments) = grid.map(|grid| &grid.arguments).filter(|arguments| !arguments.is_empty()) {
            strip(ui, "arguments", arguments.len(), |ui| self.show_arguments(ui, arguments));
        }
        self.show_source(ui, services, chosen.and_then(|row| calls.get(row)));
    }

    fn show_calls(&mut self, ui: &mut Ui, calls: &[Call], selected: Option<usize>) -> Option<usize> {
        let columns = [Column::text("Call", 52.0), Column::name("Function", 60.0), Column::text("Where", 140.0)];
        let bad = palette(ui).bad;
        let cell = |row: usize, column: usize| match (&calls[row], column) {
            (call, 0) => Cell { color: call.is_fault.then_some(bad), ..Cell::text(&call.label) },
            (call, 1) => function_cell(&call.frame),
            (call, _) => position_cell(&call.frame),
        };
        show_sorted(
            ui,
            (&mut self.calls, "calls"),
            Contents { columns: &columns, rows: calls.len(), selected, cell: &cell },
        )
    }

    fn show_arguments(&mut self, ui: &mut Ui, arguments: &[Argument]) {
        let columns = [Column::name("Kernel argument", 112.0), Column::text("Value", 140.0)];
        let cell =
            |row: usize, column| Cell::text(if column == 0 { &arguments[row].label } else { &arguments[row].value });
        let contents = Contents { columns: &columns, rows: arguments.len(), selected: None, cell: &cell };
        show_sorted(ui, (&mut self.arguments, "arguments"), contents);
    }

    fn show_source(&mut self, ui: &mut Ui, services: &Services, call: Option<&Call>) {
        let Some((call, (recorded, line))) = call.and_then(|it| Some((it, it.frame.file.as_ref().zip(it.frame.line)?)))
        else {
            heading(ui, "Source", |_| {});
            return placeholder(ui, "This code has no line information. Compile it with -lineinfo.");
        };
        let file = self.finder.find(services, recorded);
        heading(ui, &call.frame.short_position().unwrap_or_default(), |ui| {
            if file.is_some() {
                from_right(ui, |ui| self.finder.folder_button(ui, services));
            }
        });
        match file {
            Some(file) if line as usize > file.lines.len() => {
                placeholder(ui, &format!("{} has no line {line}: it is another version.", file.path.display()));
            }
            Some(file) => {
                let color = if call.is_fault { palette(ui).bad } else { palette(ui).accent };
                self.listing.show(ui, &file, line, color);
            }
            None => self.finder.show_missing(ui, services, recorded),
        }
    }
}
