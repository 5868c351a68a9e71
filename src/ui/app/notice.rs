//! The pages of a tab that has no run to show: the progress of a load, and a failure.

use std::time::Duration;

use egui::{Frame, RichText, Ui};

use super::{App, Content, Request, Tab};
use crate::base::Progress;
use crate::session::origin::Failure;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::primary_button;
use crate::ui::state::commands::Command;

/// How often the progress of a load is drawn.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(60);

impl App {
    /// Shows how far a tab's load is, or why it failed. Returns `false` if all its runs are open.
    pub(super) fn show_notice(&mut self, ui: &mut Ui, index: usize) -> bool {
        let is_waiting = |run: &&Tab| matches!(run.content, Content::Loading { .. } | Content::Failed(_));
        let waiting = self.tabs[index].runs().iter().filter(is_waiting).min_by_key(|run| !run.has_failed());
        match waiting.map(|run| (run, &run.content)) {
            Some((run, Content::Failed(failure))) => {
                let can_retry = failure.can_retry || run.was_open();
                let retry = |ui: &mut Ui| {
                    if can_retry && primary_button(ui, "Retry").clicked() {
                        self.inbox.post(Request::Command(Command::Reload));
                    }
                };
                if failure.show(ui, run, retry) {
                    self.inbox.post(Request::CloseTab(index));
                }
            }
            Some((run, Content::Loading { job })) => {
                if show_progress(ui, &run.title(), &job.progress) {
                    self.cancel_load(index);
                }
            }
            _ => return false,
        }
        true
    }

    /// Only a tab that has never been open closes. Any other keeps its view and notes.
    fn cancel_load(&mut self, index: usize) {
        if self.tabs[index].is_adding() {
            self.take_back_addition(index);
        } else if self.tabs[index].runs().iter().any(Tab::was_open) {
            self.tabs[index].for_each_run(|run| {
                if matches!(run.content, Content::Loading { .. }) {
                    run.content = Content::Failed("You cancelled it. Your view and notes are kept.".to_owned().into());
                }
            });
        } else {
            self.inbox.post(Request::CloseTab(index));
        }
    }
}

impl Failure {
    /// Returns whether the user wants to close the tab. `remedies` adds buttons.
    pub(super) fn show(&self, ui: &mut Ui, run: &Tab, remedies: impl FnOnce(&mut Ui)) -> bool {
        let what = if run.was_open() { "was not reloaded" } else { "could not be opened" };
        notice(ui, &format!("“{}” {what}", run.title()), |ui| {
            ui.add(egui::Label::new(&self.message).selectable(true));
            if let Some(command) = &self.command {
                Frame::new().fill(palette(ui).panel).corner_radius(6).inner_margin(10).show(ui, |ui| {
                    ui.add(egui::Label::new(RichText::new(command).monospace()).selectable(true));
                });
                if ui.button("Copy command").clicked() {
                    ui.ctx().copy_text(command.clone());
                }
            }
            remedies(ui);
            ui.button("Close").clicked()
        })
    }
}

/// Shows how far a load is. Returns whether the user cancelled it.
pub(super) fn show_progress(ui: &mut Ui, title: &str, progress: &Progress) -> bool {
    ui.ctx().request_repaint_after(PROGRESS_INTERVAL);
    notice(ui, &format!("Opening “{title}”"), |ui| {
        match progress.fraction() {
            Some(fraction) => ui.add(
                egui::ProgressBar::new(fraction).desired_width(320.0).desired_height(6.0).fill(palette(ui).accent),
            ),
            None => ui.spinner(),
        };
        ui.weak(progress.stage());
        ui.button("Cancel").clicked()
    })
}

/// A heading and a few lines in the middle of an otherwise empty tab.
pub(super) fn notice<R>(ui: &mut Ui, heading: &str, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.add_space(ui.available_height() * 0.3);
    ui.vertical_centered(|ui| {
        ui.set_max_width(ui.available_width().min(620.0));
        ui.spacing_mut().item_spacing.y = 12.0;
        ui.label(RichText::new(heading).font(theme::strong(17.0)));
        contents(ui)
    })
    .inner
}
