//! Bookmarks, notes and measurements, and the `.warpglass` files that keep them.

mod command;
mod damage;
mod edits;
mod marking;
mod merging;
mod recovery;
mod saving;
mod traces;
mod version_1;

use std::fs;
use std::path::{Path, PathBuf};

use egui::{Event, Key, Modifiers};
use serde_json::Value;
use tempfile::TempDir;
use warpglass::base::{Nanos, Span};
use warpglass::ui::modes::document::Document;
use warpglass::ui::state::Action;
use warpglass::ui::state::annotations::{AnnotationEdit, AnnotationKind, Field, Target};

use crate::support::window::Window;

/// A copy of the fixtures of version 1, to move, change and save over.
struct Folder {
    path: PathBuf,
    _temporary: TempDir,
}

impl Folder {
    fn new() -> Self {
        fn copy(from: &Path, to: &Path) {
            fs::create_dir_all(to).unwrap();
            for entry in from.read_dir().unwrap().map(Result::unwrap) {
                let (from, to) = (entry.path(), to.join(entry.file_name()));
                if from.is_dir() { copy(&from, &to) } else { fs::write(to, fs::read(from).unwrap()).unwrap() }
            }
        }
        let temporary = tempfile::tempdir().unwrap();
        let path = temporary.path().canonicalize().unwrap().join("work");
        copy(&fixture(""), &path);
        Self { path, _temporary: temporary }
    }

    fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    fn open(&self, name: &str) -> Window {
        Window::opened(&self.join(name))
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.join(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.text(name).contains(old), "{name} has no {old}");
        fs::write(self.join(name), self.text(name).replace(old, new)).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.join(to).parent().unwrap()).unwrap();
        fs::rename(self.join(from), self.join(to)).unwrap();
    }
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/workspace-v1").join(name)
}

/// As the first release wrote it.
fn without_whole_checksums(mut workspace: Value) -> Value {
    let files = workspace["runs"].as_array_mut().unwrap().iter_mut().filter_map(|run| run.get_mut("files"));
    for file in files.flat_map(|files| files.as_array_mut().unwrap()) {
        file["fingerprint"].as_object_mut().unwrap().remove("whole_crc32").unwrap();
    }
    workspace
}

fn micros(start: i64, end: i64) -> Span {
    Span::new(Nanos(start * 1000), Nanos(end * 1000))
}

/// Each mark's title and span, and the name of the event that it was found on.
fn annotations(document: &Document) -> Vec<(String, Span, Option<&str>)> {
    let trace = &document.run.trace;
    let all = document.view.annotations.all().iter();
    all.map(|annotation| {
        (annotation.title(trace), annotation.span, annotation.event().map(|id| &trace[trace[id].name]))
    })
    .collect()
}

/// As a keyboard does it: the key, and its letter in the same frame.
fn press(window: &mut Window, key: Key) {
    let event = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
    let letter = Some(key.name().to_lowercase()).filter(|name| name.len() == 1).map(Event::Text);
    window.harness.input_mut().events.extend([Some(event(true)), letter, Some(event(false))].into_iter().flatten());
    window.settle();
}

fn write(window: &mut Window, text: &str) {
    window.harness.event(Event::Text(text.to_owned()));
    window.settle();
}

fn save(window: &mut Window) {
    window.press(Modifiers::COMMAND, Key::S);
}

fn save_as(window: &mut Window, path: &Path) {
    window.will_pick(path);
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
}

fn edit(window: &mut Window, edit: AnnotationEdit) {
    window.app_mut().document_mut().unwrap().apply(Action::Annotation(edit));
    window.settle();
}

fn add_note(window: &mut Window, at_micros: i64, text: &str) {
    edit(window, AnnotationEdit::Add(AnnotationKind::Note, Target::Time(micros(at_micros, at_micros))));
    edit(window, AnnotationEdit::Write(window.view().annotations.chosen().unwrap(), Field::Note, text.to_owned()));
    window.press(Modifiers::NONE, Key::Escape);
}

fn titles(window: &Window) -> Vec<String> {
    annotations(window.document()).into_iter().map(|annotation| annotation.0).collect()
}

fn is_unsaved(window: &Window) -> bool {
    window.shows("(unsaved notes)")
}

/// Pictures that hold temporary paths are for looking at, in the folder `WARPGLASS_PICTURES`.
fn picture(window: &mut Window, name: &str) {
    let Some(folder) = std::env::var_os("WARPGLASS_PICTURES") else { return };
    for (theme, suffix) in [(egui::Theme::Light, "light"), (egui::Theme::Dark, "dark")] {
        window.harness.ctx.set_theme(theme);
        window.harness.run_steps(8);
        window.harness.render().unwrap().save(Path::new(&folder).join(format!("{name}-{suffix}.png"))).unwrap();
    }
}
