//! The bar under the headline: what the GPU did with the time, or what lies on the critical path.

use std::sync::Arc;

use egui::{Align, Color32, Layout, Rect, Role, Sense, Ui, UiBuilder, vec2};

use crate::analysis::execution::Activity;
use crate::analysis::execution::breakdown::TimeCategory;
use crate::analysis::execution::critical_path::CriticalPath;
use crate::analysis::overview::Overview;
use crate::base::{Nanos, Span, units};
use crate::model::EventId;
use crate::ui::kit::colors;
use crate::ui::kit::names::name_in;
use crate::ui::kit::theme::{self, palette, rgb};
use crate::ui::kit::widgets::{from_right, line, link, named, segmented, swatch, text_in};
use crate::ui::state::{Action, Evidence, Highlight, Mode, Scene};

/// The rest of the path's names share one entry.
const MAX_NAMES: usize = 9;
const BAR_HEIGHT: f32 = 26.0;
const WIDEST_LABEL: f32 = 220.0;
/// A term of less than this share has no entry in the legend.
const LEAST_LISTED: f64 = 0.002;
const PATH_HELP: &str =
    "The chain of activity that decides when the last GPU work ends. Only shortening it shortens the run";

#[derive(Default)]
pub struct BreakdownBar {
    shows_path: bool,
}

struct Entry<'a> {
    label: String,
    time: Nanos,
    color: Color32,
    /// What a click highlights.
    events: &'a [EventId],
}

impl BreakdownBar {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, overview: &Overview, actions: &mut Vec<Action>) {
        let Some(diagnosis) = overview.diagnosis.as_ref().filter(|_| !overview.terms.is_empty()) else { return };
        let path = &diagnosis.critical_path;
        ui.add_space(6.0);
        let (_, row) = ui.allocate_space(vec2(ui.available_width(), 24.0));
        let mut strip = ui.new_child(UiBuilder::new().max_rect(row).layout(Layout::left_to_right(Align::Center)));
        self.controls(&mut strip, scene, overview, path, actions);
        let entries: Vec<Entry<'_>> = if self.shows_path {
            path_entries(scene, path)
        } else {
            let entry = |&(to, time): &(TimeCategory, Nanos)| Entry {
                label: to.label(),
                time,
                color: color_of(to),
                events: &[],
            };
            overview.terms.iter().map(entry).collect()
        };
        let total = entries.iter().map(|entry| entry.time).sum();
        stacked_bar(ui, &entries, total);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(20.0, 0.0);
            for entry in entries.iter().filter(|entry| entry.time.share_of(total) >= LEAST_LISTED) {
                if legend_entry(ui, entry, total) {
                    actions.extend([highlight(entry.events.to_vec(), Vec::new()), Action::ShowMode(Mode::Timeline)]);
                }
            }
        });
    }

    fn controls(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        overview: &Overview,
        path: &CriticalPath,
        actions: &mut Vec<Action>,
    ) {
        segmented(ui, &mut self.shows_path, &[(false, "Time breakdown"), (true, "Critical path")]);
        if !self.shows_path {
            ui.weak(&overview.terms_caption);
            return;
        }
        ui.weak(format!("{} in all", units::time(path.length()))).on_hover_text(PATH_HELP);
        let show = from_right(ui, |ui| named(link(ui, "Show"), Role::Link, "Show the critical path"));
        if show.on_hover_text("Highlight the path, and shade where it runs through the host").clicked() {
            actions.push(highlight(path.events(&scene.run.trace), path.host_stretches.clone()));
            actions.extend(path.span.map(Action::ZoomTo));
        }
    }
}

fn highlight(events: Vec<EventId>, spans: Vec<Span>) -> Action {
    Action::Highlight(Highlight::Evidence(Arc::new(Evidence { events, spans })))
}

