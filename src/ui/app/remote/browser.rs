//! The Open Remote dialog: hosts at the left, one folder's files at the right.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use egui::{
    Align, Context, Key, Layout, Painter, Rect, Role, ScrollArea, Sense, Stroke, TextEdit, Ui, UiBuilder, vec2,
};

use super::Memory;
use super::widgets::{FIELD_HEIGHT, button, buttons, complaint, field, is_entered, row_from_right};
use crate::base::jobs::Job;
use crate::base::units;
use crate::remote::{self, Entry, Listing, Location};
use crate::ui::kit::services::Services;
use crate::ui::kit::theme::{self, Palette, palette};
use crate::ui::kit::widgets::{
    Icon, dialog, icon_button, named, placeholder, primary_button, search_field, section, text_in,
};
use crate::ui::table::old_grid::{Cell, Column, Contents, Exact, Grid};

const WIDTH: f32 = 780.0;
const HOSTS_WIDTH: f32 = 180.0;

pub enum Choice {
    Open(Location),
    Cancel,
}

enum Folder {
    NoHost,
    Loading(Job<Result<Listing, remote::Error>>),
    Failed(String),
    Listed(Listing),
}

pub struct Browser {
    /// The recent hosts come first. The order does not change under the pointer.
    hosts: Vec<String>,
    recent_count: usize,
    host: Option<remote::Host>,
    typed_host: String,
    typed_path: String,
    filter: String,
    folder: Folder,
    grid: Grid,
    /// The entries on show, and the filter and the order that they are for.
    rows: Option<(String, Option<crate::ui::table::old_grid::Sort>, Vec<usize>)>,
    selected: Option<usize>,
    choice: Option<Choice>,
}

impl Browser {
    pub fn new(services: &Services, memory: &Memory) -> Self {
        Self {
            hosts: memory.known_hosts(&services.remote),
            recent_count: memory.hosts.len(),
            host: None,
            typed_host: String::new(),
            typed_path: String::new(),
            filter: String::new(),
            folder: Folder::NoHost,
            grid: Grid::default(),
            rows: None,
            selected: None,
            choice: None,
        }
    }

    pub fn show(&mut self, context: &Context, services: &Services, memory: &mut Memory) -> Option<Choice> {
        self.poll(memory);
        let is_dismissed = dialog(context, "Open Remote", WIDTH, |ui| {
            let height = (context.content_rect().height() - 180.0).clamp(160.0, 420.0);
            let (_, rect) = ui.allocate_space(vec2(WIDTH, height));
            let (left, right) = rect.split_left_right_at_x(rect.left() + HOSTS_WIDTH);
            let part = |name, rect| UiBuilder::new().id_salt(name).max_rect(rect);
            if let Some(name) = self.host_list(&mut ui.new_child(part("hosts", left))) {
                self.connect(&name, services, memory);
            }
            let files = &mut ui.new_child(part("files", right.with_min_x(right.left() + 14.0)));
            files.add_enabled_ui(self.host.is_some(), |ui| self.path_bar(ui, services));
            self.files(files, services);
            buttons(ui, |ui| self.buttons(ui));
        });
        self.choice.take().or(is_dismissed.then_some(Choice::Cancel))
    }

    fn connect(&mut self, name: &str, services: &Services, memory: &Memory) {
        // A pasted `services:path` leads straight there.
        let location = Location::parse(Path::new(name)).ok().flatten().map(Ok).unwrap_or_else(|| {
            let path = memory.recent(name).map(|recent| PathBuf::from(&recent.folder)).unwrap_or_default();
            remote::Host::new(name).map(|host| Location { host, path })
        });
        match location {
            Ok(location) => {
                self.host = Some(location.host);
                self.go(location.path, services);
            }
            Err(cause) => (self.host, self.folder) = (None, Folder::Failed(cause.to_string())),
        }
    }

    fn go(&mut self, path: PathBuf, services: &Services) {
        let (Some(location), remote) = (self.at(path), services.remote.clone()) else { return };
        self.typed_path = location.path.display().to_string();
        self.filter.clear();
        (self.rows, self.selected) = (None, None);
        self.grid.reveal(0);
        self.folder = Folder::Loading(services.jobs.spawn(move |progress| remote.browse(&location, progress)));
    }

