//! What can be changed in a replay.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::analysis::kernels::class::KernelClass;
use crate::base::{Nanos, Span};
use crate::model::{EventId, ProcessId};

/// What a time is multiplied by, in millionths. Whole numbers keep a smaller factor from ever giving a longer time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Factor(pub(super) u32);

impl Factor {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1_000_000);
    pub const MAX: f64 = 1000.0;

    /// It is held between 0 and [`MAX`](Self::MAX).
    pub fn new(factor: f64) -> Self {
        Self((factor.clamp(0.0, Self::MAX) * f64::from(Self::ONE.0)).round() as u32)
    }

    pub fn as_f64(self) -> f64 {
        f64::from(self.0) / f64::from(Self::ONE.0)
    }

    pub(super) fn times(self, other: Self) -> Self {
        Self((u64::from(self.0) * u64::from(other.0) / u64::from(Self::ONE.0)).try_into().unwrap_or(u32::MAX))
    }

    #[inline]
    pub(super) fn of(self, time: Nanos) -> Nanos {
        if self == Self::ONE { time } else { Self::whole(i128::from(time.0) * i128::from(self.0)) }
    }

    /// The whole nanoseconds in so many millionths of one.
    pub(super) fn whole(millionths: i128) -> Nanos {
        match i64::try_from(millionths) {
            Ok(small) => Nanos(small / i64::from(Self::ONE.0)),
            Err(_) => Nanos((millionths / i128::from(Self::ONE.0)).try_into().unwrap_or(i64::MAX)),
        }
    }
}

/// An event on the host stands for its time there and for the GPU work that it launches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// All kernels, copies, ranges, operators, frames or calls with this full or short name, or of this family.
    Name(String),
    Class(KernelClass),
    /// A module with those inside it.
    Module(String),
    /// These events alone, by start.
    Events(Arc<[EventId]>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// A factor of 0 removes the subject, with the waits in it.
    Scale(Subject, Factor),
    /// The host no longer waits for the GPU in the subject.
    NoWait(Subject),
    /// The host no longer waits for the GPU anywhere, but to upload.
    NoReadBack,
    /// Copies from and to pageable memory use pinned memory.
    Pinned,
    /// The launches of each step become graphs.
    Graph,
    /// Whatever a process did in these spans, which are in order and apart, takes no time.
    Skip(ProcessId, Arc<Vec<Span>>),
}

impl Subject {
    pub fn label(&self) -> String {
        match self {
            Self::Name(name) | Self::Module(name) => name.clone(),
            Self::Class(class) => class.label().to_owned(),
            Self::Events(events) => crate::base::units::counted(events.len(), "event"),
        }
    }
}

impl Change {
    /// A few words, such as `prepare × 0.5`.
    pub fn label(&self) -> String {
        match self {
            Self::Scale(subject, Factor::ZERO) => format!("without {}", subject.label()),
            Self::Scale(subject, factor) => format!("{} × {}", subject.label(), factor.as_f64()),
            Self::NoWait(subject) => format!("no wait in {}", subject.label()),
            Self::NoReadBack => "no waits for results".to_owned(),
            Self::Pinned => "pinned copies".to_owned(),
            Self::Graph => "steps launched as graphs".to_owned(),
            Self::Skip(_, spans) => format!("without {}", crate::base::units::counted(spans.len(), "stall")),
        }
    }
}
