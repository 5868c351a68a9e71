//! A warp's registers, a row a lane, with the values marked that break the pattern of the other lanes.

use egui::Ui;

use super::lists::{heading, show_sorted};
use super::{Focus, Focused};
use crate::analysis::crash::Outliers;
use crate::model::crash::{Lane, Warp};
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{from_right, segmented};
use crate::ui::table::old_grid::{Cell, Column, Contents, Exact, Grid};

/// The eighth predicate register is always true.
const PREDICATES: u32 = 7;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Radix {
    #[default]
    Hexadecimal,
    Integer,
    Float,
}

impl Radix {
    const ALL: [(Self, &str); 3] = [(Self::Hexadecimal, "Hex"), (Self::Integer, "Integer"), (Self::Float, "Float")];

    fn cell(self, bits: u32) -> Cell {
        let (integer, float) = (bits.cast_signed(), f32::from_bits(bits));
        let is_plain = float == 0.0 || (1e-3..1e7).contains(&float.abs());
        let cell = match self {
            Self::Hexadecimal => Cell::number(format!("{bits:08x}"), Exact::Whole(bits.into())),
            Self::Integer => Cell::number(integer.to_string(), Exact::Whole(integer.into())),
            Self::Float if is_plain => Cell::number(float.to_string(), Exact::Real(float.into())),
            Self::Float => Cell::number(format!("{float:.2e}"), Exact::Real(float.into())),
        };
        Cell { tooltip: Some(format!("{bits:#x} · {integer} · {float:?}")), ..cell }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Bank {
    #[default]
    Lanes,
    Uniform,
}

#[derive(Default)]
pub struct Registers {
    table: Grid,
    list: Grid,
    radix: Radix,
    bank: Bank,
    /// The focus that the outliers and the scroll position are for.
    shown: Option<(Focus, Outliers)>,
}

impl Registers {
    pub fn show(&mut self, ui: &mut Ui, focused: &Focused<'_>) -> Option<Focus> {
        let (warp, focus) = (focused.warp?, focused.focus);
        heading(ui, &format!("Registers of warp {}", warp.number), |ui| {
            if !warp.uniform_registers.is_empty() {
                segmented(ui, &mut self.bank, &[(Bank::Lanes, "By lane"), (Bank::Uniform, "Uniform")]);
            }
            if self.bank == Bank::Lanes && warp.lanes.len() > 1 && ui.available_width() > 160.0 {
                from_right(ui, |ui| segmented(ui, &mut self.radix, &Radix::ALL));
            }
        });
        match (self.bank, &warp.lanes[..]) {
            (Bank::Uniform, _) if !warp.uniform_registers.is_empty() => {
                self.show_list(ui, "UR", &warp.uniform_registers)
            }
            (_, [only]) => self.show_list(ui, "R", &only.registers),
            _ => return self.show_table(ui, warp, focus).map(|lane| Focus { lane, ..focus }),
        }
        None
    }

    /// One value for each register leaves room to read it in every way.
    fn show_list(&mut self, ui: &mut Ui, prefix: &str, values: &[u32]) {
        let readings = Radix::ALL.map(|(_, title)| Column::number(title, 120.0, ""));
        let columns: Vec<Column> = [Column::text("Register", 80.0)].into_iter().chain(readings).collect();
        let cell = |row: usize, column: usize| match column.checked_sub(1) {
            None => Cell::number(format!("{prefix}{row}"), Exact::Whole(row as i64)),
            Some(reading) => Radix::ALL[reading].0.cell(values[row]),
        };
        let contents = Contents { columns: &columns, rows: values.len(), selected: None, cell: &cell };
        show_sorted(ui, (&mut self.list, "register list"), contents);
    }

    fn show_table(&mut self, ui: &mut Ui, warp: &Warp, focus: Focus) -> Option<usize> {
        if self.shown.as_ref().is_none_or(|shown| shown.0 != focus) {
            self.shown = Some((focus, Outliers::of(warp)));
            if self.table.sort.is_none() {
                self.table.reveal(focus.lane);
            }
        }
        let (outliers, colors, radix) = (&self.shown.as_ref()?.1, palette(ui), self.radix);
        // Registers with an odd value come first, so that they show without scrolling.
        let mut order: Vec<usize> = (0..warp.lanes.iter().map(|lane| lane.registers.len()).max()?).collect();
        order.sort_by_cached_key(|&register| !(0..warp.lanes.len()).any(|lane| outliers.contains(lane, register)));
        let width = if radix == Radix::Hexadecimal { 84.0 } else { 106.0 };
        let mut columns = vec![Column::number("Lane", 48.0, ""), Column::text("Thread", 92.0)];
        columns.extend(order.iter().map(|register| Column::number(&format!("R{register}"), width, "")));
        columns.push(Column::text("True predicates", 160.0));
        let odd_lane = outliers.odd_lane();
        let cell = |row: usize, column: usize| {
            let lane = &warp.lanes[row];
            let cell = match (column, order.get(column.wrapping_sub(2))) {
                (0, _) => Cell::count(lane.number.into()),
                (1, _) => Cell::text(lane.thread.to_string()),
                (_, Some(&register)) => {
                    let cell = lane.registers.get(register).map_or_else(Cell::missing, |&bits| radix.cell(bits));
                    if outliers.contains(row, register) {
                        let mark = Cell::picture(move |painter, rect| {
                            _ = painter.rect_filled(rect.shrink(2.0), 4.0, colors.bad)
                        });
                        return Cell { picture: mark.picture, ..cell.colored(colors.canvas) };
                    }
                    cell
                }
                (_, None) => Cell::text(true_predicates(lane)),
            };
            let faint = (!warp.is_active(lane)).then_some(colors.weak);
            Cell { color: (odd_lane == Some(row) && column < 2).then_some(colors.bad).or(faint), ..cell }
        };
        let contents = Contents { columns: &columns, rows: warp.lanes.len(), selected: Some(focus.lane), cell: &cell };
        show_sorted(ui, (&mut self.table, "registers"), contents)
    }
}

fn true_predicates(lane: &Lane) -> String {
    let set = (0..PREDICATES).filter(|number| lane.predicates >> number & 1 == 1);
    set.map(|number| format!("P{number}")).collect::<Vec<_>>().join(" ")
}
