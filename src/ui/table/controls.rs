//! The controls that the tables share: which part of the run, a filter, and copying.

use egui::{Ui, vec2};

use crate::analysis::search::{Query, Syntax};
use crate::base::Span;
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{bar, search_field, segmented};
use crate::ui::state::Scene;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Extent {
    #[default]
    Whole,
    Visible,
    Measured,
}

/// Which part of the run the tables describe. A new measurement takes it over, and gives it back when cleared.
#[derive(Default)]
pub struct RangeChoice {
    extent: Extent,
    before_measuring: Extent,
    last_measured: Option<Span>,
}

impl RangeChoice {
    pub fn range(&mut self, scene: &Scene<'_>) -> Span {
        let measured = scene.view.measured;
        if measured != std::mem::replace(&mut self.last_measured, measured) {
            self.before_measuring = if self.extent == Extent::Measured { self.before_measuring } else { self.extent };
            self.extent = if measured.is_some() { Extent::Measured } else { self.before_measuring };
        }
        match self.extent {
            Extent::Whole => Span::ALL,
            Extent::Visible => scene.view.viewport.span(),
            Extent::Measured => measured.unwrap_or(Span::ALL),
        }
    }

    pub fn choose(&mut self, ui: &mut Ui, scene: &Scene<'_>) {
        let choices =
            [(Extent::Whole, "Whole trace"), (Extent::Visible, "Visible range"), (Extent::Measured, "Selection")];
        segmented(ui, &mut self.extent, &choices[..if scene.view.measured.is_some() { 3 } else { 2 }]);
    }
}

/// The strip between a pane's title and its table.
pub fn toolbar<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    bar(ui, 32.0, palette(ui).canvas, contents)
}

pub fn filter_field(ui: &mut Ui, text: &mut String) {
    search_field(ui, text, "Filter rows", vec2(150.0, 22.0));
}

/// What a filter's text looks for; `None` lets everything pass.
pub fn query(filter: &str) -> Option<Query> {
    if filter.trim().is_empty() { None } else { Query::new(filter.trim(), Syntax::Substring).ok() }
}
