//! The Settings dialog. A change applies at once.

use std::path::Path;

use egui::{Align, Context, DragValue, Layout, RichText, Ui, vec2};

use super::App;
use super::dialogs::Dialog;
use super::remote::{FIELD_HEIGHT, buttons, host_field, labelled};
use crate::base::jobs::Job;
use crate::base::{memory, units};
use crate::remote::{self, CACHE_SIZE_VARIABLE, DEFAULT_CACHE_MEGABYTES};
use crate::ui::kit::services::Pick;
use crate::ui::kit::source;
use crate::ui::kit::widgets::{Icon, dialog, from_right, icon_button, primary_button, segmented, small_button};
use crate::ui::state::settings::{Appearance, RENDERER_VARIABLE, Renderer};

const WIDTH: f32 = 560.0;
const APPEARANCES: [(Appearance, &str); 3] =
    [(Appearance::System, "System"), (Appearance::Light, "Light"), (Appearance::Dark, "Dark")];
const FIRST_MEMORY_LIMIT_MEGABYTES: u64 = 8_000;

pub struct SettingsSheet {
    known_hosts: Vec<String>,
    /// How full the cache is, in words, and the job that finds out.
    cache_note: String,
    measuring: Option<Job<String>>,
    /// Whether the cache may hold more than a cap that has just been set.
    has_new_cap: bool,
}

impl App {
    pub(super) fn open_settings(&mut self) {
        let known_hosts = self.settings.remote.known_hosts(&self.services.remote);
        let config = self.services.remote.config.clone();
        let measuring = Some(self.services.jobs.spawn(move |_| describe_cache(&config)));
        let sheet = SettingsSheet { known_hosts, cache_note: String::new(), measuring, has_new_cap: false };
        self.dialog = Some(Dialog::Settings(Box::new(sheet)));
    }

    /// Returns whether the user is done.
    pub(super) fn show_settings(&mut self, context: &Context, sheet: &mut SettingsSheet) -> bool {
        if let Some(note) = sheet.measuring.as_mut().and_then(Job::take) {
            (sheet.cache_note, sheet.measuring) = (note.unwrap_or_else(|panicked| panicked.to_string()), None);
        }
        let mut is_done = false;
        let is_dismissed = dialog(context, "Settings", WIDTH, |ui| {
            ui.spacing_mut().item_spacing.y = 10.0;
            labelled(ui, "Appearance", |ui| {
                if segmented(ui, &mut self.settings.appearance, &APPEARANCES) {
                    self.set_appearance(self.settings.appearance);
                }
            });
            overridable_row(ui, "Renderer", RENDERER_VARIABLE, |ui| {
                let native = if context.os().is_mac() { "Metal" } else { "Vulkan" };
                segmented(ui, &mut self.settings.renderer, &[(Renderer::Native, native), (Renderer::OpenGl, "OpenGL")]);
                note(ui, "Applies from the next launch");
            });
            overridable_row(ui, "Memory limit", memory::LIMIT_VARIABLE, |ui| self.memory_limit(ui));
            labelled(ui, "Cache", |ui| self.cache(ui, sheet));
            labelled(ui, "Default host", |ui| {
                host_field(ui, "Default host", &mut self.settings.remote.default_host, &sheet.known_hosts)
            });
            self.source_folders(ui);
            is_done = buttons(ui, |ui| primary_button(ui, "Done")).clicked();
        });
        is_done || is_dismissed
    }

    fn memory_limit(&mut self, ui: &mut Ui) {
        let limit = &mut self.settings.memory_mb;
        let mut is_fixed = limit.is_some();
        if segmented(ui, &mut is_fixed, &[(false, "Automatic"), (true, "Fixed")]) {
            *limit = is_fixed.then_some(FIRST_MEMORY_LIMIT_MEGABYTES);
        }
        if let Some(megabytes) = limit {
            gigabytes(ui, "Memory limit", megabytes, 0.1);
        }
        note(ui, "For all open runs together");
    }

    fn cache(&mut self, ui: &mut Ui, sheet: &mut SettingsSheet) {
        let mut megabytes = self.settings.cache_mb.unwrap_or(DEFAULT_CACHE_MEGABYTES);
        if is_set(CACHE_SIZE_VARIABLE) {
            note(ui, &format!("Set by {CACHE_SIZE_VARIABLE}"));
        } else if gigabytes(ui, "Cache size", &mut megabytes, 0.0) {
            self.settings.cache_mb = Some(megabytes);
            self.apply_settings();
            sheet.has_new_cap = true;
        }
        // A drag passes through caps that are not meant.
        if !ui.input(|input| input.pointer.any_down()) && std::mem::take(&mut sheet.has_new_cap) {
            let config = self.services.remote.config.clone();
            sheet.measuring = Some(self.services.jobs.spawn(move |_| {
                config.cache().trim();
                describe_cache(&config)
            }));
        }
        if small_button(ui, "Clear")
            .on_hover_text("Remove the copies of fetched files and of big runs. No original is touched")
            .clicked()
        {
            let config = self.services.remote.config.clone();
            sheet.measuring = Some(self.services.jobs.spawn(move |_| match config.cache().clear() {
                Ok(()) => describe_cache(&config),
                Err(error) => format!("It could not be cleared: {error}"),
            }));
        }
        note(ui, &sheet.cache_note);
    }

    fn source_folders(&mut self, ui: &mut Ui) {
        labelled(ui, "Source folders", |ui| {
            if small_button(ui, "Add…").clicked() {
                self.pick_path(Pick::Folder, |app, folder| source::set_folder(&app.services.context, folder));
            }
            note(ui, "Where the source of kernels is looked for");
        });
        let mut folders = source::folders(ui.ctx());
        egui::ScrollArea::vertical().max_height(140.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            folders.retain(|folder| !labelled(ui, "", |ui| folder_line(ui, folder)));
        });
        source::set_folders(ui.ctx(), folders);
    }
}

/// Returns whether it is to be removed.
fn folder_line(ui: &mut Ui, folder: &Path) -> bool {
    let name = folder.display().to_string();
    from_right(ui, |ui| {
        let is_removed = icon_button(ui, Icon::Close, &format!("Remove {name}")).clicked();
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(egui::Label::new(name).truncate()));
        is_removed
    })
}

fn describe_cache(config: &remote::Config) -> String {
    match config.cache().bytes_in_use() {
        0 => "It is empty".to_owned(),
        bytes => format!("It holds {} of fetched files and big runs", units::bytes(bytes as f64)),
    }
}

/// Returns whether the user has changed it.
fn gigabytes(ui: &mut Ui, name: &str, megabytes: &mut u64, least: f64) -> bool {
    let mut value = *megabytes as f64 / 1000.0;
    let number = DragValue::new(&mut value).range(least..=100_000.0).clamp_existing_to_range(false);
    let number = number.speed(0.1).max_decimals(2).suffix(" GB").update_while_editing(false);
    let response = ui.add_sized(vec2(72.0, FIELD_HEIGHT), number);
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(name));
    if response.changed() {
        *megabytes = (value * 1000.0).round() as u64;
    }
    response.changed()
}

fn note(ui: &mut Ui, text: &str) {
    ui.add(egui::Label::new(RichText::new(text).small().weak()).truncate());
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

fn overridable_row(ui: &mut Ui, label: &str, variable: &str, controls: impl FnOnce(&mut Ui)) {
    labelled(ui, label, |ui| if is_set(variable) { note(ui, &format!("Set by {variable}")) } else { controls(ui) });
}
