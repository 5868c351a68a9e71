//! The Operators table: own and total time on the CPU, and the GPU time that each operator launched.

use std::sync::Arc;

use egui::Ui;

use crate::analysis::loaded::{self, NotLoaded};
use crate::analysis::time::operators::{OperatorGrouping, OperatorRow, operators};
use crate::base::jobs::Cached;
use crate::base::{Nanos, Span, units};
use crate::ui::kit::widgets::{from_right, placeholder, toggle};
use crate::ui::state::{Action, Evidence, Highlight, OpenRun, Scene};
use crate::ui::table::controls;
use crate::ui::table::grid::{Cell, Column, Contents, Grid, Sort};
use crate::ui::timeline::search::stepper;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Name,
    Shapes,
    Bar,
    OwnGpu,
    TotalGpu,
    OwnCpu,
    TotalCpu,
    MeanCpu,
    Calls,
}

impl Field {
    fn column(self) -> Column {
        match self {
            Self::Name => Column::name("Name", 220.0),
            Self::Shapes => Column::name("Input shapes", 220.0),
            Self::Bar => Column::picture("", 110.0),
            Self::OwnGpu => {
                Column::number("Own GPU", 90.0, "ns").help("The GPU work that it launched itself, added up")
            }
            Self::TotalGpu => {
                Column::number("Total GPU", 90.0, "ns").help("With the work that operators inside it launched")
            }
            Self::OwnCpu => {
                Column::number("Own CPU", 90.0, "ns").help("Less the operators, ranges and API calls inside it")
            }
            Self::TotalCpu => {
                Column::number("Total CPU", 90.0, "ns").help("From each call's start to its end, added up")
            }
            Self::MeanCpu => Column::number("CPU a call", 90.0, "ns").help("Total CPU time over the number of calls"),
            Self::Calls => Column::number("Calls", 72.0, ""),
        }
    }

    fn time(self, row: &OperatorRow) -> Option<Nanos> {
        match self {
            Self::OwnGpu => Some(row.times.gpu_own),
            Self::TotalGpu => Some(row.times.gpu_total),
            Self::OwnCpu => Some(row.times.cpu_own),
            Self::TotalCpu => Some(row.times.cpu_total),
            Self::MeanCpu => row.times.cpu_total.0.checked_div(row.calls as i64).map(Nanos),
            Self::Name | Self::Shapes | Self::Bar | Self::Calls => None,
        }
    }
}

/// The rows on show, in their order.
struct Listing {
    /// A generation of the rows, a filter and a sort.
    key: (u64, String, Option<Sort>),
    fields: Vec<Field>,
    order: Vec<usize>,
    /// What the bars show, and its largest value.
    bar: (Field, Nanos),
}

#[derive(Default)]
pub struct OperatorsPane {
    grid: Grid,
    by_shape: bool,
    filter: String,
    rows: Cached<(Span, OperatorGrouping), Vec<OperatorRow>>,
    is_loaded: Cached<Span, Result<(), NotLoaded>>,
    listing: Option<Listing>,
    /// The row that was last chosen, and the light that it turned on.
    highlighted: Option<(OperatorRow, Highlight)>,
}

