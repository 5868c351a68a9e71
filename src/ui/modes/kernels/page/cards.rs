//! The cards that list figures: limiter, access patterns, memory, stalls, and the profiler's advice.

use egui::{Align, Rect, RichText, Role, Sense, Ui, vec2};

use super::collect::{Topic, hint};
use super::facts::{Facts, Traffic};
use crate::analysis::kernels::limiter::Fault;
use crate::base::units;
use crate::model::{Pipe, Quantity, Severity, Stall};
use crate::ui::kit::colors::{COPY, KERNEL};
use crate::ui::kit::plots::{meter, track};
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{named, text_in};

const STALLED: egui::Color32 = theme::rgb(0xeb9268);
const MAX_PIPES: usize = 3;
const MAX_STALLS: usize = 8;

pub fn percent(percent: f64) -> String {
    units::percent(percent / 100.0)
}

/// The load of some units or of a memory: the tenth that it lies in, where no more is known.
fn load(share: f64, facts: &Facts) -> String {
    let from = ((share / 10.0).ceil() - 1.0) * 10.0;
    if facts.has_tenths && share > 0.0 { format!("{from}–{}%", from + 10.0) } else { percent(share) }
}

pub fn limiter(ui: &mut Ui, facts: &Facts) {
    let Some(limiter) = &facts.limiter else { return hint(ui, facts, "Compute and memory load", Topic::Limiter) };
    ui.label(RichText::new(limiter.bound.label()).font(theme::strong(17.0)));
    ui.label(&limiter.reason);
    ui.add_space(2.0);
    meter(ui, "Compute", limiter.compute / 100.0, &percent(limiter.compute), KERNEL)
        .on_hover_text(Quantity::ComputeShare.about());
    // Some profilers count the load and store units as memory.
    let is_part = |pipe: &&(Pipe, f64)| pipe.1 >= 1.0 && (pipe.0 != Pipe::LoadStore || pipe.1 <= limiter.compute);
    for &(pipe, share) in facts.pipes.iter().filter(is_part).take(MAX_PIPES) {
        meter(ui, &format!("    {}", pipe.label()), share / 100.0, &load(share, facts), KERNEL.gamma_multiply(0.5))
            .on_hover_text(Quantity::PipeShare(pipe).about());
    }
    meter(ui, "Memory", limiter.memory / 100.0, &load(limiter.memory, facts), COPY)
        .on_hover_text(Quantity::MemoryShare.about());
}

pub fn patterns(ui: &mut Ui, facts: &Facts) {
    if facts.patterns.is_empty() {
        return hint(ui, facts, "Coalescing and divergence", Topic::Patterns);
    }
    let colors = palette(ui);
    for pattern in &facts.patterns {
        let label = match pattern.quantity {
            Quantity::LoadEfficiency => "Global loads",
            Quantity::StoreEfficiency => "Global stores",
            Quantity::BankConflicts => "Bank conflicts",
            Quantity::WarpEfficiency => "Warp execution efficiency",
            _ => "Divergence",
        };
        let label = pattern.fault.map_or(label, Fault::label);
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 28.0), Sense::hover());
        let (above, below) = rect.split_top_bottom_at_y(rect.top() + 16.0);
        let (font, color) = match pattern.fault {
            Some(_) => (theme::strong(12.5), colors.warning),
            None => (theme::body(), colors.weak),
        };
        let used = text_in(ui.painter(), above, Align::Min, label, &font, color);
        let rest = above.with_min_x(used.right() + 8.0);
        text_in(ui.painter(), rest, Align::Max, &pattern.reading, &theme::body(), colors.text);
        let fill = if pattern.fault.is_some() { colors.warning } else { KERNEL };
        track(ui, below.shrink2(vec2(0.0, 3.0)), pattern.percent / 100.0, fill);
        named(response, Role::Label, &format!("{label}: {}", pattern.reading)).on_hover_text(pattern.quantity.about());
    }
}

pub fn memory(ui: &mut Ui, facts: &Facts) {
    if facts.traffic.is_empty() {
        return hint(ui, facts, "Memory traffic", Topic::Memory);
    }
    let colors = palette(ui);
    for traffic in &facts.traffic {
        let (head, detail) = describe(traffic, facts);
        let height = if detail.is_empty() { 28.0 } else { 44.0 };
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        let line = |top: f32, height: f32| Rect::from_min_size(rect.min + vec2(0.0, top), vec2(rect.width(), height));
        let used =
            text_in(ui.painter(), line(0.0, 16.0), Align::Min, traffic.level.label(), &theme::body(), colors.text);
        text_in(
            ui.painter(),
            line(0.0, 16.0).with_min_x(used.right() + 8.0),
            Align::Max,
            &head,
            &theme::body(),
            colors.text,
        );
        if let Some(share) = traffic.of_peak {
            track(ui, line(19.0, 6.0), share / 100.0, COPY);
        }
        let below = line(if traffic.of_peak.is_some() { 27.0 } else { 18.0 }, 15.0);
        text_in(ui.painter(), below, Align::Min, &detail, &theme::small(), colors.weak);
        named(response, Role::Label, &format!("{}: {head}. {detail}", traffic.level.label()));
    }
}

fn describe(traffic: &Traffic, facts: &Facts) -> (String, String) {
    let join = |parts: &[Option<String>]| parts.iter().flatten().cloned().collect::<Vec<_>>().join(" · ");
    let bytes = |bytes: Option<f64>, what| bytes.map(|bytes| format!("{} {what}", units::bytes(bytes.round())));
    let rate = traffic.moved.zip(facts.nanoseconds.filter(|&time| time > 0.0)).map(|(moved, time)| moved / time * 1e9);
    let head = [
        rate.map(|rate| format!("{}/s", units::bytes(rate))),
        traffic.of_peak.map(|share| format!("{} of peak", load(share, facts))),
    ];
    let detail = [
        bytes(traffic.read, "read"),
        bytes(traffic.written, "written"),
        if traffic.read.is_none() { bytes(traffic.moved, "moved") } else { None },
        traffic.hit_rate.map(|share| format!("{} hits", percent(share))),
    ];
    (join(&head), join(&detail))
}

pub fn stalls(ui: &mut Ui, facts: &Facts) {
    if facts.stalls.is_empty() {
        return hint(ui, facts, "Stall reasons", Topic::Stalls);
    }
    let is_fine = |stall| matches!(stall, Stall::Issuing | Stall::NotSelected);
    for &(stall, share) in facts.stalls.iter().take(MAX_STALLS).filter(|stall| stall.1 >= 0.05) {
        let color = if is_fine(stall) { palette(ui).weak } else { STALLED };
        meter(ui, stall.label(), share / 100.0, &percent(share), color).on_hover_text(stall.about());
    }
    if let Some((stall, _)) = facts.stalls.iter().find(|stall| !is_fine(stall.0)) {
        ui.label(RichText::new(format!("{}: {}", stall.label(), stall.about())).small().color(palette(ui).weak));
    }
}

pub fn advice(ui: &mut Ui, facts: &Facts) {
    let colors = palette(ui);
    for advice in &facts.advice {
        let color = match advice.severity {
            Severity::Error => colors.bad,
            Severity::Warning => colors.warning,
            Severity::Note => colors.text,
        };
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            ui.label(RichText::new(&advice.title).font(theme::strong(12.5)).color(color));
            if let Some(speedup) = advice.speedup {
                ui.weak(format!("estimated gain {}", percent(speedup)));
            }
        });
        ui.add(egui::Label::new(&advice.text).wrap().selectable(true));
    }
}
