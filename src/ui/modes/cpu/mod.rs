//! The CPU pane: stack samples or nested events as a flame graph, and as top-down and bottom-up trees.

mod flame;
pub mod regions;
mod tree;

use std::sync::Arc;

use egui::{Color32, ComboBox, Role, Ui};

use self::flame::Flame;
use self::tree::Tree;
use crate::analysis::cpu::call_tree::{Basis, CallTree, Node};
use crate::analysis::time::steps::family;
use crate::base::jobs::Cached;
use crate::base::{Nanos, Span, units};
use crate::model::EventGroup;
use crate::model::{Kind, PlaceId, Trace};
use crate::ui::kit::theme::rgb;
use crate::ui::kit::widgets::{from_right, named, placeholder, segmented};
use crate::ui::state::{Action, Evidence, Highlight, OpenRun, Scene};
use crate::ui::table::controls;

/// So many threads are offered, the busiest first.
const MAX_THREADS: usize = 200;

#[derive(Clone, Copy, Default, PartialEq)]
enum Form {
    #[default]
    Flame,
    TopDown,
    BottomUp,
}

/// A basis that the run has, with its threads.
struct Choice {
    basis: Basis,
    threads: Vec<(PlaceId, Nanos)>,
    follows_range: bool,
}

#[derive(Clone, PartialEq)]
struct Key {
    basis: Basis,
    thread: Option<PlaceId>,
    range: Span,
    is_bottom_up: bool,
}

#[derive(Default)]
pub struct CpuPane {
    form: Form,
    chosen: usize,
    thread: Option<PlaceId>,
    filter: String,
    choices: Cached<(), Vec<Choice>>,
    calls: Cached<Key, CallTree>,
    /// The generation of `calls` whose nodes `flame` and `tree` refer to.
    generation: u64,
    flame: Flame,
    tree: Tree,
}

impl CpuPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, range: Span, actions: &mut Vec<Action>) {
        let run = Arc::clone(scene.run);
        let Some(choices) = self.choices.get(&scene.services.jobs, &(), move |_| Ok(choices(&run.trace))) else {
            return placeholder(ui, &self.choices.status());
        };
        let Some(choice) = choices.get(self.chosen) else {
            return placeholder(ui, "This run has no CPU samples, and no events on threads.");
        };
        let Some(calls) = self.calls(scene, choice, range) else { return placeholder(ui, &self.calls.status()) };
        controls::toolbar(ui, |ui| {
            let forms = [(Form::Flame, "Flame graph"), (Form::TopDown, "Top down"), (Form::BottomUp, "Bottom up")];
            segmented(ui, &mut self.form, &forms);
            self.choose_source(ui, &scene.run.trace, &choices);
            let is_unscoped = !choice.follows_range && range != Span::ALL;
            let scope =
                if is_unscoped { " · whole run, as these samples are not on the timeline's clock" } else { "" };
            ui.weak(format!("{}{scope}", weight(calls.basis, calls.root())));
            from_right(ui, |ui| {
                if self.form != Form::Flame {
                    self.tree.copy_button(ui, scene.run, &calls);
                }
                controls::filter_field(ui, &mut self.filter);
            });
        });
        if calls.root().children.is_empty() {
            return placeholder(ui, "Nothing was recorded here. Choose another thread or a wider range.");
        }
        let clicked = match self.form {
            Form::Flame => self.flame.show(ui, scene.run, &calls, &self.filter),
            Form::TopDown | Form::BottomUp => self.tree.show(ui, scene.run, &calls, &self.filter),
        };
        actions.extend(clicked.map(|index| Action::Highlight(highlight(&scene.run.trace, &calls.nodes[index]))));
    }

    fn calls(&mut self, scene: &Scene<'_>, choice: &Choice, range: Span) -> Option<Arc<CallTree>> {
        self.thread = self.thread.filter(|thread| choice.threads.iter().any(|other| other.0 == *thread));
        let range = if choice.follows_range { range } else { Span::ALL };
        let key = Key { basis: choice.basis, thread: self.thread, range, is_bottom_up: self.form == Form::BottomUp };
        let (run, Key { basis, thread, is_bottom_up, .. }) = (Arc::clone(scene.run), key.clone());
        let calls = self.calls.get(&scene.services.jobs, &key, move |_| {
            let calls = CallTree::top_down(&run.trace, basis, thread, range);
            Ok(if is_bottom_up { calls.bottom_up() } else { calls })
        })?;
        if std::mem::replace(&mut self.generation, self.calls.generation()) != self.generation {
            self.flame = Flame::default();
            self.tree.reset(&calls, if is_bottom_up { 0 } else { usize::MAX });
        }
        Some(calls)
    }

    fn choose_source(&mut self, ui: &mut Ui, trace: &Trace, choices: &[Choice]) {
        let threads = &choices[self.chosen].threads;
        if choices.len() > 1 {
            segmented(ui, &mut self.chosen, &[(0, "Samples"), (1, "Ranges and calls")]);
        }
        let has_processes = threads.iter().any(|thread| trace[thread.0].process != trace[threads[0].0].process);
        let label = |thread: PlaceId| match &trace[thread] {
            place if has_processes => format!("{} · {}", trace[place.process].label(), place.label()),
            place => place.label(),
        };
        let menu = ComboBox::from_id_salt("thread").selected_text(self.thread.map_or("All threads".to_owned(), label));
        let menu = menu.show_ui(ui, |ui| {
            ui.selectable_value(&mut self.thread, None, "All threads");
            for &(thread, time) in threads.iter().take(MAX_THREADS) {
                ui.selectable_value(
                    &mut self.thread,
                    Some(thread),
                    format!("{} ({})", label(thread), units::time(time)),
                );
            }
        });
        named(menu.response, Role::ComboBox, "Choose a thread");
    }
}

fn choices(trace: &Trace) -> Vec<Choice> {
    let choice =
        |basis: Basis| Choice { basis, threads: basis.threads(trace), follows_range: basis.follows_range(trace) };
    Basis::available(trace).into_iter().map(choice).collect()
}

/// Such as `150 samples · 150 ms`, or `40 calls · 185 ms`.
fn weight(basis: Basis, node: &Node) -> String {
    let count = match basis {
        Basis::Events if node.depth == 0 => return units::time(node.total),
        Basis::Events => units::counted(node.count as usize, "call"),
        Basis::Samples => units::counted(node.count as usize, "sample"),
    };
    format!("{count} · {}", units::time(node.total))
}

/// Events keep the colours that they have on the timeline. Functions without a symbol are grey.
fn color(run: &OpenRun, node: &Node) -> Color32 {
    match node.kind {
        Some(kind) => run.colors.of_name(kind, node.name),
        None if run.trace[node.name].starts_with('[') => run.colors.of_name(Kind::Range, node.name),
        None => run.colors.of_name(Kind::Python, node.name).lerp_to_gamma(rgb(0xffb45e), 0.5),
    }
}

/// The events with a node's name.
fn highlight(trace: &Trace, node: &Node) -> Highlight {
    match node.kind {
        Some(kind) if node.is_family => {
            let events = trace.select(|event| event.kind == kind && family(&trace[event.name]) == node.label(trace));
            Highlight::Evidence(Arc::new(Evidence { events, spans: Vec::new() }))
        }
        Some(kind) => Highlight::Row(EventGroup { kind, name: node.name, shape: None }),
        None => Highlight::Nothing,
    }
}
