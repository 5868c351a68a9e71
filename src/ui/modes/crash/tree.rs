//! Devices, grids, SMs, blocks, warps and lanes as a tree, with those that hold a fault first.

use std::iter::successors;
use std::sync::Arc;

use egui::{Color32, Rect, Ui, vec2};

use super::{Focus, Focused};
use crate::base::jobs::JobRunner;
use crate::model::crash::{Crash, Warp};
use crate::model::{SourceId, plain_name};
use crate::table::{Field, Folding, Rows, Unit};
use crate::ui::kit::theme::{Palette, palette};
use crate::ui::table::cell::{Cell, Column};
use crate::ui::table::keyed::KeyedTable;
use crate::ui::table::view::Look;

const NAME: usize = 0;
const LANES: usize = 1;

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

/// A row. Rows are in the order of `warp`, then `level`.
#[derive(Clone, Copy)]
struct Node {
    /// Its position in [`Crash::warps`]; for a group, that of its first warp.
    warp: usize,
    level: Level,
    parent: Option<usize>,
}

type StateTable = Rows<Arc<Crash>, Node>;

#[derive(Default)]
pub struct Tree {
    table: KeyedTable<SourceId>,
    /// The focus whose groups were last unfolded.
    unfolded: Option<Focus>,
    /// Whether the selected row is still to be scrolled to, which must wait until it is unfolded.
    needs_reveal: bool,
}

impl Tree {
    pub fn show(&mut self, ui: &mut Ui, jobs: &JobRunner, focused: &Focused<'_>) -> Option<Focus> {
        let Focused { focus, crash, .. } = *focused;
        if self.unfolded.is_none_or(|before| before.source != focus.source) {
            self.unfolded = None;
            self.table.view.ordering.folding = Folding { is_folded_by_default: true, ..Folding::default() };
        }
        let mut arranged = self.table.arrange(jobs, focus.source, |_| state_table(crash))?;
        if !Arc::ptr_eq(&arranged.table().downcast::<StateTable>()?.context, crash) {
            return None;
        }
        if self.unfolded != Some(focus) {
            self.unfold(&arranged.table().downcast::<StateTable>()?.rows, focus);
            arranged = self.table.arrange(jobs, focus.source, |_| state_table(crash))?;
        }
        let nodes = &arranged.table().downcast::<StateTable>()?.rows;
        let listed = |level| row_of(nodes, focus.warp, level).filter(|&row| arranged.position(row).is_some());
        let selected = listed(Level::Lane(focus.lane)).or(listed(Level::Warp));
        if let Some(row) = selected
            && self.needs_reveal
            && self.table.is_fresh()
        {
            self.needs_reveal = false;
            self.table.view.reveal(&arranged, row);
        }
        let colors = palette(ui);
        let column = |position: usize, column: &mut Column| {
            // The order is fixed: what holds a fault comes first.
            column.key = None;
            column.width = if position == NAME { 60.0 } else { 80.0 };
        };
        let style = |row: usize, column: usize, cell: &mut Cell| {
            let warp = &crash.warps[nodes[row].warp];
            match (column, nodes[row].level) {
                (NAME, Level::Lane(_)) => {}
                // A group's first warp has a fault if any has.
                (NAME, _) => cell.color = warp.fault.map(|_| colors.bad),
                (_, Level::Warp) => *cell = mask_cell(warp, colors),
                _ => cell.color = Some(colors.weak),
            }
        };
        let look = Look { selected, column: Some(&column), style: Some(&style), ..Look::default() };
        let outcome = self.table.view.show(ui, "warps", &arranged, look);
        let row = outcome.chosen?;
        let node = nodes[row];
        if outcome.clicked_column == Some(LANES) {
            self.table.view.ordering.folding.toggle(row);
        }
        let fault = crash.warps[node.warp].fault.unwrap_or(focus.fault);
        let next = match node.level {
            Level::Lane(lane) => Focus { fault, warp: node.warp, lane, ..focus },
            Level::Warp if node.warp != focus.warp => Focus { fault, warp: node.warp, lane: 0, ..focus },
            _ => focus,
        };
        self.unfolded = Some(next);
        Some(next)
    }

    /// Opens the groups around the warp. The warp itself stays as it is: the table of registers lists its lanes, and
    /// here they would push the other warps out of view.
    fn unfold(&mut self, nodes: &[Node], focus: Focus) {
        let block = row_of(nodes, focus.warp, Level::Warp).and_then(|row| nodes[row].parent);
        self.table.view.ordering.folding.toggled.extend(successors(block, |&row| nodes[row].parent));
        self.unfolded = Some(focus);
        self.needs_reveal = true;
    }
}

fn row_of(nodes: &[Node], warp: usize, level: Level) -> Option<usize> {
    nodes.binary_search_by_key(&(warp, level), |node| (node.warp, node.level)).ok()
}

fn state_table(crash: &Arc<Crash>) -> StateTable {
    type F = Field<Arc<Crash>, Node>;
    let fields = vec![
        F::new("name", "GPU state", Unit::Name, |crash, node| name(crash, node).into()),
        F::new("lanes", "Lanes", Unit::Text, |crash, node| lane_state(crash, node).into())
            .help("A mark for each lane: red at fault, blue active, grey diverged, faint exited"),
    ];
    Rows::new(Arc::clone(crash), nodes(crash), fields).with_parent(|_, node| node.parent)
}

fn nodes(crash: &Crash) -> Vec<Node> {
    let mut nodes = Vec::new();
    // The rows of the groups around the warp, from the outermost.
    let mut groups: Vec<usize> = Vec::new();
    for (warp, state) in crash.warps.iter().enumerate() {
        groups.truncate(shared_groups(crash, warp));
        for level in GROUPS.into_iter().skip(groups.len()) {
            nodes.push(Node { warp, level, parent: groups.last().copied() });
            groups.push(nodes.len() - 1);
        }
        let parent = groups.last().copied();
        nodes.extend((0..state.lanes.len()).map(|lane| Node { warp, level: Level::Lane(lane), parent }));
    }
    nodes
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

fn name(crash: &Crash, node: &Node) -> String {
    let warp = &crash.warps[node.warp];
    let grid = &crash.grids[warp.grid];
    match node.level {
        Level::Device => grid.device.1.clone(),
        Level::Grid => grid.kernel.as_deref().map_or_else(|| format!("Grid {}", grid.id), plain_name),
        Level::Multiprocessor => format!("SM {}", warp.multiprocessor),
        Level::Block => format!("Block {}", warp.block),
        Level::Warp => format!("Warp {}", warp.number),
        Level::Lane(lane) => format!("Lane {} · {}", warp.lanes[lane].number, warp.lanes[lane].thread),
    }
}

fn lane_state(crash: &Crash, node: &Node) -> String {
    let warp = &crash.warps[node.warp];
    match node.level {
        Level::Warp => masks(warp),
        Level::Lane(lane) if !warp.is_active(&warp.lanes[lane]) => "diverged".to_owned(),
        _ => String::new(),
    }
}

fn masks(warp: &Warp) -> String {
    format!("Active {:#010x}, diverged {:#010x}", warp.active_lanes, warp.valid_lanes & !warp.active_lanes)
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
    Cell { tooltip: Some(masks(warp)), ..picture }
}
