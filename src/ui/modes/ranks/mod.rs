//! The Ranks table: where each rank's GPU time went, and the offset of its clock.

mod collectives;

use std::sync::Arc;

use egui::{Align, Color32, Key, Layout, Rect, Sense, TextEdit, Ui, vec2};

use crate::analysis::ranks::{self, Rank};
use crate::base::jobs::Cached;
use crate::base::{Nanos, Span, units};
use crate::model::{ProcessId, Trace};
use crate::ui::kit::colors;
use crate::ui::kit::theme::palette;
use crate::ui::kit::widgets::{from_right, placeholder, segmented, swatch};
use crate::ui::state::{Action, Scene};
use crate::ui::table::controls;
use crate::ui::table::grid::{Cell, Column, Contents, Grid};
use collectives::Collectives;

/// The parts that a rank's active time adds up from, each with its colour.
type Parts = [(&'static str, Color32, fn(&Rank) -> Nanos); 4];

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Time,
    Collectives,
}

impl Page {
    fn choose(&mut self, ui: &mut Ui) {
        segmented(ui, self, &[(Self::Time, "Time"), (Self::Collectives, "Collectives")]);
    }
}

#[derive(Default)]
pub struct RanksPane {
    page: Page,
    collectives: Collectives,
    grid: Grid,
    filter: String,
    ranks: Cached<Span, Vec<Rank>>,
    /// The rank whose clock can be moved, and what has been typed for it.
    chosen: Option<(ProcessId, String)>,
}

impl RanksPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, range: Span, actions: &mut Vec<Action>) {
        if self.page == Page::Collectives {
            return self.collectives.show(ui, scene, range, |ui| self.page.choose(ui), actions);
        }
        let (run, trace) = (Arc::clone(scene.run), &scene.run.trace);
        let Some(ranks) = self.ranks.get(&scene.services.jobs, &range, move |_| Ok(ranks::ranks(&run.trace, range)))
        else {
            return placeholder(ui, &self.ranks.status());
        };
        if ranks.is_empty() {
            return placeholder(ui, "No GPU work lies in this range");
        }
        let (parts, columns) = (parts(ui), columns(trace));
        let longest = ranks.iter().map(Rank::active_time).max().unwrap_or_default();
        let cell = |row: usize, column: usize| cell(trace, &ranks[row], &columns[column], parts, longest);
        let order = self.grid.arrange(&columns, ranks.len(), &self.filter, cell);
        let chosen = self.chosen.as_ref().map(|chosen| chosen.0);
        let selected = order.iter().position(|&row| Some(ranks[row].process) == chosen);
        let contents =
            Contents { columns: &columns, rows: order.len(), selected, cell: &|row, column| cell(order[row], column) };
        controls::toolbar(ui, |ui| {
            self.page.choose(ui);
            from_right(ui, |ui| {
                controls::copy_and_filter(ui, &contents, &mut self.filter);
                if trace.sources.len() > 1 {
                    actions.extend(self.clock_field(ui, trace, selected.map(|row| &ranks[order[row]])));
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| legend(ui, parts));
            });
        });
        let outcome = self.grid.show(ui, "ranks", &contents);
        if let Some(rank) = outcome.chosen.map(|row| &ranks[order[row]]) {
            self.chosen = Some((rank.process, typed(offset(trace, rank))));
        }
        actions.extend(outcome.double_clicked.map(|row| Action::ZoomTo(ranks[order[row]].active)));
    }

    /// For a right-to-left layout.
    fn clock_field(&mut self, ui: &mut Ui, trace: &Trace, rank: Option<&Rank>) -> Option<Action> {
        let (Some(rank), Some((_, text))) = (rank, &mut self.chosen) else {
            ui.weak("Choose a rank to move its clock");
            return None;
        };
        let wanted = if text.trim().is_empty() || text.trim() == "0" { Ok(Nanos::ZERO) } else { text.parse::<Nanos>() };
        let change = wanted.clone().ok().filter(|&wanted| wanted != offset(trace, rank));
        let button = ui.add_enabled(change.is_some(), egui::Button::new("Apply"));
        let button = button.on_disabled_hover_text("Type a time with its unit, such as -250us or 1.5ms");
        let color = wanted.is_err().then(|| ui.visuals().error_fg_color);
        let field = ui.add(TextEdit::singleline(text).hint_text("-250us").desired_width(84.0).text_color_opt(color));
        ui.ctx()
            .accesskit_node_builder(field.id, |node| node.set_label(format!("Clock offset of rank {}", rank.number)));
        ui.label(format!("Move rank {} by", rank.number));
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        change.filter(|_| is_entered || button.clicked()).map(|by| Action::OffsetClock(trace[rank.process].source, by))
    }
}

