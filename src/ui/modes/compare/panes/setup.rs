//! How each run was recorded, side by side.

use egui::Ui;

use crate::analysis::compare::{RUN_NAMES, Settings};
use crate::model::ArgumentPolicy;
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::bar;
use crate::ui::modes::compare::{Action, Scene};
use crate::ui::table::old_grid::{Cell, Column, Contents, Grid};

#[derive(Default)]
pub struct SetupPane {
    grid: Grid,
}

impl SetupPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        if scene.compared.runs.iter().any(|run| run.trace.has_arguments()) {
            let mut is_shown = scene.view.settings.arguments == ArgumentPolicy::Show;
            if bar(ui, 32.0, palette(ui).canvas, |ui| ui.checkbox(&mut is_shown, "Show the programs’ arguments"))
                .changed()
            {
                let arguments = ArgumentPolicy::show_if(is_shown);
                actions.push(Action::Set(Settings { arguments, ..scene.view.settings.clone() }));
            }
        }
        let (facts, colors) = (&scene.compared.comparison.setup, palette(ui));
        let [a, b] = RUN_NAMES.map(|name| Column::name(name, 240.0));
        let columns = [Column::text("Fact", 240.0), a, b, Column::text("Difference", 200.0)];
        let cell = |row: usize, column: usize| {
            let fact = &facts[row];
            match column {
                0 => Cell::text(&fact.label).colored(colors.weak),
                1 | 2 => Cell::text(fact.text(column - 1)),
                _ if !fact.differs() => Cell::default(),
                _ if fact.affects_times() => Cell::text("differs, and can change times").colored(colors.warning),
                _ => Cell::text("differs"),
            }
        };
        let order = self.grid.arrange(&columns, facts.len(), "", cell);
        let cell = |position: usize, column: usize| cell(order[position], column);
        self.grid.show(ui, "setup", &Contents { columns: &columns, rows: order.len(), selected: None, cell: &cell });
    }
}
