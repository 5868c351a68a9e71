//! Source code from this machine, for files that name only its paths on another. The user points at a folder once,
//! and all tabs use it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Align, Color32, Context, FontId, Id, Rect, RichText, Role, ScrollArea, Sense, Ui, vec2};

use super::services::{Pick, Services};
use super::theme::palette;
use super::widgets::{named, text_in};
use crate::base::Progress;
use crate::base::jobs::{Cached, Job};
use crate::import::io::source_file;

const LINE_HEIGHT: f32 = 17.0;

fn folder_id() -> Id {
    Id::unique("source folder")
}

pub fn folder(context: &Context) -> Option<PathBuf> {
    context.data(|data| data.get_temp(folder_id()))
}

pub fn set_folder(context: &Context, folder: PathBuf) {
    context.data_mut(|data| data.insert_temp(folder_id(), folder));
}

pub struct SourceFile {
    pub path: PathBuf,
    /// With tabs as spaces.
    pub lines: Vec<String>,
}

/// Finds one file at a time, off the UI thread.
#[derive(Default)]
pub struct Finder {
    file: Cached<(String, Option<PathBuf>), Option<Arc<SourceFile>>>,
    picking: Option<Job<Vec<PathBuf>>>,
}

impl Finder {
    /// The file that the compiler knew as `recorded`, once it has been found.
    pub fn find(&mut self, services: &Services, recorded: &str) -> Option<Arc<SourceFile>> {
        if let Some(picked) = self.picking.as_mut().and_then(Job::take) {
            self.picking = None;
            picked.into_iter().flatten().take(1).for_each(|folder| set_folder(&services.context, folder));
        }
        let key = (recorded.to_owned(), folder(&services.context));
        let (recorded, folder) = key.clone();
        let work = move |_: &Progress| Ok(read(&recorded, folder.as_deref()).map(Arc::new));
        self.file.get_fresh(&services.jobs, &key, work).and_then(|found| (*found).clone())
    }

    pub fn folder_button(&mut self, ui: &mut Ui, services: &Services) {
        if ui.button("Choose Source Folder…").clicked() {
            self.picking = Some(services.pick(Pick::Folder));
        }
    }

    /// Stands in for a file that has not been found.
    pub fn show_missing(&mut self, ui: &mut Ui, services: &Services, recorded: &str) {
        let name = recorded.rsplit(['/', '\\']).next().unwrap_or(recorded);
        let text = match folder(&services.context) {
            Some(folder) => format!("{name} is not in {}.", folder.display()),
            None => format!("Point at the folder that holds {name} to see it here."),
        };
        ui.add_space(24.0);
        ui.vertical_centered(|ui| {
            ui.set_max_width(ui.available_width() - 48.0);
            ui.label(RichText::new(text).color(palette(ui).weak)).on_hover_text(recorded);
            ui.add_space(4.0);
            self.folder_button(ui, services);
        });
    }
}

/// Without a copy under `folder`, it is `recorded` itself, if this machine has that.
fn read(recorded: &str, folder: Option<&Path>) -> Option<SourceFile> {
    let path = folder.and_then(|folder| source_file::locate(folder, recorded)).unwrap_or_else(|| recorded.into());
    let lines = source_file::read(&path)?.lines().map(|line| line.replace('\t', "    ")).collect();
    Some(SourceFile { path, lines })
}

/// Numbered lines of code, of which one is marked. It scrolls to the marked line whenever that changes.
#[derive(Default)]
pub struct Listing {
    centered_on: Option<(PathBuf, u32)>,
}

impl Listing {
    /// Fills the rest of `ui`.
    pub fn show(&mut self, ui: &mut Ui, file: &SourceFile, marked: u32, color: Color32) {
        let mut area = ScrollArea::both().id_salt("source").auto_shrink(false);
        let wanted = Some((file.path.clone(), marked));
        if self.centered_on != wanted {
            self.centered_on = wanted;
            let top_line = (marked as f32 - ui.available_height() / LINE_HEIGHT / 2.0).floor().max(0.0);
            area = area.vertical_scroll_offset(top_line * LINE_HEIGHT);
        }
        let (colors, font) = (palette(ui), FontId::monospace(11.5));
        let letter = ui.painter().layout_no_wrap("0".to_owned(), font.clone(), colors.text).size().x;
        let gutter = letter * (file.lines.len().max(1).ilog10() + 1) as f32 + 14.0;
        ui.spacing_mut().item_spacing.y = 0.0;
        area.show_rows(ui, LINE_HEIGHT, file.lines.len(), |ui, shown| {
            let longest = file.lines[shown.clone()].iter().map(|line| line.chars().count()).max().unwrap_or(0);
            let width = ui.available_width().max(gutter + 24.0 + letter * longest.min(200) as f32);
            for (text, number) in file.lines[shown.clone()].iter().zip(shown.start as u32 + 1..) {
                let (rect, response) = ui.allocate_exact_size(vec2(width, LINE_HEIGHT), Sense::hover());
                if number == marked {
                    ui.painter().rect_filled(rect, 0.0, color.gamma_multiply(0.22));
                }
                let margin = Rect::from_min_size(rect.min, vec2(gutter, LINE_HEIGHT));
                let ink = if number == marked { color } else { colors.weak };
                text_in(ui.painter(), margin, Align::Max, &number.to_string(), &font, ink);
                text_in(ui.painter(), rect.with_min_x(margin.right() + 12.0), Align::Min, text, &font, colors.text);
                named(response, Role::Label, &format!("Line {number}: {}", text.trim()));
            }
        });
    }
}
