//! Which page is on show below the timeline, and which pages a run has.

use super::OpenRun;
use crate::analysis::tables;
use crate::model::{Kind, SubjectKind, Timing};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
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
    /// Every table that has no page of its own.
    #[strum(serialize = "tables")]
    More,
    Notes,
}

type Applies = fn(&OpenRun) -> bool;

/// The panes in their order, each with its title and whether a run has anything for it.
pub const PANES: &[(Pane, &str, Applies)] = &[
    (Pane::Regions, "Regions", |run| run.contents.has_regions),
    (Pane::Summary, "Summary", |run| run.has_table(&tables::summary::SPEC)),
    (Pane::Operators, "Operators", |run| run.has_table(&tables::operators::SPEC)),
    (Pane::Ranks, "Ranks", |run| run.has_table(&tables::ranks::SPEC)),
    (Pane::Events, "Events", |run| run.has_table(&tables::events::SPEC)),
    (Pane::Findings, "Findings", |run| run.has_table(&tables::findings::SPEC)),
    (Pane::Gaps, "Gaps", |run| run.has_table(&tables::gaps::SPEC)),
    (Pane::Cpu, "CPU", |run| run.has_table(&tables::calls::SPEC)),
    (Pane::Steps, "Steps", |run| run.has_table(&tables::steps::SPEC)),
    (Pane::Counters, "Counters", |run| !run.trace.counters.is_empty()),
    (Pane::Kernel, "Kernel", has_kernels),
    (Pane::Devices, "Devices", |run| run.has_table(&tables::devices::SPEC)),
    (Pane::More, "Tables", |_| true),
    // Its title shows only once there is a note.
    (Pane::Notes, "Notes", |_| true),
];

impl Pane {
    /// Every pane with its title.
    pub fn all() -> impl Iterator<Item = (Self, &'static str)> {
        PANES.iter().map(|pane| (pane.0, pane.1))
    }

    /// The pane that a run opens on.
    pub fn first(run: &OpenRun) -> Self {
        if run.trace.timing != Timing::Real && Self::Counters.applies_to(run) && counters_lead(run) {
            return Self::Counters;
        }
        PANES
            .iter()
            .find(|pane| !matches!(pane.0, Self::Devices | Self::More | Self::Notes) && pane.2(run))
            .map_or(Self::Summary, |pane| pane.0)
    }

    pub fn applies_to(self, run: &OpenRun) -> bool {
        PANES.iter().any(|pane| pane.0 == self && pane.2(run))
    }

    /// The pane that is `steps` to the right among those that the run has, round the ends.
    pub fn neighbour(self, run: &OpenRun, steps: isize) -> Self {
        let panes: Vec<Self> = PANES.iter().filter(|pane| pane.2(run)).map(|pane| pane.0).collect();
        let position = panes.iter().position(|&pane| pane == self).unwrap_or(0) as isize;
        (position + steps).checked_rem_euclid(panes.len() as isize).map_or(self, |position| panes[position as usize])
    }

    /// Whether it follows the choice of whole trace, visible range or selection.
    pub fn has_scope(self) -> bool {
        matches!(
            self,
            Self::Summary
                | Self::Findings
                | Self::Gaps
                | Self::Cpu
                | Self::Operators
                | Self::Ranks
                | Self::Events
                | Self::More
        )
    }
}

fn has_kernels(run: &OpenRun) -> bool {
    let is_measured = run.trace.counters.subjects.iter().any(|subject| subject.kind == SubjectKind::Launch);
    is_measured || run.contents.kinds.contains(&Kind::Kernel) && !run.trace.is_empty()
}

/// Whether the counter table says most about a run that has no real timeline.
fn counters_lead(run: &OpenRun) -> bool {
    run.trace.counters.columns.len() > 1 && !run.contents.has_regions
}
