//! The Regions pane: a CPU program's regions as a tree, and below it the chosen one's counters and threads.

mod chosen;
mod table;

use std::collections::BTreeSet;
use std::sync::Arc;

use egui::{Rect, Stroke, Ui, UiBuilder};

use self::table::{Field, Fold};
use crate::analysis::cpu::regions::Regions;
use crate::base::jobs::Cached;
use crate::base::units;
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{from_right, placeholder};
use crate::ui::state::Scene;
use crate::ui::table::controls;
use crate::ui::table::old_grid::{Cell, Column, Contents, Grid, ROW_HEIGHT, Sort};

/// In a pane lower than this, the chosen region's details go beside the tree.
const TALL: f32 = 420.0;

/// The filter, the sort and the folded regions.
type OrderKey = (String, Option<Sort>, BTreeSet<usize>);

#[derive(Default)]
pub struct RegionsPane {
    grid: Grid,
    filter: String,
    folded: BTreeSet<usize>,
    /// A position in the list of regions, whose first is the longest.
    chosen: usize,
    regions: Cached<(), (Regions, Vec<Field>, String)>,
    order: Option<(OrderKey, Vec<usize>)>,
    details: chosen::Details,
}

impl RegionsPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>) {
        let run = Arc::clone(scene.run);
        let Some(found) = self.regions.get(&scene.services.jobs, &(), move |_| {
            let regions = Regions::of(&run.trace);
            let (fields, heading) = (Field::all_for(&regions), heading(&regions));
            Ok((regions, fields, heading))
        }) else {
            return placeholder(ui, &self.regions.status());
        };
        let (regions, fields, heading) = &*found;
        let Some(chosen) = regions.list.get(self.chosen) else {
            return placeholder(ui, "This run has no regions. They come from PAPI and perf stat.");
        };
        let columns: Vec<Column> = fields.iter().map(|field| field.column()).collect();
        let (folded, weak) = (self.folded.clone(), palette(ui).weak);
        let cell = |region: usize, column: usize| {
            let fold = if folded.contains(&region) { Fold::Closed } else { Fold::Open };
            fields[column].cell(scene, regions, region, fold, weak)
        };
        let key = (self.filter.clone(), self.grid.sort.clone(), self.folded.clone());
        let order = match self.order.take() {
            Some((old_key, order)) if old_key == key => order,
            _ => self.arrange(regions, &columns, cell),
        };
        let cell = |row: usize, column| cell(order[row], column);
        let selected = order.iter().position(|&region| region == self.chosen);
        let contents = Contents { columns: &columns, rows: order.len(), selected, cell: &cell };
        controls::toolbar(ui, |ui| {
            ui.weak(heading);
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.filter));
        });

        let rect = ui.available_rect_before_wrap();
        let (tree, details) = split(ui, rect, regions.list.len());
        let outcome = self.grid.show(&mut ui.new_child(UiBuilder::new().max_rect(tree)), "regions", &contents);
        self.details.show(ui, details, scene, chosen);
        ui.advance_cursor_after_rect(rect);
        if let Some(region) = outcome.chosen.map(|row| order[row]) {
            let arrow = tree.left() + table::arrow_offset(&regions.list[region]);
            let is_on_arrow = ui.ctx().pointer_interact_pos().is_some_and(|pointer| (pointer.x - arrow).abs() < 12.0);
            let folds = outcome.double_clicked.is_some() || (outcome.clicked_column == Some(0) && is_on_arrow);
            if folds && !self.folded.remove(&region) {
                self.folded.insert(region);
            }
            self.chosen = region;
            ui.ctx().request_repaint();
        }
        self.order = Some((key, order));
    }

    /// The regions to show: siblings in the header's order, and with a filter its matches and what is around them.
    fn arrange(&self, regions: &Regions, columns: &[Column], cell: impl Fn(usize, usize) -> Cell) -> Vec<usize> {
        let count = regions.list.len();
        let mut is_shown = vec![false; count];
        for found in self.grid.arrange(&columns[..1], count, &self.filter, &cell) {
            let around = std::iter::successors(Some(found), |&region| regions.list[region].parent);
            let hidden: Vec<usize> = around.take_while(|&region| !is_shown[region]).collect();
            hidden.into_iter().for_each(|region| is_shown[region] = true);
        }
        // The regions at the top are listed after the last region's children.
        let mut children = vec![Vec::new(); count + 1];
        for region in self.grid.arrange(columns, count, "", &cell).into_iter().rev().filter(|&it| is_shown[it]) {
            children[regions.list[region].parent.unwrap_or(count)].push(region);
        }
        let (mut order, mut pending) = (Vec::new(), std::mem::take(&mut children[count]));
        while let Some(region) = pending.pop() {
            order.push(region);
            if !self.folded.contains(&region) || !self.filter.is_empty() {
                pending.append(&mut children[region]);
            }
        }
        order
    }
}

fn heading(regions: &Regions) -> String {
    let threads: BTreeSet<_> = regions.list.iter().flat_map(|region| region.time_by_thread.keys()).collect();
    let ranks = threads.iter().map(|thread| thread.process).collect::<BTreeSet<_>>().len();
    let mut parts = vec![units::counted(regions.list.len(), "region")];
    parts.extend((ranks > 1).then(|| units::counted(ranks, "rank")));
    parts.extend((threads.len() > ranks).then(|| units::counted(threads.len(), "thread")));
    parts.extend((threads.len() > 1).then(|| "times are summed over them".to_owned()));
    parts.join(" · ")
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
