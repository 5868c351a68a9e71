//! The Notes pane: the bookmarks, notes and measurements of a run, or of both runs of a comparison.

use egui::Ui;

use super::controls;
use crate::analysis::compare::RUN_NAMES;
use crate::model::{Nanos, Trace, units};
use crate::ui::document::{Action, Field, Mark, MarkEdit, Marks, Subject};
use crate::ui::grid::{Cell, Column, Contents, Exact, Grid};
use crate::ui::inspector::{self, notes::color};
use crate::ui::theme::{Palette, palette};
use crate::ui::widgets::{from_right, placeholder, small_button};

const HOW_TO_BEGIN: &str = "Press B for a bookmark, N for a note on the selected event or the measured span, and K to \
    keep a measurement. File › Save Workspace keeps them.";

#[derive(Default)]
pub struct NotesPane {
    grid: Grid,
    filter: String,
}

impl NotesPane {
    /// The buttons act on the run at `focus`. Returns each action with the position of the run that it is for.
    pub fn show(&mut self, ui: &mut Ui, runs: &[(&Trace, &Marks)], focus: usize) -> Vec<(usize, Action)> {
        let of_run = |side: usize| runs[side].1.all().iter().map(move |mark| (side, mark));
        let rows: Vec<(usize, &Mark)> = (0..runs.len()).flat_map(of_run).collect();
        let (colors, columns, marks) = (palette(ui), columns(), runs[focus].1);
        let columns = &columns[..columns.len() - usize::from(runs.len() == 1)];
        let cell = |row: usize, column: usize| cell(runs[rows[row].0].0, rows[row], column, colors);
        let order = self.grid.arrange(columns, rows.len(), &self.filter, cell);
        let selected = order.iter().position(|&row| rows[row].0 == focus && Some(rows[row].1.id) == marks.chosen());
        let contents = Contents { columns, rows: order.len(), selected, cell: &|row, column| cell(order[row], column) };
        let mut actions = Vec::new();
        controls::toolbar(ui, |ui| {
            actions.extend(buttons(ui, marks).map(|edit| (focus, Action::Mark(edit))));
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.filter));
        });
        if rows.is_empty() {
            placeholder(ui, HOW_TO_BEGIN);
            return actions;
        }
        let (outcome, at) = (self.grid.show(ui, "notes", &contents), |row: usize| rows[order[row]]);
        actions.extend(outcome.chosen.map(at).map(|(side, mark)| (side, Action::GoToMark(mark.id))));
        let renamed = outcome.double_clicked.map(at);
        actions.extend(renamed.map(|(side, mark)| (side, Action::Mark(MarkEdit::Begin(mark.id, Field::Name)))));
        actions
    }
}

fn buttons(ui: &mut Ui, marks: &Marks) -> Option<MarkEdit> {
    let edits = [
        ("Rename", marks.chosen().map(|id| MarkEdit::Begin(id, Field::Name))),
        ("Delete", marks.chosen().map(MarkEdit::Delete)),
        ("Restore deleted", marks.can_restore().then_some(MarkEdit::Restore)),
    ];
    let mut chosen = None;
    for (label, edit) in edits {
        if ui.add_enabled_ui(edit.is_some(), |ui| small_button(ui, label)).inner.clicked() {
            chosen = edit;
        }
    }
    chosen
}

fn columns() -> [Column; 7] {
    [
        Column::text("Name", 160.0),
        Column::text("Kind", 104.0),
        Column::text("Event", 150.0),
        Column::number("Start", 120.0, "ns").help("From the run's earliest event"),
        Column::number("Length", 110.0, "ns"),
        Column::name("Note", 160.0),
        Column::text("Run", 48.0),
    ]
}

fn cell(trace: &Trace, (side, mark): (usize, &Mark), column: usize, colors: &Palette) -> Cell {
    let exact = |time: Nanos| Cell::number(units::exact_time(time), Exact::Whole(time.0));
    match (column, &mark.subject) {
        (0, _) => {
            let name = if mark.name.trim().is_empty() {
                Cell::text("Unnamed").colored(colors.weak)
            } else {
                Cell::text(&mark.name)
            };
            Cell { swatch: Some(color(mark.kind, colors)), ..name }
        }
        (1, _) => Cell::text(mark.kind.label()),
        (2, Subject::Time) => Cell::default(),
        (2, Subject::Event(id)) => Cell::text(inspector::title(trace, &trace[*id])),
        (2, Subject::Lost(_)) => {
            Cell { tooltip: Some(mark.whereabouts(trace)), ..Cell::text("Not found").colored(colors.warning) }
        }
        (3, _) => exact(mark.span.start),
        (4, _) if mark.span.duration() == Nanos::ZERO => Cell::default(),
        (4, _) => exact(mark.span.duration()),
        (5, _) => Cell::text(&mark.note),
        _ => Cell::text(RUN_NAMES[side]),
    }
}
