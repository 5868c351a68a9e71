//! The tab that compares two runs: the verdict, tables of what changed, two timelines, and each mode for both.
//!
//! Each run is a [`Side`], which loads, reloads and takes commands by itself. This keeps the two in step.

mod action;
mod alignment;
mod compared;
mod essentials;
mod link;
mod memory;
mod modes;
mod pane;
mod panes;
mod persist;
mod scene;
mod side;
mod timelines;
mod verdict;
mod view;

use std::sync::Arc;

use egui::Ui;

pub use self::action::Action;
pub use self::compared::Compared;
use self::link::Link;
pub use self::pane::Pane;
use self::panes::Panes;
use self::scene::Scene;
pub use self::side::Side;
use self::side::documents_mut;
use self::view::identity;
pub use self::view::{Extent, Split, View};
use super::document::Document;
use crate::analysis::compare::{Anchor, Group, Settings};
use crate::base::Span;
use crate::base::jobs::Cached;
use crate::model::{EventGroup, EventId, Kind};
use crate::ui::kit::services::Services;
use crate::ui::kit::widgets::placeholder;
use crate::ui::state::{self, Evidence, Highlight, Mode, Viewport};

pub struct Compare<S> {
    /// A, then B.
    pub runs: [S; 2],
    pub view: View,
    services: Services,
    /// Keyed by the addresses of the runs, which the result keeps alive.
    compared: Cached<([usize; 2], Settings), Compared>,
    /// The runs that the view was last fitted to.
    fitted: Option<[usize; 2]>,
    /// What each run had highlighted, selected and measured in the last frame.
    highlighted: [Highlight; 2],
    selected: [Option<EventId>; 2],
    measured: [Option<Span>; 2],
    panes: Panes,
    memory: memory::MemoryChanges,
    /// The page that each run showed in the last frame, in a mode that shows the runs' own pages.
    pages: Option<[state::Pane; 2]>,
    /// A workspace's places wait here until the runs have been compared.
    resumed: Option<persist::Resumed>,
    /// The pairs that the workspace had when it was last read or written.
    pub saved_pairs: Vec<[String; 2]>,
}

impl<S: Side> Compare<S> {
    pub fn new(runs: [S; 2], services: &Services) -> Self {
        Self {
            runs,
            view: View::default(),
            services: services.clone(),
            compared: Cached::default(),
            fitted: None,
            highlighted: Default::default(),
            selected: [None; 2],
            measured: [None; 2],
            panes: Panes::default(),
            memory: Default::default(),
            pages: None,
            resumed: None,
            saved_pairs: Vec::new(),
        }
    }

    pub fn title(&self) -> String {
        let names = self.runs.each_ref().map(S::title);
        let stems = names.each_ref().map(|name| name.split('.').next().filter(|stem| !stem.is_empty()).unwrap_or(name));
        let [a, b] = if stems[0] == stems[1] { names.each_ref().map(String::as_str) } else { stems };
        format!("{a} → {b}")
    }

    /// `None` until both runs are open.
    pub fn documents(&self) -> Option<[&Document; 2]> {
        Some([self.runs[0].document()?, self.runs[1].document()?])
    }

    /// The latest comparison of the open runs.
    pub fn compared(&self) -> Option<&Arc<Compared>> {
        let documents = self.documents()?;
        self.compared.latest().filter(|it| (0..2).all(|side| Arc::ptr_eq(&it.runs[side], &documents[side].run)))
    }

    /// For a picture: compares at once if jobs run inline, then shows this part of A and does something there.
    pub fn open_on(&mut self, viewport: Option<Viewport>, action: Option<state::Action>) {
        self.compare();
        if let Some(document) = self.runs[0].document_mut() {
            document.view.viewport = viewport.unwrap_or(document.view.viewport);
            if let Some(action) = action {
                document.apply(action);
            }
        }
    }

    /// Both runs must be open.
    pub fn show(&mut self, ui: &mut Ui) {
        let Some(compared) = self.compare() else {
            placeholder(ui, &self.compared.status());
            return;
        };
        self.keep_in_step(&compared);
        // The text of a new note is typed in the Notes pane.
        let is_typed_in = |run: &S| run.document().is_some_and(|it| it.view.annotations.wanted_field.is_some());
        if let Some(side) = self.runs.iter().position(is_typed_in) {
            self.view.focus = side;
            self.show_pane(Pane::Notes);
        }
        self.show_mode(ui, &compared);
        if let Some(compared) = self.compared().cloned() {
            self.keep_in_step(&compared);
        }
    }

    pub fn apply(&mut self, action: Action) {
        match action {
            Action::SelectRow(row) => self.select_row(row),
            Action::Align(anchor) => self.align(anchor),
            Action::Set(settings) => self.view.settings = settings,
            Action::Show(evidence) => self.show_evidence(evidence),
            Action::Scope(scope) => self.choose_scope(scope),
            Action::ShowMode(mode) => self.enter(mode),
            Action::ShowPane(pane) => self.show_pane(pane),
            Action::InRun(side, action) => self.apply_in_run(side, action),
            Action::Focus(side) => self.view.focus = side,
            Action::Swap => self.swap(),
        }
        self.services.context.request_repaint();
    }

