//! What a tab holds on to while its run is read, from a workspace or from before a reload, and what it gives to a
//! workspace.

use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use super::{Content, Tab};
use crate::base::units;
use crate::session::origin::Origin;
use crate::session::workspace::{self, File, Fingerprints, Found, State, StoredRunMapping, Workspace};
use crate::ui::kit::services::Services;
use crate::ui::modes::document::Document;
use crate::ui::state::annotations::Subject;
use crate::ui::state::{OpenRun, Viewport};

pub(super) struct PendingRestore {
    stored: workspace::Run,
    fingerprints: Fingerprints,
    /// The exact view from before a reload. A workspace has it in whole nanoseconds.
    viewport: Option<Viewport>,
    is_from_workspace: bool,
    is_unsaved: bool,
    has_corrected_offsets: bool,
}

impl PendingRestore {
    pub(super) fn of(document: &Document) -> Self {
        Self {
            stored: document.stored(),
            fingerprints: document.run.fingerprints.clone(),
            viewport: Some(document.view.viewport),
            is_from_workspace: false,
            is_unsaved: document.view.annotations.is_unsaved,
            has_corrected_offsets: false,
        }
    }
}

/// What a tab would save. It is taken without a look at the disk, so that another thread can do the rest.
pub(super) struct Snapshot {
    /// Each run without its files, and beside it their names and fingerprints.
    runs: Vec<(workspace::Run, Vec<PathBuf>, Fingerprints)>,
    comparison: Option<workspace::Comparison>,
    name: Option<String>,
}

impl Snapshot {
    /// Makes the workspace that is to be stored at `path`.
    pub(super) fn into_workspace(self, path: &Path) -> Result<Workspace, workspace::Error> {
        let mut runs = Vec::new();
        for (mut run, names, fingerprints) in self.runs {
            for (index, name) in names.iter().enumerate() {
                run.files.push(File::of(name, fingerprints.get(index).copied().flatten(), path)?);
            }
            runs.push(run);
        }
        let mut workspace = Workspace::new(runs, self.comparison);
        workspace.name = self.name;
        Ok(workspace)
    }
}

impl Tab {
    /// One of a workspace's runs, whose files have been `found`. It is read unless it is given.
    pub(super) fn of_stored(
        id: u64,
        origin: Origin,
        (stored, found): (&workspace::Run, &[Found]),
        run: Option<Arc<OpenRun>>,
        services: &Services,
    ) -> Self {
        let options = stored.options();
        let content = match &run {
            Some(run) => Content::Open(Box::new(Document::new(Arc::clone(run), services))),
            None => Content::Loading { job: OpenRun::load(&origin, &options, services) },
        };
        let fingerprints = stored.files.iter().map(|file| file.fingerprint).collect();
        let pending_restore = PendingRestore {
            stored: stored.clone(),
            fingerprints,
            viewport: None,
            is_from_workspace: true,
            is_unsaved: false,
            has_corrected_offsets: false,
        };
        let moved = found.iter().find(|file| file.state == State::Moved).map(|file| {
            let place = file.path.display();
            format!("“{}” has moved. Save the workspace to remember that it is now {place}", file.stored.path)
        });
        let saved = Some(Box::new(stored.clone()));
        let mut tab = Self {
            options,
            range: stored.part.map(Into::into),
            saved,
            pending_restore: Some(Box::new(pending_restore)),
            remark: moved,
            ..Self::of_content(id, origin, content)
        };
        tab.restore_pending();
        tab
    }

    /// Whether its run was open until a reload that has not come through.
    pub(super) fn was_open(&self) -> bool {
        self.pending_restore.as_ref().is_some_and(|pending_restore| pending_restore.viewport.is_some())
    }

    /// Without a workspace or notes, a file that has changed is not worth a remark.
    pub(super) fn restore_quietly(&mut self) {
        if let Some(pending_restore) = &mut self.pending_restore {
            pending_restore.is_from_workspace = false;
        }
    }

    /// Whether `run` has to be read again, because its clock offsets went to the wrong files. This corrects them, once.
    pub(super) fn corrects_offsets(&mut self, run: &OpenRun) -> bool {
        let Some(pending_restore) =
            self.pending_restore.as_mut().filter(|pending_restore| !pending_restore.has_corrected_offsets)
        else {
            return false;
        };
        let Some(offsets) =
            StoredRunMapping::new(&pending_restore.stored, &run.trace).corrected(&self.options.clock_offsets)
        else {
            return false;
        };
        (self.options.clock_offsets, pending_restore.has_corrected_offsets) = (offsets, true);
        true
    }

