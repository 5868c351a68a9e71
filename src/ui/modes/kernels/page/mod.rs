//! The kernel page: why one kernel takes the time that it does.

mod cards;
mod collect;
mod facts;
mod lines;
mod occupancy;
mod roofline;

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Margin, Rect, RichText, ScrollArea, Sense, Shape, Ui, UiBuilder, vec2};

use self::facts::Facts;
use super::{Focus, choose, drop_down, height_toggle};
use crate::base::jobs::{Cached, Job};
use crate::model::EventGroup;
use crate::model::Kind;
use crate::ui::kit::services::Pick;
use crate::ui::kit::source;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{from_right, placeholder, swatch};
use crate::ui::state::{Action, Highlight, Scene};
use crate::ui::table::controls::toolbar;

const GAP: f32 = 10.0;
const CARD_MARGIN: f32 = 14.0;
/// A card is as tall as its contents make it.
const ENDLESS: f32 = 1e5;
const NARROWEST_CARD: f32 = 250.0;
/// The list of kernels to choose from stops here; the tables reach the rest.
const MAX_LISTED: usize = 200;

#[derive(Default)]
pub struct KernelPage {
    facts: Cached<(Focus, Option<PathBuf>), Option<Facts>>,
    picking: Option<Job<Vec<PathBuf>>>,
    lines: lines::Lines,
}

/// A title, and what draws below it.
type Card = (&'static str, fn(&mut Ui, &Facts));

impl KernelPage {
    /// Shows the page as a pane of its own.
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let facts = self.facts(scene);
        toolbar(ui, |ui| {
            if let Some(facts) = facts.as_deref().and_then(Option::as_ref) {
                drop_down(ui, "Kernel", &facts.title, |ui| list_kernels(ui, facts, scene, actions));
            }
            from_right(ui, |ui| height_toggle(ui, scene, actions));
        });
        self.show_cards(ui, scene, actions);
    }

    pub fn show_cards(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let Some(facts) = self.facts(scene) else { return placeholder(ui, &self.facts.status()) };
        let Some(facts) = &*facts else { return placeholder(ui, "This run has no kernel.") };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            egui::Frame::new().inner_margin(Margin::symmetric(14, 10)).show(ui, |ui| {
                ui.set_width(ui.available_width());
                heading(ui, facts);
                if facts.is_measured {
                    self.measured(ui, facts, scene, actions);
                } else {
                    simple_row(ui, facts, &[("Occupancy", occupancy::summary), ("Counters", collect::everything)]);
                    what_if(ui, facts);
                }
            });
        });
    }

    fn measured(&mut self, ui: &mut Ui, facts: &Facts, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let first: [Card; 3] =
            [("Limiter", cards::limiter), ("Occupancy", occupancy::summary), ("Access patterns", cards::patterns)];
        simple_row(ui, facts, &first);
        card_row(ui, &["Roofline", "Memory", "Stall reasons"], |ui, index| match index {
            0 => {
                let clicked = roofline::show(ui, facts, scene.run);
                let kernel = facts.kernels.iter().find(|kernel| Some(kernel.0) == clicked);
                if let Some((_, subjects)) = kernel {
                    choose(scene.run, subjects, actions);
                }
            }
            1 => cards::memory(ui, facts),
            _ => cards::stalls(ui, facts),
        });
        card_row(ui, &["Source lines"], |ui, _| {
            if self.lines.show(ui, &scene.services.jobs, facts, self.facts.generation()) && self.picking.is_none() {
                self.picking = Some(scene.services.pick(Pick::Folder));
            }
        });
        what_if(ui, facts);
        if !facts.advice.is_empty() {
            simple_row(ui, facts, &[("What the profiler's own rules say", cards::advice)]);
        }
    }

    fn facts(&mut self, scene: &Scene<'_>) -> Option<Arc<Option<Facts>>> {
        if let Some(picked) = self.picking.as_mut().and_then(Job::take) {
            self.picking = None;
            if let Some(folder) = picked.into_iter().flatten().next() {
                source::set_folder(&scene.services.context, folder);
            }
        }
        let key = (Focus::of(scene), source::folder(&scene.services.context));
        let (run, (focus, folder)) = (Arc::clone(scene.run), key.clone());
        self.facts.get(&scene.services.jobs, &key, move |_| Ok(Facts::new(&run, &focus, folder.as_deref())))
    }
}

fn list_kernels(ui: &mut Ui, facts: &Facts, scene: &Scene<'_>, actions: &mut Vec<Action>) {
    for (name, subjects) in facts.kernels.iter().take(MAX_LISTED) {
        let title: String = scene.run.trace.short_name(*name).chars().take(80).collect();
        if !ui.selectable_label(*name == facts.name, title).clicked() {
            continue;
        }
        if subjects.is_empty() {
            let key = EventGroup { kind: Kind::Kernel, name: *name, shape: None };
            actions.extend([Action::Select(None), Action::Highlight(Highlight::Row(key))]);
        } else {
            choose(scene.run, subjects, actions);
        }
    }
}

fn heading(ui: &mut Ui, facts: &Facts) {
    ui.horizontal_wrapped(|ui| {
        let (mark, _) = ui.allocate_exact_size(vec2(10.0, 18.0), Sense::hover());
        swatch(ui.painter(), mark.center(), facts.color);
        ui.label(RichText::new(&facts.title).font(theme::strong(15.0)));
        ui.label(RichText::new(&facts.subtitle).size(11.5).color(palette(ui).weak));
    });
}

fn what_if(ui: &mut Ui, facts: &Facts) {
    if facts.occupancy.is_some() {
        simple_row(ui, facts, &occupancy::WHAT_IF);
    }
}

fn simple_row(ui: &mut Ui, facts: &Facts, cards: &[Card]) {
    let titles: Vec<&str> = cards.iter().map(|card| card.0).collect();
    card_row(ui, &titles, |ui, index| cards[index].1(ui, facts));
}

/// Cards of equal height side by side, or one below the other where they would be too narrow.
fn card_row(ui: &mut Ui, titles: &[&str], mut contents: impl FnMut(&mut Ui, usize)) {
    let across = if ui.available_width() / titles.len() as f32 >= NARROWEST_CARD { titles.len() } else { 1 };
    let width = (ui.available_width() + GAP) / across as f32 - GAP;
    for (line, titles) in titles.chunks(across).enumerate() {
        let (origin, mut height) = (ui.cursor().min, 0.0f32);
        let backgrounds: Vec<_> = titles.iter().map(|_| ui.painter().add(Shape::Noop)).collect();
        let corner = |index: usize| origin + vec2((width + GAP) * index as f32, 0.0);
        for (index, title) in titles.iter().enumerate() {
            let inside = Rect::from_min_size(corner(index), vec2(width, ENDLESS)).shrink2(vec2(CARD_MARGIN, 0.0));
            let mut card = ui.new_child(UiBuilder::new().id_salt(title).max_rect(inside.with_min_y(origin.y + 11.0)));
            card.label(RichText::new(*title).font(theme::strong(11.0)).color(palette(ui).weak));
            contents(&mut card, line * across + index);
            height = height.max(card.min_rect().bottom() + 12.0 - origin.y);
        }
        for (index, background) in backgrounds.into_iter().enumerate() {
            let rect = Rect::from_min_size(corner(index), vec2(width, height));
            ui.painter().set(background, Shape::rect_filled(rect, 10.0, palette(ui).panel));
        }
        ui.allocate_space(vec2(ui.available_width(), height + GAP - ui.spacing().item_spacing.y));
    }
}
