//! The Counters pane: launches or regions against counters, and below them a plot and the kernel page.

use std::sync::Arc;

use egui::{Rect, RichText, Stroke, Ui, UiBuilder, vec2};

use super::cells::{self, Field, Look};
use super::detail::Detail;
use super::listing::{Axes, Choice, Listing, group_of};
use super::{Focus, KernelPage, choose, drop_down, height_toggle};
use crate::analysis::kernels::counter_table::{CounterTable, Measure, Rows, Statistic};
use crate::base::jobs::Cached;
use crate::base::units;
use crate::model::{Quantity, SubjectKind, Trace};
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{from_right, placeholder, search_field, segmented, toggle};
use crate::ui::state::{Action, OpenRun, Pane, Scene};
use crate::ui::table::controls::toolbar;
use crate::ui::table::old_grid::{self, Cell, Contents, Grid, Outcome, ROW_HEIGHT};

/// A pane this tall has room for more below the table; a lower one puts the plot beside it.
const TALL: f32 = 440.0;
const DETAIL_HEIGHT: f32 = 170.0;
const DETAIL_WIDTH: f32 = 420.0;
/// Beside the kernel page, the table gets at most this share of the height.
const TABLE_SHARE: f32 = 0.36;

#[derive(Default)]
pub struct CountersPane {
    /// With counters across, and with counters down.
    grids: [Grid; 2],
    shape: Option<(Rows, Statistic)>,
    choice: Choice,
    picked: Option<Measure>,
    has_closed_plot: bool,
    table: Cached<(Rows, Statistic), CounterTable>,
    listing: Cached<Choice, Listing>,
    /// What was last in focus, and its row.
    followed: Option<(Focus, u64, Option<usize>)>,
    detail: Detail,
}

/// What a run opens on.
fn first_shape(trace: &Trace) -> (Rows, Statistic) {
    match trace.counters.subjects.first().map(|subject| subject.kind) {
        Some(SubjectKind::Region) => (Rows::Merged, Statistic::Total),
        Some(SubjectKind::Interval) => (Rows::Single, Statistic::Total),
        _ => (Rows::Merged, Statistic::Mean),
    }
}

impl CountersPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, page: &mut KernelPage, actions: &mut Vec<Action>) {
        let trace = &scene.run.trace;
        if trace.counters.is_empty() {
            return placeholder(ui, "This run has no counters. Open a counter file with it, as one run.");
        }
        let Some(listing) = self.listing(scene) else { return placeholder(ui, &self.table.status()) };
        let look = Look { run: scene.run, listing: &listing, colors: palette(ui) };
        let selected = self.follow(scene, &listing);
        let measure_at = |field: usize| if let Field::Measure(it) = listing.fields[field] { Some(it) } else { None };
        let cell = |row: usize, column: usize| match (listing.choice.axes, column) {
            (Axes::CountersAcross, _) => look.cell(listing.rows[row], listing.fields[column]),
            (Axes::CountersDown, 0) => measure_at(row).map(|it| look.counter_name(it)).unwrap_or_default(),
            (Axes::CountersDown, 1) => {
                Cell::text(measure_at(row).map_or("", |it| group_of(trace, it))).colored(look.colors.weak)
            }
            (Axes::CountersDown, _) => look.cell(listing.rows[column - 2], listing.fields[row]),
        };
        let picked = self.picked.and_then(|it| listing.fields.iter().position(|&field| field == Field::Measure(it)));
        let (rows, marked) = match listing.choice.axes {
            Axes::CountersAcross => (listing.rows.len(), selected),
            Axes::CountersDown => (listing.fields.len(), picked),
        };
        let contents = Contents { columns: &listing.columns, rows, selected: marked, cell: &cell };
        toolbar(ui, |ui| self.controls(ui, scene, &listing, &contents, selected, actions));
        if let Some(summary) = scene.run.join.summary() {
            crate::ui::kit::widgets::bar(ui, 20.0, palette(ui).canvas, |ui| {
                ui.label(RichText::new(summary).size(11.5).color(palette(ui).weak));
            });
        }

