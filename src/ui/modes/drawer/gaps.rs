//! The Gaps table: the longest stretches in which a GPU stood idle, each with its cause.

use std::sync::Arc;

use egui::Ui;

use crate::analysis::execution::{Execution, Gap};
use crate::base::jobs::Cached;
use crate::base::{Span, units};
use crate::model::EventId;
use crate::ui::kit::widgets::{from_right, placeholder};
use crate::ui::state::{Action, Evidence, OpenRun, Scene};
use crate::ui::table::controls;
use crate::ui::table::grid::{Cell, Column, Contents, Grid};

const MAX_GAPS: usize = 500;

pub struct GapsPane {
    grid: Grid,
    filter: String,
    gaps: Cached<Span, Vec<Gap>>,
}

impl Default for GapsPane {
    fn default() -> Self {
        Self { grid: Grid::largest_first("Idle"), filter: String::new(), gaps: Cached::default() }
    }
}

impl GapsPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, range: Span, actions: &mut Vec<Action>) {
        let run = Arc::clone(scene.run);
        let find = move |_: &_| Ok(Execution::of(&run.trace, range).longest_gaps(MAX_GAPS));
        let Some(gaps) = self.gaps.get(&scene.services.jobs, &range, find) else {
            return placeholder(ui, &self.gaps.status());
        };
        if gaps.is_empty() {
            return placeholder(ui, "No gap lies between GPU work in this range");
        }
        let columns = columns(scene.run);
        let cell = |row: usize, column: usize| cell(scene.run, &gaps[row], &columns[column]);
        let order = self.grid.arrange(&columns, gaps.len(), &self.filter, cell);
        let selected = order.iter().position(|&row| scene.view.highlight.spans() == [gaps[row].span]);
        let contents =
            Contents { columns: &columns, rows: order.len(), selected, cell: &|row, column| cell(order[row], column) };
        controls::toolbar(ui, |ui| {
            let (count, time) = (gaps.len(), units::time(gaps.iter().map(|gap| gap.span.duration()).sum()));
            let which =
                if count < MAX_GAPS { units::counted(count, "gap") } else { format!("The {count} longest gaps") };
            ui.weak(format!("{which}, {time} in all"));
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.filter));
        });
        if let Some(gap) = self.grid.show(ui, "gaps", &contents).chosen.map(|row| &gaps[order[row]]) {
            actions.extend(Evidence { events: Vec::new(), spans: vec![gap.span] }.show_around(gap.span));
            actions.extend([Action::Select(Some(gap.next)), Action::Uncover(gap.next)]);
        }
    }
}

fn columns(run: &OpenRun) -> Vec<Column> {
    let mut columns = vec![
        Column::name("Next work", 180.0).help("The work that ends the gap"),
        Column::time("Idle").help("How long none of the process's GPUs had any of its work"),
        Column::number("Start", 120.0, "ns"),
        Column::text("Main cause", 160.0).help("What the launching thread did for the largest part of the gap"),
        Column::number("Share", 64.0, "%").help("That cause's part of the gap"),
        Column::name("Host was in", 180.0).help("The range, operator or call that it was in meanwhile"),
    ];
    columns.extend(run.has_ranks.then(|| Column::text("Process", 140.0)));
    columns
}

fn cell(run: &OpenRun, gap: &Gap, column: &Column) -> Cell {
    let (trace, (activity, time)) = (&run.trace, gap.cause);
    let event = |id: EventId| controls::name_cell(run, &trace[id]);
    match &column.title[..] {
        "Next work" => event(gap.next),
        "Idle" => Cell::time(gap.span.duration()),
        "Start" => Cell::moment(gap.span.start),
        "Main cause" => Cell::text(activity.label()),
        "Share" => Cell::share(time.share_of(gap.span.duration())),
        "Host was in" => gap.subject.map_or_else(Cell::missing, event),
        _ => Cell::text(trace.rank_label(gap.process)),
    }
}
