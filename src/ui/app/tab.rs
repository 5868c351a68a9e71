//! A tab: a run that is loading, open, or could not be opened.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::adding::Addition;
use super::debug;
use super::locating::Locating;
use super::persist::PendingRestore;
use super::restoring::StoredTab;
use crate::base::Span;
use crate::base::jobs::Job;
use crate::import;
use crate::session::origin::{Failure, Origin};
use crate::session::workspace;
use crate::ui::kit::services::Services;
use crate::ui::modes::compare::{Compare, Side};
use crate::ui::modes::document::Document;
use crate::ui::modes::trend::TrendPage;
use crate::ui::state::{OpenRun, Viewport};

pub enum Content {
    /// A workspace that has not found its traces yet.
    Locating(Locating),
    Loading {
        job: Job<Result<Arc<OpenRun>, Failure>>,
    },
    Failed(Failure),
    Open(Box<Document>),
    /// The tab's own origin and document are those of the run that has the focus.
    Comparison(Box<Compare<Tab>>),
    Trend(Box<TrendPage>),
    Debugger(Box<debug::Page>),
}

pub struct Tab {
    /// Keeps the widgets of different tabs apart.
    pub id: u64,
    /// What the user has called it.
    pub name: Option<String>,
    pub origin: Origin,
    pub options: import::Options,
    /// The time range that the tab is of, which its workspace hands on to the commands.
    pub range: Option<Span>,
    pub content: Content,
    /// The file that it was opened from or last saved to.
    pub workspace: Option<PathBuf>,
    /// The run as that file had it then, which is the base of the next merge. In a comparison each run has its own.
    pub(super) saved: Option<Box<workspace::Run>>,
    /// Whether its files are not those that its view and notes were made on.
    pub has_changed: bool,
    /// The view and the annotations that wait for the run to open.
    pub(super) pending_restore: Option<Box<PendingRestore>>,
    /// What the user should know about the files of a workspace, until it is dismissed.
    pub(super) remark: Option<String>,
    /// The tab on which its file was dropped, until it is known whether the file belongs there.
    pub(super) dropped_on: Option<u64>,
    pub(super) addition: Option<Addition>,
    /// How the last launch left it, until its files have been found.
    pub(super) restored: Option<Box<StoredTab>>,
}

impl Tab {
    pub fn open(id: u64, origin: Origin, services: &Services) -> Self {
        let job = OpenRun::load(&origin, &import::Options::default(), services);
        Self::of_content(id, origin, Content::Loading { job })
    }

    pub fn of_run(id: u64, origin: Origin, run: Arc<OpenRun>, services: &Services) -> Self {
        Self::of_content(id, origin, Content::Open(Box::new(Document::new(run, services))))
    }

    pub fn of_content(id: u64, origin: Origin, content: Content) -> Self {
        Self {
            id,
            name: None,
            origin,
            options: import::Options::default(),
            range: None,
            content,
            workspace: None,
            saved: None,
            has_changed: false,
            pending_restore: None,
            remark: None,
            dropped_on: None,
            addition: None,
            restored: None,
        }
    }

    pub fn title(&self) -> String {
        if let Some(name) = &self.name {
            return name.clone();
        }
        match (&self.workspace, self.comparison()) {
            (Some(path), _) => Origin::Files(vec![path.clone()]).title(),
            (None, Some(compare)) => compare.title(),
            (None, None) if let Content::Trend(trend) = &self.content => trend.title(),
            (None, None) => self.origin.title(),
        }
    }

    /// The file that it is called after.
    pub(super) fn titled_file(&self) -> Option<&Path> {
        match (&self.name, &self.workspace, self.comparison()) {
            (None, Some(path), _) => Some(path),
            _ if matches!(self.content, Content::Trend(_)) => None,
            (None, None, None) => self.origin.paths().first().map(PathBuf::as_path),
            _ => None,
        }
    }

    pub fn comparison(&self) -> Option<&Compare<Self>> {
        if let Content::Comparison(compare) = &self.content { Some(compare) } else { None }
    }