    fn at(&self, path: PathBuf) -> Option<Location> {
        Some(Location { host: self.host.clone()?, path })
    }

    fn poll(&mut self, memory: &mut Memory) {
        let (Folder::Loading(job), Some(host)) = (&mut self.folder, &self.host) else { return };
        self.folder = match job.take() {
            None => return,
            Some(Ok(Ok(listing))) if listing.own.is_folder => {
                self.typed_path = listing.own.path.display().to_string();
                memory.visit(host.as_str()).folder.clone_from(&self.typed_path);
                Folder::Listed(listing)
            }
            Some(Ok(Ok(file))) => {
                self.choice = self.at(file.own.path).map(Choice::Open);
                Folder::NoHost
            }
            Some(Ok(Err(remote::Error { cause: remote::Cause::Cancelled(_), .. }))) => Folder::NoHost,
            Some(Ok(Err(error))) => Folder::Failed(error.cause.to_string()),
            Some(Err(panicked)) => Folder::Failed(panicked.to_string()),
        };
    }

    /// Returns the host that was clicked or entered.
    fn host_list(&mut self, ui: &mut Ui) -> Option<String> {
        let edit = TextEdit::singleline(&mut self.typed_host).hint_text("host or user@host");
        let typed = field(ui, "Host", edit);
        let name = self.typed_host.trim();
        let mut chosen = (is_entered(ui, &typed) && !name.is_empty()).then(|| name.to_owned());
        if self.host.is_none() {
            super::widgets::offer_focus(&typed);
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let (recent, configured) = self.hosts.split_at(self.recent_count);
            for (title, names) in [("Recent", recent), ("From ~/.ssh/config", configured)] {
                if !names.is_empty() {
                    section(ui, title);
                }
                for name in names {
                    if host_row(ui, name, self.host.as_ref()).clicked() {
                        chosen = Some(name.clone());
                    }
                }
            }
        });
        chosen
    }

    fn path_bar(&mut self, ui: &mut Ui, services: &Services) {
        let mut target = None;
        row_from_right(ui, |ui| {
            search_field(ui, &mut self.filter, "Filter", vec2(140.0, FIELD_HEIGHT));
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                if icon_button(ui, Icon::Left, "Enclosing folder").clicked() {
                    let here = self.listing().map_or(Path::new(&self.typed_path), |listing| &listing.own.path);
                    target = here.parent().map(Path::to_owned);
                }
                let path = field(ui, "Path", TextEdit::singleline(&mut self.typed_path));
                if is_entered(ui, &path) {
                    target = Some(self.typed_path.trim().into());
                }
            });
        });
        target.into_iter().for_each(|path| self.go(path, services));
    }

    fn listing(&self) -> Option<&Listing> {
        if let Folder::Listed(listing) = &self.folder { Some(listing) } else { None }
    }

    fn files(&mut self, ui: &mut Ui, services: &Services) {
        let (rect, colors) = (ui.available_rect_before_wrap(), palette(ui));
        ui.painter().rect(rect, 6.0, colors.canvas, Stroke::new(1.0, colors.control), egui::StrokeKind::Inside);
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect.shrink2(vec2(1.0, 3.0))));
        let mut middle = ui.new_child(
            UiBuilder::new()
                .max_rect(rect.shrink2(vec2(50.0, rect.height() * 0.38)))
                .layout(Layout::top_down(Align::Center)),
        );
        match &self.folder {
            Folder::NoHost if self.hosts.is_empty() => placeholder(ui, "Type the name of a host that ssh can reach."),
            Folder::NoHost => placeholder(ui, "Choose a host, or type its name."),
            Folder::Loading(job) => _ = (middle.spinner(), middle.weak(job.progress.stage())),
            Folder::Failed(why) => complaint(&mut middle, why),
            Folder::Listed(listing) if listing.entries.is_empty() => placeholder(ui, "The folder is empty."),
            Folder::Listed(_) => match self.table(ui) {
                Some(entry) if entry.is_folder => self.go(entry.path, services),
                Some(entry) => self.choice = self.at(entry.path).map(Choice::Open),
                None => {}
            },
        }
    }

    /// Returns the entry that was double-clicked or entered, with its whole path.
    fn table(&mut self, ui: &mut Ui) -> Option<Entry> {
        let Folder::Listed(listing) = &self.folder else { return None };
        let columns =
            [Column::name("Name", 200.0), Column::number("Modified", 120.0, "s"), Column::number("Size", 84.0, "B")];
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as i64);
        let colors = palette(ui);
        let cell = |entry: usize, column: usize| cell(&listing.entries[entry], column, now, colors);
        self.rows.take_if(|(filter, sort, _)| *filter != self.filter || *sort != self.grid.sort);
        let (.., rows) = self.rows.get_or_insert_with(|| {
            let (mut rows, filter) =
                (self.grid.arrange(&columns, listing.entries.len(), "", cell), self.filter.to_lowercase());
            rows.retain(|&entry| listing.entries[entry].path.to_string_lossy().to_lowercase().contains(&filter));
            (self.filter.clone(), self.grid.sort.clone(), rows)
        });
        let selected = rows.iter().position(|&entry| Some(entry) == self.selected);
        let contents =
            Contents { columns: &columns, rows: rows.len(), selected, cell: &|row, column| cell(rows[row], column) };
        let outcome = self.grid.show(ui, "files", &contents);
        self.selected = outcome.chosen.or(selected).map(|row| rows[row]);
        let is_entered =
            ui.memory(|memory| memory.focused().is_none()) && ui.input(|input| input.key_pressed(Key::Enter));
        let entry = &listing.entries[rows[outcome.double_clicked.or(selected.filter(|_| is_entered))?]];
        Some(entry.clone().under(&listing.own.path))
    }

    fn buttons(&mut self, ui: &mut Ui) {
        let listing = self.listing();
        let selected =
            listing.and_then(|listing| Some(listing.entries.get(self.selected?)?.clone().under(&listing.own.path)));
        let target = selected.or_else(|| Some(listing?.own.clone()));
        let label =
            if target.as_ref().is_some_and(|entry| entry.is_folder) { "Open Folder as One Run" } else { "Open" };
        let count = listing.map(|listing| {
            let items = units::counted(listing.entries.len(), "item");
            if listing.is_cut { format!("Only {items} of this folder are listed") } else { items }
        });
        if ui.add_enabled_ui(target.is_some(), |ui| primary_button(ui, label)).inner.clicked() {
            self.choice = target.and_then(|entry| self.at(entry.path)).map(Choice::Open);
        }
        if button(ui, "Cancel").clicked() {
            self.choice = Some(Choice::Cancel);
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.add_space(HOSTS_WIDTH + 14.0);
            ui.weak(count.unwrap_or_default());
        });
    }
}

fn host_row(ui: &mut Ui, name: &str, current: Option<&remote::Host>) -> egui::Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), FIELD_HEIGHT), Sense::click());
    let (colors, is_current) = (palette(ui), current.is_some_and(|host| host.as_str() == name));
    if is_current || response.hovered() {
        ui.painter().rect_filled(rect, 6.0, if is_current { colors.selection } else { colors.line });
    }
    text_in(ui.painter(), rect.shrink2(vec2(8.0, 0.0)), Align::Min, name, &theme::body(), colors.text);
    named(response, Role::Button, name)
}

fn cell(entry: &Entry, column: usize, now: i64, colors: &'static Palette) -> Cell {
    match column {
        0 => {
            let paint = if entry.is_folder { paint_folder } else { paint_file };
            let icon = Cell::picture(move |painter, rect| paint(painter, rect.left_center() + vec2(15.0, 0.0), colors));
            Cell { text: entry.path.display().to_string(), indent: 21.0, ..icon }
        }
        1 => Cell::number(age(now.saturating_sub(entry.modified)), Exact::Whole(entry.modified)).colored(colors.weak),
        _ => Cell::bytes((!entry.is_folder).then_some(entry.bytes)).colored(colors.weak),
    }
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
