//! Keeps a recovery copy of each tab with unsaved notes, and offers the copies that a crash has left.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use egui::{Frame, Panel, Ui};

use super::persist::Snapshot;
use super::remote::strip;
use super::{App, Content, Tab};
use crate::base::jobs::Job;
use crate::base::{lock, units};
use crate::session::workspace::{self, Recovered, RecoveryCopy, RecoveryInfo};
use crate::ui::kit::services::Services;
use crate::ui::state::annotations::Annotation;

/// Further offers appear as these are answered.
const MAX_OFFERS_SHOWN: usize = 3;

#[derive(Default)]
pub(super) struct Recovery {
    /// Without it, as in pictures, no copies are kept.
    folder: Option<PathBuf>,
    /// The keys are the ids of tabs.
    backups: BTreeMap<u64, Backup>,
    offers: Vec<Recovered>,
}

/// The recovery copy of one tab. It is written by jobs, so that typing never waits for the disk.
#[derive(Default)]
struct Backup {
    /// The annotations of each run, and the pairs, that were last sent to be written.
    annotations: Vec<Vec<Annotation>>,
    pairs: Vec<[String; 2]>,
    shared: Arc<Shared>,
    jobs: Vec<Job<Result<(), workspace::Error>>>,
    has_reported_failure: bool,
}

#[derive(Default)]
struct Shared {
    /// The latest state, until a job takes it. States that it has replaced are never written.
    pending: Mutex<Option<(Snapshot, RecoveryInfo)>>,
    copy: Mutex<Option<RecoveryCopy>>,
}

fn annotations_of(run: &Tab) -> &[Annotation] {
    run.document().map_or(&[], |document| document.view.annotations.all())
}

fn pairs_of(tab: &Tab) -> &[[String; 2]] {
    tab.comparison().map_or(&[], |compare| &compare.view.settings.pairs)
}

impl Backup {
    fn is_current(&self, tab: &Tab) -> bool {
        self.annotations.iter().map(Vec::as_slice).eq(tab.runs().iter().map(annotations_of))
            && self.pairs == pairs_of(tab)
    }

    fn write(&mut self, tab: &Tab, folder: PathBuf, services: &Services) {
        self.annotations = tab.runs().iter().map(|run| annotations_of(run).to_vec()).collect();
        self.pairs = pairs_of(tab).to_vec();
        let info = RecoveryInfo {
            title: tab.title(),
            workspace: tab.workspace.as_ref().and_then(|path| path.to_str()).map(str::to_owned),
            saved_runs: tab.runs().iter().map(|run| run.saved.as_deref().cloned()).collect(),
            saved_pairs: tab.comparison().map(|compare| compare.saved_pairs.clone()).unwrap_or_default(),
        };
        if lock(&self.shared.pending).replace((tab.snapshot(), info)).is_some() {
            // The job that was started for the replaced state is still to come.
            return;
        }
        let shared = Arc::clone(&self.shared);
        self.jobs.push(services.jobs.spawn(move |_| {
            let mut copy = lock(&shared.copy);
            let Some((snapshot, info)) = lock(&shared.pending).take() else { return Ok(()) };
            let copy = match &mut *copy {
                Some(copy) => copy,
                none => none.insert(RecoveryCopy::new(&folder)?),
            };
            copy.write(snapshot.into_workspace(copy.path())?, info)
        }));
    }

    /// Why a write has failed. It is told once, not at each keystroke.
    fn take_failure(&mut self) -> Option<String> {
        let mut failure = None;
        self.jobs.retain_mut(|job| {
            match job.take() {
                None => return true,
                Some(Ok(Ok(()))) => {}
                Some(Ok(Err(error))) => failure = Some(error.to_string()),
                Some(Err(panicked)) => failure = Some(panicked.to_string()),
            }
            false
        });
        if self.has_reported_failure {
            return None;
        }
        self.has_reported_failure = failure.is_some();
        failure
    }