    pub fn document(&self) -> Option<&Document> {
        match &self.content {
            Content::Open(document) => Some(document),
            Content::Comparison(compare) => compare.runs[compare.view.focus].document(),
            Content::Locating(_)
            | Content::Loading { .. }
            | Content::Failed(_)
            | Content::Trend(_)
            | Content::Debugger(_) => None,
        }
    }

    pub fn document_mut(&mut self) -> Option<&mut Document> {
        match &mut self.content {
            Content::Open(document) => Some(document),
            Content::Comparison(compare) => compare.runs[compare.view.focus].document_mut(),
            Content::Locating(_)
            | Content::Loading { .. }
            | Content::Failed(_)
            | Content::Trend(_)
            | Content::Debugger(_) => None,
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.content, Content::Failed(_))
    }

    /// Shows and measures a time range of the run, or with `None` shows all of it.
    pub fn show_range(&mut self, range: Option<Span>) {
        self.range = range;
        if let Content::Open(document) = &mut self.content {
            let whole = document.run.trace.span;
            document.view.measured = range.map(|range| range.clamped(whole));
            document.view.viewport = Viewport::around(document.view.measured.unwrap_or(whole));
        }
    }

    /// Reads the files again, and keeps the view and the notes.
    pub fn reload(&mut self, services: &Services) {
        let is_prediction = self.has_prediction();
        match &mut self.content {
            _ if is_prediction => return,
            Content::Open(_) if !self.origin.can_be_read_again() => return,
            Content::Open(document) => self.pending_restore = Some(Box::new(PendingRestore::of(document))),
            Content::Loading { .. } | Content::Failed(_) => {}
            Content::Locating(_) | Content::Debugger(_) => return,
            Content::Trend(trend) => return **trend = TrendPage::new(trend.origins().to_vec()),
            Content::Comparison(compare) => {
                for run in &mut compare.runs {
                    run.reload(services);
                }
                return;
            }
        }
        // The old run gives its memory back first.
        self.content = Content::Locating(Locating::Resting);
        self.content = Content::Loading { job: OpenRun::load(&self.origin, &self.options, services) };
    }

    /// Takes the result of the load if it has come. Returns whether the run has just opened.
    pub fn poll(&mut self, services: &Services) -> bool {
        if let Content::Comparison(compare) = &mut self.content {
            // One run at a time, so that each that opens is reported under its own origin.
            let opened = (0..2).find(|&side| compare.runs[side].poll(services));
            self.origin.clone_from(&compare.runs[opened.unwrap_or(compare.view.focus)].origin);
            if opened.is_some() {
                services.context.request_repaint();
            }
            return opened.is_some();
        }
        if let Content::Trend(trend) = &mut self.content {
            trend.poll(services);
        }
        if let Some(document) = self.document_mut() {
            document.follow_choices();
        }
        if let Some(offsets) = self.document_mut().and_then(|document| document.wanted_clocks.take()) {
            if self.origin.can_be_read_again() {
                self.options.clock_offsets = offsets;
                self.reload(services);
            } else {
                self.remark =
                    Some("Moving a clock needs the run’s files, and this run cannot be read again.".to_owned());
            }
        }
        let Content::Loading { job } = &mut self.content else { return false };
        let Some(result) = job.take() else { return false };
        self.content =
            match result.unwrap_or_else(|panicked| Err(format!("{}: {panicked}", self.origin.title()).into())) {
                Ok(run) if self.corrects_offsets(&run) => {
                    Content::Loading { job: OpenRun::load(&self.origin, &self.options, services) }
                }
                Ok(run) => Content::Open(Box::new(Document::new(run, services))),
                Err(failure) => Content::Failed(failure),
            };
        if self.range.is_some() {
            self.show_range(self.range);
        }
        self.restore_pending();
        self.document().is_some()
    }
}

impl Side for Tab {
    fn id(&self) -> u64 {
        self.id
    }

    fn title(&self) -> String {
        Tab::title(self)
    }

    fn document(&self) -> Option<&Document> {
        Tab::document(self)
    }

    fn document_mut(&mut self) -> Option<&mut Document> {
        Tab::document_mut(self)
    }

    fn has_changed(&self) -> bool {
        self.has_changed
    }
}
