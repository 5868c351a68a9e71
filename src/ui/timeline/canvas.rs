//! Paints a list of rows into a part of the screen. Only visible rows cost anything.

use egui::{Rangef, Rect, Response, Stroke, Ui, vec2};

use super::drawings::Drawings;
use super::graphs::Graph;
use super::input::PlacedLane;
use super::rows::{Item, LANE_HEIGHT, Rows, TRACK_PADDING};
use super::{labels, ruler};
use crate::analysis::tracks::{Content, Lane, Location, TrackId, Tracks};
use crate::ui::kit::theme::palette;
use crate::ui::state::arrangement::Edit;
use crate::ui::state::{Action, Scale, Scene};

/// Rows as they lie on the screen.
pub struct Canvas<'a> {
    pub rows: &'a Rows,
    pub rect: Rect,
    pub scroll: f32,
}

/// What was painted, for picking and snapping.
#[derive(Default)]
pub struct Painted<'a> {
    pub lanes: Vec<PlacedLane<'a>>,
    pub series: Vec<(usize, Rangef)>,
}

fn lane_y(track_top: f32, lane: usize) -> Rangef {
    let top = track_top + TRACK_PADDING + lane as f32 * LANE_HEIGHT;
    Rangef::new(top + 1.0, top + LANE_HEIGHT - 1.0)
}

impl Canvas<'_> {
    pub fn paint<'a>(
        &self,
        ui: &mut Ui,
        scale: &Scale,
        scene: &Scene<'a>,
        drawings: &mut Drawings,
        painted: &mut Painted<'a>,
        actions: &mut Vec<Action>,
    ) {
        let mut ui = ui.new_child(egui::UiBuilder::new().max_rect(self.rect));
        ui.shrink_clip_rect(self.rect);
        let painter = ui.painter_at(self.rect.with_min_x(scale.x.min));
        let grid_line = Stroke::new(1.0, palette(&ui).line.gamma_multiply(0.6));
        for tick in ruler::ticks(scale) {
            painter.vline(scale.x_of(tick), self.rect.y_range(), grid_line);
        }
        ui.painter().vline(scale.x.min - 0.5, self.rect.y_range(), Stroke::new(1.0, palette(&ui).line));
        let mut names = Vec::new();
        let mut lanes = Vec::new();
        let background = palette(&ui).canvas;
        for row in self.rows.within(self.scroll..self.scroll + self.rect.height()) {
            let top = self.rect.top() + row.top - self.scroll;
            let rect = Rect::from_x_y_ranges(self.rect.x_range(), top..=top + row.height);
            match row.item {
                Item::Group(index) => labels::group(&ui, rect, index, scene, actions),
                Item::Track(id) => {
                    let Some(track) = scene.run.tracks.get(id) else { continue };
                    names.push((id, labels::track(&ui, rect.with_max_x(scale.x.min - 1.0), id, track, scene, actions)));
                    let graph = Graph { painter: &painter, rect: rect.shrink2(vec2(0.0, 3.0)), scale, background };
                    match &track.content {
                        Content::Lanes(all) => {
                            lanes.extend(self.visible(&all[..scene.view.tracks.lanes_shown(track)], top))
                        }
                        Content::Utilisation(device) => graph.utilisation(scene.run.busy(*device)),
                        Content::Series(index) => {
                            graph.series(&scene.run.trace.series[*index]);
                            painted.series.push((*index, rect.y_range()));
                        }
                    }
                }
            }
        }
        drawings.paint(&painter, &lanes, scale, scene, background);
        painted
            .lanes
            .extend(lanes.into_iter().map(|(lane, y)| PlacedLane { lane, y: y.intersection(self.rect.y_range()) }));
        actions.extend(reorder(&ui, &names).map(Action::Arrange));
    }

    /// Those lanes of a track that are on the screen.
    fn visible<'a>(&self, lanes: &'a [Lane], track_top: f32) -> impl Iterator<Item = (&'a Lane, Rangef)> + use<'a> {
        let first = ((self.rect.top() - track_top - TRACK_PADDING) / LANE_HEIGHT).max(0.0) as usize;
        let bottom = self.rect.bottom();
        let placed = lanes.iter().enumerate().skip(first).map(move |(index, lane)| (lane, lane_y(track_top, index)));
        placed.take_while(move |(_, y)| y.min < bottom)
    }

    /// Where a lane is, also off the screen, if its track is one of these rows.
    pub fn y_of_lane(&self, location: Location) -> Option<Rangef> {
        let row = self.rows.find(Item::Track(location.track))?;
        let lanes = ((row.height - 2.0 * TRACK_PADDING) / LANE_HEIGHT).round() as usize;
        Some(lane_y(self.rect.top() + row.top - self.scroll, location.lane.min(lanes.saturating_sub(1))))
    }

    /// Where the folded group is that holds a track.
    pub fn y_of_group(&self, track: TrackId, tracks: &Tracks) -> Option<Rangef> {
        let row = [track.group, tracks.top_of(track.group)]
            .into_iter()
            .find_map(|group| self.rows.find(Item::Group(group)))?;
        Some(Rangef::point(self.rect.top() + row.top - self.scroll + row.height / 2.0).expand(4.0))
    }
}

/// A track's name can be dragged over another of its group.
fn reorder(ui: &Ui, names: &[(TrackId, Response)]) -> Option<Edit> {
    let (dragged, name) = names.iter().find(|(_, name)| name.dragged() || name.drag_stopped())?;
    let pointer = ui.ctx().pointer_latest_pos()?;
    let is_target = |(id, other): &&(TrackId, Response)| {
        id != dragged && id.group == dragged.group && other.rect.y_range().contains(pointer.y)
    };
    let (target, target_name) = names.iter().find(is_target)?;
    labels::drop_marker(ui, name.rect, target_name.rect);
    name.drag_stopped().then_some(Edit::Move(*dragged, *target))
}
