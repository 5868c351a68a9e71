//! "What changed": the rows by time gained or lost, with a closer look at the selected one beside them.

use std::sync::Arc;

use egui::{CentralPanel, Color32, Frame, Panel, Rect, RichText, Ui, vec2};

use super::detail::Detail;
use crate::analysis::compare::{RUN_NAMES, Row, Section, Verdict, words};
use crate::base::Nanos;
use crate::base::jobs::Cached;
use crate::model::Kind;
use crate::ui::kit::theme::{Palette, palette};
use crate::ui::kit::widgets::{from_right, placeholder, segmented};
use crate::ui::modes::compare::{Action, Compared, Scene};
use crate::ui::table::controls;
use crate::ui::table::old_grid::{Cell, Column, Contents, Exact, Grid, Sort};

const TOTAL: &str = "Total";
const NAME_WIDTH: f32 = 170.0;
/// Names of over `LONG_NAME` letters get this much more room, if other columns can give way.
const LONG_NAME_WIDTH: f32 = 90.0;
const LONG_NAME: usize = 28;
/// What gives way when room is short, in order. The selected row's details have these figures too.
const DISPENSABLE: [&[Field]; 3] = [&[Field::PerStep], &[Field::Bar], &[Field::Typical(0), Field::Typical(1)]];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Name,
    Calls(usize),
    Typical(usize),
    Change,
    Bar,
    Total,
    PerStep,
    Verdict,
}

impl Field {
    fn column(self, typical: &str) -> Column {
        match self {
            Self::Name => Column::name("Name", NAME_WIDTH),
            Self::Calls(side) => Column::number(&format!("Calls {}", RUN_NAMES[side]), 64.0, ""),
            Self::Typical(side) => Column::time(&format!("{typical} {}", RUN_NAMES[side])),
            Self::Change => Column::number("Change per call", 122.0, "%")
                .help("For the same work: calls are compared by launch shape or size. ± is the 99% interval."),
            Self::Bar => Column::picture("", 104.0),
            Self::Total => Column::number(TOTAL, 84.0, "ns")
                .help("Time lost (+) or gained (−), over as many steps as the shorter run has. Sorts by size."),
            Self::PerStep => Column::number("Per step", 84.0, "ns").help("Time lost (+) or gained (−) in one step"),
            Self::Verdict => Column::text("Verdict", 134.0).help("On one call; then what else explains the total"),
        }
    }
}

/// The rows on show, in their order.
struct Listing {
    compared: Arc<Compared>,
    sections: Vec<(Section, &'static str)>,
    fields: Vec<Field>,
    columns: Vec<Column>,
    order: Vec<usize>,
    /// The most that a listed row gained and lost, for the scale of the bars.
    extremes: [Nanos; 2],
    has_long_names: bool,
}

#[derive(Clone, PartialEq)]
struct Choice {
    generation: u64,
    section: Section,
    filter: String,
    sort: Option<Sort>,
}

impl Listing {
    fn of(compared: Arc<Compared>, choice: &Choice, colors: &Palette) -> Self {
        let (comparison, filter) = (&compared.comparison, choice.filter.trim().to_lowercase());
        let rows = &comparison.rows;
        let has_rows = |section: &Section| rows.iter().any(|row| row.section() == *section);
        let sections = Section::ALL.into_iter().filter(has_rows).map(|section| (section, section.label())).collect();
        let mut fields = vec![Field::Name, Field::Calls(0), Field::Calls(1), Field::Typical(0), Field::Typical(1)];
        fields.extend([Field::Change, Field::Bar, Field::Total]);
        fields.extend(comparison.steps.as_ref().map(|_| Field::PerStep).into_iter().chain([Field::Verdict]));
        let typical = words::typical_title(comparison);
        let columns = fields.iter().map(|field| field.column(typical)).collect();

        let holds = |text: &str| text.to_lowercase().contains(&filter);
        let passes = |row: &Row| holds(&words::verdict(row)) || row.groups.iter().flatten().any(|it| holds(&it.name));
        let is_listed = |&at: &usize| rows[at].section() == choice.section && (filter.is_empty() || passes(&rows[at]));
        let order: Vec<usize> = (0..rows.len()).filter(is_listed).collect();
        let most = |sign: i64| Nanos(order.iter().map(|&at| sign * rows[at].lost.0).fold(0, i64::max));
        let extremes = [most(-1), most(1)];
        let has_long_names = order.iter().take(20).any(|&at| rows[at].label().len() > LONG_NAME);
        let mut listing = Self { compared, sections, fields, columns, order, extremes, has_long_names };
        choice.sort.iter().for_each(|sort| listing.sort(sort, colors));
        listing
    }

