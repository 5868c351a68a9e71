//! "What changed": the rows by time gained or lost, with the details of the selected one beside them.

use std::sync::Arc;

use egui::{CentralPanel, Color32, Frame, Panel, Rect, Ui, vec2};

use super::detail::Detail;
use super::table::ComparisonTable;
use crate::analysis::compare::{Row, Section, Verdict, words};
use crate::analysis::tables::comparison::changes::{self, ChangesTable, SPEC};
use crate::base::Nanos;
use crate::base::jobs::Cached;
use crate::model::Kind;
use crate::table::Table;
use crate::ui::kit::theme::{Palette, palette};
use crate::ui::kit::widgets::{placeholder, segmented};
use crate::ui::modes::compare::{Action, Scene};
use crate::ui::table::controls;
use crate::ui::table::grid::{Cell, Column};
use crate::ui::table::view::{Arranged, Look, Picture, TableView};

const BAR_WIDTH: f32 = 104.0;
/// Names of over `LONG_NAME` letters get this much more room, if the time per step can give way.
const LONG_NAME_WIDTH: f32 = 70.0;
const LONG_NAME: usize = 28;
/// Only so many first rows count for the length of names.
const MEASURED_ROWS: usize = 20;

pub struct ChangesPane {
    table: ComparisonTable<Section>,
    section: Section,
    /// By the comparison's generation.
    sections: Cached<u64, Vec<(Section, &'static str)>>,
    /// The row that was selected in the last frame.
    followed: Option<(Kind, String)>,
    /// Whether the selected row is still to be scrolled to.
    must_reveal: bool,
    detail: Detail,
}

impl Default for ChangesPane {
    fn default() -> Self {
        Self {
            table: ComparisonTable::new(&SPEC, TableView::largest_first("lost_ns")),
            section: Section::GpuWork,
            sections: Cached::default(),
            followed: None,
            must_reveal: false,
            detail: Detail::default(),
        }
    }
}

impl ChangesPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        if scene.compared.comparison.rows.is_empty() {
            return placeholder(ui, "Neither run has anything to compare here");
        }
        let (frame, width) = (Frame::new().fill(palette(ui).canvas), ui.available_width());
        let panel = Panel::right("detail").frame(frame).resizable(true).default_size((width * 0.29).max(280.0));
        panel.size_range(240.0..=(width / 2.0).max(240.0)).show(ui, |ui| self.detail.show(ui, scene, actions));
        CentralPanel::default().frame(frame).show(ui, |ui| self.show_table(ui, scene, actions));
    }

    fn show_table(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let comparison = &scene.compared.comparison;
        if scene.view.row != self.followed {
            self.followed.clone_from(&scene.view.row);
            self.must_reveal = true;
            self.section = scene.row.map_or(self.section, |row| comparison.rows[row].section());
        }
        let section = self.section;
        let arranged = self.table.arrange(scene, section, move |compared, _| {
            Ok(Arc::new(changes::table(&compared.comparison, |row| row.section() == section)))
        });
        let Some(arranged) = arranged else { return self.table.show_status(ui) };
        let Some(table) = arranged.table().downcast::<ChangesTable>() else { return };
        // A table of an earlier comparison numbers its rows differently.
        let is_current = Arc::ptr_eq(&table.context, comparison);
        let selected = if is_current { scene.row.and_then(|row| table.rows.binary_search(&row).ok()) } else { None };
        if self.table.is_fresh(scene, section)
            && std::mem::take(&mut self.must_reveal)
            && let Some(row) = selected
        {
            self.table.view.reveal(&arranged, row);
        }
        controls::toolbar(ui, |ui| self.toolbar(ui, scene, &arranged));
        if arranged.listing.is_empty() {
            return self.table.show_empty(ui, &arranged);
        }

        let (colors, scale) = (palette(ui), BarScale::of(table));
        let row_at = |row: usize| &table.context.rows[table.rows[row]];
        let style = |row: usize, column: usize, cell: &mut Cell| match &*table.columns()[column].key {
            "name" if is_current => cell.swatch = scene.compared.color(row_at(row)),
            "estimate" | "verdict" => cell.tooltip = Some(words::reason(row_at(row), table.context.noise)),
            "lost_ns" => cell.tooltip = Some(words::split(row_at(row))),
            _ => {}
        };
        let bar = |row: usize| scale.bar(row_at(row).lost, bar_color(row_at(row), colors));
        let bars = [Picture { column: Column::picture("", BAR_WIDTH), before: "lost_ns", cell: &bar }];
        let pictures = if self.fit_columns(ui, &arranged) { &bars[..] } else { &[] };
        let look = Look { selected, style: Some(&style), pictures, ..Look::default() };
        if let Some(row) = self.table.view.show(ui, SPEC.id, &arranged, look).chosen
            && is_current
        {
            actions.push(Action::SelectRow(table.rows[row]));
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, scene: &Scene<'_>, arranged: &Arranged) {
        let comparison = Arc::clone(&scene.compared.comparison);
        let sections = self.sections.get(&scene.services.jobs, &scene.generation, move |_| {
            let has_rows = |section: &Section| comparison.rows.iter().any(|row| row.section() == *section);
            Ok(Section::ALL.into_iter().filter(has_rows).map(|section| (section, section.label())).collect())
        });
        if let Some(sections) = sections
            && (sections.len() > 1 || arranged.table().is_empty())
        {
            segmented(ui, &mut self.section, &sections);
        }
        self.table.finish_toolbar(ui, arranged, &words::steps(&scene.compared.comparison).unwrap_or_default());
    }

    /// Hides columns until the rest fit, so that the verdict is never out of sight. The selected row's details have
    /// their figures too. Returns whether there is room for the bars.
    fn fit_columns(&mut self, ui: &Ui, arranged: &Arranged) -> bool {
        let (table, hidden) = (arranged.table(), &mut self.table.view.hidden);
        let has_long_names = table.column("name").is_some_and(|name| {
            (0..table.len().min(MEASURED_ROWS)).any(|row| table.text(row, name).chars().count() > LONG_NAME)
        });
        let mut spare = ui.available_width() - arranged.width(ui) - BAR_WIDTH;
        hidden.clear();
        if spare < if has_long_names { LONG_NAME_WIDTH } else { 0.0 } {
            hidden.push("lost_per_step");
            spare += arranged.column_width(ui, "lost_per_step");
        }
        if spare + BAR_WIDTH < 0.0 {
            hidden.extend(["a_typical", "b_typical"]);
        }
        spare >= 0.0
    }
}

