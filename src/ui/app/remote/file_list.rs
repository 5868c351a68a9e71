//! The entries of a remote folder as a table, with folders before files in every order.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use egui::{Key, Painter, Rect, Stroke, Ui, vec2};

use crate::base::jobs::JobRunner;
use crate::base::units;
use crate::remote::{Entry, Listing};
use crate::table::{Field, Rows, Table, Unit};
use crate::ui::kit::theme::{Palette, palette};
use crate::ui::table::cell::{Cell, Column};
use crate::ui::table::view::{Look, TableView};

const NAME: usize = 0;
const MODIFIED: usize = 1;

/// The folder, and its entries with paths from it.
pub type FileTable = Rows<Listing, Entry>;

pub struct FileList {
    pub view: TableView,
    /// A row of the table.
    pub selected: Option<usize>,
}

impl Default for FileList {
    fn default() -> Self {
        let mut view = TableView::default();
        view.ordering.pinned = Some("is_folder");
        Self { view, selected: None }
    }
}

impl FileList {
    /// Prepares for another folder. The sort stays.
    pub fn clear(&mut self) {
        self.view.ordering.filter.clear();
        self.view.scroll_to_top();
        self.selected = None;
    }

    /// Returns the entry that was double-clicked or entered, with its full path.
    pub fn show(&mut self, ui: &mut Ui, jobs: &JobRunner, files: &Arc<FileTable>) -> Option<Entry> {
        let table: Arc<dyn Table> = files.clone();
        let arranged = self.view.arrange(jobs, &table).filter(|it| Arc::ptr_eq(&it.listing.table, &table))?;
        let selected = self.selected.filter(|&row| arranged.position(row).is_some());
        let colors = palette(ui);
        let column = |position: usize, column: &mut Column| {
            if position == MODIFIED {
                column.width = 120.0;
            }
        };
        let style = |row: usize, column: usize, cell: &mut Cell| {
            if column == NAME {
                let paint = if files.rows[row].is_folder { paint_folder } else { paint_file };
                cell.indent = 21.0;
                cell.picture =
                    Some(Box::new(move |painter, rect| paint(painter, rect.left_center() + vec2(15.0, 0.0), colors)));
            } else {
                cell.color = Some(colors.weak);
            }
        };
        let look = Look { selected, column: Some(&column), style: Some(&style), ..Look::default() };
        let outcome = self.view.show(ui, "files", &arranged, look);
        self.selected = outcome.chosen.or(selected);
        let is_entered =
            ui.memory(|memory| memory.focused().is_none()) && ui.input(|input| input.key_pressed(Key::Enter));
        let opened = if is_entered { selected } else { outcome.double_clicked };
        Some(files.rows[opened?].clone().under(&files.context.own.path))
    }
}

pub fn table(listing: Listing) -> FileTable {
    type F = Field<Listing, Entry>;
    let fields = vec![
        F::new("name", "Name", Unit::Name, |_, entry| entry.path.display().to_string().into()),
        F::new("modified_s", "Modified", Unit::Id, |_, entry| entry.modified.into()).label(|_, entry| {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as i64);
            Some(age(now.saturating_sub(entry.modified)).into())
        }),
        F::new("bytes", "Size", Unit::Bytes, |_, entry| (!entry.is_folder).then_some(entry.bytes).into()),
        F::new("is_folder", "Folder", Unit::Flag, |_, entry| entry.is_folder.into()),
    ];
    let entries = listing.entries.clone();
    Rows::new(listing, entries, fields).showing(["name", "modified_s", "bytes"])
}

fn paint_folder(painter: &Painter, center: egui::Pos2, colors: &Palette) {
    painter.rect_filled(Rect::from_min_size(center - vec2(7.0, 6.0), vec2(6.5, 4.0)), 1.5, colors.accent);
    painter.rect_filled(Rect::from_min_size(center - vec2(7.0, 4.0), vec2(14.0, 10.0)), 2.0, colors.accent);
}

fn paint_file(painter: &Painter, center: egui::Pos2, colors: &Palette) {
    let page = Rect::from_center_size(center, vec2(10.0, 13.0));
    painter.rect_stroke(page, 2.0, Stroke::new(1.0, colors.weak), egui::StrokeKind::Inside);
}

/// An age needs no time zone, of which the host and this machine may each have their own.
fn age(seconds: i64) -> String {
    const DAY: i64 = 86_400;
    let units = [(365 * DAY, "year"), (30 * DAY, "month"), (DAY, "day"), (3600, "hour"), (60, "minute")];
    match units.into_iter().find(|&(length, _)| seconds >= length) {
        Some((length, unit)) => format!("{} ago", units::counted((seconds / length) as usize, unit)),
        None => "Just now".to_owned(),
    }
}
