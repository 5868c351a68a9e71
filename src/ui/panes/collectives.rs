//! The Collectives table: each point where the ranks meet, and who came last.

use std::sync::Arc;

use egui::Ui;

use super::controls;
use crate::analysis::execution::{Execution, Meeting};
use crate::model::{Event, Nanos, Span};
use crate::ui::document::{Action, Evidence, Highlight, Scene};
use crate::ui::grid::{Cell, Column, Contents, Grid};
use crate::ui::host::Cached;
use crate::ui::run::Run;
use crate::ui::widgets::{from_right, placeholder};

/// The table is sorted in every frame.
const MOST_MEETINGS: usize = 500;

pub struct Collectives {
    grid: Grid,
    filter: String,
    /// Those with the longest waits, and the count of all.
    meetings: Cached<Span, (Vec<Meeting>, usize)>,
}

impl Default for Collectives {
    fn default() -> Self {
        Self { grid: Grid::largest_first("Late by"), filter: String::new(), meetings: Cached::default() }
    }
}

impl Collectives {
    /// `lead` goes first in the toolbar.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        window: Span,
        lead: impl FnOnce(&mut Ui),
        actions: &mut Vec<Action>,
    ) {
        let run = Arc::clone(scene.run);
        let found = self.meetings.get(scene.host, &window, move |_| {
            let execution = Execution::of(&run.trace, window);
            let (mut meetings, exchanges) = (execution.meetings(), execution.exchanges());
            meetings.retain(|meeting| exchanges.is_empty() || !meeting.is_stand_in);
            meetings.extend(exchanges);
            let count = meetings.len();
            meetings.sort_by_key(|meeting| -meeting.delay.duration());
            meetings.truncate(MOST_MEETINGS);
            Ok((meetings, count))
        });
        let (meetings, count) = found.as_deref().map_or((&[][..], 0), |(meetings, count)| (meetings, *count));
        let columns = columns();
        let cell = |row: usize, column: usize| cell(scene.run, &meetings[row], &columns[column]);
        let order = self.grid.arrange(&columns, meetings.len(), &self.filter, cell);
        let is_lit = |meeting: &Meeting| matches!(&scene.view.highlight, Highlight::Evidence(lit) if lit.events == meeting.events);
        let selected = order.iter().position(|&row| is_lit(&meetings[row]));
        let contents =
            Contents { columns: &columns, rows: order.len(), selected, cell: &|row, column| cell(order[row], column) };
        controls::toolbar(ui, |ui| {
            lead(ui);
            if count > MOST_MEETINGS {
                ui.weak(format!("The {MOST_MEETINGS} longest waits"));
            } else if meetings.first().is_some_and(|meeting| meeting.is_stand_in) {
                ui.weak("No collective matched, so these are ranges that ranks leave together");
            }
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.filter));
        });
        if found.is_none() {
            return placeholder(ui, &self.meetings.status());
        } else if meetings.is_empty() {
            return placeholder(ui, "No collective was found that all ranks call equally often");
        }
        if let Some(meeting) = self.grid.show(ui, "collectives", &contents).chosen.map(|row| &meetings[order[row]]) {
            let last = meeting.events[meeting.late];
            let around = meeting.events.iter().map(|&id| scene.run.trace[id].span()).fold(meeting.delay, Span::hull);
            actions.extend(Evidence { events: meeting.events.clone(), spans: vec![meeting.delay] }.show_around(around));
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

fn cell(run: &Run, meeting: &Meeting, column: &Column) -> Cell {
    let trace = &run.trace;
    let (last, all) = (&trace[meeting.events[meeting.late]], || meeting.events.iter().map(|&id| &trace[id]));
    match &column.title[..] {
        "Collective" => controls::name_cell(run, last),
        "Last to arrive" => Cell::text(trace.rank_label(trace[last.place].process)),
        "Late by" => Cell::time(meeting.delay.duration()),
        "Arrival" => Cell::moment(last.start),
        "Shortest" => Cell::time(last.duration),
        "Longest" => Cell::time(all().map(|event| event.duration).max()),
        _ => Cell::time(
            all().map(Event::end).max().unwrap_or(Nanos::ZERO) - all().map(Event::end).min().unwrap_or_default(),
        ),
    }
}