/// The most time that any row of a table gained and lost.
struct BarScale {
    gained: Nanos,
    lost: Nanos,
}

impl BarScale {
    fn of(table: &ChangesTable) -> Self {
        // The rows come by size, so the first of each sign is the largest.
        let times = || table.rows.iter().map(|&at| table.context.rows[at].lost);
        Self {
            gained: -times().find(|&time| time < Nanos::ZERO).unwrap_or_default(),
            lost: times().find(|&time| time > Nanos::ZERO).unwrap_or_default(),
        }
    }

    /// Gains go left of a common line, losses right.
    fn bar(&self, lost: Nanos, color: Color32) -> Cell {
        let whole = self.gained + self.lost;
        let zero = if whole == Nanos::ZERO { 0.5 } else { self.gained.share_of(whole) as f32 };
        let share = lost.share_of(whole) as f32;
        Cell::picture(move |painter, rect| {
            let rect = rect.shrink2(vec2(10.0, (rect.height() - 9.0) / 2.0));
            let (zero, length) = (rect.left() + zero * rect.width(), (share.abs() * rect.width()).max(1.5));
            let x = if share < 0.0 { zero - length..=zero } else { zero..=zero + length };
            painter.rect_filled(Rect::from_x_y_ranges(x, rect.y_range()), 2.0, color);
        })
    }
}

/// A bar is grey unless the verdict and the total agree.
fn bar_color(row: &Row, colors: &Palette) -> Color32 {
    match (row.verdict, row.lost > Nanos::ZERO) {
        (Verdict::Slower, true) => colors.bad.gamma_multiply(0.85),
        (Verdict::Faster, false) => colors.good.gamma_multiply(0.85),
        _ => colors.weak.gamma_multiply(0.7),
    }
}