    /// The columns that fit into `width`, so that the verdict is never out of sight.
    fn fitted(&self, width: f32) -> (Vec<Field>, Vec<Column>) {
        let mut shown: Vec<(Field, Column)> = self.fields.iter().copied().zip(self.columns.iter().cloned()).collect();
        for (round, fields) in DISPENSABLE.iter().enumerate() {
            let extra = if self.has_long_names && round == 0 { LONG_NAME_WIDTH } else { 0.0 };
            if shown.iter().map(|column| column.1.width).sum::<f32>() + extra > width {
                shown.retain(|column| !fields.contains(&column.0));
            }
        }
        shown.into_iter().unzip()
    }

    fn sort(&mut self, sort: &Sort, colors: &Palette) {
        match self.columns.iter().position(|column| column.title == sort.column).map(|at| self.fields[at]) {
            Some(Field::Total) if !sort.descending => self.order.reverse(),
            Some(Field::Total) | None => {}
            Some(field) => {
                let mut keyed: Vec<_> = self.order.iter().map(|&row| (self.cell(row, field, colors), row)).collect();
                keyed.sort_by(|a, b| sort.apply(a.0.order(&b.0)));
                self.order = keyed.into_iter().map(|(_, row)| row).collect();
            }
        }
    }

    fn cell(&self, row: usize, field: Field, colors: &Palette) -> Cell {
        let (comparison, row) = (&self.compared.comparison, &self.compared.comparison.rows[row]);
        let signed = |time: Nanos| Cell { text: words::signed_time(time), ..Cell::time(time) };
        match field {
            Field::Name => Cell::name(&row.label(), row.name(), swatch(&self.compared, row)),
            Field::Calls(side) => {
                row.groups[side].as_ref().map_or_else(Cell::missing, |it| Cell::count(it.stats.count))
            }
            Field::Typical(side) => Cell::time(row.typical()[side]),
            Field::Change => row.estimate.map_or_else(Cell::missing, |(estimate, _)| Cell {
                tooltip: Some(words::reason(row, comparison.noise)),
                ..Cell::number(words::row_change(row), Exact::Real(estimate.change() * 100.0))
            }),
            Field::Bar => self.bar(row.lost, bar_color(row, colors)),
            Field::Total => Cell { tooltip: Some(words::split(row)), ..signed(row.lost) },
            Field::PerStep => row.per_step.map_or_else(Cell::missing, |[a, b]| signed(b - a)),
            Field::Verdict => Cell {
                tooltip: Some(words::reason(row, comparison.noise)),
                ..Cell::text(words::verdict(row)).colored(verdict_color(row.verdict, colors))
            },
        }
    }

