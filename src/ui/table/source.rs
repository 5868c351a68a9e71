//! The source listing: numbered lines of code in a fixed-width face. One line may be marked, and each may have figures.

use std::sync::Arc;

use egui::{Color32, Ui};

use super::cell::{Cell, Column, PADDING};
use super::grid::RowStyle;
use super::keyed::KeyedTable;
use super::view::{Arranged, Look};
use crate::base::jobs::JobRunner;
use crate::table::{Field, Rows, Unit};
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::line;

const LINE_HEIGHT: f32 = 17.0;
/// Longer lines are cut, and show in full on hover.
const MAX_CODE_LETTERS: usize = 200;
/// Beside figures, code takes the room that they leave, but at least this.
const MIN_CODE_WIDTH: f32 = 240.0;
const RATIO_WIDTH: f32 = 68.0;
/// The positions of the listing's own columns in its table. The figures follow.
const LINE: usize = 1;
const CODE: usize = 2;

pub struct SourceLine<F> {
    /// The path that the compiler recorded.
    pub file: String,
    /// `None` for an instruction without line information.
    pub number: Option<u32>,
    /// For such an instruction, its offset in the function.
    pub offset: Option<u64>,
    /// What stands in the margin, such as `12` or `solver.cu:12`.
    pub label: String,
    /// `None` if the file was not found.
    pub code: Option<String>,
    pub figures: F,
}

/// The longest label and the longest line of code, in letters.
pub struct Longest {
    label: usize,
    code: usize,
}

pub type Figure<F> = Field<Longest, SourceLine<F>>;
pub type SourceTable<F> = Rows<Longest, SourceLine<F>>;

/// `figures` are the columns after the code.
pub fn table<F: 'static>(lines: Vec<SourceLine<F>>, figures: Vec<Figure<F>>) -> SourceTable<F> {
    let mut longest = Longest { label: 0, code: 0 };
    for line in &lines {
        longest.label = longest.label.max(line.label.chars().count());
        longest.code = longest.code.max(line.code.as_ref().map_or(0, |code| code.chars().count()));
    }
    let mut fields = vec![
        Figure::<F>::new("file", "File", Unit::Name, |_, line| line.file.as_str().into()),
        Figure::<F>::new("line", "Line", Unit::Id, |_, line| line.number.into())
            .label(|_, line| Some(line.label.as_str().into()))
            .sort_key(|_, line| line.number.map_or(line.offset.unwrap_or(0).cast_signed(), i64::from)),
        Figure::<F>::new("source", "Source", Unit::Name, |_, line| line.code.as_deref().into()).optional(),
    ];
    fields.extend(figures);
    let shown: Vec<String> = fields[LINE..].iter().map(|field| field.key().to_owned()).collect();
    fields.push(Figure::<F>::new("offset", "Offset", Unit::Id, |_, line| line.offset.into()));
    Rows::new(longest, lines, fields).showing(shown)
}

/// `K` is what the lines depend on.
pub struct SourceListing<K> {
    table: KeyedTable<K>,
    /// The file and row that were last scrolled to.
    centered_on: Option<(String, usize)>,
}

impl<K> Default for SourceListing<K> {
    fn default() -> Self {
        Self { table: KeyedTable::default(), centered_on: None }
    }
}

impl<K: PartialEq> SourceListing<K> {
    /// See [`KeyedTable::arrange`].
    pub fn arrange<F: Send + Sync + 'static>(
        &mut self,
        jobs: &JobRunner,
        key: K,
        build: impl FnOnce(&K) -> SourceTable<F>,
    ) -> Option<Arc<Arranged>> {
        self.table.arrange(jobs, key, build)
    }

    /// Fills the rest of `ui`. It scrolls to the `marked` row whenever that changes. `style` changes the cell of a
    /// figure, given its line and its column's key.
    pub fn show<F: Send + Sync + 'static>(
        &mut self,
        ui: &mut Ui,
        arranged: &Arranged,
        marked: Option<(usize, Color32)>,
        style: impl Fn(&F, &str, &mut Cell),
    ) {
        let Some(table) = arranged.table().downcast::<SourceTable<F>>() else { return };
        // While the lines of another file are still on show, the row is not one of theirs.
        let marked = marked.filter(|&(row, _)| self.table.is_fresh() && row < table.rows.len());
        if let Some((row, _)) = marked {
            let wanted = Some((table.rows[row].file.clone(), row));
            if self.centered_on != wanted {
                self.centered_on = wanted;
                self.table.view.center(arranged, row);
            }
        }
        let weak = palette(ui).weak;
        let columns = arranged.table().columns();
        let has_figures = arranged.table().shown().last() > Some(&CODE);
        let letter = line(ui.painter(), &"0".repeat(100), &theme::code()).size().x / 100.0;
        let width = |letters: usize| (letters + 1) as f32 * letter + 2.0 * PADDING;
        let column = |position: usize, column: &mut Column| match position {
            LINE if has_figures => column.width = column.width.max(width(table.context.label)),
            LINE => column.width = width(table.context.label),
            CODE if has_figures => column.width = MIN_CODE_WIDTH,
            CODE => column.width = width(table.context.code.min(MAX_CODE_LETTERS)),
            // Without code, the first figure takes the room that is left.
            _ if position == CODE + 1 && table.context.code == 0 => column.stretches = true,
            _ if columns[position].unit == Unit::Number => column.width = RATIO_WIDTH,
            _ => {}
        };
        let cell = |row: usize, position: usize, cell: &mut Cell| {
            let line = &table.rows[row];
            match position {
                LINE => {
                    cell.is_code = true;
                    cell.color = Some(marked.filter(|marked| marked.0 == row).map_or(weak, |marked| marked.1));
                    cell.tooltip = Some(line.file.clone());
                }
                CODE => {
                    let code = line.code.as_deref().unwrap_or_default();
                    let depth = code.chars().take_while(|letter| letter.is_whitespace()).count();
                    // Figures leave little room, so beside them code is indented half as far.
                    let indent = letter * if has_figures { depth.min(24) as f32 / 2.0 } else { depth as f32 };
                    *cell = Cell { text: code.trim().to_owned(), indent, is_code: true, ..Cell::default() };
                }
                _ => style(&line.figures, &columns[position].key, cell),
            }
        };
        let rows = RowStyle {
            height: if has_figures { RowStyle::default().height } else { LINE_HEIGHT },
            has_header: has_figures,
            is_striped: has_figures,
            selection: marked.map(|(_, color)| color.gamma_multiply(0.22)),
        };
        let selected = marked.map(|(row, _)| row);
        let look = Look { selected, rows, column: Some(&column), style: Some(&cell), ..Look::default() };
        self.table.view.show(ui, "source", arranged, look);
    }
}