        // A page of nothing but commands to run is not worth the table's room.
        let telling = [Quantity::ComputeShare, Quantity::AchievedOccupancy].map(Measure::Quantity);
        let has_page = telling.iter().any(|measure| listing.table.measures.contains(measure))
            && listing.choice.axes == Axes::CountersAcross;
        let shown = self.picked.or_else(|| self.plot_by_default(ui, &listing, has_page));
        let areas = Areas::split(ui.available_rect_before_wrap(), rows, shown.is_some(), has_page);
        let mut inside = child(ui, "table", areas.table);
        if listing.rows.is_empty() || rows == 0 {
            placeholder(&mut inside, "Nothing matches the filter");
        } else {
            let outcome = self.grids[listing.choice.axes as usize].show(&mut inside, "counters", &contents);
            self.react(&outcome, scene, &listing, actions);
        }
        if let (Some(measure), Some(area)) = (shown, areas.detail) {
            let subjects = selected.map(|position| &listing.table.rows[listing.rows[position]].subjects[..]);
            let ui = &mut child(ui, "detail", area);
            if self.detail.show(ui, scene, measure, subjects.unwrap_or_default(), &mut self.choice.pinned) {
                (self.picked, self.has_closed_plot) = (None, true);
            }
        }
        if let Some(area) = areas.page {
            page.show_cards(&mut child(ui, "page", area), scene, actions);
        }
    }

    /// Without a kernel page, a tall pane has room to plot the first counter.
    fn plot_by_default(&self, ui: &Ui, listing: &Listing, has_page: bool) -> Option<Measure> {
        let has_room =
            !self.has_closed_plot && !has_page && ui.available_height() >= TALL && listing.positions.len() > 1;
        let counters = listing.table.measures.iter().copied().find(|&it| it != Measure::Duration);
        counters.filter(|_| has_room && listing.choice.axes == Axes::CountersAcross)
    }

    fn listing(&mut self, scene: &Scene<'_>) -> Option<Arc<Listing>> {
        let (run, shape) = (Arc::clone(scene.run), *self.shape.get_or_insert_with(|| first_shape(&scene.run.trace)));
        let table = self
            .table
            .get(&scene.services.jobs, &shape, move |_| Ok(CounterTable::new(&run.trace, shape.0, shape.1)))?;
        if table.kind != shape.0 {
            // Positions of rows belong to the table that is still being made.
            return self.listing.latest().cloned();
        }
        (self.choice.generation, self.choice.sort) = (self.table.generation(), self.grids[0].sort.clone());
        // Counters keep their groups' order when they run down.
        self.grids[Axes::CountersDown as usize].sort = None;
        let (run, choice) = (Arc::clone(scene.run), self.choice.clone());
        self.listing
            .get(&scene.services.jobs, &self.choice, move |progress| Listing::new(&run, table, choice, progress))
    }

    /// The position of the row that is in focus. A new one is scrolled to.
    fn follow(&mut self, scene: &Scene<'_>, listing: &Listing) -> Option<usize> {
        let (focus, generation) = (Focus::of(scene), self.listing.generation());
        match &self.followed {
            Some((old, made, position)) if *old == focus && *made == generation => *position,
            old => {
                let subjects = focus.subjects(scene.run);
                let position = subjects.iter().find_map(|id| listing.positions[id.index()]).map(|at| at as usize);
                if old.as_ref().is_none_or(|old| old.0 != focus) {
                    position.into_iter().for_each(|position| self.grids[0].reveal(position));
                }
                self.followed = Some((focus, generation, position));
                position
            }
        }
    }

    fn controls(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        listing: &Listing,
        contents: &Contents<'_>,
        selected: Option<usize>,
        actions: &mut Vec<Action>,
    ) {
        let trace = &scene.run.trace;
        let (before, [_, merged, single]) = (self.choice.clone(), cells::nouns(trace));
        let (mut rows, mut statistic) = self.shape.unwrap_or_else(|| first_shape(trace));
        if segmented(ui, &mut rows, &[(Rows::Merged, merged), (Rows::Single, single)]) {
            (self.choice.baseline, self.choice.folded) = Default::default();
        }
        if rows == Rows::Merged
            && (listing.table.rows.len() < listing.positions.len() || trace.counters.subjects[0].calls > 1)
        {
            use Statistic::{Max, Mean, Min, Total};
            segmented(ui, &mut statistic, &[(Min, "Min"), (Mean, "Mean"), (Max, "Max"), (Total, "Total")]);
        }
        self.choose_group(ui, listing);
        let mut is_turned = self.choice.axes == Axes::CountersDown;
        toggle(ui, &mut is_turned, "Swap axes").on_hover_text("A row for each counter");
        self.choice.axes = if is_turned { Axes::CountersDown } else { Axes::CountersAcross };
        let row = selected.map(|position| listing.rows[position]).filter(|_| listing.table.kind == rows);
        self.choose_baseline(ui, row);
        from_right(ui, |ui| {
            height_toggle(ui, scene, actions);
            old_grid::copy_button(ui, contents);
            let width = ((ui.available_width() - 16.0) / 2.0).clamp(70.0, 150.0);
            search_field(ui, &mut self.choice.counter_filter, "Find counters", vec2(width, 22.0));
            search_field(ui, &mut self.choice.row_filter, "Filter rows", vec2(width, 22.0));
        });
        if self.shape.replace((rows, statistic)) != Some((rows, statistic)) || self.choice != before {
            ui.ctx().request_repaint();
        }
    }

    fn choose_group(&mut self, ui: &mut Ui, listing: &Listing) {
        let all = format!("All {}", units::counted(listing.table.measures.len(), "counter"));
        let title = self.choice.group.clone().unwrap_or_else(|| all.clone());
        if listing.groups.len() > 1 {
            drop_down(ui, "Group", &title, |ui| {
                ui.selectable_value(&mut self.choice.group, None, all);
                for (group, size) in &listing.groups {
                    ui.selectable_value(&mut self.choice.group, Some(group.clone()), format!("{group} ({size})"));
                }
            });
        }
    }

    fn choose_baseline(&mut self, ui: &mut Ui, selected: Option<usize>) {
        let mut is_on = self.choice.baseline.is_some() && (selected.is_none() || selected == self.choice.baseline);
        let help = "Show how the other rows differ from the selected one";
        if (selected.is_some() || is_on) && toggle(ui, &mut is_on, "Baseline").on_hover_text(help).changed() {
            self.choice.baseline = selected.filter(|_| is_on);
        }
    }

    fn react(&mut self, outcome: &Outcome, scene: &Scene<'_>, listing: &Listing, actions: &mut Vec<Action>) {
        let (position, field) = match listing.choice.axes {
            Axes::CountersAcross => (outcome.chosen, outcome.clicked_column),
            Axes::CountersDown => (outcome.clicked_column.and_then(|column| column.checked_sub(2)), outcome.chosen),
        };
        let field = field.map(|field| listing.fields[field]);
        if let Some(Field::Measure(measure)) = field {
            self.picked = Some(measure);
            scene.services.context.request_repaint();
        }
        let Some(row) = position.map(|position| listing.rows[position]) else { return };
        let whole_row = &listing.table.rows[row];
        choose(scene.run, &whole_row.subjects, actions);
        if field == Some(Field::Name) && whole_row.has_children && !self.choice.folded.remove(&row) {
            self.choice.folded.insert(row);
        }
        if outcome.double_clicked.is_some()
            && scene.run.trace.counters[whole_row.subjects[0]].kind == SubjectKind::Launch
        {
            actions.extend([Action::ShowPane(Pane::Kernel), Action::HideTimeline(true)]);
        }
    }
}

