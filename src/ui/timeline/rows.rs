//! The list of rows that an arrangement of the tracks gives, with their heights.

use std::ops::Range;

use crate::analysis::tracks::{Content, Level, Track, TrackId, Tracks};
use crate::ui::state::arrangement::Arrangement;

pub const LANE_HEIGHT: f32 = 19.0;
/// The space above a track's first lane and below its last.
pub const TRACK_PADDING: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Group(usize),
    Track(TrackId),
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub item: Item,
    pub top: f32,
    pub height: f32,
}

#[derive(Debug, Default)]
pub struct Rows {
    rows: Vec<Row>,
    indices: foldhash::HashMap<Item, usize>,
}

impl Rows {
    pub fn pinned(tracks: &Tracks, arrangement: &Arrangement) -> Self {
        Self::listed(tracks, arrangement, arrangement.pinned.iter())
    }

    fn listed<'a>(tracks: &Tracks, arrangement: &Arrangement, keys: impl Iterator<Item = &'a String>) -> Self {
        let mut rows = Self::default();
        for key in keys {
            if let Some((id, track)) = tracks.iter().find(|(_, track)| track.key == *key) {
                rows.push(Item::Track(id), height(track, arrangement));
            }
        }
        rows
    }

    /// A filter looks into folded groups too, and leaves out groups without a match.
    pub fn scrolling(tracks: &Tracks, arrangement: &Arrangement) -> Self {
        if !arrangement.only.is_empty() {
            let is_elsewhere = |key: &String| arrangement.hidden.contains(key) || arrangement.pinned.contains(key);
            return Self::listed(tracks, arrangement, arrangement.only.iter().filter(|key| !is_elsewhere(key)));
        }
        let is_filtered = !arrangement.filter.is_empty();
        let mut rows = Self::default();
        let mut top = 0;
        for (index, group) in tracks.groups.iter().enumerate() {
            if group.level == Level::Top {
                top = index;
            }
            let members = group.tracks().unwrap_or_default();
            let mut shown = arrangement.ordered(group);
            shown.retain(|&track| {
                let track = &members[track];
                let is_elsewhere = arrangement.hidden.contains(&track.key) || arrangement.pinned.contains(&track.key);
                !is_elsewhere && arrangement.passes_filter(tracks, index, track)
            });
            let is_covered = !is_filtered && top != index && arrangement.is_folded(&tracks.groups[top]);
            if is_covered || (is_filtered && shown.is_empty()) {
                continue;
            }
            if rows.find(Item::Group(top)).is_none() {
                rows.push(Item::Group(top), 25.0);
            }
            if top != index {
                rows.push(Item::Group(index), 21.0);
            }
            if !is_filtered && arrangement.is_folded(group) {
                continue;
            }
            for track in shown {
                rows.push(Item::Track(TrackId { group: index, track }), height(&members[track], arrangement));
            }
        }
        rows
    }

    fn push(&mut self, item: Item, height: f32) {
        self.indices.insert(item, self.rows.len());
        self.rows.push(Row { item, top: self.height(), height });
    }

    pub fn height(&self) -> f32 {
        self.rows.last().map_or(0.0, |row| row.top + row.height)
    }

    pub fn find(&self, item: Item) -> Option<Row> {
        self.indices.get(&item).map(|&index| self.rows[index])
    }

    pub fn within(&self, y: Range<f32>) -> &[Row] {
        let from = self.rows.partition_point(|row| row.top + row.height <= y.start);
        &self.rows[from..from + self.rows[from..].partition_point(|row| row.top < y.end)]
    }
}

fn height(track: &Track, arrangement: &Arrangement) -> f32 {
    match track.content {
        Content::Lanes(_) => arrangement.lanes_shown(track) as f32 * LANE_HEIGHT + 2.0 * TRACK_PADDING,
        Content::Utilisation(_) => 32.0,
        Content::Series(_) => 38.0,
    }
}