    /// Restores the pending view and annotations in the document, once there is one.
    pub(super) fn restore_pending(&mut self) {
        let Content::Open(document) = &mut self.content else { return };
        let Some(pending_restore) = self.pending_restore.take() else { return };
        document.restore(&pending_restore.stored);
        document.view.annotations.is_unsaved = pending_restore.is_unsaved;
        let trace = &document.run.trace;
        let mapping = StoredRunMapping::new(&pending_restore.stored, &document.run.trace);
        let exact = pending_restore.viewport.map(|viewport| viewport.shifted(mapping.shift()));
        document.view.viewport = exact.filter(|it| it.span().touches(trace.span)).unwrap_or(document.view.viewport);
        self.options.clock_offsets = trace.sources.iter().map(|source| source.manual_offset).collect();

        let mut compared = pending_restore.fingerprints.iter().zip(&document.run.fingerprints);
        let changed = compared.position(|(old, new)| old.zip(*new).is_some_and(|(old, new)| !old.agrees_with(new)));
        self.has_changed = changed.is_some();
        let is_worth_saying = pending_restore.is_from_workspace || !pending_restore.stored.annotations.is_empty();
        let changed = if is_worth_saying { changed } else { None };
        let since = if pending_restore.is_from_workspace { "the workspace was saved" } else { "the notes were made" };
        let name = |index: usize| Origin::Files(self.origin.paths().get(index).cloned().into_iter().collect()).title();
        let change = changed
            .map(|index| format!("“{}” has changed since {since}, so the notes may no longer fit.", name(index)));
        let lost = document
            .view
            .annotations
            .all()
            .iter()
            .filter(|annotation| matches!(annotation.subject, Subject::Lost(_)))
            .count();
        let loss = (lost > 0).then(|| format!("For {}, the event was not found.", units::counted(lost, "note")));
        let remarks: Vec<String> = change.into_iter().chain(loss).collect();
        if !remarks.is_empty() || !pending_restore.is_from_workspace {
            self.remark = Some(remarks.join(" ")).filter(|remark| !remark.is_empty());
        }
    }

    /// The tab itself, or the two of its comparison.
    pub fn runs(&self) -> &[Self] {
        if let Content::Comparison(compare) = &self.content { &compare.runs } else { slice::from_ref(self) }
    }

    pub(super) fn for_each_run(&mut self, mut visit: impl FnMut(&mut Self)) {
        match &mut self.content {
            Content::Comparison(compare) => compare.runs.iter_mut().for_each(visit),
            _ => visit(self),
        }
    }

    /// Whether closing it would lose the user's words or pairs. The view alone is not worth a question.
    pub fn is_unsaved(&self) -> bool {
        let is_unsaved = |run: &Self| {
            let (is_edited, has_annotations) =
                match (&run.pending_restore, run.document().map(|document| &document.view.annotations)) {
                    (Some(pending_restore), _) => {
                        (pending_restore.is_unsaved, !pending_restore.stored.annotations.is_empty())
                    }
                    (None, Some(annotations)) => {
                        (annotations.is_unsaved, annotations.all().iter().any(|annotation| !annotation.is_blank()))
                    }
                    (None, None) => (false, false),
                };
            let has_query_tracks = match &run.pending_restore {
                Some(pending_restore) => !pending_restore.stored.queries.tracks.is_empty(),
                None => run.document().is_some_and(|document| !document.view.queries.tracks.is_empty()),
            };
            is_edited && (has_annotations || has_query_tracks || self.workspace.is_some())
        };
        if self.has_prediction() {
            return false;
        }
        self.runs().iter().any(is_unsaved) || self.comparison().is_some_and(|compare| compare.has_unsaved_pairs())
    }

    /// A run that failed to reload still has its notes.
    pub(super) fn can_be_saved(&self) -> bool {
        let is_there = |run: &Self| run.pending_restore.is_some() || run.document().is_some();
        self.is_unsaved() || (self.runs().iter().all(is_there) && !self.has_prediction())
    }

    /// Takes `workspace` as what its file at `path` now holds.
    pub(super) fn note_saved(&mut self, path: &Path, workspace: Workspace) {
        self.workspace = Some(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if let (Content::Comparison(compare), Some(saved)) = (&mut self.content, &workspace.comparison) {
            compare.note_saved(saved);
        }
        let mut saved_runs = workspace.runs.into_iter();
        self.for_each_run(|run| {
            let Some(saved) = saved_runs.next() else { return };
            if let Some(pending_restore) = &mut run.pending_restore {
                pending_restore.stored.annotations.clone_from(&saved.annotations);
                pending_restore.stored.queries.tracks.clone_from(&saved.queries.tracks);
            }
            if let Some(document) = run.document_mut() {
                document.replace_query_tracks(&saved);
            }
            if let Some(document) =
                run.document_mut().filter(|document| document.stored().annotations != saved.annotations)
            {
                document.replace_annotations(&saved);
            }
            run.set_unsaved(false);
            run.remark = None;
            run.saved = Some(Box::new(saved));
        });
    }

    /// The tab must have one run.
    pub(super) fn set_unsaved(&mut self, is_unsaved: bool) {
        if let Some(pending_restore) = &mut self.pending_restore {
            pending_restore.is_unsaved = is_unsaved;
        }
        if let Some(document) = self.document_mut() {
            document.view.annotations.is_unsaved = is_unsaved;
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let of_run = |run: &Self| {
            let current = run.document().map(PendingRestore::of);
            let pending_restore = current.as_ref().or(run.pending_restore.as_deref());
            let stored = workspace::Run {
                files: Vec::new(),
                sample: if let Origin::Sample(sample) = run.origin { Some(sample.name.to_owned()) } else { None },
                part: run.range.map(Into::into),
                ..pending_restore.map(|pending_restore| pending_restore.stored.clone()).unwrap_or_default()
            };
            (
                stored,
                run.origin.paths().to_vec(),
                pending_restore.map(|pending_restore| pending_restore.fingerprints.clone()).unwrap_or_default(),
            )
        };
        let comparison = self.comparison().map(|compare| compare.stored());
        Snapshot { runs: self.runs().iter().map(of_run).collect(), comparison, name: self.name.clone() }
    }
}
