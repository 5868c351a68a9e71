//! The card of source lines: the hottest, or all in the order of the source.

use egui::{Rect, Ui, UiBuilder, vec2};

use super::collect::{Topic, hint};
use super::facts::Facts;
use crate::analysis::kernels::hot_lines::{divergence, global_excess, main_stall, shared_excess};
use crate::base::units;
use crate::model::CodeLine;
use crate::ui::kit::theme::{Palette, palette};
use crate::ui::kit::widgets::{from_right, link, segmented};
use crate::ui::modes::kernels::cells::bar;
use crate::ui::table::old_grid::{self, Cell, Column, Contents, Exact, Grid, ROW_HEIGHT};

const HOTTEST: usize = 10;
/// The card grows to this many rows, and then scrolls.
const MAX_VISIBLE: usize = 30;
/// In the order of the source, a gap up to this long between measured lines is filled in.
const LONGEST_GAP: u32 = 6;
/// From this many times the ideal number, transactions are marked.
const WASTEFUL: f64 = 1.5;
const DIVERGENT: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Order {
    #[default]
    Hottest,
    Source,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Place,
    Text,
    Heat,
    Samples,
    Stall,
    Instructions,
    Threads,
    Divergence,
    Global,
    Shared,
}

impl Field {
    fn column(self) -> Column {
        match self {
            Self::Place => Column::text("Line", 160.0),
            Self::Text => Column::name("Source", 240.0),
            Self::Heat => Column::number("Share", 70.0, "%").help("Of the samples; without any, of the instructions"),
            Self::Samples => Column::number("Samples", 72.0, "").help("How often the sampler found a warp here"),
            Self::Stall => Column::text("Main stall", 156.0),
            Self::Instructions => Column::number("Instructions", 96.0, "").help("Executed, once for each warp"),
            Self::Threads => Column::number("Threads", 66.0, "").help("Active in a warp, on average, out of 32"),
            Self::Divergence => {
                Column::number("Diverging", 76.0, "%").help("Branches at which a warp's threads parted")
            }
            Self::Global => Column::number("Global", 62.0, "").help("Global transactions over the fewest possible"),
            Self::Shared => Column::number("Shared", 62.0, "").help("Shared transactions over those without conflicts"),
        }
    }
}

#[derive(Default)]
pub struct Lines {
    order: Order,
    grid: Grid,
}

impl Lines {
    /// Returns whether the user wants to choose a source folder.
    pub fn show(&mut self, ui: &mut Ui, facts: &Facts) -> bool {
        let total = &facts.lines.total;
        if facts.lines.lines.is_empty() {
            hint(ui, facts, "Time by source line", Topic::Lines);
            return false;
        }
        let fields = [
            (Field::Place, true),
            (Field::Text, !facts.sources.is_empty()),
            (Field::Heat, total.samples > 0 || total.instructions > 0),
            (Field::Samples, total.samples > 0),
            (Field::Stall, total.samples > 0),
            (Field::Instructions, total.instructions > 0),
            (Field::Threads, total.thread_instructions > 0),
            (Field::Divergence, total.branches > 0),
            (Field::Global, total.ideal_global_transactions > 0),
            (Field::Shared, total.ideal_shared_transactions > 0),
        ];
        let fields: Vec<Field> = fields.into_iter().filter(|field| field.1).map(|field| field.0).collect();
        let mut columns: Vec<Column> = fields.iter().map(|field| field.column()).collect();
        // The source takes the room that is left; without it, the bars do.
        columns.iter_mut().skip(1).take(1).for_each(|column| column.stretches = true);
        let (lines, colors) = (self.lines(facts), palette(ui));
        let order =
            self.grid.arrange(&columns, lines.len(), "", |row, at| cell(facts, &lines[row], fields[at], colors));
        let cell = |row: usize, column: usize| cell(facts, &lines[order[row]], fields[column], colors);
        let contents = Contents { columns: &columns, rows: order.len(), selected: None, cell: &cell };
        let wants_folder = ui.horizontal(|ui| self.controls(ui, facts, &contents)).inner;

        let height = (order.len().min(MAX_VISIBLE) + 1) as f32 * ROW_HEIGHT;
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height));
        let wide = Rect::from_min_max(rect.min - vec2(14.0, 0.0), rect.max + vec2(14.0, 0.0));
        let scrolled = ui.input(|input| input.smooth_scroll_delta.y);
        self.grid.show(&mut ui.new_child(UiBuilder::new().max_rect(wide)), "lines", &contents);
        if order.len() <= MAX_VISIBLE {
            // The grid has nowhere to go, so the page scrolls on.
            ui.input_mut(|input| input.smooth_scroll_delta.y = scrolled);
        }
        wants_folder
    }

    fn controls(&mut self, ui: &mut Ui, facts: &Facts, contents: &Contents<'_>) -> bool {
        if segmented(ui, &mut self.order, &[(Order::Hottest, "Hottest"), (Order::Source, "All in order")]) {
            ui.ctx().request_repaint();
        }
        let (lines, total) = (&facts.lines.lines, &facts.lines.total);
        if total.samples > 0 {
            ui.weak(units::counted(total.samples as usize, "PC sample"));
        }
        if lines.iter().all(|line| line.line.is_none()) {
            ui.weak("By instruction: lines need a build with -lineinfo, and its code in the file.");
        }
        let lacks_source = lines.iter().any(|line| line.line.is_some() && !facts.sources.contains_key(&line.file));
        from_right(ui, |ui| {
            old_grid::copy_button(ui, contents);
            lacks_source && link(ui, "Choose the source folder…").clicked()
        })
    }

    fn lines(&self, facts: &Facts) -> Vec<CodeLine> {
        if self.order == Order::Hottest {
            // A line that wastes transactions or diverges is listed however cool it is.
            let ranked = facts.lines.hottest_first().into_iter().enumerate();
            let listed = ranked.filter(|(rank, line)| *rank < HOTTEST || has_fault(line));
            return listed.take(MAX_VISIBLE).map(|(_, line)| line.clone()).collect();
        }
        let mut lines: Vec<CodeLine> = Vec::new();
        for line in &facts.lines.lines {
            let before = lines.last().filter(|it| it.file == line.file && facts.sources.contains_key(&it.file));
            if let Some((from, to)) =
                before.and_then(|it| it.line).zip(line.line).filter(|(from, to)| to - from <= LONGEST_GAP)
            {
                let between = |number| CodeLine { file: line.file.clone(), line: Some(number), ..CodeLine::default() };
                lines.extend((from + 1..to).map(between));
            }
            lines.push(line.clone());
        }
        lines
    }
}

