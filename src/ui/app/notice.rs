//! The pages of a tab that has no run to show: the progress of a load, and a failure.

use std::time::Duration;

use egui::{Frame, RichText, Ui};

use crate::base::Progress;
use crate::session::origin::Failure;
use crate::ui::kit::theme::{self, palette};

/// How often the progress of a load is drawn.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(60);

impl Failure {
    /// Returns whether the user wants to close it.
    pub fn show(&self, ui: &mut Ui, title: &str) -> bool {
        self.show_with(ui, title, |_| {})
    }

    /// `remedies` adds buttons.
    pub fn show_with(&self, ui: &mut Ui, title: &str, remedies: impl FnOnce(&mut Ui)) -> bool {
        notice(ui, &format!("“{title}” could not be opened"), |ui| {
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
