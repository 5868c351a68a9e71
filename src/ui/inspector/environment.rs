//! The profiled process's environment. It shows only in a popup, which no exported picture holds.

use egui::{Popup, PopupCloseBehavior, ScrollArea, Ui};

use crate::model::Environment;
use crate::ui::widgets::{fact, link};

const MOST_VARIABLES: usize = 1000;

pub fn show(ui: &mut Ui, environment: &Environment) {
    if environment.is_empty() {
        return;
    }
    let asked = link(ui, "Show the environment");
    Popup::menu(&asked).close_behavior(PopupCloseBehavior::CloseOnClickOutside).width(440.0).show(|ui| {
        ui.set_width(420.0);
        ui.weak("It can hold secrets, and is never exported.");
        ScrollArea::vertical().max_height(360.0).show(ui, |ui| {
            environment.reveal().iter().take(MOST_VARIABLES).for_each(|(name, value)| _ = fact(ui, name, value));
        });
    });
}
