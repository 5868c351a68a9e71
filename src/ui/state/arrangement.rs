//! How the user has arranged the tracks. They are named by their keys, which outlast a reading of the files.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::tracks::{Group, LANES_AT_FIRST, Location, Track, TrackId, Tracks};

const LANES_IN_LITTLE_ROOM: usize = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arrangement {
    /// Whether a group is folded, where the user has said.
    pub folded: BTreeMap<String, bool>,
    /// Tracks that show all their lanes.
    pub expanded: BTreeSet<String>,
    pub pinned: Vec<String>,
    pub hidden: BTreeSet<String>,
    /// For a group that was reordered, its tracks.
    pub order: BTreeMap<String, Vec<String>>,
    pub filter: String,
    /// If not empty, just these tracks show, without their groups and with few lanes: for where room is short.
    pub only: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    ToggleFold(usize),
    FoldAll,
    UnfoldAll,
    ToggleExpanded(TrackId),
    TogglePin(TrackId),
    Hide(TrackId),
    ShowHidden,
    /// Puts the first track where the second, of the same group, is.
    Move(TrackId, TrackId),
    Filter(String),
    Reset,
}

impl Arrangement {
    pub fn is_folded(&self, group: &Group) -> bool {
        self.folded.get(&group.key).copied().unwrap_or(group.folded_at_first)
    }

    pub fn lanes_shown(&self, track: &Track) -> usize {
        let lanes = track.lanes().len();
        if self.expanded.contains(&track.key) { lanes } else { lanes.min(self.lanes_at_first()) }
    }

    pub fn lanes_at_first(&self) -> usize {
        if self.only.is_empty() { LANES_AT_FIRST } else { LANES_IN_LITTLE_ROOM }
    }

    /// The indices of a group's tracks, in the user's order.
    pub fn ordered(&self, group: &Group) -> Vec<usize> {
        let tracks = group.tracks().unwrap_or_default();
        let mut indices: Vec<usize> = (0..tracks.len()).collect();
        if let Some(order) = self.order.get(&group.key) {
            let ranks: BTreeMap<&String, usize> = order.iter().zip(0..).collect();
            indices.sort_by_key(|&index| ranks.get(&tracks[index].key).copied().unwrap_or(usize::MAX));
        }
        indices
    }

    pub fn apply(&mut self, edit: Edit, tracks: &Tracks) {
        let key = |id: TrackId| tracks.get(id).map(|track| track.key.clone()).unwrap_or_default();
        match edit {
            Edit::ToggleFold(group) => {
                _ = self.folded.insert(tracks.groups[group].key.clone(), !self.is_folded(&tracks.groups[group]))
            }
            Edit::FoldAll | Edit::UnfoldAll => {
                self.folded = tracks.groups.iter().map(|group| (group.key.clone(), edit == Edit::FoldAll)).collect();
            }
            Edit::ToggleExpanded(id) => {
                if !self.expanded.remove(&key(id)) {
                    self.expanded.insert(key(id));
                }
            }
            Edit::TogglePin(id) if self.pinned.contains(&key(id)) => self.pinned.retain(|pinned| *pinned != key(id)),
            Edit::TogglePin(id) => self.pinned.push(key(id)),
            Edit::Hide(id) => {
                self.pinned.retain(|pinned| *pinned != key(id));
                self.hidden.insert(key(id));
            }
            Edit::ShowHidden => self.hidden.clear(),
            Edit::Move(moved, target) => {
                let group = &tracks.groups[moved.group];
                let mut order = self.ordered(group);
                let Some(place) = order.iter().position(|&track| track == target.track) else { return };
                order.retain(|&track| track != moved.track);
                order.insert(place.min(order.len()), moved.track);
                self.order.insert(
                    group.key.clone(),
                    order.into_iter().map(|track| key(TrackId { track, ..moved })).collect(),
                );
            }
            Edit::Filter(text) => self.filter = text,
            Edit::Reset => *self = Self::default(),
        }
    }

    /// Undoes whatever keeps this place off the screen.
    pub fn uncover(&mut self, location: Location, tracks: &Tracks) {
        let Some(track) = tracks.get(location.track) else { return };
        if !self.only.is_empty() && !self.only.contains(&track.key) {
            self.only.push(track.key.clone());
        }
        if location.lane >= self.lanes_at_first() {
            self.expanded.insert(track.key.clone());
        }
        if self.pinned.contains(&track.key) {
            return;
        }
        for group in [location.track.group, tracks.top_of(location.track.group)] {
            self.folded.insert(tracks.groups[group].key.clone(), false);
        }
        self.hidden.remove(&track.key);
        if !self.passes_filter(tracks, location.track.group, track) {
            self.filter.clear();
        }
    }

    /// Every word of the filter must be in the track's name or in that of a group around it.
    pub fn passes_filter(&self, tracks: &Tracks, group: usize, track: &Track) -> bool {
        self.filter.is_empty() || {
            let names = [&track.label, &tracks.groups[group].label, &tracks.groups[tracks.top_of(group)].label]
                .map(|name| name.to_lowercase());
            self.filter.to_lowercase().split_whitespace().all(|word| names.iter().any(|name| name.contains(word)))
        }
    }
}
