//! The Overview page: the headline, the time breakdown, and cards for what to fix, the steps and the top work.

use std::sync::Arc;

use egui::{Align, Layout, Rect, ScrollArea, Ui, UiBuilder, vec2};

use super::breakdown::BreakdownBar;
use super::devices;
use super::findings::FindingsCard;
use super::top::TopCard;
use super::topology::TopologyCard;
use crate::analysis::overview::Overview;
use crate::analysis::steps::{Phase, Step};
use crate::analysis::tables::{self, TableSpec};
use crate::base::jobs::Cached;
use crate::base::{Span, units};
use crate::ui::kit::widgets::{from_right, headline, link, page, page_tabs, placeholder, titled_card};
use crate::ui::modes::drawer::steps::show_plot;
use crate::ui::state::{Action, Extent, Mode, Scene};
use crate::ui::table::pane::TablePane;
use crate::ui::table::view::TableView;

const GAP: f32 = 14.0;
const TABS_WIDTH: f32 = 250.0;
/// The left column's share of the page.
const LEFT_SHARE: f32 = 0.6;
/// The plot of the steps grows with the findings beside it, within these heights.
const PLOT_HEIGHTS: (f32, f32) = (110.0, 260.0);
/// What a card of steps takes beside its plot.
const STEPS_CHROME: f32 = 76.0;
const TABLE_HEIGHT: f32 = 380.0;
/// A column is as tall as its cards make it.
const ENDLESS: f32 = 1e5;

#[derive(Default)]
pub struct OverviewPage {
    overview: Cached<Extent, Arc<Overview>>,
    breakdown: BreakdownBar,
    findings: FindingsCard,
    top: TopCard,
    topology: TopologyCard,
    /// For a file that times no work, its regions, counters or memory.
    table: Option<TablePane>,
}

impl OverviewPage {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, extent: Extent, actions: &mut Vec<Action>) {
        let run = Arc::clone(&scene.run.analysis);
        let work = move |progress: &_| extent.scope(&run, progress)?.get::<Overview>();
        let Some(overview) = self.overview.get(&scene.services.jobs, &extent, work) else {
            return placeholder(ui, &self.overview.status());
        };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            page().show(ui, |ui| {
                ui.set_width(ui.available_width());
                header(ui, scene, &overview.headline, &overview.details, actions);
                self.breakdown.show(ui, scene, &overview, actions);
                self.cards(ui, scene, &overview, actions);
                self.topology.show(ui, scene, extent);
            });
        });
    }

    fn cards(&mut self, ui: &mut Ui, scene: &Scene<'_>, overview: &Overview, actions: &mut Vec<Action>) {
        ui.add_space(8.0);
        let whole = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), ENDLESS));
        let gpus = devices::card_height(scene);
        let has_side = !overview.steps.is_empty();
        let edge = if has_side { (whole.left() + whole.width() * LEFT_SHARE).round() } else { whole.right() };
        let mut left = ui.new_child(UiBuilder::new().id_salt("left").max_rect(whole.with_max_x(edge)));
        match &overview.diagnosis {
            Some(diagnosis) => self.findings.show(&mut left, scene, diagnosis, actions),
            None => self.work(&mut left, scene, overview, actions),
        }
        let mut bottom = left.min_rect().bottom();
        if has_side {
            let mut right = ui.new_child(UiBuilder::new().id_salt("right").max_rect(whole.with_min_x(edge + GAP)));
            let spare = bottom - whole.top() - STEPS_CHROME - if gpus > 0.0 { gpus + GAP } else { 0.0 };
            steps(&mut right, scene, &overview.steps, spare.clamp(PLOT_HEIGHTS.0, PLOT_HEIGHTS.1), actions);
            right.add_space(GAP - right.spacing().item_spacing.y);
            devices::card(&mut right, scene, &overview.busy_shares);
            bottom = bottom.max(right.min_rect().bottom());
        }
        ui.allocate_space(vec2(whole.width(), bottom - whole.top() + GAP - ui.spacing().item_spacing.y));
        if overview.diagnosis.is_some() {
            self.work(ui, scene, overview, actions);
            ui.add_space(GAP - ui.spacing().item_spacing.y);
        }
        if !has_side {
            devices::card(ui, scene, &overview.busy_shares);
        }
    }

    fn work(&mut self, ui: &mut Ui, scene: &Scene<'_>, overview: &Overview, actions: &mut Vec<Action>) {
        if !overview.top.is_empty() {
            return self.top.show(ui, scene, &overview.top, actions);
        }
        let specs: [&'static TableSpec; 3] = [&tables::regions::SPEC, &tables::counters::SPEC, &tables::memory::SPEC];
        let Some(spec) = specs.into_iter().find(|spec| scene.run.has_table(spec)) else { return };
        let table = self.table.get_or_insert_with(|| TablePane::new(spec, TableView::default()));
        ui.allocate_ui(vec2(ui.available_width(), TABLE_HEIGHT), |ui| table.show(ui, scene, Span::ALL, actions));
    }
}

/// The top of each of the mode's pages, with the tabs that choose among them.
pub fn header(ui: &mut Ui, scene: &Scene<'_>, title: &str, details: &str, actions: &mut Vec<Action>) {
    let whole = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), 26.0));
    let offered = Mode::Overview.panes().filter(|&(pane, _)| pane == scene.view.pane || pane.applies_to(scene.run));
    let pages: Vec<_> = offered.map(|(pane, title)| (pane, title.to_owned())).collect();
    let mut corner = ui.new_child(UiBuilder::new().max_rect(whole).layout(Layout::right_to_left(Align::Center)));
    actions.extend(page_tabs(&mut corner, scene.view.pane, &pages).map(Action::ShowPane));
    ui.scope(|ui| {
        ui.set_max_width((whole.width() - TABS_WIDTH).max(TABS_WIDTH));
        headline(ui, title, details);
    });
}

fn steps(ui: &mut Ui, scene: &Scene<'_>, steps: &[Step], plot_height: f32, actions: &mut Vec<Action>) {
    let chosen = titled_card(ui, "Steps", |ui| {
        let clicked = ui.allocate_ui(vec2(ui.available_width(), plot_height), |ui| show_plot(ui, scene, steps, None));
        let mut chosen = clicked.inner.map(|index| &steps[index]);
        let steady = || steps.iter().filter(|step| step.phase == Phase::Steady);
        ui.horizontal(|ui| {
            let others = steps.len() - steady().count();
            if others > 0 {
                ui.weak(format!("Paler: {} not steady", units::count(others as u64)));
            }
            let Some(slowest) = steady().max_by_key(|step| step.span.duration()) else { return };
            let number = tables::steps::shown_number(&scene.run.trace, slowest);
            let text = format!("Slowest: step {number}, {}", units::time(slowest.span.duration()));
            if from_right(ui, |ui| link(ui, &text)).clicked() {
                chosen = Some(slowest);
            }
        });
        chosen
    });
    if let Some(step) = chosen {
        actions.extend([Action::Select(step.range), Action::ZoomTo(step.span)]);
    }
}