struct Areas {
    table: Rect,
    detail: Option<Rect>,
    page: Option<Rect>,
}

impl Areas {
    fn split(whole: Rect, rows: usize, has_detail: bool, has_page: bool) -> Self {
        if whole.height() < TALL {
            let (table, detail) = whole.split_left_right_at_x(whole.right() - DETAIL_WIDTH.min(whole.width() / 2.0));
            return Self {
                table: if has_detail { table } else { whole },
                detail: has_detail.then_some(detail),
                page: None,
            };
        }
        let detail_height = if has_detail { DETAIL_HEIGHT } else { 0.0 };
        let needed = (rows.max(2) + 1) as f32 * ROW_HEIGHT + 12.0;
        let most = if has_page { whole.height() * TABLE_SHARE } else { whole.height() - detail_height };
        let height = if has_page || has_detail { needed.min(most) } else { most };
        let (table, rest) = whole.split_top_bottom_at_y((whole.top() + height).round());
        let (detail, page) =
            if has_page { rest.split_top_bottom_at_y(rest.top() + detail_height) } else { (rest, rest) };
        Self { table, detail: has_detail.then_some(detail), page: has_page.then_some(page) }
    }
}

/// A part of `ui`, set off by a line from what lies before it.
fn child(ui: &mut Ui, name: &str, rect: Rect) -> Ui {
    let (whole, line) = (ui.available_rect_before_wrap(), Stroke::new(1.0, palette(ui).line));
    if rect.top() > whole.top() {
        ui.painter().hline(rect.x_range(), rect.top() - 0.5, line);
    } else if rect.left() > whole.left() {
        ui.painter().vline(rect.left() - 0.5, rect.y_range(), line);
    }
    let mut child = ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect));
    child.shrink_clip_rect(rect);
    child
}
