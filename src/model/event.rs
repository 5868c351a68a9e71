//! One thing that happened: a kernel, a copy, a call, a range.

use std::num::NonZeroU32;

use bytemuck::NoUninit;
use serde::{Deserialize, Serialize};

use super::{DetailId, FieldsId, NameId, PlaceId};
use crate::base::{Nanos, Span};

/// An event's position in its trace. Ids rise with start time, and an enclosing event comes before what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, NoUninit)]
#[repr(transparent)]
pub struct EventId(NonZeroU32);

impl EventId {
    pub fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// What sort of event this is. Of two events with equal times, the kind listed first encloses the other.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Kind {
    /// A range that the user marked: NVTX, ROCTX, an annotation.
    Range,
    /// A Python frame.
    Python,
    /// A framework's operator.
    Operator,
    /// An OpenACC or OpenMP construct.
    Directive,
    /// A call into a library above the GPU's API, such as cuBLAS or MPI.
    Library,
    /// A slice of which nothing more is known.
    Slice,
    /// A call to CUDA, OpenCL, HIP or HSA.
    Api,
    /// A call made inside an `Api` call, kept apart so that totals do not count the time twice.
    InnerApi,
    /// A call to the operating system.
    Os,
    /// The profiler's own time.
    Overhead,
    Mark,
    /// A graph launch that was traced as a whole.
    Graph,
    Kernel,
    Memcpy,
    Memset,
    /// A wait as the GPU saw it. It repeats the time of the call that asked for it.
    Sync,
    /// Unified memory moving, where the profiler does not count that as a copy.
    Migration,
    /// A page fault, or thrashing, throttling or remote mapping of unified memory.
    PageFault,
}

impl Kind {
    /// Every kind, in the order in which lists show them.
    pub const ALL: [Self; 18] = [
        Self::Kernel,
        Self::Memcpy,
        Self::Memset,
        Self::Graph,
        Self::Api,
        Self::Range,
        Self::Operator,
        Self::Python,
        Self::Directive,
        Self::Library,
        Self::Slice,
        Self::InnerApi,
        Self::Os,
        Self::Sync,
        Self::Migration,
        Self::PageFault,
        Self::Overhead,
        Self::Mark,
    ];

    /// Those that keep the GPU busy.
    pub const GPU_WORK: [Self; 4] = [Self::Kernel, Self::Memcpy, Self::Memset, Self::Graph];

    /// Its place in a set of kinds.
    pub(super) fn bit(self) -> u32 {
        1 << self as u32
    }

    /// Whether it keeps the GPU busy.
    pub fn is_gpu_work(self) -> bool {
        matches!(self, Self::Kernel | Self::Memcpy | Self::Memset | Self::Graph)
    }

    /// The word for it in JSON and CSV.
    pub fn key(self) -> &'static str {
        self.into()
    }

    pub fn label(self) -> &'static str {
        self.labels()[0]
    }

    pub fn plural(self) -> &'static str {
        self.labels()[1]
    }

    fn labels(self) -> [&'static str; 2] {
        match self {
            Self::Range => ["Range", "Ranges"],
            Self::Python => ["Python frame", "Python"],
            Self::Operator => ["Operator", "Operators"],
            Self::Directive => ["Directive", "Directives"],
            Self::Library => ["Library call", "Library calls"],
            Self::Slice => ["Slice", "Slices"],
            Self::Api => ["API call", "API calls"],
            Self::InnerApi => ["Inner API call", "Inner API calls"],
            Self::Os => ["OS call", "OS calls"],
            Self::Overhead => ["Profiler overhead", "Profiler overhead"],
            Self::Mark => ["Mark", "Marks"],
            Self::Graph => ["Graph", "Graphs"],
            Self::Kernel => ["Kernel", "Kernels"],
            Self::Memcpy => ["Copy", "Copies"],
            Self::Memset => ["Memset", "Memsets"],
            Self::Sync => ["Synchronisation", "Synchronisation"],
            Self::Migration => ["Migration", "Migrations"],
            Self::PageFault => ["Page fault", "Page faults"],
        }
    }
}

/// A row of the event table. Everything of varying size is interned, so that a row is 40 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Event {
    pub start: Nanos,
    pub duration: Nanos,
    pub name: NameId,
    pub detail: DetailId,
    pub fields: FieldsId,
    /// The profiler's number that joins a call to its GPU work; 0 for none.
    pub correlation: u32,
    /// On a thread, the innermost event around this one. On a GPU, the call that caused it.
    pub parent: Option<EventId>,
    pub place: PlaceId,
    pub kind: Kind,
}

const _: () = assert!(size_of::<Event>() == 40 && std::mem::offset_of!(Event, kind) == 39);

#[allow(
    unsafe_code,
    reason = "lets events be written to the cache and mapped; the derive does not know `Option<EventId>`"
)]
// SAFETY: the members are integers, a `NonZeroU32` or its zero, and a one-byte enum, and leave no padding in the 40 bytes.
unsafe impl NoUninit for Event {}

impl Event {
    pub fn end(&self) -> Nanos {
        self.start + self.duration
    }

    pub fn span(&self) -> Span {
        Span::new(self.start, self.end())
    }
}

/// A row of a file that holds only sums. What the file does not say stays `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Total {
    pub kind: Kind,
    pub name: NameId,
    pub count: u64,
    pub total: Nanos,
    pub min: Option<Nanos>,
    pub max: Option<Nanos>,
    pub bytes: Option<u64>,
}
