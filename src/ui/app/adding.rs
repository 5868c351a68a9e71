//! Adding files to an open run: its counters, or another rank.

use std::path::PathBuf;

use egui::Ui;

use super::remote::strip;
use super::{App, Content, Request, Tab};
use crate::session::belonging::{self, Part};
use crate::session::origin::Origin;
use crate::ui::kit::services::Pick;
use crate::ui::kit::widgets::{Icon, icon_button};

/// The files that were last added to a tab's run, for as long as that can be taken back.
pub(super) struct Addition {
    before: Origin,
    added: Origin,
    /// Once it has, a load that fails is no fault of the added files.
    has_opened: bool,
}

impl Tab {
    /// Whether its run is being read with further files, or has just failed to be.
    pub(super) fn is_adding(&self) -> bool {
        self.addition.as_ref().is_some_and(|addition| !addition.has_opened)
    }
}

impl App {
    pub(super) fn can_add_files(&self) -> bool {
        let can_grow = |origin: &Origin| !origin.paths().is_empty() && origin.can_be_read_again();
        self.has_sidebar() && self.active_tab().is_some_and(|tab| can_grow(&tab.origin))
    }

    pub(super) fn pick_files_to_add(&mut self) {
        if let Some(id) = self.active_tab().map(|tab| tab.id) {
            self.pick(Pick::Files, move |paths| Request::AddFiles(id, paths));
        }
    }

    /// Reads the tab's run again with these files, and keeps its view and notes.
    pub(super) fn add_files(&mut self, id: u64, mut paths: Vec<PathBuf>) {
        let Some(tab) = self.tabs.iter_mut().find(|tab| tab.id == id) else { return };
        let (Content::Open(_), Origin::Files(own)) = (&tab.content, &mut tab.origin) else { return };
        paths.retain(|path| !own.contains(path));
        if paths.is_empty() {
            return;
        }
        tab.addition = Some(Addition {
            before: Origin::Files(own.clone()),
            added: Origin::Files(paths.clone()),
            has_opened: false,
        });
        own.extend(paths);
        tab.reload(&self.services);
    }

    /// Only its content tells whether a dropped file belongs to the run on show, so it is read in a tab of its own first.
    pub(super) fn drop_files(&mut self, paths: Vec<PathBuf>) {
        let target = if self.can_add_files() { self.active_tab().map(|tab| tab.id) } else { None };
        let origin = Origin::Files(paths.clone());
        let count = self.tabs.len();
        self.handle(Request::Offer(paths));
        if let [tab] = &mut self.tabs[count..]
            && matches!(tab.content, Content::Loading { .. })
            && tab.origin == origin
            && origin.can_be_read_again()
        {
            tab.dropped_on = target;
        }
    }

    /// Acts on the dropped and the added files that have been read.
    pub(super) fn follow_additions(&mut self) {
        let has_come = |tab: &Tab| tab.dropped_on.is_some() && !matches!(tab.content, Content::Loading { .. });
        if let Some(index) = self.tabs.iter().position(has_come)
            && let Some(target) = self.tabs[index].dropped_on.take()
        {
            self.join_if_it_belongs(index, target);
            self.services.context.request_repaint();
        }
        for index in 0..self.tabs.len() {
            let tab = &mut self.tabs[index];
            let Some(addition) = tab.addition.as_mut().filter(|addition| !addition.has_opened) else { continue };
            addition.has_opened = matches!(tab.content, Content::Open(_));
            if let Content::Failed(failure) = &tab.content {
                let title = format!("“{}” could not be added", addition.added.title());
                let message = [Some(failure.message.clone()), failure.command.clone()].into_iter().flatten();
                self.alert(&title, message.collect::<Vec<_>>().join("\n"));
                self.take_back_addition(index);
            }
        }
    }

    fn join_if_it_belongs(&mut self, index: usize, target: u64) {
        fn part(tab: &Tab) -> Option<Part<'_>> {
            let Content::Open(document) = &tab.content else { return None };
            Some(Part { trace: &document.run.trace, kernels: &document.run.counts.kernels })
        }
        let run = self.tabs.iter().find(|tab| tab.id == target).and_then(part);
        if !run.zip(part(&self.tabs[index])).is_some_and(|(run, dropped)| belonging::are_one_run(run, dropped)) {
            return;
        }
        let shown = if self.active == Some(index) { Some(target) } else { self.active_tab().map(|tab| tab.id) };
        let dropped = self.tabs.remove(index);
        self.active = self.tabs.iter().position(|tab| Some(tab.id) == shown);
        self.add_files(target, dropped.origin.paths().to_vec());
    }

    /// Returns the files that the run is without again.
    pub(super) fn take_back_addition(&mut self, index: usize) -> Option<Origin> {
        let tab = &mut self.tabs[index];
        let Addition { before, added, .. } = tab.addition.take()?;
        tab.origin = before;
        tab.reload(&self.services);
        self.services.context.request_repaint();
        Some(added)
    }

    pub(super) fn show_addition(&mut self, ui: &mut Ui) {
        let Some(index) = self.active else { return };
        let tab = &mut self.tabs[index];
        let (Content::Open(_), Some(addition)) = (&tab.content, &tab.addition) else { return };
        let mut is_kept = false;
        let mut is_taken_back = false;
        strip(ui, &format!("“{}” was added to this run.", addition.added.title()), |ui| {
            is_kept = icon_button(ui, Icon::Close, "Keep it in this run").clicked();
            is_taken_back = ui.button("Open Separately").clicked();
        });
        if is_kept {
            tab.addition = None;
        } else if is_taken_back && let Some(added) = self.take_back_addition(index) {
            self.inbox.post(Request::Open(added));
        }
    }
}