    /// Starts a new comparison if its inputs have changed. The last one stays on show meanwhile.
    fn compare(&mut self) -> Option<Arc<Compared>> {
        let documents = self.documents()?;
        let runs = documents.map(|document| Arc::clone(&document.run));
        self.view.settings.ranges = match self.view.extent {
            Extent::Whole => self.view.settings.ranges,
            Extent::Visible => documents.map(|document| document.view.viewport.span()),
            Extent::Measured => documents.map(|document| document.view.measured.unwrap_or(Span::ALL)),
        };
        let (addresses, settings) = (runs.each_ref().map(|run| Arc::as_ptr(run).addr()), self.view.settings.clone());
        self.compared.get(&self.services.jobs, &(addresses, settings.clone()), move |progress| {
            Compared::of(runs, &settings, progress)
        });
        let compared = Arc::clone(self.compared()?);
        if self.fitted != Some(addresses) {
            self.fit(&compared);
            self.fitted = Some(addresses);
        }
        Some(compared)
    }

    /// Chooses the first view of two runs, or carries the view over to runs that were read anew.
    fn fit(&mut self, compared: &Compared) {
        let Some(mut documents) = documents_mut(&mut self.runs) else { return };
        self.selected = documents.each_ref().map(|document| document.view.selected);
        self.pages = None;
        if let Some(resumed) = self.resumed.take() {
            self.resume(resumed, compared);
        } else if self.fitted.is_none() {
            documents.iter_mut().for_each(|document| document.view.tracks.only = essentials::of(&document.run));
            self.view.link = Link::opening(compared, &mut documents);
            self.view.pane = Pane::first(compared);
            if compared.traces().iter().all(|trace| trace.has_only_memory()) {
                (self.view.mode, self.view.split) = (Mode::Memory, Split::SideBySide);
            }
        } else {
            choose_tracks_again(&mut documents);
            self.view.link.refit(compared, &mut documents);
        }
        let comparison = &compared.comparison;
        let worst = compared.regressions.first().map(|&row| &comparison.rows[row]);
        let largest = || comparison.rows.iter().find(|row| row.kind.is_gpu_work()).or(comparison.rows.first());
        self.view.row = self.view.row.take().or(worst.or_else(largest).map(identity));
        // Workspaces were saved with a row of the host on this page, when it listed those too.
        if self.view.pane == Pane::Changes
            && let Some(row) = self.view.row.as_ref().and_then(|(kind, name)| comparison.find_row(*kind, name))
        {
            self.view.pane = Pane::of(&comparison.rows[row]);
        }
        if !self.view.pane.applies_to(compared) {
            self.view.pane = Pane::first(compared);
        }
    }

    /// Makes each run follow what the user did in the other.
    fn keep_in_step(&mut self, compared: &Compared) {
        let Some(mut documents) = documents_mut(&mut self.runs) else { return };
        if let Some(side) = (0..2).find(|&side| documents[side].view.selected != self.selected[side]) {
            let (event, traces) = (documents[side].view.selected, compared.traces());
            let counterpart = event.and_then(|event| compared.comparison.counterpart(traces, side, event));
            // Linked views stay on the event that was clicked, even if its counterpart lies outside them.
            documents[1 - side].apply(match counterpart {
                Some(counterpart) if !self.view.link.is_linked => state::Action::Reveal(counterpart),
                _ => state::Action::Select(counterpart),
            });
            let row = event.and_then(|event| compared.comparison.row_of(side, &traces[side][event]));
            if let Some(row) = row.map(|row| &compared.comparison.rows[row]) {
                self.view.row = Some(identity(row));
                if matches!(self.view.pane, Pane::Changes | Pane::Host) {
                    self.view.pane = Pane::of(row);
                }
            }
            self.selected = documents.each_ref().map(|document| document.view.selected);
        }
        let (focus, other) = (self.view.focus, 1 - self.view.focus);
        documents[other].view.color_by = documents[focus].view.color_by;
        let highlight = documents[focus].view.highlight.clone();
        match highlight {
            _ if highlight == self.highlighted[focus] => {}
            Highlight::Nothing | Highlight::Search(_) => documents[other].apply(state::Action::Highlight(highlight)),
            Highlight::Row(group) => {
                let comparison = &compared.comparison;
                if let Some(row) = comparison.find_row(group.kind, &compared.traces()[focus][group.name]) {
                    let row = &comparison.rows[row];
                    let namesake = row.groups[other].as_ref().map_or(Highlight::Nothing, highlight_of);
                    documents[other].apply(state::Action::Highlight(namesake));
                    self.view.row = Some(identity(row));
                }
            }
            Highlight::Evidence(_) | Highlight::Selection(_) => {}
        }
        self.highlighted = documents.each_ref().map(|document| document.view.highlight.clone());
        let measured = documents.each_ref().map(|document| document.view.measured);
        self.view.link.follow(&mut documents, &self.services.context);
        if std::mem::replace(&mut self.measured, measured) != measured {
            match (measured, self.view.extent) {
                ([Some(_), Some(_)], _) => self.limit(Extent::Measured),
                ([None, None], Extent::Measured) => self.limit(Extent::Whole),
                _ => {}
            }
            self.services.context.request_repaint();
        }
    }

