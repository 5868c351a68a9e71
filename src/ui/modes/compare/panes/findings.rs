//! The Findings pane of a comparison: what is new, what remains and what was mended.

use std::sync::Arc;

use egui::{Align, Rect, RichText, Role, ScrollArea, Ui};

use crate::analysis::compare::RUN_NAMES;
use crate::analysis::findings::{Change, Status, changes};
use crate::base::units;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{link, named, placeholder, text_in};
use crate::ui::modes::compare::{Action, Scene};
use crate::ui::modes::document;
use crate::ui::modes::overview::pane::row;
use crate::ui::modes::overview::{Diagnoser, show_evidence};
use crate::ui::state;
use crate::ui::state::{Highlight, OpenRun};
use crate::ui::table::controls::toolbar;

#[derive(Default)]
pub struct ComparedPane {
    /// The runs that `diagnosers` are for.
    runs: Option<[Arc<OpenRun>; 2]>,
    diagnosers: [Diagnoser; 2],
}

impl ComparedPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let runs = &scene.compared.runs;
        if !self.runs.as_ref().is_some_and(|old| (0..2).all(|side| Arc::ptr_eq(&old[side], &runs[side]))) {
            *self = Self { runs: Some(runs.clone()), ..Self::default() };
        }
        let ranges = scene.view.settings.ranges;
        let [before, after] =
            match [0, 1].map(|side| self.diagnosers[side].get(&scene.services.jobs, &runs[side], ranges[side])) {
                [Some(before), Some(after)] => [before, after],
                [first, _] => return placeholder(ui, &self.diagnosers[usize::from(first.is_some())].status()),
            };
        let changes = changes(&before.findings, &after.findings);
        if changes.is_empty() {
            return placeholder(ui, "Neither run has any finding.");
        }
        toolbar(ui, |ui| ui.label(RichText::new(Change::tally(&changes)).color(palette(ui).weak)));
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for change in &changes {
                let findings = change.findings(&before.findings, &after.findings);
                let Some(latest) = findings[1].or(findings[0]) else { continue };
                let savings = findings.map(|finding| finding.map(|finding| finding.saving).filter(|time| time.0 > 0));
                let lead = |ui: &Ui, rect| status(ui, rect, change.status, savings.map(|time| time.map(units::time)));
                row(ui, palette(ui).canvas, latest, lead, |ui| {
                    for side in [1, 0].into_iter().filter(|&side| runs[side].trace.has_timeline()) {
                        let Some(finding) = findings[side] else { continue };
                        let text = format!("Show in {}", RUN_NAMES[side]);
                        if named(link(ui, &text), Role::Link, &format!("{text}: {}", finding.title)).clicked() {
                            actions.push(Action::InRun(1 - side, state::Action::Highlight(Highlight::Nothing)));
                            let asked = show_evidence(&runs[side].trace, finding);
                            actions.extend(asked.into_iter().map(|action| Action::InRun(side, action)));
                        }
                    }
                });
            }
        });
    }
}

/// The status, and under it what a fix could win in each run.
fn status(ui: &Ui, rect: Rect, status: Status, savings: [Option<String>; 2]) {
    let colors = palette(ui);
    let color = match status {
        Status::New => colors.bad,
        Status::Remaining => colors.warning,
        Status::Mended => colors.good,
    };
    let (first, second) = rect.split_top_bottom_at_y(rect.top() + 22.0);
    text_in(ui.painter(), first, Align::Min, status.label(), &theme::strong(12.5), color);
    let mut line = second.with_max_y(second.top() + 17.0);
    for (run, saving) in RUN_NAMES.iter().zip(savings) {
        if let Some(saving) = saving {
            text_in(ui.painter(), line, Align::Min, &format!("{run}: up to {saving}"), &theme::small(), colors.weak);
            line = line.translate(egui::vec2(0.0, 15.0));
        }
    }
}
