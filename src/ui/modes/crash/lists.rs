//! The plain tables: faults, the threads that had one, and the host's backtrace.

use egui::{RichText, Ui};

use super::frames::{FrameList, StackFrame};
use super::{Focus, Focused};
use crate::analysis::tables::faults::{self, FaultTable};
use crate::base::units;
use crate::model::SourceId;
use crate::model::crash::{Coordinates, Fault, Frame, Occurrence};
use crate::table::{Field, Rows, Unit};
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{bar, placeholder};
use crate::ui::state::Scene;
use crate::ui::table::cell::Column;
use crate::ui::table::keyed::KeyedTable;
use crate::ui::table::view::Look;

#[derive(Default)]
pub struct Lists {
    faults: KeyedTable<()>,
    /// By file and fault.
    threads: KeyedTable<(SourceId, usize)>,
    host_frames: FrameList,
}

/// The heading of a section of the page, with room for controls after it.
pub fn heading(ui: &mut Ui, title: &str, controls: impl FnOnce(&mut Ui)) {
    bar(ui, 32.0, palette(ui).chrome, |ui| {
        ui.label(RichText::new(title).font(theme::strong(12.5)));
        controls(ui);
    });
}

/// Gives the first columns these widths. The usual ones are too wide for tables that stand side by side.
pub fn widths(widths: &[f32]) -> impl Fn(usize, &mut Column) {
    move |position, column| column.width = widths.get(position).copied().unwrap_or(column.width)
}

/// Orders blocks and threads as CUDA numbers them: x varies fastest.
pub fn linear_order(Coordinates([x, y, z]): Coordinates) -> i64 {
    i64::from(z) << 47 | i64::from(y) << 31 | i64::from(x)
}

impl Lists {
    pub fn faults(&mut self, ui: &mut Ui, scene: &Scene<'_>, focus: Focus) -> Option<Focus> {
        let arranged = self.faults.arrange(&scene.services.jobs, (), |()| faults::overview(&scene.run.analysis))?;
        let rows = &arranged.table().downcast::<FaultTable>()?.rows;
        let selected = rows.iter().position(|row| row.source == focus.source && row.index == focus.fault);
        let column = |_: usize, column: &mut Column| column.width = if column.stretches { 80.0 } else { 62.0 };
        let look = Look { selected, column: Some(&column), ..Look::default() };
        let chosen = &rows[self.faults.view.show(ui, "faults", &arranged, look).chosen?];
        Some(Focus::on_fault(chosen.source, &chosen.crash, chosen.index))
    }

    pub fn threads(&mut self, ui: &mut Ui, scene: &Scene<'_>, focused: &Focused<'_>, fault: &Fault) {
        if fault.occurrences.is_empty() {
            return placeholder(ui, "This error names no thread.");
        }
        let key = (focused.focus.source, focused.focus.fault);
        let Some(arranged) = self.threads.arrange(&scene.services.jobs, key, |_| thread_table(fault)) else { return };
        let look = Look { column: Some(&widths(&[74.0, 80.0, 128.0])), ..Look::default() };
        self.threads.view.show(ui, "threads", &arranged, look);
    }

    pub fn host_backtrace(&mut self, ui: &mut Ui, scene: &Scene<'_>, frames: &[Frame]) {
        heading(ui, "Backtrace on the host", |ui| _ = ui.weak(units::counted(frames.len(), "frame")));
        let frames = frames.iter().map(|frame| StackFrame { label: None, frame: frame.clone(), is_fault: false });
        self.host_frames.show(ui, &scene.services.jobs, "host backtrace", frames.collect(), None);
    }
}

fn thread_table(fault: &Fault) -> Rows<(), Occurrence> {
    type F = Field<(), Occurrence>;
    let fields = vec![
        F::new("block", "Block", Unit::Name, |_, it| it.block.to_string().into())
            .sort_key(|_, it| linear_order(it.block)),
        F::new("thread", "Thread", Unit::Name, |_, it| it.thread.to_string().into())
            .sort_key(|_, it| linear_order(it.thread)),
        F::new("address", "Address", Unit::Text, |_, it| it.address.map(|address| format!("{address:#x}")).into())
            .sort_key(|_, it| it.address.map_or(i64::MIN, |address| (address ^ 1 << 63).cast_signed())),
    ];
    Rows::new((), fault.occurrences.clone(), fields)
}