    /// Kernels opens on the same kernel in both runs: the selected launch, or else the selected row.
    fn enter(&mut self, mode: Mode) {
        self.view.mode = mode;
        if mode == Mode::Kernels
            && self.selected == [None; 2]
            && let Some((Kind::Kernel, name)) = &self.view.row
            && let Some(row) = self.compared().and_then(|compared| compared.comparison.find_row(Kind::Kernel, name))
        {
            self.select_row(row);
        }
    }

    fn show_pane(&mut self, pane: Pane) {
        self.view.mode = Mode::Overview;
        self.view.pane = pane;
    }

    fn show_panes(&mut self, ui: &mut Ui, compared: &Arc<Compared>) {
        let (Some(a), Some(b)) = (self.runs[0].document(), self.runs[1].document()) else { return };
        let row = self.view.row.as_ref().and_then(|(kind, name)| compared.comparison.find_row(*kind, name));
        let generation = self.compared.generation();
        let scene = Scene { compared, generation, view: &self.view, row, documents: [a, b], services: &self.services };
        let mut actions = Vec::new();
        self.panes.show(ui, &scene, &mut actions);
        actions.into_iter().for_each(|action| self.apply(action));
    }

    fn apply_in_run(&mut self, side: usize, action: state::Action) {
        if let Some(document) = self.runs[side].document_mut() {
            document.apply(action);
            self.highlighted[side] = document.view.highlight.clone();
        }
    }

    fn select_row(&mut self, position: usize) {
        let Some(compared) = self.compared().cloned() else { return };
        let Some(row) = compared.comparison.rows.get(position) else { return };
        self.view.row = Some(identity(row));
        // The keys that step through highlighted events, or clear them, must go to a run that has some.
        if row.groups[self.view.focus].is_none() {
            self.view.focus = 1 - self.view.focus;
        }
        for (side, group) in row.groups.iter().enumerate() {
            let highlight = group.as_ref().map_or(Highlight::Nothing, highlight_of);
            self.apply(Action::InRun(side, state::Action::Select(None)));
            self.apply(Action::InRun(side, state::Action::Highlight(highlight)));
        }
    }

    /// Highlights each run's events, and brings the first span of each into view.
    fn show_evidence(&mut self, evidence: [Arc<Evidence>; 2]) {
        let spans = evidence.each_ref().map(|evidence| evidence.spans.first().copied());
        if evidence[self.view.focus].events.is_empty() {
            self.view.focus = 1 - self.view.focus;
        }
        for (side, evidence) in evidence.into_iter().enumerate() {
            self.apply_in_run(side, state::Action::Select(None));
            self.apply_in_run(side, state::Action::Highlight(Highlight::Evidence(evidence)));
        }
        if let (Some(compared), Some(mut documents)) = (self.compared().cloned(), documents_mut(&mut self.runs)) {
            self.view.link.go_to(spans, &compared, &mut documents);
        }
    }

    fn align(&mut self, anchor: Anchor) {
        if let (Some(compared), Some(mut documents)) = (self.compared().cloned(), documents_mut(&mut self.runs)) {
            self.view.link.align(anchor, &compared, &mut documents);
        }
    }

    fn swap(&mut self) {
        self.runs.reverse();
        self.pages = None;
        self.highlighted.reverse();
        self.selected.reverse();
        self.measured.reverse();
        if let Some(addresses) = &mut self.fitted {
            addresses.reverse();
        }
        self.view.settings.swap();
        self.saved_pairs.iter_mut().for_each(|pair| pair.reverse());
        self.view.link.swap();
        self.view.focus = 1 - self.view.focus;
    }
}

/// Tracks are named by process id, which a new recording changes.
fn choose_tracks_again(documents: &mut [&mut Document; 2]) {
    let reduced = documents.iter_mut().filter(|document| !document.view.tracks.only.is_empty());
    reduced.for_each(|document| document.view.tracks.only = essentials::of(&document.run));
}

fn highlight_of(group: &Group) -> Highlight {
    match group.names[..] {
        [name] => Highlight::Row(EventGroup { kind: group.kind, name, shape: None }),
        _ => Highlight::Evidence(Arc::new(Evidence { events: group.events.clone(), spans: Vec::new() })),
    }
}
