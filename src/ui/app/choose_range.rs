//! Asks which time range of a run a tab is to show.

use egui::{Context, Key, RichText};

use super::remote::{button, buttons, line};
use super::{App, Inbox, Request};
use crate::base::{Nanos, Span, units};
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{dialog, primary_button};

pub struct Choice {
    from: String,
    to: String,
}

impl Choice {
    pub fn starting_at(span: Option<Span>) -> Self {
        let span = span.unwrap_or(Span::new(Nanos::ZERO, Nanos(10_000_000_000)));
        let text = |time: Nanos| units::exact_time(time.max(Nanos::ZERO)).replace(',', "");
        Self { from: text(span.start), to: text(span.end) }
    }

    fn span(&self) -> Result<Span, String> {
        let parse = |label: &str, text: &str| text.parse::<Nanos>().map_err(|why| format!("{label}: {why}"));
        let span = Span::new(parse("From", &self.from)?, parse("To", &self.to)?);
        if span.start < span.end { Ok(span) } else { Err("The start must be before the end".to_owned()) }
    }

    /// Returns whether the dialog is done.
    pub fn show(&mut self, context: &Context, inbox: &Inbox) -> bool {
        let mut is_answered = false;
        let is_dismissed = dialog(context, "Load a time range", 380.0, |ui| {
            ui.weak("Times count from the run's earliest event. The rest of the run stays at hand.");
            ui.add_space(6.0);
            line(ui, "From", &mut self.from, "");
            line(ui, "To", &mut self.to, "");
            let span = self.span();
            ui.label(RichText::new(span.as_ref().err().map_or("", String::as_str)).small().color(palette(ui).bad));
            buttons(ui, |ui| {
                let is_clicked = ui.add_enabled_ui(span.is_ok(), |ui| primary_button(ui, "Show Range")).inner.clicked();
                let (cancels, loads_all) = (button(ui, "Cancel").clicked(), button(ui, "Show Whole Run").clicked());
                // Return also presses a button that has the focus.
                let is_entered = ui.input(|input| input.key_pressed(Key::Enter)) && !loads_all && !cancels;
                let loads_range = is_clicked || (is_entered && span.is_ok());
                if loads_range {
                    inbox.post(Request::LoadRange(span.ok()));
                } else if loads_all {
                    inbox.post(Request::LoadRange(None));
                }
                is_answered = cancels || loads_range || loads_all;
            });
        });
        is_answered || is_dismissed
    }
}

impl App {
    /// The measured or the visible span is the likeliest choice.
    pub(super) fn range_to_offer(&self) -> Choice {
        let shown = self.document().map(|document| document.view.measured.unwrap_or(document.view.viewport.span()));
        Choice::starting_at(shown.or(self.active_tab().and_then(|tab| tab.range)))
    }
}