impl OperatorsPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, range: Span, actions: &mut Vec<Action>) {
        let grouping = if self.by_shape { OperatorGrouping::NameAndShapes } else { OperatorGrouping::Name };
        let (run, shared) = (scene.run, Arc::clone(scene.run));
        if run.trace.loaded.is_some() {
            let run = Arc::clone(run);
            let check = self
                .is_loaded
                .get(&scene.services.jobs, &range, move |_| Ok(loaded::check_operators(&run.trace, range)));
            if let Some(Err(why)) = check.as_deref() {
                return placeholder(ui, &format!("{why}."));
            }
        }
        let find = move |progress: &_| operators(&shared.trace, range, grouping, progress);
        let Some(rows) = self.rows.get(&scene.services.jobs, &(range, grouping), find) else {
            return placeholder(ui, &self.rows.status());
        };
        let listing = self.listing(run, &rows);
        self.highlighted.take_if(|highlighted| highlighted.1 != scene.view.highlight);
        let is_current = |row: &OperatorRow| match (&self.highlighted, scene.view.selected) {
            (Some((highlighted, _)), _) => {
                (highlighted.kind, &highlighted.name, &highlighted.shapes) == (row.kind, &row.name, &row.shapes)
            }
            (None, selected) => selected.is_some_and(|id| row.matches(&run.trace, &run.trace[id])),
        };
        let selected = listing.order.iter().position(|&row| is_current(&rows[row]));
        let columns: Vec<Column> = listing.fields.iter().map(|field| field.column()).collect();
        let cell =
            |row: usize, column: usize| cell(run, &rows[listing.order[row]], listing.fields[column], listing.bar);
        let contents = Contents { columns: &columns, rows: listing.order.len(), selected, cell: &cell };
        controls::toolbar(ui, |ui| {
            toggle(ui, &mut self.by_shape, "By input shape")
                .on_hover_text("PyTorch writes them with record_shapes=True");
            ui.weak(units::counted(listing.order.len(), "row"));
            from_right(ui, |ui| {
                controls::copy_and_filter(ui, &contents, &mut self.filter);
                if self.highlighted.is_some() {
                    stepper(ui, scene, "call", actions);
                }
            });
        });
        if listing.order.is_empty() {
            placeholder(
                ui,
                if rows.is_empty() { "No operator starts in this range" } else { "No row matches the filter" },
            );
        } else {
            let outcome = self.grid.show(ui, "operators", &contents);
            if let Some(position) = outcome.chosen {
                let puts_out =
                    self.highlighted.is_some() && selected == Some(position) && outcome.double_clicked.is_none();
                let row = &rows[listing.order[position]];
                self.highlighted = (!puts_out).then(|| (row.clone(), highlight(run, row)));
                let light = self.highlighted.as_ref().map_or(Highlight::Nothing, |highlighted| highlighted.1.clone());
                actions.extend([Action::Select(None), Action::Highlight(light)]);
            }
            actions
                .extend(outcome.double_clicked.map(|position| Action::Reveal(rows[listing.order[position]].longest)));
        }
        self.listing = Some(listing);
    }

    fn listing(&mut self, run: &OpenRun, rows: &[OperatorRow]) -> Listing {
        let has_gpu = rows.iter().any(|row| row.times.gpu_total > Nanos::ZERO);
        let has_shapes = rows.iter().any(|row| row.shapes.is_some());
        let usual = if has_gpu { Field::OwnGpu } else { Field::OwnCpu };
        let sort =
            self.grid.sort.get_or_insert_with(|| Sort { column: usual.column().title, descending: true }).clone();
        let key = (self.rows.generation(), self.filter.clone(), Some(sort.clone()));
        if let Some(listing) = self.listing.take().filter(|listing| listing.key == key) {
            return listing;
        }
        let mut fields = vec![Field::Name];
        fields.extend(has_shapes.then_some(Field::Shapes).into_iter().chain([Field::Bar]));
        fields.extend([Field::OwnGpu, Field::TotalGpu].into_iter().filter(|_| has_gpu));
        fields.extend([Field::OwnCpu, Field::TotalCpu, Field::MeanCpu, Field::Calls]);
        let columns: Vec<Column> = fields.iter().map(|field| field.column()).collect();
        let cell = |row: usize, column: usize| cell(run, &rows[row], fields[column], (usual, Nanos::ZERO));
        let order = self.grid.arrange(&columns, rows.len(), &self.filter, cell);
        let largest = |field: Field| Some((field, order.iter().filter_map(|&row| field.time(&rows[row])).max()?));
        let sorted = fields.iter().copied().find(|field| field.column().title == sort.column);
        let bar = sorted.and_then(largest).or_else(|| largest(usual)).unwrap_or((usual, Nanos::ZERO));
        Listing { key, fields, order, bar }
    }
}

fn highlight(run: &OpenRun, row: &OperatorRow) -> Highlight {
    let events = run.trace.select(|event| row.matches(&run.trace, event));
    Highlight::Evidence(Arc::new(Evidence { events, ..Evidence::default() }))
}

fn cell(run: &OpenRun, row: &OperatorRow, field: Field, (barred, largest): (Field, Nanos)) -> Cell {
    let color = run.colors.of_name(row.kind, run.trace[row.longest].name);
    let time = |field: Field| field.time(row).filter(|&time| time > Nanos::ZERO);
    match field {
        Field::Name => Cell::name(&row.name, &row.name, color),
        Field::Shapes => row.shapes.as_ref().filter(|shapes| !shapes.is_empty()).map_or_else(Cell::missing, Cell::text),
        Field::Bar => time(barred).map_or_else(Cell::default, |time| Cell::bar(time.share_of(largest), color)),
        Field::Calls => Cell::count(row.calls),
        Field::OwnGpu | Field::TotalGpu => Cell::time(time(field)),
        Field::OwnCpu | Field::TotalCpu | Field::MeanCpu => Cell::time(field.time(row)),
    }
}