    /// Waits for a write that is under way, as the program may be about to end.
    fn remove(&self) {
        lock(&self.shared.pending).take();
        if let Some(copy) = lock(&self.shared.copy).take() {
            copy.remove();
        }
    }
}

impl Recovery {
    /// If `tab` was opened from a copy that is on offer, makes it the tab that the copy was taken of.
    pub(super) fn resume(&mut self, tab: &mut Tab) {
        let is_its_copy = |offer: &Recovered| tab.workspace.as_deref() == Some(offer.copy.path());
        let Some(index) = self.offers.iter().position(is_its_copy) else { return };
        let Recovered { copy, info, .. } = self.offers.remove(index);
        tab.workspace = info.workspace.map(PathBuf::from);
        let mut saved_runs = info.saved_runs.into_iter();
        tab.for_each_run(|run| {
            run.saved = saved_runs.next().flatten().map(Box::new);
            run.set_unsaved(true);
        });
        if let Content::Comparison(compare) = &mut tab.content {
            compare.saved_pairs = info.saved_pairs;
        }
        let backup = self.backups.entry(tab.id).or_default();
        *lock(&backup.shared.copy) = Some(copy);
    }
}

impl App {
    /// From now on unsaved notes are copied to `folder`. What a crash has left there is offered.
    pub fn keep_recovery_copies(&mut self, folder: PathBuf) {
        self.recovery.offers = Recovered::all_in(&folder);
        self.recovery.folder = Some(folder);
    }

    /// Call at the end of each frame.
    pub(super) fn update_recovery_copies(&mut self) {
        let Recovery { folder: Some(folder), backups, .. } = &mut self.recovery else { return };
        backups.retain(|&id, backup| {
            let is_needed = self.tabs.iter().any(|tab| tab.id == id && tab.is_unsaved());
            if !is_needed {
                backup.remove();
            }
            is_needed
        });
        for tab in self.tabs.iter_mut().filter(|tab| tab.is_unsaved()) {
            let backup = backups.entry(tab.id).or_default();
            if !backup.is_current(tab) {
                backup.write(tab, folder.clone(), &self.services);
            }
            if let Some(failure) = backup.take_failure() {
                let mut remark = Some(format!("Save your notes soon, as no recovery copy can be kept. {failure}"));
                tab.for_each_run(|run| run.remark = remark.take().or(run.remark.take()));
                self.services.context.request_repaint();
            }
        }
    }

    /// A copy is not opened unasked, since opening it may be what ended the program.
    pub(super) fn offer_recovered_notes(&mut self, ui: &mut Ui) {
        let is_opening = |offer: &Recovered| self.tabs.iter().any(|tab| tab.origin.paths() == [offer.copy.path()]);
        let waiting = self.recovery.offers.iter().enumerate().filter(|(_, offer)| !is_opening(offer));
        let (mut restored, mut discarded) = (None, None);
        for (index, offer) in waiting.take(MAX_OFFERS_SHOWN) {
            let text = format!(
                "Warpglass closed before your changes to “{}” were saved. A copy with {} was kept.",
                offer.info.title,
                units::counted(offer.annotation_count, "note")
            );
            let panel = Panel::top(egui::Id::unique(offer.copy.path())).frame(Frame::new()).exact_size(34.0);
            panel.resizable(false).show(ui, |ui| {
                strip(ui, &text, |ui| {
                    if ui.button("Restore").clicked() {
                        restored = Some(offer.copy.path().to_owned());
                    }
                    if ui.button("Discard").clicked() {
                        discarded = Some(index);
                    }
                });
            });
        }
        if let Some(path) = restored {
            self.open_workspace(path);
            ui.ctx().request_repaint();
        } else if let Some(index) = discarded {
            self.recovery.offers.remove(index).copy.remove();
            ui.ctx().request_repaint();
        }
    }
}
