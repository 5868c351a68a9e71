//! Command lines and the environment. They show only in a popup, which no exported picture holds.

use egui::{Label, Popup, PopupCloseBehavior, ScrollArea, Ui};

use crate::model::{ArgumentPolicy, Environment, Event, SourceId, Trace};
use crate::ui::kit::widgets::{fact, link};

const MAX_VARIABLES: usize = 1000;

pub fn of_source(ui: &mut Ui, trace: &Trace, source: SourceId) {
    command_lines(ui, &trace.command_lines(source, ArgumentPolicy::Show));
    environment(ui, &trace[source].environment);
}

pub fn of_event(ui: &mut Ui, trace: &Trace, event: &Event) {
    let hidden =
        trace.fields_with(event, ArgumentPolicy::Show).filter(|(label, _)| trace.field(event, label).is_none());
    command_lines(ui, &Vec::from_iter(hidden.map(|(label, value)| format!("{label}: {value}"))));
}

fn command_lines(ui: &mut Ui, lines: &[impl AsRef<str>]) {
    if lines.is_empty() {
        return;
    }
    popup(ui, "Show the command line", "It can hold secrets, and is exported only if you ask.", |ui| {
        for line in lines {
            ui.add(Label::new(line.as_ref()).wrap().selectable(true));
        }
    });
}

fn environment(ui: &mut Ui, environment: &Environment) {
    if environment.is_empty() {
        return;
    }
    popup(ui, "Show the environment", "It can hold secrets, and is never exported.", |ui| {
        for (name, value) in environment.reveal().iter().take(MAX_VARIABLES) {
            fact(ui, name, value);
        }
    });
}

fn popup(ui: &mut Ui, title: &str, note: &str, contents: impl FnOnce(&mut Ui)) {
    let asked = link(ui, title);
    Popup::menu(&asked).close_behavior(PopupCloseBehavior::CloseOnClickOutside).width(440.0).show(|ui| {
        ui.set_width(420.0);
        ui.weak(note);
        ScrollArea::vertical().max_height(360.0).show(ui, contents);
    });
}
