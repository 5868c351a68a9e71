//! The Summary table: time by kernel, copy, call and range.

use std::cmp::Ordering;
use std::sync::Arc;

use egui::Ui;
use rayon::prelude::*;

use crate::analysis::time::summary::{Row, Summary};
use crate::base::jobs::Cached;
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{EventGroup, Grouping};
use crate::model::{EventId, Kind, NameId};
use crate::ui::kit::widgets::{from_right, placeholder, toggle};
use crate::ui::state::{Action, Highlight, OpenRun, Scene, StepOrder};
use crate::ui::table::controls::{self, Kinds};
use crate::ui::table::grid::{Cell, Column, Contents, Grid, Sort};
use crate::ui::timeline::search::stepper;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Name,
    Shape,
    Kind,
    Bar,
    Share,
    Total,
    OnGpu,
    Calls,
    Median,
    Min,
    Max,
    Bytes,
    Throughput,
    Distribution,
}

impl Field {
    fn column(self) -> Column {
        match self {
            Self::Name => Column::name("Name", 190.0),
            Self::Shape => Column::text("Shape", 170.0),
            Self::Kind => Column::text("Kind", 118.0),
            Self::Bar => Column::picture("", 96.0),
            Self::Share => Column::number("Share", 64.0, "%").help("Of all GPU work, or for other rows, of their kind"),
            Self::Total => {
                Column::time("Total").help("Of an event that crosses the range's edge, only the part inside counts")
            }
            Self::OnGpu => {
                Column::time("On GPU").help("From the first to the last GPU work launched inside each range, added up")
            }
            Self::Calls => Column::number("Calls", 72.0, ""),
            Self::Median => Column::time("Median"),
            Self::Min => Column::time("Min"),
            Self::Max => Column::time("Max"),
            Self::Bytes => Column::number("Size", 74.0, "B"),
            Self::Throughput => Column::number("Throughput", 92.0, "B/s"),
            Self::Distribution => {
                Column::picture("Distribution", 98.0).help("Calls by duration, from the shortest to the longest")
            }
        }
    }
}

struct Data {
    summary: Summary,
    grouping: Grouping,
    on_gpu: foldhash::HashMap<NameId, Nanos>,
}

impl Data {
    fn on_gpu(&self, row: &Row) -> Option<Nanos> {
        self.on_gpu.get(&row.key.name).filter(|_| row.key.kind == Kind::Range).copied()
    }
}

/// The rows on show, in their order.
struct Listing {
    data: Arc<Data>,
    fields: Vec<Field>,
    order: Vec<u32>,
    positions: foldhash::HashMap<EventGroup, usize>,
    largest_share: f64,
}

#[derive(Clone, PartialEq)]
struct Choice {
    generation: u64,
    kinds: Kinds,
    filter: String,
    sort: Option<Sort>,
}

pub struct SummaryPane {
    grid: Grid,
    kinds: Option<Kinds>,
    by_shape: bool,
    filter: String,
    data: Cached<(Span, Grouping), Data>,
    listing: Cached<Choice, Listing>,
    /// The selected event whose row was last looked for, and whether it is still to be scrolled to.
    followed: (Option<EventId>, bool),
}

impl Default for SummaryPane {
    fn default() -> Self {
        let (data, listing) = (Cached::default(), Cached::default());
        Self {
            grid: Grid::largest_first("Total"),
            kinds: None,
            by_shape: false,
            filter: String::new(),
            data,
            listing,
            followed: (None, false),
        }
    }
}

impl SummaryPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, range: Span, actions: &mut Vec<Action>) {
        let run = scene.run;
        let mut kinds = self.kinds.unwrap_or(run.kinds.first().map_or(Kinds::All, |&kind| Kinds::of(kind)));
        if scene.view.selected != self.followed.0 {
            self.followed = (scene.view.selected, true);
            let kind = scene.view.selected.map(|id| run.trace[id].kind).filter(|&kind| !kinds.holds(kind));
            kinds = kind.map_or(kinds, Kinds::of);
        }
        let Some((listing, is_fresh)) = self.listing(scene, range, kinds) else {
            return placeholder(ui, &self.data.status());
        };
        let row_at = |position: usize| &listing.data.summary.rows[listing.order[position] as usize];
        let highlighted_key = if let Highlight::Row(key) = scene.view.highlight { Some(key) } else { None };
        let selected_key =
            scene.view.selected.map(|id| EventGroup::of(&run.trace, &run.trace[id], listing.data.grouping));
        let selected = selected_key.or(highlighted_key).and_then(|key| listing.positions.get(&key).copied());
        if is_fresh && std::mem::take(&mut self.followed.1) {
            selected.into_iter().for_each(|position| self.grid.reveal(position));
        }

