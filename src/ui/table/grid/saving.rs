//! Writes a grid's table to a CSV file. Its cells exist only while it is on show, so the grid itself writes them,
//! for a part of each frame.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use egui::{Context, Id, Order, Ui};

use super::Contents;
use super::cell::{self, Flavor};
use crate::export::file::{Draft, Error};
use crate::export::table::write_csv_row;

const TIME_PER_FRAME: Duration = Duration::from_millis(30);
/// The clock is read after this many cells.
const CELLS_PER_BATCH: usize = 2048;

/// A grid on show.
#[derive(Clone, Debug)]
pub struct Shown {
    id: Id,
    pub name: String,
    area: f32,
}

/// What became of the table that is being saved.
pub enum Saving {
    /// The share of its rows that are written.
    Going(f32),
    /// It remains to be finished.
    Written(Draft),
    Failed(String),
}

struct Task {
    grid: Id,
    draft: Draft,
    /// Known once the grid has had its first turn.
    rows: Option<usize>,
    written: usize,
    /// Of this frame's turn; `None` if the grid had none.
    outcome: Option<Result<(), Error>>,
}

/// What the grids and the app tell each other.
#[derive(Default)]
struct Desk {
    largest: Option<Shown>,
    largest_before: Option<Shown>,
    is_next_asked_for: bool,
    asked_for: Option<Shown>,
    task: Option<Task>,
}

fn with_desk<T>(context: &Context, action: impl FnOnce(&mut Desk) -> T) -> T {
    let desk: Arc<Mutex<Desk>> =
        context.data_mut(|data| Arc::clone(data.get_temp_mut_or_default(Id::unique("saving tables"))));
    action(&mut desk.lock().unwrap_or_else(PoisonError::into_inner))
}

/// A table's menu stands in it or above it, so it means the grid that ends next.
pub(super) fn ask_for_next(context: &Context) {
    with_desk(context, |desk| desk.is_next_asked_for = true);
}

/// Each grid calls this once a frame.
pub(super) fn attend(ui: &Ui, id: Id, name: &str, area: f32, contents: &Contents<'_>) {
    let task = with_desk(ui.ctx(), |desk| {
        let shown = || Some(Shown { id, name: name.to_owned(), area });
        if std::mem::take(&mut desk.is_next_asked_for) {
            desk.asked_for = shown();
        }
        if ui.layer_id().order == Order::Background && desk.largest.as_ref().is_none_or(|other| other.area < area) {
            desk.largest = shown();
        }
        desk.task.take_if(|task| task.grid == id && task.rows.is_none_or(|rows| rows == contents.rows))
    });
    if let Some(mut task) = task {
        task.outcome = task.outcome.take().or_else(|| Some(task.write(contents)));
        with_desk(ui.ctx(), |desk| desk.task = Some(task));
    }
}

impl Task {
    fn write(&mut self, contents: &Contents<'_>) -> Result<(), Error> {
        let (began, batch) = (Instant::now(), CELLS_PER_BATCH.div_ceil(contents.columns.len().max(1)));
        self.draft.add(|out| {
            if self.rows.replace(contents.rows).is_none() {
                write_csv_row(out, cell::titles(Flavor::Csv, contents.columns))?;
            }
            while self.written < contents.rows && began.elapsed() < TIME_PER_FRAME {
                let rows = self.written..contents.rows.min(self.written + batch);
                self.written = rows.end;
                rows.into_iter().try_for_each(|row| write_csv_row(out, cell::texts(Flavor::Csv, contents, row)))?;
            }
            Ok(())
        })
    }
}

/// The one that the File menu means: the largest of the last frame.
pub fn main_table(context: &Context) -> Option<Shown> {
    with_desk(context, |desk| desk.largest_before.clone())
}

pub fn start(context: &Context, table: &Shown, draft: Draft) {
    with_desk(context, |desk| desk.task = Some(Task { grid: table.id, draft, rows: None, written: 0, outcome: None }));
}

pub fn cancel(context: &Context) {
    with_desk(context, |desk| desk.task = None);
}

/// Call after a frame's grids. Returns the table that the user has asked for, and how far the one being saved is.
pub fn end_frame(context: &Context) -> (Option<Shown>, Option<Saving>) {
    with_desk(context, |desk| {
        (desk.largest_before, desk.is_next_asked_for) = (desk.largest.take(), false);
        let saving = desk.task.take().map(|mut task| match (task.outcome.take(), task.rows) {
            (Some(Ok(())), Some(rows)) if task.written < rows => {
                let share = task.written as f32 / rows as f32;
                desk.task = Some(task);
                Saving::Going(share)
            }
            (Some(Ok(())), _) => Saving::Written(task.draft),
            (Some(Err(error)), _) => Saving::Failed(error.to_string()),
            (None, _) => Saving::Failed("The table changed or was closed while it was being written.".to_owned()),
        });
        (desk.asked_for.take(), saving)
    })
}
