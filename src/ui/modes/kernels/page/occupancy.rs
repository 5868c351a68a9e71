//! The cards on occupancy: what limits it, and what other settings would give.

use egui::{RichText, Stroke, Ui};

use super::Card;
use super::cards::percent;
use super::collect::{Topic, hint};
use super::facts::Facts;
use crate::analysis::kernels::occupancy::{Knob, Resource};
use crate::base::units;
use crate::model::Quantity;
use crate::ui::kit::colors::KERNEL;
use crate::ui::kit::plots::{Frame, meter};
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::fact;

pub const WHAT_IF: [Card; 3] = [
    ("Occupancy by threads a block", |ui, facts| curve(ui, facts, Knob::ThreadsPerBlock)),
    ("Occupancy by registers a thread", |ui, facts| curve(ui, facts, Knob::RegistersPerThread)),
    ("Occupancy by shared memory a block", |ui, facts| curve(ui, facts, Knob::SharedBytesPerBlock)),
];

pub fn summary(ui: &mut Ui, facts: &Facts) {
    for (label, value, quantity, color) in [
        ("Theoretical", facts.theoretical_occupancy, Quantity::TheoreticalOccupancy, KERNEL.gamma_multiply(0.5)),
        ("Achieved", facts.achieved_occupancy, Quantity::AchievedOccupancy, KERNEL),
    ] {
        if let Some(value) = value {
            meter(ui, label, value / 100.0, &percent(value), color).on_hover_text(quantity.about());
        }
    }
    if let Some(occupancy) = &facts.occupancy {
        let (blocks, most) = (units::counted(occupancy.blocks() as usize, "block"), occupancy.architecture.warps);
        let limit =
            occupancy.limiter().map(|it| format!(", limited by {}", it.label().to_lowercase())).unwrap_or_default();
        ui.label(format!("A multiprocessor holds {blocks}: {} of its {most} warps{limit}.", occupancy.warps()));
        for (resource, room) in Resource::ALL.into_iter().filter_map(|it| Some((it, occupancy.room(it)?))) {
            fact(ui, resource.label(), &format!("room for {}", units::counted(room as usize, "block")));
        }
        if let Some(waves) = occupancy.waves().filter(|&waves| waves < 1.0) {
            let text = format!("The grid fills only {} of the GPU.", units::percent(waves));
            ui.label(RichText::new(text).color(palette(ui).warning));
        }
    } else if facts.theoretical_occupancy.is_none() {
        ui.weak("Computing it takes the block size, the registers and the generation of an NVIDIA GPU.");
    }
    if facts.is_measured && facts.achieved_occupancy.is_none() {
        hint(ui, facts, "Achieved occupancy", Topic::Occupancy);
    }
}

fn curve(ui: &mut Ui, facts: &Facts, knob: Knob) {
    let Some(occupancy) = &facts.occupancy else { return };
    let points = occupancy.what_if(knob);
    let Some(last) = points.last().map(|point| point.0).filter(|&last| last > 0) else { return };
    let spell = |setting: u32| match knob {
        Knob::SharedBytesPerBlock => units::bytes(setting.into()),
        _ => units::count(setting.into()),
    };
    let now = occupancy.setting(knob);
    let caption = format!("Now {}: {}", spell(now), percent(occupancy.percent()));
    let frame = Frame::new(ui, &caption, 124.0, 36.0);
    for (level, label) in [(0.0, "0%"), (0.5, "50%"), (1.0, "100%")] {
        frame.level(level, label);
    }
    let place = |setting: u32, percent: f64| frame.at((f64::from(setting) / f64::from(last)).min(1.0), percent / 100.0);
    frame.tick(0.0, "0");
    frame.tick(0.5, &caption);
    frame.tick(1.0, &spell(last));
    // A setting's occupancy holds from just above the setting before it.
    let steps = points.windows(2).flat_map(|pair| [place(pair[0].0, pair[1].1), place(pair[1].0, pair[1].1)]);
    let mut corners: Vec<_> = points.first().map(|first| place(first.0, first.1)).into_iter().chain(steps).collect();
    corners.dedup();
    frame.painter.line(corners, Stroke::new(1.6, KERNEL));
    frame.painter.circle(place(now, occupancy.percent()), 4.5, palette(ui).accent, Stroke::new(1.5, palette(ui).panel));
    let hovered = frame.hovered_x().and_then(|x| points.iter().find(|point| f64::from(point.0) >= x * f64::from(last)));
    if let Some(&(setting, value)) = hovered {
        frame.painter.circle_filled(place(setting, value), 3.0, palette(ui).text);
        frame.response.clone().on_hover_text_at_pointer(format!("With {}: {}", spell(setting), percent(value)));
    }
}