        let columns: Vec<Column> = listing.fields.iter().map(|field| field.column()).collect();
        let cell = |position, column: usize| cell(run, &listing, row_at(position), listing.fields[column]);
        let contents = Contents { columns: &columns, rows: listing.order.len(), selected, cell: &cell };
        controls::toolbar(ui, |ui| {
            kinds.choose(ui, run);
            toggle(ui, &mut self.by_shape, "By launch shape")
                .on_hover_text("Kernels by grid and block too, copies by size");
            from_right(ui, |ui| {
                controls::copy_and_filter(ui, &contents, &mut self.filter);
                if highlighted_key.is_some() {
                    step_controls(ui, scene, actions);
                }
            });
        });
        self.kinds = Some(kinds);
        if listing.order.is_empty() {
            return placeholder(ui, controls::why_empty(&self.filter));
        }
        let outcome = self.grid.show(ui, "summary", &contents);
        if let Some(key) = outcome.chosen.map(|position| row_at(position).key) {
            let puts_out = highlighted_key == Some(key) && outcome.double_clicked.is_none();
            actions.extend([
                Action::Select(None),
                Action::Highlight(if puts_out { Highlight::Nothing } else { Highlight::Row(key) }),
            ]);
        }
        actions.extend(outcome.double_clicked.map(|_| Action::Step(1)));
    }

    /// Keeps the table on its present kinds of row, though the selection has changed.
    pub fn stay(&mut self, selected: Option<EventId>) {
        self.followed.0 = selected;
    }

    /// The latest listing, and whether it is for the present choices.
    fn listing(&mut self, scene: &Scene<'_>, range: Span, kinds: Kinds) -> Option<(Arc<Listing>, bool)> {
        let (run, grouping) =
            (Arc::clone(scene.run), if self.by_shape { Grouping::NameAndShape } else { Grouping::Name });
        let data = self.data.get(&scene.services.jobs, &(range, grouping), move |progress| {
            let summary = Summary::of(&run.trace, range, grouping, progress)?;
            Ok(Data { summary, grouping, on_gpu: run.gpu_ranges.time_by_name(&run.trace, range) })
        })?;
        let choice = Choice {
            generation: self.data.generation(),
            kinds,
            filter: self.filter.clone(),
            sort: self.grid.sort.clone(),
        };
        let (run, chosen) = (Arc::clone(scene.run), choice.clone());
        let listing =
            self.listing.get(&scene.services.jobs, &choice, move |progress| list(&run, data, &chosen, progress))?;
        Some((listing, self.listing.is_for(&choice)))
    }
}

fn step_controls(ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
    let mut slowest_first = scene.view.step_order == StepOrder::SlowestFirst;
    if toggle(ui, &mut slowest_first, "Slowest first").changed() {
        let order = if slowest_first { StepOrder::SlowestFirst } else { StepOrder::Time };
        actions.extend([Action::StepIn(order), Action::Select(None), Action::Step(1)]);
    }
    stepper(ui, scene, "event", actions);
}

