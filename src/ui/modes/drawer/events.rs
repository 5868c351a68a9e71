//! The Events table: every event, a row each.

use std::sync::Arc;

use egui::Ui;
use rayon::prelude::*;

use crate::analysis::event_facts;
use crate::base::jobs::Cached;
use crate::base::{Cancelled, Progress, Span, units};
use crate::model::Shape;
use crate::model::{Event, EventId, NameId, Trace};
use crate::ui::kit::widgets::{from_right, placeholder};
use crate::ui::modes::inspector;
use crate::ui::state::{Action, Scene};
use crate::ui::table::controls::{self, Kinds};
use crate::ui::table::grid::{Cell, Column, Contents, Grid, Sort};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Name,
    Kind,
    Start,
    Duration,
    Place,
    Shape,
    Queued,
}

const FIELDS: [Field; 7] =
    [Field::Name, Field::Kind, Field::Start, Field::Duration, Field::Place, Field::Shape, Field::Queued];

impl Field {
    fn column(self) -> Column {
        match self {
            Self::Name => Column::name("Name", 200.0),
            Self::Kind => Column::text("Kind", 118.0),
            Self::Start => Column::number("Start", 120.0, "ns"),
            Self::Duration => Column::number("Duration", 90.0, "ns"),
            Self::Place => Column::text("Where", 210.0),
            Self::Shape => Column::text("Shape or size", 170.0),
            Self::Queued => Column::time("Queued").help("From the return of the launch call to the start on the GPU"),
        }
    }
}

#[derive(Clone, PartialEq)]
struct Choice {
    range: Span,
    kinds: Kinds,
    filter: String,
    sort: Option<Sort>,
}

pub struct EventsPane {
    grid: Grid,
    kinds: Kinds,
    filter: String,
    listing: Cached<Choice, Vec<EventId>>,
    /// The selected event's row, for a generation of the listing.
    row: Cached<(u64, EventId), Option<usize>>,
    revealed: Option<EventId>,
}

impl Default for EventsPane {
    fn default() -> Self {
        let mut grid = Grid::default();
        grid.sort = Some(Sort { column: "Start".to_owned(), descending: false });
        Self {
            grid,
            kinds: Kinds::All,
            filter: String::new(),
            listing: Cached::default(),
            row: Cached::default(),
            revealed: None,
        }
    }
}

impl EventsPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, range: Span, actions: &mut Vec<Action>) {
        let choice = Choice { range, kinds: self.kinds, filter: self.filter.clone(), sort: self.grid.sort.clone() };
        let (run, chosen) = (Arc::clone(scene.run), choice.clone());
        let Some(events) =
            self.listing.get(&scene.services.jobs, &choice, move |progress| list(&run.trace, &chosen, progress))
        else {
            return placeholder(ui, &self.listing.status());
        };
        let selected = self.selected_row(scene, &events);
        let is_known = |field: &Field| scene.run.trace.has_timeline() || !matches!(field, Field::Start | Field::Queued);
        let fields: Vec<Field> = FIELDS.into_iter().filter(is_known).collect();
        let columns: Vec<Column> = fields.iter().map(|field| field.column()).collect();
        let cell = |row: usize, column: usize| cell(scene, &scene.run.trace[events[row]], fields[column]);
        let contents = Contents { columns: &columns, rows: events.len(), selected, cell: &cell };
        controls::toolbar(ui, |ui| {
            self.kinds.choose(ui, scene.run);
            ui.weak(if self.listing.is_for(&choice) {
                units::counted(events.len(), "event")
            } else {
                self.listing.status()
            });
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.filter));
        });
        let outcome = self.grid.show(ui, "events", &contents);
        actions.extend(outcome.chosen.map(|row| Action::Reveal(events[row])));
        actions.extend(outcome.double_clicked.map(|row| Action::ZoomTo(scene.run.trace[events[row]].span())));
    }

    fn selected_row(&mut self, scene: &Scene<'_>, events: &Arc<Vec<EventId>>) -> Option<usize> {
        let (id, events) = (scene.view.selected?, Arc::clone(events));
        let find = move |_: &Progress| Ok(events.iter().position(|&other| other == id));
        let row = (*self.row.get_fresh(&scene.services.jobs, &(self.listing.generation(), id), find)?)?;
        if self.revealed.replace(id) != Some(id) {
            self.grid.reveal(row);
        }
        Some(row)
    }
}

