//! The chosen region's counters, and its time on each thread and rank.

use std::sync::Arc;

use egui::{Align, Rect, Stroke, Ui, UiBuilder, vec2};

use crate::analysis::cpu::regions::Region;
use crate::base::Nanos;
use crate::base::jobs::Cached;
use crate::model::{CounterId, Rollup, SubjectId, Trace};
use crate::ui::kit::colors;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::text_in;
use crate::ui::state::Scene;
use crate::ui::table::old_grid::{Cell, Column, Contents, Exact, Grid};

const TITLE_HEIGHT: f32 = 32.0;

/// A counter over all entries of a region.
struct Sum {
    counter: CounterId,
    value: Option<f64>,
    caveat: Option<String>,
}

#[derive(Default)]
pub struct Details {
    counters: Grid,
    threads: Grid,
    /// By the region's first entry.
    sums: Cached<Option<SubjectId>, Vec<Sum>>,
}

impl Details {
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &Scene<'_>, region: &Arc<Region>) {
        let name = &scene.run.trace[region.name];
        let mut counters = rect;
        if region.time_by_thread.len() > 1 {
            let threads;
            (counters, threads) = rect.split_left_right_at_fraction(0.64);
            ui.painter().vline(threads.left(), rect.y_range(), Stroke::new(1.0, palette(ui).line));
            self.show_threads(&mut titled(ui, threads, &format!("Time in “{name}”")), scene, region);
        }
        self.show_counters(&mut titled(ui, counters, &format!("Counters of “{name}”")), scene, region);
    }

    fn show_counters(&mut self, ui: &mut Ui, scene: &Scene<'_>, region: &Arc<Region>) {
        let key = region.entries.first().copied();
        let (run, shared) = (Arc::clone(scene.run), Arc::clone(region));
        let add_up = move |_: &_| Ok(sums(&run.trace, &shared));
        let Some(sums) = self.sums.get_fresh(&scene.services.jobs, &key, add_up) else { return };
        let colors = palette(ui);
        let columns = [
            Column::text("Counter", 190.0),
            Column::number("Value", 124.0, "").help("Summed over calls, threads and ranks; a reading is averaged"),
            Column::number("For each call", 112.0, ""),
            Column::name("Note", 120.0),
        ];
        let cell = |row: usize, column| {
            let (sum, counter) = (&sums[row], &scene.run.trace.counters[sums[row].counter].counter);
            let figure = |value: Option<f64>| {
                value.map_or_else(Cell::missing, |value| Cell::number(counter.unit.format(value), Exact::Real(value)))
            };
            match (column, &sum.caveat) {
                (0, _) => Cell::text(&counter.name),
                (1, _) => figure(sum.value),
                (2, _) if counter.rollup == Rollup::Sum => figure(sum.value.map(|it| it / region.calls.max(1) as f64)),
                (2, _) => figure(sum.value),
                (_, Some(caveat)) => Cell::text(caveat).colored(colors.warning),
                (_, None) => Cell::text(counter.about.clone().unwrap_or_default()).colored(colors.weak),
            }
        };
        show_sorted(&mut self.counters, ui, "region counters", &columns, sums.len(), cell);
    }

    fn show_threads(&mut self, ui: &mut Ui, scene: &Scene<'_>, region: &Region) {
        let threads: Vec<_> = region.time_by_thread.iter().collect();
        let longest = region.time_by_thread.values().copied().max().unwrap_or(Nanos::ZERO);
        let bar = Column { stretches: true, ..Column::picture("", 40.0) };
        let cell = |row: usize, column| match (column, threads[row]) {
            (0, (thread, _)) => Cell::text(thread.label(&scene.run.trace)),
            (1, (_, &time)) => Cell::time(time),
            (_, (_, time)) => Cell::bar(time.share_of(longest), colors::KERNEL),
        };
        let columns = [Column::text("Ran on", 140.0), Column::time("Time"), bar];
        show_sorted(&mut self.threads, ui, "region threads", &columns, threads.len(), cell);
    }
}

fn sums(trace: &Trace, region: &Region) -> Vec<Sum> {
    let sum = |counter: CounterId| {
        let caveat = region.entries.iter().find_map(|&entry| trace.counters[counter].caveat(entry));
        Sum { counter, value: region.value(trace, counter), caveat: caveat.map(str::to_owned) }
    };
    trace.counters.counter_ids().map(sum).filter(|sum| sum.value.is_some() || sum.caveat.is_some()).collect()
}

/// Paints a title at the top of `rect`, and returns the rest.
fn titled(ui: &mut Ui, rect: Rect, title: &str) -> Ui {
    let (top, rest) = rect.split_top_bottom_at_y((rect.top() + TITLE_HEIGHT).min(rect.bottom()));
    text_in(ui.painter(), top.shrink2(vec2(13.0, 0.0)), Align::Min, title, &theme::strong(13.0), palette(ui).text);
    ui.new_child(UiBuilder::new().max_rect(rest))
}

fn show_sorted(
    grid: &mut Grid,
    ui: &mut Ui,
    name: &str,
    columns: &[Column],
    rows: usize,
    cell: impl Fn(usize, usize) -> Cell,
) {
    let order = grid.arrange(columns, rows, "", &cell);
    grid.show(ui, name, &Contents { columns, rows, selected: None, cell: &|row, column| cell(order[row], column) });
}
