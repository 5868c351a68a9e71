//! The Collectives table: each point where the ranks meet, and who came last.

use std::sync::Arc;

use egui::Ui;

use crate::analysis::execution::Execution;
use crate::analysis::ranks::collectives::Collective;
use crate::base::jobs::Cached;
use crate::base::{Nanos, Span};
use crate::model::Event;
use crate::ui::kit::widgets::{from_right, placeholder};
use crate::ui::state::{Action, Evidence, Highlight, OpenRun, Scene};
use crate::ui::table::controls;
use crate::ui::table::grid::{Cell, Column, Contents, Grid};

/// The table is sorted in every frame.
const MAX_COLLECTIVES: usize = 500;

pub struct Collectives {
    grid: Grid,
    filter: String,
    /// Those with the longest waits, and the count of all.
    collectives: Cached<Span, (Vec<Collective>, usize)>,
}

impl Default for Collectives {
    fn default() -> Self {
        Self { grid: Grid::largest_first("Late by"), filter: String::new(), collectives: Cached::default() }
    }
}

impl Collectives {
    /// `lead` goes first in the toolbar.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        range: Span,
        lead: impl FnOnce(&mut Ui),
        actions: &mut Vec<Action>,
    ) {
        let run = Arc::clone(scene.run);
        let found = self.collectives.get(&scene.services.jobs, &range, move |_| {
            let execution = Execution::of(&run.trace, range);
            let (mut collectives, exchanges) = (execution.collectives(), execution.exchanges());
            collectives.retain(|collective| exchanges.is_empty() || !collective.is_stand_in);
            collectives.extend(exchanges);
            let count = collectives.len();
            collectives.sort_by_key(|collective| -collective.delay.duration());
            collectives.truncate(MAX_COLLECTIVES);
            Ok((collectives, count))
        });
        let (collectives, count) = found.as_deref().map_or((&[][..], 0), |(collectives, count)| (collectives, *count));
        let columns = columns();
        let cell = |row: usize, column: usize| cell(scene.run, &collectives[row], &columns[column]);
        let order = self.grid.arrange(&columns, collectives.len(), &self.filter, cell);
        let is_highlighted = |collective: &Collective| matches!(&scene.view.highlight, Highlight::Evidence(highlighted) if highlighted.events == collective.events);
        let selected = order.iter().position(|&row| is_highlighted(&collectives[row]));
        let contents =
            Contents { columns: &columns, rows: order.len(), selected, cell: &|row, column| cell(order[row], column) };
        controls::toolbar(ui, |ui| {
            lead(ui);
            if count > MAX_COLLECTIVES {
                ui.weak(format!("The {MAX_COLLECTIVES} longest waits"));
            } else if collectives.first().is_some_and(|collective| collective.is_stand_in) {
                ui.weak("No collective matched, so these are ranges that ranks leave together");
            }
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.filter));
        });
        if found.is_none() {
            return placeholder(ui, &self.collectives.status());
        } else if collectives.is_empty() {
            return placeholder(ui, "No collective was found that all ranks call equally often");
        }
        if let Some(collective) =
            self.grid.show(ui, "collectives", &contents).chosen.map(|row| &collectives[order[row]])
        {
            let last = collective.events[collective.late];
            let around =
                collective.events.iter().map(|&id| scene.run.trace[id].span()).fold(collective.delay, Span::hull);
            actions.extend(
                Evidence { events: collective.events.clone(), spans: vec![collective.delay] }.show_around(around),
            );
            actions.extend([Action::Select(Some(last)), Action::Uncover(last)]);
        }
    }
}

fn columns() -> Vec<Column> {
    vec![
        Column::name("Collective", 220.0),
        Column::text("Last to arrive", 130.0)
            .help("The rank that spent the least time in it, which needs no common clock"),
        Column::time("Late by").help("How much later than the last but one it arrived"),
        Column::number("Arrival", 120.0, "ns").help("When the last rank arrived"),
        Column::time("Shortest").help("The last rank's time in it: about what the communication itself takes"),
        Column::time("Longest").help("The first rank's time in it"),
        Column::number("Ends differ by", 110.0, "ns")
            .help("Ranks leave a collective together, so a steady difference is one of their clocks"),
    ]
}

fn cell(run: &OpenRun, collective: &Collective, column: &Column) -> Cell {
    let trace = &run.trace;
    let (last, all) = (&trace[collective.events[collective.late]], || collective.events.iter().map(|&id| &trace[id]));
    match &column.title[..] {
        "Collective" => controls::name_cell(run, last),
        "Last to arrive" => Cell::text(trace.rank_label(trace[last.place].process)),
        "Late by" => Cell::time(collective.delay.duration()),
        "Arrival" => Cell::moment(last.start),
        "Shortest" => Cell::time(last.duration),
        "Longest" => Cell::time(all().map(|event| event.duration).max()),
        _ => Cell::time(
            all().map(Event::end).max().unwrap_or(Nanos::ZERO) - all().map(Event::end).min().unwrap_or_default(),
        ),
    }
}
