//! Devices, grids, multiprocessors, blocks, warps and lanes as a tree, with those that hold a fault first.

use std::collections::BTreeSet;

use egui::{Color32, Rect, Ui, vec2};

use super::{Focus, Focused};
use crate::model::crash::{Crash, Warp};
use crate::model::plain_name;
use crate::ui::kit::theme::{Palette, palette};
use crate::ui::kit::widgets::Icon;
use crate::ui::table::old_grid::{Cell, Column, Contents, Grid};

const INDENT: f32 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Device,
    Grid,
    Multiprocessor,
    Block,
    Warp,
    Lane(usize),
}

const GROUPS: [Level; 5] = [Level::Device, Level::Grid, Level::Multiprocessor, Level::Block, Level::Warp];

/// A row. A group is known by the position of its first warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    warp: usize,
    level: Level,
}

#[derive(Default)]
pub struct Tree {
    grid: Grid,
    open: BTreeSet<Node>,
    /// What was last unfolded and scrolled to.
    revealed: Option<Focus>,
}

/// How many of the [`GROUPS`] the warp at `position` shares with the one before it.
fn shared_groups(crash: &Crash, position: usize) -> usize {
    let Some(before) = position.checked_sub(1).map(|before| &crash.warps[before]) else { return 0 };
    let (warp, device) = (&crash.warps[position], |warp: &Warp| crash.grids[warp.grid].device.0);
    let same = [
        device(before) == device(warp),
        before.grid == warp.grid,
        before.multiprocessor == warp.multiprocessor,
        before.block == warp.block,
    ];
    same.into_iter().take_while(|&same| same).count()
}

impl Tree {
    pub fn show(&mut self, ui: &mut Ui, Focused { focus, crash, .. }: &Focused<'_>) -> Option<Focus> {
        let is_new = self.revealed != Some(*focus) && focus.warp < crash.warps.len();
        if is_new {
            self.unfold(crash, *focus);
        }
        let nodes = self.nodes(crash);
        let row_of = |level| nodes.iter().position(|&node| node == Node { warp: focus.warp, level });
        let selected = row_of(Level::Lane(focus.lane)).or(row_of(Level::Warp));
        selected.into_iter().filter(|_| is_new).for_each(|row| self.grid.reveal(row));
        let help = "A mark for each lane: red at fault, blue active, grey diverged, faint exited";
        let columns = [
            Column { stretches: true, ..Column::picture("GPU state", 60.0) },
            Column::picture("Lanes", 80.0).help(help),
        ];
        let (colors, open) = (palette(ui), &self.open);
        let cell = |row: usize, column: usize| match (nodes[row], column) {
            (node, 0) => name_cell(crash, node, open.contains(&node), colors),
            (Node { warp, level: Level::Warp }, _) => mask_cell(&crash.warps[warp], colors),
            (Node { warp, level: Level::Lane(lane) }, _) => {
                let warp = &crash.warps[warp];
                Cell::text(if warp.is_active(&warp.lanes[lane]) { "" } else { "diverged" }).colored(colors.weak)
            }
            _ => Cell::default(),
        };
        let outcome =
            self.grid.show(ui, "warps", &Contents { columns: &columns, rows: nodes.len(), selected, cell: &cell });
        let node = nodes[outcome.chosen?];
        let lane = if let Level::Lane(lane) = node.level { Some(lane) } else { None };
        if lane.is_none() && outcome.clicked_column.is_some() && !self.open.remove(&node) {
            self.open.insert(node);
        }
        let fault = crash.warps[node.warp].fault.unwrap_or(focus.fault);
        let next = Focus {
            fault,
            warp: node.warp,
            lane: lane.unwrap_or(if node.warp == focus.warp { focus.lane } else { 0 }),
            ..*focus
        };
        let next = if node.level < Level::Warp { *focus } else { next };
        self.revealed = Some(next);
        Some(next)
    }

