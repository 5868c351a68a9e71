//! A call tree as a table whose rows fold.

use egui::{Ui, vec2};

use super::color;
use crate::analysis::cpu::call_tree::{Basis, CallTree};
use crate::ui::kit::theme::{Palette, palette};
use crate::ui::kit::widgets::Icon;
use crate::ui::state::OpenRun;
use crate::ui::table::controls;
use crate::ui::table::grid::{self, Cell, Column, Contents, Grid};

const INDENT: f32 = 14.0;
/// Deeper rows are indented no further, so that their names stay in view.
const DEEPEST_INDENT: u32 = 28;

#[derive(Default)]
pub struct Tree {
    grid: Grid,
    /// By node.
    is_open: Vec<bool>,
    selected: Option<usize>,
    /// The nodes on show, in order.
    rows: Vec<usize>,
    /// The filter and the sort that `rows` were made for.
    arranged_for: Option<(String, Option<grid::Sort>)>,
    /// For each node, whether it leads to a match of the filter.
    matching: Option<Vec<bool>>,
}

impl Tree {
    /// Starts on a new tree, with its heaviest path open down to `depth`.
    pub fn reset(&mut self, calls: &CallTree, depth: usize) {
        (self.is_open, self.selected) = (vec![false; calls.nodes.len()], None);
        (self.rows, self.arranged_for) = (Vec::new(), None);
        let heaviest = std::iter::successors(Some(0), |&index| calls.nodes[index].children.first().copied());
        heaviest.take(depth.saturating_add(1)).for_each(|index| self.is_open[index] = true);
    }

    /// Returns the node that was chosen.
    pub fn show(&mut self, ui: &mut Ui, run: &OpenRun, calls: &CallTree, filter: &str) -> Option<usize> {
        let (columns, colors) = (columns(calls.basis), palette(ui));
        let wanted = Some((filter.to_owned(), self.grid.sort.clone()));
        if self.arranged_for != wanted {
            if self.arranged_for.as_ref().is_none_or(|old| old.0 != filter) {
                self.apply_filter(run, calls, filter);
            }
            self.rows = self.arrange(run, calls, colors);
            self.arranged_for = wanted;
        }
        let cell = |row: usize, column| cell(run, calls, self.rows[row], column, &self.is_open, colors);
        let selected = self.selected.and_then(|node| self.rows.iter().position(|&row| row == node));
        let contents = Contents { columns: &columns, rows: self.rows.len(), selected, cell: &cell };
        let outcome = self.grid.show(ui, "calls", &contents);
        let node = self.rows[outcome.chosen?];
        if outcome.clicked_column == Some(0) {
            self.is_open[node] = !self.is_open[node];
            self.rows = self.arrange(run, calls, colors);
            ui.ctx().request_repaint();
        }
        self.selected = Some(node);
        self.selected
    }

    pub fn copy_button(&self, ui: &mut Ui, run: &OpenRun, calls: &CallTree) {
        let colors = palette(ui);
        let cell = |row: usize, column| cell(run, calls, self.rows[row], column, &self.is_open, colors);
        grid::copy_button(
            ui,
            &Contents { columns: &columns(calls.basis), rows: self.rows.len(), selected: None, cell: &cell },
        );
    }

    /// Opens the way to every match.
    fn apply_filter(&mut self, run: &OpenRun, calls: &CallTree, filter: &str) {
        self.matching =
            controls::query(filter).map(|query| leads_to_match(calls, |name| query.matches(&run.trace[name])));
        if let Some(matching) = &self.matching {
            let holds_match = |index: usize| calls.nodes[index].children.iter().any(|&child| matching[child]);
            self.is_open = (0..calls.nodes.len()).map(|index| index == 0 || holds_match(index)).collect();
        }
    }

    /// Depth first, with siblings in the header's order. A filter hides only what neither leads to a match nor is
    /// called from one.
    fn arrange(&self, run: &OpenRun, calls: &CallTree, colors: &'static Palette) -> Vec<usize> {
        let (mut rows, mut pending, columns) = (Vec::new(), vec![0], columns(calls.basis));
        while let Some(index) = pending.pop() {
            rows.extend((index != 0).then_some(index));
            if self.is_open[index] {
                let mut children = calls.nodes[index].children.clone();
                let narrows = |matching: &&[bool]| index == 0 || children.iter().any(|&child| matching[child]);
                if let Some(matching) = self.matching.as_deref().filter(narrows) {
                    children.retain(|&child| matching[child]);
                }
                let cell = |row: usize, column| cell(run, calls, children[row], column, &self.is_open, colors);
                pending.extend(
                    self.grid.arrange(&columns, children.len(), "", cell).iter().rev().map(|&row| children[row]),
                );
            }
        }
        rows
    }
}

/// For each node, whether it or any node below it has a name that `matches`.
fn leads_to_match(calls: &CallTree, matches: impl Fn(crate::model::NameId) -> bool) -> Vec<bool> {
    let mut leads = vec![false; calls.nodes.len()];
    for (index, node) in calls.nodes.iter().enumerate().skip(1).rev().filter(|(_, node)| node.count > 0) {
        leads[index] = leads[index] || matches(node.name);
        leads[node.parent] |= leads[index];
    }
    leads
}

fn columns(basis: Basis) -> [Column; 6] {
    [
        Column::name("Name", 320.0),
        Column::picture("", 120.0),
        Column::number("Share", 64.0, "%"),
        Column::time("Total")
            .help("Top down, with everything that it calls. Bottom up, the time of the top row that came through here"),
        Column::time("Self").help("Without what it calls"),
        Column::number(if basis == Basis::Samples { "Samples" } else { "Calls" }, 78.0, ""),
    ]
}

fn cell(
    run: &OpenRun,
    calls: &CallTree,
    index: usize,
    column: usize,
    is_open: &[bool],
    colors: &'static Palette,
) -> Cell {
    let node = &calls.nodes[index];
    let share = node.total.share_of(calls.root().total);
    match column {
        0 => {
            let (name, indent) = (node.label(&run.trace), node.depth.min(DEEPEST_INDENT) as f32 * INDENT);
            let icon = (!node.children.is_empty()).then(|| Icon::fold(is_open[index]));
            let arrow = Cell::picture(move |painter, rect| {
                icon.inspect(|icon| icon.paint(painter, rect.left_center() + vec2(indent - 2.0, 0.0), colors.weak));
            });
            Cell { indent, picture: arrow.picture, ..Cell::name(name, name, color(run, node)) }
        }
        1 => Cell::bar(share, color(run, node)),
        2 => Cell::share(share),
        3 => Cell::time(node.total),
        4 => Cell::time(node.own),
        _ => Cell::count(node.count),
    }
}
