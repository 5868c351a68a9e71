//! How each run was recorded, side by side.

use egui::Ui;

use super::table::ComparisonTable;
use crate::analysis::compare::Settings;
use crate::analysis::tables::comparison::setup::SPEC;
use crate::model::ArgumentPolicy;
use crate::ui::modes::compare::{Action, Scene};
use crate::ui::table::controls;
use crate::ui::table::view::{Look, TableView};

pub struct SetupPane {
    table: ComparisonTable,
}

impl Default for SetupPane {
    fn default() -> Self {
        Self { table: ComparisonTable::new(&SPEC, TableView::default()) }
    }
}

impl SetupPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let Some(arranged) = self.table.arrange_all(scene) else { return self.table.show_status(ui) };
        controls::toolbar(ui, |ui| {
            let mut is_shown = scene.view.settings.arguments == ArgumentPolicy::Show;
            if scene.compared.runs.iter().any(|run| run.trace.has_arguments())
                && ui.checkbox(&mut is_shown, "Show the programs’ arguments").changed()
            {
                let arguments = ArgumentPolicy::show_if(is_shown);
                actions.push(Action::Set(Settings { arguments, ..scene.view.settings.clone() }));
            }
            self.table.finish_toolbar(ui, &arranged, "");
        });
        if arranged.listing.is_empty() {
            return self.table.show_empty(ui, &arranged);
        }
        self.table.view.show(ui, SPEC.id, &arranged, Look::default());
    }
}