    /// Gains go left of a common line, losses right.
    fn bar(&self, lost: Nanos, color: Color32) -> Cell {
        let whole = self.extremes[0] + self.extremes[1];
        let zero = if whole == Nanos::ZERO { 0.5 } else { self.extremes[0].share_of(whole) as f32 };
        let share = lost.share_of(whole) as f32;
        Cell::picture(move |painter, rect| {
            let rect = rect.shrink2(vec2(10.0, (rect.height() - 9.0) / 2.0));
            let (zero, length) = (rect.left() + zero * rect.width(), (share.abs() * rect.width()).max(1.5));
            let x = if share < 0.0 { zero - length..=zero } else { zero..=zero + length };
            painter.rect_filled(Rect::from_x_y_ranges(x, rect.y_range()), 2.0, color);
        })
    }
}

/// The colour that the row's events have in the timelines.
pub(super) fn swatch(compared: &Compared, row: &Row) -> Color32 {
    let color = |side: usize| {
        let (run, group) = (&compared.runs[side], row.groups[side].as_ref()?);
        Some(run.colors.of_name(group.kind, *group.names.first()?))
    };
    color(1).or_else(|| color(0)).unwrap_or_default()
}

pub(super) fn verdict_color(verdict: Verdict, colors: &Palette) -> Color32 {
    match verdict {
        Verdict::Slower => colors.bad,
        Verdict::Faster => colors.good,
        Verdict::Added | Verdict::Removed => colors.text,
        Verdict::Same | Verdict::Unsure => colors.weak,
    }
}

/// Grey unless the verdict and the total agree.
fn bar_color(row: &Row, colors: &Palette) -> Color32 {
    match (row.verdict, row.lost > Nanos::ZERO) {
        (Verdict::Slower, true) => colors.bad.gamma_multiply(0.85),
        (Verdict::Faster, false) => colors.good.gamma_multiply(0.85),
        _ => colors.weak.gamma_multiply(0.7),
    }
}

pub struct ChangesPane {
    grid: Grid,
    section: Section,
    filter: String,
    listing: Cached<Choice, Listing>,
    /// The selected row when last looked at, and whether it is still to be scrolled to.
    followed: (Option<(Kind, String)>, bool),
    detail: Detail,
}

impl Default for ChangesPane {
    fn default() -> Self {
        let (filter, listing, followed, detail) = Default::default();
        Self { grid: Grid::largest_first(TOTAL), section: Section::GpuWork, filter, listing, followed, detail }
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
        let (colors, comparison) = (palette(ui), &scene.compared.comparison);
        if scene.view.row != self.followed.0 {
            self.followed = (scene.view.row.clone(), true);
            self.section = scene.row.map_or(self.section, |row| comparison.rows[row].section());
        }
        let (section, filter, sort) = (self.section, self.filter.clone(), self.grid.sort.clone());
        let choice = Choice { generation: scene.generation, section, filter, sort };
        let (compared, wanted) = (Arc::clone(scene.compared), choice.clone());
        let Some(listing) =
            self.listing.get(&scene.services.jobs, &choice, move |_| Ok(Listing::of(compared, &wanted, colors)))
        else {
            return placeholder(ui, &self.listing.status());
        };
        // An outdated listing numbers its rows differently.
        let is_current = Arc::ptr_eq(&listing.compared, scene.compared);
        let selected = scene.row.filter(|_| is_current).and_then(|row| listing.order.iter().position(|&at| at == row));
        if self.listing.is_for(&choice) && std::mem::take(&mut self.followed.1) {
            selected.into_iter().for_each(|position| self.grid.reveal(position));
        }
        let (fields, columns) = listing.fitted(ui.available_width() - 12.0);
        let cell = |position: usize, column: usize| listing.cell(listing.order[position], fields[column], colors);
        let contents = Contents { columns: &columns, rows: listing.order.len(), selected, cell: &cell };
        controls::toolbar(ui, |ui| {
            if listing.sections.len() > 1 || listing.order.is_empty() {
                segmented(ui, &mut self.section, &listing.sections);
            }
            from_right(ui, |ui| {
                controls::copy_and_filter(ui, &contents, &mut self.filter);
                let note = RichText::new(words::steps(comparison).unwrap_or_default()).size(11.5).weak();
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.add(egui::Label::new(note).truncate())
                });
            });
        });
        if listing.order.is_empty() {
            return placeholder(ui, controls::why_empty(&self.filter));
        }
        let chosen = self.grid.show(ui, "changes", &contents).chosen.filter(|_| is_current);
        actions.extend(chosen.map(|position| Action::SelectRow(listing.order[position])));
    }
}
