//! One row of the timeline.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::Lane;
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{DeviceId, Direction, EventId, Kind, NameId, PlaceId, StackId, Trace};

/// Most tracks show this many lanes until they are expanded.
pub(super) const LANES_AT_FIRST: usize = 4;

#[derive(Debug, Serialize, Deserialize)]
pub struct Track {
    /// Names the track in workspaces, so its spelling must never change: see `docs/workspaces.md`.
    pub key: String,
    pub label: String,
    /// For a kernel's own row, the name that the label is short for.
    pub kernel: Option<NameId>,
    pub content: Content,
    /// How many lanes show until it is expanded.
    pub lanes_at_first: usize,
    /// For one of several ways to show a thread, which one it is.
    pub form: Option<(Form, Arc<ThreadKeys>)>,
    pub(super) track_kind: Option<TrackKind>,
    /// If it shows kernels that the user has left out, the union of its other work.
    pub(super) counted: Option<Lane>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Content {
    Lanes(Vec<Lane>),
    /// GPU work, with a lane for its union if it needs several.
    Work {
        lanes: Vec<Lane>,
        union: Option<Lane>,
    },
    /// What ran on a GPU, as lanes that are drawn over each other: all work, and where other work would hide them,
    /// the compute kernels.
    Activity(Vec<Lane>),
    /// One kind of a thread's events. Its lanes are packed when they are first wanted.
    OneKind(Kind, #[serde(with = "crate::base::cache::once")] OnceLock<Vec<Lane>>),
    /// An index into the trace's series.
    Series(usize),
    /// A thread's CPU samples, by time.
    Samples(Vec<(Nanos, StackId)>),
}

/// A thread shows as one call stack, or as a track for each kind of event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Stack,
    /// It has the key of the plain stack, and takes its place.
    StackWithWrappers,
    OneKind,
}

/// The keys under which an arrangement says how a thread shows.
#[derive(Debug, Serialize, Deserialize)]
pub struct ThreadKeys {
    pub stack: String,
    /// The keys of its tracks of one kind.
    pub kinds: Vec<String>,
    /// Unfolding this splits the thread by kind.
    pub split: String,
    /// Unfolding this shows the wrappers.
    pub wrappers: String,
    /// How many different functions are wrappers.
    pub wrapper_count: usize,
}

/// What decides the track of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum TrackKind {
    Stack(PlaceId),
    StackWithWrappers(PlaceId),
    Host(PlaceId, Kind),
    Stream(DeviceId, PlaceId),
    Copies(DeviceId, Direction),
    OnDevice(DeviceId, Kind),
}

impl Content {
    /// `events` are given by rising id.
    pub(super) fn of_work(trace: &Trace, events: Vec<EventId>, progress: &Progress) -> Result<Self, Cancelled> {
        progress.check()?;
        if Lane::fit_in_one(trace, &events) {
            return Ok(Self::Work { lanes: vec![Lane::of(trace, events)], union: None });
        }
        let union = Some(Lane::union(trace, trace.fetching(&events, |id| id), progress)?);
        Ok(Self::Work { lanes: Lane::pack(trace, events, progress)?, union })
    }

    /// The lane that says when GPU work ran.
    pub(super) fn busy(&self) -> Option<&Lane> {
        match self {
            Self::Work { lanes, union } => union.as_ref().or(lanes.first()),
            Self::Activity(lanes) => lanes.first(),
            _ => None,
        }
    }
}

impl Track {
    pub(super) fn new(key: String, label: String, content: Content) -> Self {
        let (kernel, form, track_kind, counted) = Default::default();
        Self { key, label, kernel, content, lanes_at_first: LANES_AT_FIRST, form, track_kind, counted }
    }

    pub fn lanes(&self) -> &[Lane] {
        match &self.content {
            Content::Lanes(lanes) | Content::Work { lanes, .. } | Content::Activity(lanes) => lanes,
            Content::OneKind(_, lanes) => lanes.get().map_or(&[], Vec::as_slice),
            Content::Series(_) | Content::Samples(_) => &[],
        }
    }

    /// From its first event to its last, as far as its outer lanes tell. What lies deeper is inside those.
    pub fn extent(&self) -> Option<Span> {
        self.lanes().iter().take(4 * LANES_AT_FIRST).filter_map(Lane::extent).reduce(Span::hull)
    }

    pub fn is_built(&self) -> bool {
        !matches!(&self.content, Content::OneKind(_, lanes) if lanes.get().is_none())
    }

    /// The share of `range` in which its GPU work ran. `None` for any other track.
    pub fn busy_share(&self, trace: &Trace, range: Span) -> Option<f64> {
        Some(self.counted.as_ref().or(self.content.busy())?.covered(trace, range).share_of(range.duration()))
    }
}
