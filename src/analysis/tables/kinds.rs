//! The option that limits a table to some kinds of event.

use super::{Choice, Input, Options, TableOption};
use crate::analysis::contents::Contents;
use crate::model::Kind;

pub static OPTION: TableOption = TableOption {
    key: "kinds",
    title: "Kinds",
    help: "Only these kinds of event: gpu, calls, ranges, other or all",
    input: Input::Word(|scope, _| {
        let contents = scope.of_run::<Contents>()?;
        let is_present = |kinds: &Kinds| *kinds == Kinds::All || contents.kinds.iter().any(|&kind| kinds.holds(kind));
        Ok(Kinds::ALL.into_iter().filter(is_present).map(|kinds| Choice::new(kinds.as_ref(), kinds.label())).collect())
    }),
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Kinds {
    All,
    Gpu,
    Calls,
    Ranges,
    Other,
}

impl Kinds {
    const ALL: [Self; 5] = [Self::All, Self::Gpu, Self::Calls, Self::Ranges, Self::Other];

    pub fn chosen(options: &Options) -> Self {
        options.get(&OPTION).and_then(|word| word.parse().ok()).unwrap_or(Self::All)
    }

    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Api | Kind::InnerApi => Self::Calls,
            Kind::Range | Kind::Mark => Self::Ranges,
            _ if kind.is_gpu_work() => Self::Gpu,
            _ => Self::Other,
        }
    }

    pub fn holds(self, kind: Kind) -> bool {
        self == Self::All || self == Self::of(kind)
    }

    /// Whether a table of them needs a column that says each row's kind.
    pub fn is_mixed(self) -> bool {
        matches!(self, Self::Other | Self::All)
    }

    fn label(self) -> &'static str {
        match self {
            Self::All => "All",
            Self::Gpu => "GPU",
            Self::Calls => "Calls",
            Self::Ranges => "Ranges",
            Self::Other => "Other",
        }
    }
}
