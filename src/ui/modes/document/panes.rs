//! The tables below the timeline, a page each.

use egui::{Align, Layout, Ui};

use crate::analysis::findings::Diagnosis;
use crate::analysis::tables;
use crate::base::Span;
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{bar, from_right, page_tabs, placeholder};
use crate::ui::modes::cpu::{CpuPane, regions};
use crate::ui::modes::drawer::notes::NotesPane;
use crate::ui::modes::drawer::{more, steps, summary};
use crate::ui::modes::kernels::{CountersPane, KernelPage};
use crate::ui::modes::overview::{FindingsPane, devices};
use crate::ui::modes::{model, ranks};
use crate::ui::state::pane::PANES;
use crate::ui::state::{Action, Pane, Scene};
use crate::ui::table::controls::RangeChoice;
use crate::ui::table::pane::TablePane;
use crate::ui::table::view::TableView;

pub struct Panes {
    scope: RangeChoice,
    summary: summary::SummaryPane,
    operators: model::OperatorsPane,
    ranks: ranks::RanksPane,
    events: TablePane,
    regions: regions::RegionsPane,
    findings: FindingsPane,
    gaps: TablePane,
    cpu: CpuPane,
    steps: steps::StepsPane,
    counters: CountersPane,
    kernel: KernelPage,
    devices: TablePane,
    more: more::MoreTables,
    notes: NotesPane,
}

impl Default for Panes {
    fn default() -> Self {
        Self {
            scope: Default::default(),
            summary: Default::default(),
            operators: Default::default(),
            ranks: Default::default(),
            events: TablePane::new(&tables::events::SPEC, TableView::default()),
            regions: Default::default(),
            findings: Default::default(),
            gaps: TablePane::new(&tables::gaps::SPEC, TableView::largest_first("duration_ns")),
            cpu: Default::default(),
            steps: Default::default(),
            counters: Default::default(),
            kernel: Default::default(),
            devices: devices::pane(),
            more: Default::default(),
            notes: Default::default(),
        }
    }
}

impl Panes {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let run = scene.run;
        let pane = scene.view.pane;
        ui.set_min_size(ui.available_size());
        let notes = scene.view.annotations.all().len();
        let title = |page: Pane, title: &str| match run.peek::<Diagnosis>().map(|diagnosis| diagnosis.findings.len()) {
            Some(count @ 1..) if page == Pane::Findings => format!("{title} ({count})"),
            _ if page == Pane::Notes && notes > 0 => format!("{title} ({notes})"),
            _ => title.to_owned(),
        };
        self.findings.prepare(scene);
        let pages: Vec<_> = PANES
            .iter()
            .filter(|page| page.0 == pane || (page.2(run) && (page.0 != Pane::Notes || notes > 0)))
            .map(|page| (page.0, title(page.0, page.1)))
            .collect();
        bar(ui, 32.0, palette(ui).chrome, |ui| {
            from_right(ui, |ui| {
                if pane.has_scope() && run.trace.has_timeline() {
                    self.scope.choose(ui, scene);
                }
                let chosen = ui.with_layout(Layout::left_to_right(Align::Center), |ui| page_tabs(ui, pane, &pages));
                actions.extend(chosen.inner.map(Action::ShowPane));
            });
        });
        let range = self.scope.range(scene);
        // Whoever picks a step wants to see the work in it next, not the step's own row.
        if pane == Pane::Steps {
            self.summary.stay(scene.view.selected);
        }
        ui.push_id(pane, |ui| match pane {
            Pane::Summary if run.contents.kinds.is_empty() => placeholder(ui, "This profile holds no activity."),
            Pane::Summary => self.summary.show(ui, scene, range, actions),
            Pane::Operators => self.operators.show(ui, scene, range, actions),
            Pane::Ranks => self.ranks.show(ui, scene, range, actions),
            Pane::Events => self.events.show(ui, scene, range, actions),
            Pane::Regions => self.regions.show(ui, scene, actions),
            Pane::Findings => self.findings.show(ui, scene, range, actions),
            Pane::Gaps => self.gaps.show(ui, scene, range, actions),
            Pane::Cpu => self.cpu.show(ui, scene, range, actions),
            Pane::Steps => self.steps.show(ui, scene, actions),
            Pane::Counters => self.counters.show(ui, scene, &mut self.kernel, actions),
            Pane::Kernel => self.kernel.show(ui, scene, actions),
            Pane::Devices => self.devices.show(ui, scene, Span::ALL, actions),
            Pane::More => self.more.show(ui, scene, range, actions),
            Pane::Notes => {
                let asked = self.notes.show(ui, &scene.services.jobs, &[(&run.trace, &scene.view.annotations)], 0);
                actions.extend(asked.into_iter().map(|(_, action)| action));
            }
        });
    }
}
