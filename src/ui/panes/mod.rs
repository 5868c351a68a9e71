//! The tables below the timeline, a page each.

mod collectives;
pub(super) mod controls;
mod devices;
mod events;
mod gaps;
mod notes;
mod operators;
mod ranks;
mod regions;
mod steps;
mod summary;

use egui::{Align, Layout, Ui};

use self::controls::Scope;
#[cfg(feature = "internals")]
pub use self::events::sorted_events;
pub(super) use self::notes::NotesPane;
use super::counters::{CountersPane, KernelPage};
use super::cpu::CpuPane;
use super::document::{Action, Scene};
use super::findings::FindingsPane;
use super::run::Run;
use super::theme::palette;
use super::widgets::{bar, from_right, page_tabs, placeholder};
use crate::model::{Kind, Timing};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pane {
    Regions,
    Summary,
    Operators,
    Ranks,
    Events,
    Findings,
    Gaps,
    Cpu,
    Steps,
    Counters,
    Kernel,
    Devices,
    Notes,
}

type Applies = fn(&Run) -> bool;

/// The panes in their order, each with its title and whether a run has anything for it.
const PANES: &[(Pane, &str, Applies)] = &[
    (Pane::Regions, "Regions", |run| run.has_regions),
    (Pane::Summary, "Summary", |run| !run.kinds.is_empty()),
    (Pane::Operators, "Operators", |run| run.kinds.contains(&Kind::Operator)),
    (Pane::Ranks, "Ranks", |run| run.has_ranks),
    (Pane::Events, "Events", |run| !run.trace.events.is_empty()),
    (Pane::Findings, "Findings", |run| !run.trace.events.is_empty()),
    (Pane::Gaps, "Gaps", |run| run.trace.timing == Timing::Real && run.utilisation.all.active.is_some()),
    (Pane::Cpu, "CPU", CpuPane::applies_to),
    (Pane::Steps, "Steps", |run| run.trace.has_timeline() && run.kinds.contains(&Kind::Range)),
    (Pane::Counters, "Counters", |run| !run.trace.counters.is_empty()),
    (Pane::Kernel, "Kernel", KernelPage::applies_to),
    (Pane::Devices, "Devices", |run| !run.trace.devices.is_empty()),
    // Its title shows only once there is a note.
    (Pane::Notes, "Notes", |_| true),
];

impl Pane {
    /// Each with its title.
    pub fn all() -> impl Iterator<Item = (Self, &'static str)> {
        PANES.iter().map(|pane| (pane.0, pane.1))
    }

    /// The pane that a run opens on.
    pub fn first(run: &Run) -> Self {
        if run.trace.timing != Timing::Real && Self::Counters.applies_to(run) && CountersPane::leads(run) {
            return Self::Counters;
        }
        PANES
            .iter()
            .find(|pane| !matches!(pane.0, Self::Devices | Self::Notes) && pane.2(run))
            .map_or(Self::Summary, |pane| pane.0)
    }

    pub fn applies_to(self, run: &Run) -> bool {
        PANES.iter().any(|pane| pane.0 == self && pane.2(run))
    }

    /// So many panes to the right among those that the run has, round the ends.
    pub fn neighbour(self, run: &Run, steps: isize) -> Self {
        let panes: Vec<Self> = PANES.iter().filter(|pane| pane.2(run)).map(|pane| pane.0).collect();
        let position = panes.iter().position(|&pane| pane == self).unwrap_or(0) as isize;
        (position + steps).checked_rem_euclid(panes.len() as isize).map_or(self, |position| panes[position as usize])
    }

    /// Whether it follows the choice of whole trace, visible range or selection.
    fn has_scope(self) -> bool {
        matches!(
            self,
            Self::Summary | Self::Findings | Self::Gaps | Self::Cpu | Self::Operators | Self::Ranks | Self::Events
        )
    }
}

#[derive(Default)]
pub struct Panes {
    scope: Scope,
    summary: summary::SummaryPane,
    operators: operators::OperatorsPane,
    ranks: ranks::RanksPane,
    events: events::EventsPane,
    regions: regions::RegionsPane,
    findings: FindingsPane,
    gaps: gaps::GapsPane,
    cpu: CpuPane,
    steps: steps::StepsPane,
    counters: CountersPane,
    kernel: KernelPage,
    devices: devices::DevicesPane,
    notes: NotesPane,
}

impl Panes {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let (run, pane) = (scene.run, scene.view.pane);
        ui.set_min_size(ui.available_size());
        let notes = scene.view.marks.all().len();
        let title = |page: Pane, title: &str| match run.diagnosis.get().map(|diagnosis| diagnosis.findings.len()) {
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
        let window = self.scope.window(scene);
        // Whoever picks a step wants to see the work in it next, not the step's own row.
        if pane == Pane::Steps {
            self.summary.stay(scene.view.selected);
        }
        ui.push_id(pane, |ui| match pane {
            Pane::Summary if run.kinds.is_empty() => placeholder(ui, "This profile holds no activity."),
            Pane::Summary => self.summary.show(ui, scene, window, actions),
            Pane::Operators => self.operators.show(ui, scene, window, actions),
            Pane::Ranks => self.ranks.show(ui, scene, window, actions),
            Pane::Events => self.events.show(ui, scene, window, actions),
            Pane::Regions => self.regions.show(ui, scene),
            Pane::Findings => self.findings.show(ui, scene, window, actions),
            Pane::Gaps => self.gaps.show(ui, scene, window, actions),
            Pane::Cpu => self.cpu.show(ui, scene, window, actions),
            Pane::Steps => self.steps.show(ui, scene, actions),
            Pane::Counters => self.counters.show(ui, scene, &mut self.kernel, actions),
            Pane::Kernel => self.kernel.show(ui, scene, actions),
            Pane::Devices => self.devices.show(ui, scene),
            Pane::Notes => {
                let asked = self.notes.show(ui, &[(&run.trace, &scene.view.marks)], 0);
                actions.extend(asked.into_iter().map(|(_, action)| action));
            }
        });
    }
}
