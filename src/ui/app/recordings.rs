//! The menu of a file that holds several recordings: it opens another, or compares two.

use egui::{Popup, RichText, ScrollArea, Ui};

use super::{App, Request};
use crate::session::origin::Origin;
use crate::ui::kit::widgets::menu_button;

impl App {
    pub(super) fn recordings_menu(&self, ui: &mut Ui) {
        if self.comparison().is_some() {
            return;
        }
        let Some([source]) = self.document().map(|document| &document.run.trace.sources[..]) else { return };
        let Some(recordings) = source.recordings.as_ref().filter(|recordings| recordings.names.len() > 1) else {
            return;
        };
        let origin = |index: usize| Origin::Files(vec![recordings.path_of(&recordings.names[index])]);
        let others = || (0..recordings.names.len()).filter(|&index| index != recordings.chosen);
        let button = menu_button(ui, "Recording", &recordings.names[recordings.chosen]);
        Popup::menu(&button).show(|ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            ScrollArea::vertical().max_height(420.0).show(ui, |ui| {
                ui.label(RichText::new("Open").small().weak());
                for other in others() {
                    if ui.button(&recordings.names[other]).clicked() {
                        self.inbox.post(Request::Open(origin(other)));
                    }
                }
                ui.separator();
                for other in others() {
                    if !ui.button(format!("Compare with {}", recordings.names[other])).clicked() {
                        continue;
                    }
                    // The earlier of the two is the baseline.
                    self.inbox.post(Request::Compare(
                        [other.min(recordings.chosen), other.max(recordings.chosen)].map(origin),
                    ));
                }
            });
        });
    }
}