/// All events as the table orders them by this column, for the benchmark.
#[cfg(feature = "internals")]
pub fn sorted_events(trace: &Trace, column: &str) -> Result<Vec<EventId>, Cancelled> {
    let sort = Some(Sort { column: column.to_owned(), descending: true });
    list(trace, &Choice { range: Span::ALL, kinds: Kinds::All, filter: String::new(), sort }, &Progress::default())
}

fn list(trace: &Trace, choice: &Choice, progress: &Progress) -> Result<Vec<EventId>, Cancelled> {
    let names = controls::query(&choice.filter).map(|query| query.names(trace));
    let mut events = trace.select(|event| {
        choice.kinds.holds(event.kind)
            && event.span().touches(choice.range)
            && names.as_ref().is_none_or(|names| names[event.name.index()])
    });
    progress.check()?;
    let Some(sort) = &choice.sort else { return Ok(events) };
    match FIELDS.into_iter().find(|field| field.column().title == sort.column) {
        None | Some(Field::Start) => {}
        Some(field) => {
            let key = sort_key(trace, field);
            let mut keyed: Vec<(u64, EventId)> = events.par_iter().map(|&id| (key(&trace[id]), id)).collect();
            progress.check()?;
            keyed.par_sort_unstable();
            events = keyed.into_iter().map(|(_, id)| id).collect();
        }
    }
    if sort.descending {
        events.reverse();
    }
    Ok(events)
}

/// A number for each event that orders as the column does, so that millions of rows sort without comparing text.
fn sort_key(trace: &Trace, field: Field) -> Box<dyn Fn(&Event) -> u64 + Sync + '_> {
    match field {
        Field::Name => {
            let names: Vec<NameId> = trace.names.ids().collect();
            let ranks = ranks(names.par_iter().map(|&name| trace.short_name(name).to_lowercase()).collect());
            Box::new(move |event| ranks[event.name.index()])
        }
        Field::Place => {
            let ranks =
                ranks(trace.places.iter().map(|place| (place.site.device(), place.process, place.site)).collect());
            Box::new(move |event| ranks[event.place.index()])
        }
        Field::Kind => Box::new(|event| {
            event.kind.label().bytes().chain([0; 8]).take(8).fold(0, |key, byte| key << 8 | u64::from(byte))
        }),
        Field::Start => Box::new(|event| event.start.0.unsigned_abs()),
        Field::Duration => Box::new(|event| event.duration.0.unsigned_abs()),
        Field::Queued => Box::new(|event| trace.queue_wait(event).map_or(0, |wait| wait.0.unsigned_abs() + 1)),
        Field::Shape => Box::new(|event| {
            let threads = trace.launch(event).map(|launch| launch.blocks().saturating_mul(launch.threads_per_block()));
            threads.or_else(|| trace.transfer(event)?.bytes).unwrap_or(0)
        }),
    }
}

/// For each key, its place among them all.
fn ranks<K: Ord + Sync>(keys: Vec<K>) -> Vec<u64> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.par_sort_by_key(|&index| &keys[index]);
    let mut ranks = vec![0; keys.len()];
    order.into_iter().zip(0..).for_each(|(index, rank)| ranks[index] = rank);
    ranks
}

fn cell(scene: &Scene<'_>, event: &Event, field: Field) -> Cell {
    let trace = &scene.run.trace;
    match field {
        Field::Name => controls::name_cell(scene.run, event),
        Field::Kind => Cell::text(event.kind.label()),
        Field::Start => Cell::moment(event.start),
        Field::Duration => Cell::time(event.duration),
        Field::Place => Cell::text(event_facts::place(trace, event)),
        Field::Shape => Cell::text(Shape::of(trace, event).label()),
        Field::Queued => trace.queue_wait(event).map(Cell::time).unwrap_or_default(),
    }
}
