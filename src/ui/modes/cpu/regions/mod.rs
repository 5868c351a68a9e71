//! The Regions pane: a CPU program's regions as a tree, and below it the chosen one's counters and threads.

mod chosen;

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{Rect, Stroke, Ui, UiBuilder};

use crate::analysis::cpu::regions::Regions;
use crate::analysis::tables::regions::{self, RegionsTable};
use crate::base::jobs::Cached;
use crate::base::{Span, units};
use crate::ui::kit::colors;
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{from_right, placeholder};
use crate::ui::state::{Action, Scene};
use crate::ui::table::controls;
use crate::ui::table::grid::{Cell, Column, ROW_HEIGHT};
use crate::ui::table::pane::TablePane;
use crate::ui::table::view::{Look, Picture, TableView};

/// In a pane lower than this, the chosen region's details go beside the tree.
const TALL: f32 = 420.0;

pub struct RegionsPane {
    pane: TablePane,
    /// A row of the table, whose first is the longest region.
    chosen: usize,
    heading: Cached<(), String>,
    details: chosen::Details,
}

impl Default for RegionsPane {
    fn default() -> Self {
        let pane = TablePane::new(&regions::SPEC, TableView::default());
        Self { pane, chosen: 0, heading: Cached::default(), details: chosen::Details::default() }
    }
}

impl RegionsPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let Some(mut prepared) = self.pane.prepare(scene, Span::ALL) else {
            return placeholder(ui, &self.pane.status());
        };
        let arranged = Arc::clone(&prepared.arranged);
        let Some(RegionsTable { rows: regions, .. }) = arranged.table().downcast() else { return };
        let Some(chosen) = regions.get(self.chosen) else { return placeholder(ui, self.pane.spec.when_empty) };
        let run = Arc::clone(&scene.run.analysis);
        let heading = self.heading.get(&scene.services.jobs, &(), move |progress| Ok(heading(&*run.get(progress)?)));
        controls::toolbar(ui, |ui| {
            ui.weak(heading.as_deref().map_or("", String::as_str));
            from_right(ui, |ui| self.pane.view.copy_and_filter(ui, self.pane.spec.id, &arranged));
        });

        let rect = ui.available_rect_before_wrap();
        let (tree, details) = split(ui, rect, regions.len());
        let bar = |row: usize| match (regions[row].time, regions[0].time) {
            (Some(time), Some(longest)) => Cell::bar(time.share_of(longest), colors::KERNEL),
            _ => Cell::default(),
        };
        let bars = [Picture { column: Column::picture("", 110.0), before: "self_ns", cell: &bar }];
        let style = |row: usize, column: usize, cell: &mut Cell| {
            if let Some(spread) = regions::describe_spread(&regions[row], &arranged.table().columns()[column].key) {
                cell.tooltip = Some(spread);
            }
        };
        let pictures = if regions.len() > 1 { &bars[..] } else { &[] };
        let look = Look { pictures, style: Some(&style), folds_by_arrow: true, ..Look::default() };
        prepared.selected = Some(self.chosen);
        let outcome =
            self.pane.grid(&mut ui.new_child(UiBuilder::new().max_rect(tree)), scene, &prepared, look, actions);
        self.details.show(ui, details, scene, chosen);
        ui.advance_cursor_after_rect(rect);
        if let Some(row) = outcome.chosen {
            self.chosen = row;
            ui.ctx().request_repaint();
        }
    }
}

fn heading(regions: &Regions) -> String {
    let threads: BTreeSet<_> = regions.list.iter().flat_map(|region| region.time_by_thread.keys()).collect();
    let ranks = threads.iter().map(|thread| thread.process).collect::<BTreeSet<_>>().len();
    let mut phrases = vec![units::counted(regions.list.len(), "region")];
    if ranks > 1 {
        phrases.push(units::counted(ranks, "rank"));
    }
    if threads.len() > ranks {
        phrases.push(units::counted(threads.len(), "thread"));
    }
    if threads.len() > 1 {
        phrases.push("times are summed over them".to_owned());
    }
    phrases.join(" · ")
}

/// The room for the tree and for the details, with a line between them.
fn split(ui: &Ui, rect: Rect, regions: usize) -> (Rect, Rect) {
    let line = Stroke::new(1.0, palette(ui).line);
    if rect.height() < TALL {
        let (tree, details) = rect.split_left_right_at_fraction(0.45);
        ui.painter().vline(details.left(), rect.y_range(), line);
        return (tree, details);
    }
    let height = ((regions + 2) as f32 * ROW_HEIGHT).min(rect.height() * 0.55).round();
    let (tree, details) = rect.split_top_bottom_at_y(rect.top() + height);
    ui.painter().hline(rect.x_range(), details.top(), line);
    (tree, details)
}
