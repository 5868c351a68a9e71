//! The sheet "What if…": an event, what it belongs to, and how much faster each could be.

use std::sync::Arc;

use egui::{Align, Context, Label, Layout, RichText, Ui};

use super::Outcome;
use crate::analysis::kernels::class::KernelClasses;
use crate::analysis::names::family::family;
use crate::analysis::owners::Owners;
use crate::analysis::what_if::{Change, Factor, NOT_MODELLED, Subject};
use crate::base::jobs::Cached;
use crate::model::{EventId, Kind, Role, Trace};
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{dialog, from_right, primary_button, segment_width, segmented, toggle};
use crate::ui::state::what_if::Plan;
use crate::ui::state::{Action, OpenRun, Scene};

const WIDTH: f32 = 700.0;
const KIND_WIDTH: f32 = 68.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    AsItIs,
    /// So many percent of its time are left.
    Percent(u8),
    NoWait,
}

const CHOICES: [(Choice, &str); 6] = [
    (Choice::AsItIs, "As it is"),
    (Choice::Percent(80), "−20%"),
    (Choice::Percent(50), "−50%"),
    (Choice::Percent(25), "−75%"),
    (Choice::Percent(0), "Removed"),
    (Choice::NoWait, "No wait"),
];

struct Row {
    kind: &'static str,
    label: String,
    subject: Subject,
    is_on_host: bool,
    choice: Choice,
}

/// What was changed stays when the sheet is opened on another event, so that changes combine.
#[derive(Default)]
pub struct Sheet {
    is_open: bool,
    rows: Vec<Row>,
    /// The event whose owners have no rows yet, as those of a large run take a while to find.
    awaits_owners: Option<EventId>,
    owners: Cached<(), Arc<Owners>>,
    is_pinned: bool,
    is_graph: bool,
    outcome: Outcome<Vec<Change>>,
}

impl Sheet {
    pub fn open(&mut self, run: &OpenRun, id: EventId) {
        self.is_open = true;
        self.rows.retain(|row| row.choice != Choice::AsItIs);
        // A wait as the GPU saw it repeats its call.
        let id = run.trace[id].parent.filter(|_| run.trace[id].kind == Kind::Sync).unwrap_or(id);
        self.awaits_owners = Some(id);
        self.add(own_rows(run, id));
    }

    fn add(&mut self, rows: impl Iterator<Item = Row>) {
        for row in rows {
            if self.rows.iter().all(|other| other.subject != row.subject) {
                self.rows.push(row);
            }
        }
    }

    pub fn show(&mut self, context: &Context, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        if let Some(id) = self.awaits_owners {
            let run = Arc::clone(&scene.run.analysis);
            let find = || self.owners.get(&scene.services.jobs, &(), move |progress| run.get(progress));
            if let Some(owners) = scene.run.peek().or_else(|| find().as_deref().cloned()) {
                self.awaits_owners = None;
                self.add(rows_of_owners(&scene.run.trace, &owners, id));
            }
        }
        if self.is_open && dialog(context, "What if…", WIDTH, |ui| self.contents(ui, scene, actions)) {
            self.is_open = false;
        }
    }

    fn contents(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        for (index, row) in self.rows.iter_mut().enumerate() {
            ui.push_id(index, |ui| ui.horizontal(|ui| row.show(ui)));
        }
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            toggle(ui, &mut self.is_pinned, "Pin copies");
            toggle(ui, &mut self.is_graph, "Launch each step as a graph");
        });
        ui.separator();
        let changes = self.changes();
        let (lead, replayed) = (if changes.is_empty() { "With no change" } else { "With this" }, changes.clone());
        if self.outcome.show(ui, scene, (changes.clone(), lead), move || replayed) {
            let words = changes.iter().map(Change::label).reduce(|all, next| format!("{all}, {next}"));
            actions.push(Action::Preview(Plan { changes, words: words.unwrap_or_else(|| "no change".to_owned()) }));
            self.is_open = false;
        }
        ui.add_space(4.0);
        ui.label(RichText::new(NOT_MODELLED).font(theme::small()).color(palette(ui).weak));
        ui.add_space(6.0);
        if ui.horizontal(|ui| from_right(ui, |ui| primary_button(ui, "Done"))).inner.clicked() {
            self.is_open = false;
        }
    }

    fn changes(&self) -> Vec<Change> {
        let of_row = |row: &Row| match row.choice {
            Choice::AsItIs => None,
            Choice::Percent(left) => Some(Change::Scale(row.subject.clone(), Factor::new(f64::from(left) / 100.0))),
            Choice::NoWait => Some(Change::NoWait(row.subject.clone())),
        };
        let of_run = [self.is_pinned.then_some(Change::Pinned), self.is_graph.then_some(Change::Graph)];
        self.rows.iter().map(of_row).chain(of_run).flatten().collect()
    }
}

impl Row {
    /// For an event and its namesakes.
    fn named(trace: &Trace, id: EventId) -> Self {
        let (event, short) = (&trace[id], trace.short_name(trace[id].name));
        let name = if event.kind == Kind::Range { family(short) } else { short };
        let (subject, is_on_host) = (Subject::Name(name.to_owned()), trace.device_of(event).is_none());
        Self { kind: event.kind.label(), label: name.to_owned(), subject, is_on_host, choice: Choice::AsItIs }
    }

    fn of_work(kind: &'static str, subject: Subject) -> Self {
        Self { kind, label: subject.label(), subject, is_on_host: false, choice: Choice::AsItIs }
    }

    fn show(&mut self, ui: &mut Ui) {
        let kind_starts = ui.cursor().left();
        ui.weak(self.kind);
        ui.add_space((kind_starts + KIND_WIDTH - ui.cursor().left()).max(0.0));
        from_right(ui, |ui| {
            // Only the host can stop waiting. The room for that choice stays, so that the others line up.
            let (choices, spare) =
                if self.is_on_host { (&CHOICES[..], 0.0) } else { (&CHOICES[..5], segment_width(ui, CHOICES[5].1)) };
            ui.add_space(spare);
            segmented(ui, &mut self.choice, choices);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(&self.label).truncate()));
        });
    }
}

/// The event's namesakes, with a first guess at a change, and its class.
fn own_rows(run: &OpenRun, id: EventId) -> impl Iterator<Item = Row> {
    let trace = &*run.trace;
    let is_wait = Role::of(&trace[trace[id].name]) == Role::Synchronise;
    let own = Row { choice: if is_wait { Choice::NoWait } else { Choice::Percent(50) }, ..Row::named(trace, id) };
    let class = run.peek::<KernelClasses>().and_then(|classes| classes.of(trace, id));
    [own].into_iter().chain(class.map(|class| Row::of_work("Class", Subject::Class(class))))
}

/// Its operator, module and range.
fn rows_of_owners(trace: &Trace, owners: &Owners, id: EventId) -> impl Iterator<Item = Row> {
    let operator = owners.operator(trace, id).map(|operator| Row::named(trace, operator));
    let module = owners.module(trace, id).map(|path| Row::of_work("Module", Subject::Module(path.to_owned())));
    let range = owners.ranges(trace, id).pop().map(|range| Row::named(trace, range));
    [operator, module, range].into_iter().flatten()
}
