//! The pages below the timelines, and which of them two runs have anything for.

use super::compared::Compared;
use crate::analysis::tables::comparison::{changes, counters, findings, setup};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Pane {
    #[default]
    Changes,
    Findings,
    Counters,
    Setup,
    Notes,
}

impl Pane {
    /// In the order of their tabs.
    pub(super) const ALL: [Self; 5] = [Self::Changes, Self::Counters, Self::Findings, Self::Setup, Self::Notes];

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Changes => changes::SPEC.title,
            Self::Counters => counters::SPEC.title,
            Self::Findings => findings::SPEC.title,
            Self::Setup => setup::SPEC.title,
            Self::Notes => "Notes",
        }
    }

    pub(super) fn first(compared: &Compared) -> Self {
        Self::ALL.into_iter().find(|pane| pane.applies_to(compared)).unwrap_or_default()
    }

    pub(super) fn applies_to(self, compared: &Compared) -> bool {
        let comparison = &compared.comparison;
        match self {
            Self::Changes => !comparison.rows.is_empty() || comparison.measured.is_empty(),
            Self::Counters => !comparison.measured.is_empty(),
            Self::Findings => compared.traces().iter().any(|trace| !trace.is_empty()),
            Self::Setup | Self::Notes => true,
        }
    }
}
