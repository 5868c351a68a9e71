//! The bars around a tab: the menu where the system has none, the tabs with the search field, and the status bar.

use egui::{
    Align, Frame, Margin, Panel, Popup, Rect, RichText, Role, Sense, Ui, UiBuilder, ViewportCommand, WidgetInfo, vec2,
};

use super::{App, Request};
use crate::analysis::compare::RUN_NAMES;
use crate::base::units;
use crate::session::origin::Origin;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{Icon, bar, from_right, icon_button, named, text_in};
use crate::ui::modes::compare::Compare;
use crate::ui::state::OpenRun;
use crate::ui::state::commands::{self, Command, Menu};

pub const TAB_BAR_HEIGHT: f32 = 44.0;
/// The room that the search field and the buttons need at the right of the tabs.
const TOOLS_WIDTH: f32 = 520.0;
const MAX_WARNINGS: usize = 200;

impl App {
    pub(super) fn menu_bar(&self, ui: &mut Ui) {
        let frame = Frame::new().fill(palette(ui).chrome).inner_margin(Margin { left: 8, right: 8, top: 3, bottom: 0 });
        Panel::top("menu").frame(frame).show_separator_line(false).show(ui, |ui| {
            egui::MenuBar::new().ui(ui, |ui| {
                ui.spacing_mut().button_padding.x = 6.0;
                for menu in Menu::ALL {
                    ui.menu_button(menu.title(), |ui| self.menu(ui, menu));
                }
            });
        });
    }

    fn menu(&self, ui: &mut Ui, menu: Menu) {
        ui.spacing_mut().item_spacing.y = 1.0;
        let mut section = 0;
        for entry in menu.entries() {
            if std::mem::replace(&mut section, entry.section) != entry.section {
                ui.separator();
            }
            let shortcut =
                entry.shortcut.map(|shortcut| commands::shortcut_text(ui.ctx(), shortcut)).unwrap_or_default();
            let button = egui::Button::new(entry.label)
                .shortcut_text(shortcut)
                .selected(self.is_on(entry.command) == Some(true));
            if ui.add_enabled(self.is_enabled(entry.command), button).clicked() {
                self.inbox.post(Request::Command(entry.command));
            }
            if entry.command == Command::OpenFolder {
                ui.menu_button("Open Recent", |ui| self.recent_menu(ui));
            }
        }
    }

    fn recent_menu(&self, ui: &mut Ui) {
        for origin in self.settings.recent.iter().cloned().map(Origin::Files) {
            if ui.button(origin.title()).clicked() {
                self.inbox.post(Request::Open(origin));
            }
        }
        if ui.add_enabled(!self.settings.recent.is_empty(), egui::Button::new("Clear Menu")).clicked() {
            self.inbox.post(Request::ClearRecent);
        }
    }

    pub(super) fn tab_bar(&mut self, ui: &mut Ui) {
        Panel::top("tabs").frame(Frame::new().fill(palette(ui).chrome)).exact_size(TAB_BAR_HEIGHT).show(ui, |ui| {
            if self.frame.title_bar_inset > 0.0 {
                let background =
                    ui.interact(ui.max_rect(), ui.scope_id().with("title bar"), Sense::CLICK | Sense::DRAG);
                if named(background, Role::TitleBar, "Title bar").drag_started() {
                    ui.ctx().send_viewport_cmd(ViewportCommand::StartDrag);
                }
            }
            bar(ui, TAB_BAR_HEIGHT - 1.0, palette(ui).chrome, |ui| {
                ui.add_space(self.frame.title_bar_inset);
                ui.spacing_mut().item_spacing.x = 4.0;
                let widest =
                    ((ui.available_width() - TOOLS_WIDTH) / self.tabs.len().max(1) as f32 - 4.0).clamp(44.0, 240.0);
                for index in 0..self.tabs.len() {
                    self.tab_title(ui, index, widest);
                }
                if !self.tabs.is_empty() && icon_button(ui, Icon::Plus, "New tab").clicked() {
                    self.inbox.post(Request::SelectTab(None));
                }
                ui.spacing_mut().item_spacing.x = 8.0;
                from_right(ui, |ui| self.tools(ui));
            });
        });
    }

    /// The right end of the tab bar.
    fn tools(&mut self, ui: &mut Ui) {
        self.compare_button(ui);
        self.recordings_menu(ui);
        if let Some(tab) = self.active_tab_mut() {
            let id = tab.id;
            if let Some(document) = tab.document_mut().filter(|document| !document.run.trace.is_empty()) {
                ui.push_id(id, |ui| document.show_search(ui));
            }
        }
    }

