//! The chosen region's counters, and its time on each thread and rank.

use std::sync::Arc;

use egui::{Align, Rect, Stroke, Ui, UiBuilder, vec2};

use crate::analysis::cpu::region_details::{self, CountersTable, ThreadsTable};
use crate::analysis::cpu::regions::Region;
use crate::base::Nanos;
use crate::base::jobs::Cached;
use crate::model::SubjectId;
use crate::table::Table;
use crate::ui::kit::colors;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::text_in;
use crate::ui::state::Scene;
use crate::ui::table::grid::{Cell, Column};
use crate::ui::table::view::{Look, Picture, TableView};

const TITLE_HEIGHT: f32 = 32.0;

#[derive(Default)]
pub struct Details {
    counters: TableView,
    threads: TableView,
    /// By the region's first entry.
    tables: Cached<Option<SubjectId>, Tables>,
}

struct Tables {
    counters: Arc<dyn Table>,
    threads: Arc<dyn Table>,
}

impl Details {
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scene: &Scene<'_>, region: &Arc<Region>) {
        let (run, shared) = (Arc::clone(&scene.run.analysis), Arc::clone(region));
        let build = move |_: &_| {
            let counters = Arc::new(region_details::counters(&run, &shared));
            Ok(Tables { counters, threads: Arc::new(region_details::threads(&run, &shared)) })
        };
        let key = region.entries.first().copied();
        let Some(tables) = self.tables.get(&scene.services.jobs, &key, build) else { return };
        let name = &scene.run.trace[region.name];
        let mut counters = rect;
        if region.time_by_thread.len() > 1 {
            let threads;
            (counters, threads) = rect.split_left_right_at_fraction(0.64);
            ui.painter().vline(threads.left(), rect.y_range(), Stroke::new(1.0, palette(ui).line));
            self.show_threads(&mut titled(ui, threads, &format!("Time in “{name}”")), scene, &tables.threads);
        }
        self.show_counters(&mut titled(ui, counters, &format!("Counters of “{name}”")), scene, &tables.counters);
    }

    fn show_counters(&mut self, ui: &mut Ui, scene: &Scene<'_>, table: &Arc<dyn Table>) {
        let Some(arranged) = self.counters.arrange(&scene.services.jobs, table) else { return };
        let Some(sums) = arranged.table().downcast::<CountersTable>() else { return };
        let (colors, note) = (palette(ui), arranged.table().column("note"));
        let style = |row: usize, column, cell: &mut Cell| {
            if Some(column) == note {
                cell.color = Some(if sums.rows[row].caveat.is_some() { colors.warning } else { colors.weak });
            }
        };
        self.counters.show(ui, "region-counters", &arranged, Look { style: Some(&style), ..Look::default() });
    }

    fn show_threads(&mut self, ui: &mut Ui, scene: &Scene<'_>, table: &Arc<dyn Table>) {
        let Some(arranged) = self.threads.arrange(&scene.services.jobs, table) else { return };
        let Some(threads) = arranged.table().downcast::<ThreadsTable>() else { return };
        let longest = threads.rows.iter().map(|&(_, time)| time).max().unwrap_or(Nanos::ZERO);
        let bar = |row: usize| Cell::bar(threads.rows[row].1.share_of(longest), colors::KERNEL);
        let column = Column { stretches: true, ..Column::picture("", 40.0) };
        let pictures = [Picture { column, before: "", cell: &bar }];
        self.threads.show(ui, "region-threads", &arranged, Look { pictures: &pictures, ..Look::default() });
    }
}

/// Paints a title at the top of `rect`, and returns the rest.
fn titled(ui: &mut Ui, rect: Rect, title: &str) -> Ui {
    let (top, rest) = rect.split_top_bottom_at_y((rect.top() + TITLE_HEIGHT).min(rect.bottom()));
    text_in(ui.painter(), top.shrink2(vec2(13.0, 0.0)), Align::Min, title, &theme::strong(13.0), palette(ui).text);
    ui.new_child(UiBuilder::new().max_rect(rest))
}