fn offset(trace: &Trace, rank: &Rank) -> Nanos {
    trace[trace[rank.process].source].manual_offset
}

/// A time as the field can read it back.
fn typed(time: Nanos) -> String {
    if time == Nanos::ZERO { String::new() } else { units::exact_time(time).replace('−', "-").replace(',', "") }
}

fn parts(ui: &Ui) -> Parts {
    [
        ("Compute", colors::KERNEL, |rank| rank.compute),
        ("Exposed communication", colors::COMMUNICATION, Rank::exposed),
        ("Copies", colors::COPY, Rank::transfers),
        ("Idle", palette(ui).weak.gamma_multiply(0.45), Rank::idle),
    ]
}

fn legend(ui: &mut Ui, parts: Parts) {
    const WIDTH: f32 = 380.0;
    if ui.available_width() < WIDTH {
        return;
    }
    for (label, color, _) in parts {
        let (mark, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
        swatch(ui.painter(), mark.center(), color);
        ui.weak(label);
    }
}

fn columns(trace: &Trace) -> Vec<Column> {
    let mut columns = vec![
        Column::number("Rank", 52.0, ""),
        Column { stretches: true, ..Column::picture("Breakdown", 140.0) },
        Column::time("Active").help("From the rank's first GPU work to the end of its last"),
        Column::time("Compute").help("While any kernel ran that does not communicate"),
        Column::number("Communication", 116.0, "ns")
            .help("While any NCCL or RCCL kernel ran, waiting for others included"),
        Column::time("Overlap").help("While it both computed and communicated"),
        Column::number("Overlapped", 92.0, "%").help("The share of communication that computing hid"),
        Column::time("Copies").help("While only copies and memsets ran"),
        Column::time("Idle").help("While its GPUs had no work"),
    ];
    if trace.sources.len() > 1 {
        columns.push(Column::number("Clock offset", 96.0, "ns").help("What you added to the rank's own clock"));
    }
    columns.push(Column::name("Process", 140.0));
    columns
}

fn cell(trace: &Trace, rank: &Rank, column: &Column, parts: Parts, longest: Nanos) -> Cell {
    match &column.title[..] {
        "Rank" => Cell::count(rank.number.into()),
        "Breakdown" => stacked(parts.map(|(_, color, time)| (color, time(rank).share_of(longest) as f32))),
        "Active" => Cell::time(rank.active_time()),
        "Compute" => Cell::time(rank.compute),
        "Communication" => Cell::time(rank.communication),
        "Overlap" => Cell::time(rank.overlap),
        "Overlapped" => rank.overlap_share().map_or_else(Cell::missing, Cell::share),
        "Copies" => Cell::time(rank.transfers()),
        "Idle" => Cell::time(rank.idle()),
        "Clock offset" => Cell::time(Some(offset(trace, rank)).filter(|&offset| offset != Nanos::ZERO)),
        _ => {
            let process = &trace[rank.process];
            Cell { tooltip: Some(trace[process.source].file_name()), ..Cell::text(process.label()) }
        }
    }
}

/// Bars end to end, each as long as its share of the cell.
fn stacked(bars: [(Color32, f32); 4]) -> Cell {
    Cell::picture(move |painter, rect| {
        let rect = rect.shrink2(vec2(8.0, 6.0));
        let mut corner = rect.min;
        for (color, share) in bars {
            let bar = Rect::from_min_size(corner, vec2(rect.width() * share, rect.height()));
            painter.rect_filled(bar, 0.0, color);
            corner = bar.right_top();
        }
    })
}