/// Idle time is grey, tinted by its cause, so that it is never taken for a class of kernel.
pub fn color_of(to: TimeCategory) -> Color32 {
    match to {
        TimeCategory::Busy(class) => colors::of_class(class),
        TimeCategory::Idle(activity) => rgb(match activity {
            Activity::HostCode => 0xb4b7be,
            Activity::Launching => 0xc9c2a6,
            Activity::Copying => 0xa4b5a8,
            Activity::Allocating => 0xab9c86,
            Activity::Synchronising => 0xc7aa9e,
            Activity::OtherCall => 0x9a9684,
            Activity::Queued => 0x9c98ad,
            Activity::StartUp => 0x8e9fa1,
            Activity::Profiler => 0x9c8a8a,
            Activity::Unknown => 0x7d8594,
            Activity::Unrecorded => 0x5c6270,
        }),
    }
}

fn path_entries<'a>(scene: &Scene<'_>, path: &'a CriticalPath) -> Vec<Entry<'a>> {
    let (listed, rest) = path.shares.split_at(path.shares.len().min(MAX_NAMES));
    let plain = color_of(TimeCategory::Idle(Activity::Unknown));
    let mut entries = Vec::new();
    for share in listed {
        let color = share.event.map_or(plain, |(kind, name)| scene.run.colors.of_name(kind, name));
        let label = share.label.chars().take(400).collect();
        entries.push(Entry { label, time: share.time, color, events: &share.events });
    }
    if !rest.is_empty() {
        let time = rest.iter().map(|share| share.time).sum();
        entries.push(Entry { label: units::counted(rest.len(), "other"), time, color: plain, events: &[] });
    }
    entries
}

fn describe(entry: &Entry<'_>, total: Nanos) -> String {
    format!("{}: {}, {}", entry.label, units::exact_time(entry.time), units::percent(entry.time.share_of(total)))
}

fn stacked_bar(ui: &mut Ui, entries: &[Entry<'_>], total: Nanos) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), BAR_HEIGHT), Sense::hover());
    let mut left = rect.left();
    let mut hovered = None;
    for entry in entries {
        let share = entry.time.share_of(total);
        let right = left + rect.width() * share as f32;
        let segment = Rect::from_x_y_ranges(left..=right - ((right - left) / 4.0).min(2.0), rect.y_range());
        ui.painter().rect_filled(segment, 3.0, entry.color);
        if segment.width() > 52.0 {
            let color = colors::text_on(entry.color);
            text_in(ui.painter(), segment, Align::Center, &units::percent(share), &theme::small(), color);
        }
        if response.hover_pos().is_some_and(|pointer| (left..right).contains(&pointer.x)) {
            hovered = Some(entry);
        }
        left = right;
    }
    if let Some(entry) = hovered {
        response.on_hover_text_at_pointer(describe(entry, total));
    }
}

/// Returns whether it was clicked.
fn legend_entry(ui: &mut Ui, entry: &Entry<'_>, total: Nanos) -> bool {
    let (colors, font, time) = (palette(ui), theme::body(), units::time(entry.time));
    let width = |text: &str| line(ui.painter(), text, &font).size().x.ceil();
    let (label_width, time_width) = (width(&entry.label).min(WIDEST_LABEL), width(&time));
    let (sense, role) =
        if entry.events.is_empty() { (Sense::hover(), Role::Label) } else { (Sense::click(), Role::Button) };
    let (rect, response) = ui.allocate_exact_size(vec2(label_width + time_width + 22.0, 20.0), sense);
    swatch(ui.painter(), rect.left_center() + vec2(5.0, 0.0), entry.color);
    let room = rect.with_min_x(rect.left() + 15.0).with_max_x(rect.left() + 16.0 + label_width);
    name_in(ui.painter(), room, &entry.label, 0, &font, colors.text);
    text_in(ui.painter(), rect, Align::Max, &time, &font, colors.weak);
    let name = format!("{}: {time}, {}", entry.label, units::percent(entry.time.share_of(total)));
    named(response, role, &name).on_hover_text(describe(entry, total)).clicked()
}
