//! The Devices table: a row a property, a column a GPU.

use egui::Ui;

use crate::analysis::time::utilisation::Usage;
use crate::base::units::{self, Unit};
use crate::model::Device;
use crate::ui::kit::widgets::from_right;
use crate::ui::state::Scene;
use crate::ui::table::controls;
use crate::ui::table::grid::{Cell, Column, Contents, Grid};

#[derive(Default)]
pub struct DevicesPane {
    grid: Grid,
    filter: String,
}

impl DevicesPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>) {
        let trace = &scene.run.trace;
        let mut devices: Vec<_> = trace.devices.iter().zip(&scene.run.utilisation.devices).collect();
        devices.sort_by_key(|(device, usage)| (usage.active.is_none(), device.source, device.number));
        let facts: Vec<_> =
            devices.iter().map(|(device, usage)| facts(device, trace.has_timeline().then_some(usage))).collect();
        let mut labels: Vec<&str> = Vec::new();
        for (label, _) in facts.iter().flatten() {
            labels.extend((!labels.contains(&label.as_str())).then_some(label.as_str()));
        }
        let title = |device: &Device| match trace.sources.len() {
            1 => format!("GPU {}", device.number),
            _ => format!("GPU {} · {}", device.number, trace[device.source].file_name()),
        };
        let columns = devices.iter().map(|(device, _)| Column::text(&title(device), 220.0));
        let columns: Vec<Column> = [Column::text("Property", 250.0)].into_iter().chain(columns).collect();
        let cell = |row: usize, column: usize| match column.checked_sub(1) {
            None => Cell::text(labels[row]),
            Some(device) => facts[device]
                .iter()
                .find(|fact| fact.0 == labels[row])
                .map_or_else(Cell::missing, |fact| Cell::text(&fact.1)),
        };
        let order = self.grid.arrange(&columns, labels.len(), &self.filter, cell);
        let contents = Contents {
            columns: &columns,
            rows: order.len(),
            selected: None,
            cell: &|row, column| cell(order[row], column),
        };
        controls::toolbar(ui, |ui| {
            ui.weak(units::counted(devices.len(), "GPU"));
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.filter));
        });
        self.grid.show(ui, "devices", &contents);
    }
}

fn facts(device: &Device, usage: Option<&Usage>) -> Vec<(String, String)> {
    let count = |count: Option<u32>| count.map(|count| units::count(count.into()));
    let bytes = |bytes: Option<u64>| bytes.map(|bytes| units::bytes(bytes as f64));
    let known = [
        ("Name", device.name.clone()),
        ("Busy in this run", usage.map(|usage| usage.busy_share().map_or("Not used".to_owned(), units::percent))),
        ("Compute capability", device.compute_capability.map(|(major, minor)| format!("{major}.{minor}"))),
        ("Multiprocessors", count(device.multiprocessors)),
        ("Clock", device.clock_hertz.map(|hertz| Unit::Hertz.format(hertz as f64))),
        ("Memory", bytes(device.memory_bytes)),
        ("Memory bandwidth", bytes(device.memory_bytes_per_second).map(|bytes| bytes + "/s")),
        ("L2 cache", bytes(device.l2_cache_bytes)),
        ("Copy engines", count(device.copy_engines)),
        ("Threads a warp", count(device.threads_per_warp)),
        ("Warps a multiprocessor", count(device.warps_per_multiprocessor)),
        ("Blocks a multiprocessor", count(device.blocks_per_multiprocessor)),
        ("Registers a multiprocessor", count(device.registers_per_multiprocessor)),
        ("Shared memory a multiprocessor", bytes(device.shared_bytes_per_multiprocessor.map(u64::from))),
    ];
    known
        .into_iter()
        .filter_map(|(label, value)| Some((label.to_owned(), value?)))
        .chain(device.properties.iter().cloned())
        .collect()
}