fn has_fault(line: &CodeLine) -> bool {
    let excesses = [global_excess(line), shared_excess(line)];
    excesses.into_iter().flatten().any(|excess| excess >= WASTEFUL)
        || divergence(line).is_some_and(|it| it >= DIVERGENT)
}

fn cell(facts: &Facts, line: &CodeLine, field: Field, colors: &Palette) -> Cell {
    let count = |count: u64| if count > 0 { Cell::count(count) } else { Cell::default() };
    let marked = |cell: Cell, is_bad: bool| if is_bad { cell.colored(colors.warning) } else { cell };
    let excess = |excess: f64| marked(Cell::number(format!("{excess:.1}×"), Exact::Real(excess)), excess >= WASTEFUL);
    match field {
        Field::Place => place(line),
        Field::Text => source_text(facts, line).unwrap_or_default(),
        Field::Heat => match facts.lines.heat(line) {
            0.0 => Cell::default(),
            heat => Cell { picture: bar(heat, colors.bad).picture, ..Cell::share(heat) },
        },
        Field::Samples => count(line.samples),
        Field::Stall => main_stall(line).map(|stall| Cell::text(stall.label())).unwrap_or_default(),
        Field::Instructions => count(line.instructions),
        Field::Threads if line.instructions == 0 => Cell::default(),
        Field::Threads => {
            let threads = line.thread_instructions as f64 / line.instructions as f64;
            Cell::number(format!("{threads:.1}"), Exact::Real(threads))
        }
        Field::Divergence => divergence(line).map(|it| marked(Cell::share(it), it >= DIVERGENT)).unwrap_or_default(),
        Field::Global => global_excess(line).map(excess).unwrap_or_default(),
        Field::Shared => shared_excess(line).map(excess).unwrap_or_default(),
    }
}

fn place(line: &CodeLine) -> Cell {
    let text = match line.line {
        Some(number) => format!("{}:{number}", line.file.rsplit(['/', '\\']).next().unwrap_or_default()),
        None => format!("+{:#x}", line.offset),
    };
    let position = line.line.map_or(line.offset as i64, i64::from);
    Cell { tooltip: Some(line.file.clone()), ..Cell::number(text, Exact::Whole(position)) }
}

fn source_text(facts: &Facts, line: &CodeLine) -> Option<Cell> {
    let text = facts.sources.get(&line.file)?.get((line.line? as usize).checked_sub(1)?)?;
    let depth = text.len() - text.trim_start().len();
    Some(Cell { indent: 3.0 * depth.min(24) as f32, ..Cell::text(text.trim()) })
}