    fn unfold(&mut self, crash: &Crash, focus: Focus) {
        if self.revealed.replace(focus).is_some_and(|before| before.report != focus.report) {
            self.open.clear();
        }
        // The table of registers lists the lanes, and unfolded they would push the other warps out of view.
        for (depth, level) in GROUPS.into_iter().enumerate().filter(|group| group.1 != Level::Warp) {
            let first = (0..=focus.warp).rfind(|&warp| shared_groups(crash, warp) <= depth);
            self.open.extend(first.map(|warp| Node { warp, level }));
        }
    }

    fn nodes(&self, crash: &Crash) -> Vec<Node> {
        let mut nodes = Vec::new();
        // How many groups around the warp, from the outermost, are open.
        let mut open_groups = 0;
        for (position, warp) in crash.warps.iter().enumerate() {
            let shared = shared_groups(crash, position);
            if open_groups < shared {
                continue;
            }
            open_groups = shared;
            for level in GROUPS.into_iter().skip(shared) {
                nodes.push(Node { warp: position, level });
                if !self.open.contains(&Node { warp: position, level }) {
                    break;
                }
                open_groups += 1;
            }
            let lanes = if open_groups == GROUPS.len() { warp.lanes.len() } else { 0 };
            nodes.extend((0..lanes).map(|lane| Node { warp: position, level: Level::Lane(lane) }));
        }
        nodes
    }
}

fn name_cell(crash: &Crash, node: Node, is_open: bool, colors: &'static Palette) -> Cell {
    let warp = &crash.warps[node.warp];
    let grid = &crash.grids[warp.grid];
    let text = match node.level {
        Level::Device => grid.device.1.clone(),
        Level::Grid => grid.kernel.as_deref().map_or_else(|| format!("Grid {}", grid.id), plain_name),
        Level::Multiprocessor => format!("SM {}", warp.multiprocessor),
        Level::Block => format!("Block {}", warp.block),
        Level::Warp => format!("Warp {}", warp.number),
        Level::Lane(lane) => {
            let lane = &warp.lanes[lane];
            let text = format!("Lane {} · {}", lane.number, lane.thread);
            return Cell { indent: INDENT * 5.0 + 14.0, ..Cell::text(text) };
        }
    };
    let indent = INDENT * GROUPS.iter().position(|&level| level == node.level).unwrap_or(0) as f32;
    let arrow = Cell::picture(move |painter, rect| {
        Icon::fold(is_open).paint(painter, rect.left_center() + vec2(indent + 10.0, 0.0), colors.weak);
    });
    // A group's first warp has a fault if any has.
    Cell { text, indent: indent + 14.0, color: warp.fault.map(|_| colors.bad), ..arrow }
}

fn mask_cell(warp: &Warp, colors: &'static Palette) -> Cell {
    let is_marked = |number| warp.lanes.iter().any(|lane| lane.number == number && lane.has_fault);
    let color = |number: u32| match (is_marked(number), warp.active_lanes >> number & 1, warp.valid_lanes >> number & 1)
    {
        (true, ..) => colors.bad,
        (_, 1, _) => colors.accent,
        (_, _, 1) => colors.weak,
        _ => colors.control,
    };
    let marks: Vec<Color32> = (0..u32::BITS).map(color).collect();
    let picture = Cell::picture(move |painter, rect| {
        for (&color, lane) in marks.iter().zip(0u8..) {
            let corner = rect.left_center() + vec2(8.0 + 4.0 * f32::from(lane % 16), 6.0 * f32::from(lane / 16) - 5.0);
            painter.rect_filled(Rect::from_min_size(corner.round(), vec2(3.0, 5.0)), 0.0, color);
        }
    });
    let diverged = warp.valid_lanes & !warp.active_lanes;
    Cell { tooltip: Some(format!("Active {:#010x}\nDiverged {diverged:#010x}", warp.active_lanes)), ..picture }
}
