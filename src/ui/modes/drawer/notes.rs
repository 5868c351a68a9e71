//! The Notes pane: the bookmarks, notes and measurements of a run, or of both runs of a comparison.

use egui::Ui;

use crate::analysis::compare::RUN_NAMES;
use crate::analysis::event_facts;
use crate::base::{Nanos, units};
use crate::model::Trace;
use crate::ui::kit::theme::{Palette, palette};
use crate::ui::kit::widgets::{from_right, placeholder, small_button};
use crate::ui::modes::inspector;
use crate::ui::state::Action;
use crate::ui::state::annotation_style::color;
use crate::ui::state::annotations::{Annotation, AnnotationEdit, Annotations, Field, Subject};
use crate::ui::table::controls;
use crate::ui::table::old_grid::{Cell, Column, Contents, Exact, Grid};

const HOW_TO_BEGIN: &str = "Press B for a bookmark, N for a note on the selected event or the measured span, and K to \
    keep a measurement. File › Save Workspace keeps them.";

#[derive(Default)]
pub struct NotesPane {
    grid: Grid,
    filter: String,
}

impl NotesPane {
    /// The buttons act on the run at `focus`. Returns each action with the position of the run that it is for.
    pub fn show(&mut self, ui: &mut Ui, runs: &[(&Trace, &Annotations)], focus: usize) -> Vec<(usize, Action)> {
        let of_run = |side: usize| runs[side].1.all().iter().map(move |annotation| (side, annotation));
        let rows: Vec<(usize, &Annotation)> = (0..runs.len()).flat_map(of_run).collect();
        let (colors, columns, annotations) = (palette(ui), columns(), runs[focus].1);
        let columns = &columns[..columns.len() - usize::from(runs.len() == 1)];
        let cell = |row: usize, column: usize| cell(runs[rows[row].0].0, rows[row], column, colors);
        let order = self.grid.arrange(columns, rows.len(), &self.filter, cell);
        let selected =
            order.iter().position(|&row| rows[row].0 == focus && Some(rows[row].1.id) == annotations.chosen());
        let contents = Contents { columns, rows: order.len(), selected, cell: &|row, column| cell(order[row], column) };
        let mut actions = Vec::new();
        controls::toolbar(ui, |ui| {
            actions.extend(buttons(ui, annotations).map(|edit| (focus, Action::Annotation(edit))));
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.filter));
        });
        if rows.is_empty() {
            placeholder(ui, HOW_TO_BEGIN);
            return actions;
        }
        let (outcome, at) = (self.grid.show(ui, "notes", &contents), |row: usize| rows[order[row]]);
        actions.extend(outcome.chosen.map(at).map(|(side, annotation)| (side, Action::GoToAnnotation(annotation.id))));
        let renamed = outcome.double_clicked.map(at);
        actions.extend(
            renamed.map(|(side, annotation)| {
                (side, Action::Annotation(AnnotationEdit::Begin(annotation.id, Field::Name)))
            }),
        );
        actions
    }
}

fn buttons(ui: &mut Ui, annotations: &Annotations) -> Option<AnnotationEdit> {
    let edits = [
        ("Rename", annotations.chosen().map(|id| AnnotationEdit::Begin(id, Field::Name))),
        ("Delete", annotations.chosen().map(AnnotationEdit::Delete)),
        ("Restore deleted", annotations.can_restore().then_some(AnnotationEdit::Restore)),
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

fn cell(trace: &Trace, (side, annotation): (usize, &Annotation), column: usize, colors: &Palette) -> Cell {
    let exact = |time: Nanos| Cell::number(units::exact_time(time), Exact::Whole(time.0));
    match (column, &annotation.subject) {
        (0, _) => {
            let name = if annotation.name.trim().is_empty() {
                Cell::text("Unnamed").colored(colors.weak)
            } else {
                Cell::text(&annotation.name)
            };
            Cell { swatch: Some(color(annotation.kind, colors)), ..name }
        }
        (1, _) => Cell::text(annotation.kind.label()),
        (2, Subject::Time) => Cell::default(),
        (2, Subject::Event(id)) => Cell::text(event_facts::title(trace, &trace[*id])),
        (2, Subject::Lost(_)) => {
            Cell { tooltip: Some(annotation.whereabouts(trace)), ..Cell::text("Not found").colored(colors.warning) }
        }
        (3, _) => exact(annotation.span.start),
        (4, _) if annotation.span.duration() == Nanos::ZERO => Cell::default(),
        (4, _) => exact(annotation.span.duration()),
        (5, _) => Cell::text(&annotation.note),
        _ => Cell::text(RUN_NAMES[side]),
    }
}