fn list(run: &OpenRun, data: Arc<Data>, choice: &Choice, progress: &Progress) -> Result<Listing, Cancelled> {
    let (rows, query) = (&data.summary.rows, controls::query(&choice.filter));
    let passes = |row: &Row| {
        choice.kinds.holds(row.key.kind)
            && query.as_ref().is_none_or(|query| query.matches_name(&run.trace, row.key.name))
    };
    let mut order: Vec<u32> = (0..rows.len() as u32).filter(|&index| passes(&rows[index as usize])).collect();
    let any = |test: &dyn Fn(&Row) -> bool| order.iter().any(|&index| test(&rows[index as usize]));
    let has_bytes = any(&|row| row.stats.bytes.is_some());
    let fields = [
        (Field::Name, true),
        (Field::Shape, any(&|row| row.key.shape.is_some_and(|shape| !shape.label().is_empty()))),
        (Field::Kind, choice.kinds.is_mixed()),
        (Field::Bar, data.grouping == Grouping::Name && !choice.kinds.is_mixed()),
        (Field::Share, true),
        (Field::Total, true),
        (Field::OnGpu, any(&|row| data.on_gpu(row).is_some())),
        (Field::Calls, true),
        (Field::Median, true),
        (Field::Min, true),
        (Field::Max, true),
        (Field::Bytes, has_bytes),
        (Field::Throughput, has_bytes),
        (Field::Distribution, true),
    ];
    let fields: Vec<Field> = fields.into_iter().filter(|field| field.1).map(|field| field.0).collect();
    progress.check()?;
    if let Some(sort) = &choice.sort
        && let Some(&field) = fields.iter().find(|field| field.column().title == sort.column)
    {
        order.par_sort_by(|&a, &b| sort.apply(compare(run, &data, field, [a, b].map(|index| &rows[index as usize]))));
    }
    let positions = order.iter().enumerate().map(|(position, &index)| (rows[index as usize].key, position)).collect();
    let largest_share = order.iter().map(|&index| data.summary.share(&rows[index as usize])).fold(0.0, f64::max);
    Ok(Listing { data, fields, order, positions, largest_share })
}

fn compare(run: &OpenRun, data: &Data, field: Field, [a, b]: [&Row; 2]) -> Ordering {
    let letters = |row: &Row| run.trace.short_name(row.key.name).bytes().map(|byte| byte.to_ascii_lowercase());
    let speed = |row: &Row| row.stats.bytes.map_or(-1.0, |bytes| bytes as f64 / row.whole_time.as_f64().max(1.0));
    match field {
        Field::Name => letters(a).cmp(letters(b)),
        Field::Shape => a.key.shape.cmp(&b.key.shape),
        Field::Kind => a.key.kind.label().cmp(b.key.kind.label()),
        Field::Share => data.summary.share(a).total_cmp(&data.summary.share(b)),
        Field::Total | Field::Bar | Field::Distribution => a.stats.total.cmp(&b.stats.total),
        Field::OnGpu => data.on_gpu(a).cmp(&data.on_gpu(b)),
        Field::Calls => a.stats.count.cmp(&b.stats.count),
        Field::Median => a.stats.median.cmp(&b.stats.median),
        Field::Min => a.stats.min.cmp(&b.stats.min),
        Field::Max => a.stats.max.cmp(&b.stats.max),
        Field::Bytes => a.stats.bytes.cmp(&b.stats.bytes),
        Field::Throughput => speed(a).total_cmp(&speed(b)),
    }
}

fn cell(run: &OpenRun, listing: &Listing, row: &Row, field: Field) -> Cell {
    let (EventGroup { kind, name, shape }, stats) = (row.key, &row.stats);
    let (color, share) = (run.colors.of_name(kind, name), listing.data.summary.share(row));
    match field {
        Field::Name => Cell::name(run.trace.short_name(name), &run.trace[name], color),
        Field::Shape => Cell::text(shape.map(|shape| shape.label()).unwrap_or_default()),
        Field::Kind => Cell::text(kind.label()),
        Field::Bar => Cell::bar(share / listing.largest_share.max(f64::MIN_POSITIVE), color),
        Field::Share => Cell::share(share),
        Field::Total => Cell::time(stats.total),
        Field::OnGpu => Cell::time(listing.data.on_gpu(row)),
        Field::Calls => Cell::count(stats.count),
        Field::Median => Cell::time(stats.median),
        Field::Min => Cell::time(stats.min),
        Field::Max => Cell::time(stats.max),
        Field::Bytes => Cell::bytes(stats.bytes),
        Field::Throughput => Cell::throughput(stats.bytes, row.whole_time),
        Field::Distribution => Cell::histogram(row.histogram.to_vec(), color),
    }
}