    fn tab_title(&self, ui: &mut Ui, index: usize, widest: f32) {
        let tab = &self.tabs[index];
        let colors = palette(ui);
        let is_active = self.active == Some(index);
        let title = tab.title();
        let wanted = ui.painter().layout_no_wrap(title.clone(), theme::body(), colors.text).size().x + 42.0;
        let (rect, response) = ui.allocate_exact_size(vec2(wanted.min(widest), 26.0), Sense::click());
        let is_unsaved = tab.is_unsaved();
        let name = if is_unsaved { format!("{title} (unsaved notes)") } else { title.clone() };
        response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_active, &name));
        let is_pointed_at = ui.rect_contains_pointer(rect);
        if is_active || is_pointed_at {
            ui.painter().rect_filled(rect, 6.0, if is_active { colors.canvas } else { colors.line });
        }
        let room = Rect::from_min_max(rect.min + vec2(12.0, 0.0), rect.max - vec2(24.0, 0.0));
        text_in(
            ui.painter(),
            room,
            Align::Min,
            &title,
            &theme::body(),
            if is_active { colors.text } else { colors.weak },
        );
        let mut corner = ui.new_child(
            UiBuilder::new()
                .id_salt(tab.id)
                .max_rect(Rect::from_center_size(rect.right_center() - vec2(13.0, 0.0), vec2(20.0, 20.0))),
        );
        let shows_dot = is_unsaved && !is_pointed_at;
        if shows_dot {
            ui.painter().circle_filled(
                corner.max_rect().center(),
                3.5,
                if is_active { colors.text } else { colors.weak },
            );
        }
        let is_closed = (is_active || is_pointed_at)
            && !shows_dot
            && icon_button(&mut corner, Icon::Close, &format!("Close {title}")).clicked();
        if is_closed || response.middle_clicked() {
            self.inbox.post(Request::CloseTab(index));
        } else if response.on_hover_text(&name).clicked() {
            self.inbox.post(Request::SelectTab(Some(index)));
        }
    }

    pub(super) fn status_bar(&self, ui: &mut Ui) {
        Panel::bottom("status").frame(Frame::new().fill(palette(ui).chrome)).exact_size(25.0).show(ui, |ui| {
            bar(ui, 24.0, palette(ui).chrome, |ui| {
                self.recording_status(ui);
                let Some(document) = self.document() else { return };
                match self.comparison().and_then(Compare::documents) {
                    Some(documents) => {
                        for (name, document) in RUN_NAMES.into_iter().zip(documents) {
                            ui.label(RichText::new(name).font(theme::strong(11.0)).weak());
                            show_run_status(ui, &document.run);
                        }
                    }
                    None => show_run_status(ui, &document.run),
                }
                if document.run.trace.has_timeline() {
                    let hint = commands::for_this_system(
                        ui.ctx(),
                        "Pinch or ⌘-scroll to zoom · ⇧-drag to measure · ? lists shortcuts",
                    );
                    from_right(ui, |ui| ui.add(egui::Label::new(RichText::new(hint).small().weak()).truncate()));
                }
            });
        });
    }
}

/// The profiler, and the warnings behind a click.
pub(super) fn show_run_status(ui: &mut Ui, run: &OpenRun) {
    let trace = &run.trace;
    let mut facts: Vec<String> = trace.sources.iter().map(|source| source.profiler.clone()).collect();
    facts.dedup();
    if trace.sources.len() > 1 {
        facts.push(units::counted(trace.sources.len(), "file"));
    }
    if let Some(span) = trace.loaded.map(|loaded| loaded.span.clamped(trace.span)) {
        facts.push(format!("only {} to {} is loaded", units::time(span.start), units::time(span.end)));
    }
    facts.extend(run.opened_in.map(|time| format!("opened in {:.2} s", time.as_secs_f64())));
    ui.label(RichText::new(facts.join(" · ")).small().weak());
    if trace.diagnostics.is_empty() {
        return;
    }
    let text = RichText::new(format!("⚠ {}", units::counted(trace.diagnostics.len(), "warning")))
        .small()
        .color(palette(ui).warning);
    let button = ui.add(egui::Button::new(text).frame(false));
    // A menu's own layout would stretch the words of each line to both edges.
    let popup = Popup::menu(&button).layout(egui::Layout::top_down(egui::Align::Min));
    popup.close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside).width(480.0).show(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
        ui.label(RichText::new("What was skipped or repaired").font(theme::strong(12.5)));
        egui::ScrollArea::vertical().max_height(360.0).show(ui, |ui| {
            for warning in trace.warnings().iter().take(MAX_WARNINGS) {
                ui.add(egui::Label::new(&warning.message).selectable(true)).on_hover_text(warning.id.as_ref());
            }
        });
    });
}
