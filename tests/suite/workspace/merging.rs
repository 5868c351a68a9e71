//! Several windows on one workspace.

use std::fs;

use warpglass::analysis::compare::Settings;
use warpglass::base::Nanos;
use warpglass::model::SourceId;
use warpglass::session::workspace::{self, Annotation, Span};
use warpglass::ui::modes::compare;
use warpglass::ui::state::Action;
use warpglass::ui::state::annotations::{AnnotationEdit, Field};

use super::{Folder, add_note, annotations, edit, is_unsaved, picture, save, save_as, titles};
use crate::support::window::Window;

const RUN: &str = "run.warpglass";
const COMPARISON: &str = "comparison.warpglass";

fn write_in(window: &mut Window, title: &str, field: Field, text: &str) {
    let index = titles(window).iter().position(|other| other == title).unwrap();
    edit(window, AnnotationEdit::Write(window.view().annotations.all()[index].id, field, text.to_owned()));
}

fn delete(window: &mut Window, title: &str) {
    let index = titles(window).iter().position(|other| other == title).unwrap();
    edit(window, AnnotationEdit::Delete(window.view().annotations.all()[index].id));
}

#[test]
fn additions_and_deletions_of_both_windows_last_through_further_saves() {
    let folder = Folder::new();
    let [mut first, mut second] = [RUN; 2].map(|name| folder.open(name));
    add_note(&mut first, 10, "First");
    delete(&mut first, "Gap");
    save(&mut first);
    assert!(!first.shows("have been merged"));
    add_note(&mut second, 20, "Second");
    delete(&mut second, "Warm-up ends");
    save(&mut second);
    picture(&mut second, "merged");
    let wanted = ["First", "Second", "A typical step", "Straggler", "Nothing overlaps here"];
    assert_eq!(titles(&second), wanted);
    assert!(second.shows("have been merged") && !is_unsaved(&second));
    save(&mut first);
    assert_eq!(titles(&first), wanted);

    delete(&mut first, "Second");
    save(&mut first);
    save(&mut second);
    assert_eq!(titles(&folder.open(RUN)), ["First", "A typical step", "Straggler", "Nothing overlaps here"]);
}

#[test]
fn a_conflict_keeps_both_texts_and_new_words_outlast_a_deletion() {
    let folder = Folder::new();
    let [mut first, mut second] = [RUN; 2].map(|name| folder.open(name));
    write_in(&mut first, "Straggler", Field::Note, "It is the clocks");
    write_in(&mut second, "Straggler", Field::Note, "It is the network");
    write_in(&mut second, "Straggler", Field::Name, "Late");
    write_in(&mut first, "Warm-up ends", Field::Name, "Warm");
    write_in(&mut second, "Warm-up ends", Field::Name, "Steady");
    delete(&mut first, "Gap");
    write_in(&mut second, "Gap", Field::Note, "Kept");
    delete(&mut second, "A typical step");
    write_in(&mut first, "A typical step", Field::Note, "Kept too");
    add_note(&mut first, 10, "Here");
    add_note(&mut second, 10, "There");
    for _ in 0..2 {
        save(&mut first);
        save(&mut second);
    }
    let again = folder.open(RUN);
    let texts: Vec<_> =
        again.view().annotations.all().iter().map(|annotation| (&*annotation.name, &*annotation.note)).collect();
    assert_eq!((texts.len(), texts[0], texts[1].0), (6, ("", "Here\n\nThere"), "Warm / Steady"));
    assert_eq!((texts[2].1, texts[4].1), ("Kept too", "Kept"));
    assert_eq!(texts[3], ("Late", "It is the clocks\n\nIt is the network"));
}

#[test]
fn a_note_is_the_same_note_under_another_clock_offset() {
    let folder = Folder::new();
    let [mut first, mut second] = [RUN; 2].map(|name| folder.open(name));
    first.app_mut().document_mut().unwrap().apply(Action::OffsetClock(SourceId(1), Nanos(9000)));
    first.settle();
    write_in(&mut first, "Straggler", Field::Name, "Late");
    save(&mut first);
    save(&mut second);
    let found = annotations(second.document());
    assert_eq!((found.len(), &found[2]), (5, &("Late".to_owned(), super::micros(122, 156), Some("stencil"))));
}

#[test]
fn two_tabs_of_one_trace_that_are_saved_under_one_name_keep_the_notes_of_both() {
    let folder = Folder::new();
    let mut window = Window::new();
    for (at, text) in [(110, "First"), (120, "Second")] {
        window.drop_files(&[&folder.join("traces/before.json")]);
        add_note(&mut window, at, text);
        save_as(&mut window, &folder.join("both.warpglass"));
    }
    assert_eq!(window.app().tabs.len(), 2);
    assert_eq!(titles(&folder.open("both.warpglass")), ["First", "Second"]);
}

#[test]
fn notes_and_pairs_follow_their_runs_when_one_window_swaps_them() {
    let folder = Folder::new();
    let [mut first, mut second] = [COMPARISON; 2].map(|name| folder.open(name));
    let pair = |a: &str, b: &str| [a.to_owned(), b.to_owned()];
    let compare = first.app_mut().comparison_mut().unwrap();
    compare.apply(compare::Action::Set(Settings { pairs: vec![pair("x", "y")], ..compare.view.settings.clone() }));
    add_note(&mut first, 10, "In after");
    save(&mut first);
    second.app_mut().comparison_mut().unwrap().apply(compare::Action::Swap);
    add_note(&mut second, 20, "Also in after");
    save(&mut second);

    let saved = workspace::read(&folder.join(COMPARISON)).unwrap();
    assert_eq!(saved.runs[0].files[0].path, "traces/after.json");
    assert_eq!(saved.runs.iter().map(|run| run.annotations.len()).collect::<Vec<_>>(), [3, 1]);
    assert_eq!(saved.comparison.unwrap().pairs, [pair("y", "x")]);
    save(&mut first);
    assert_eq!(titles(&first), ["In after", "Also in after", "Fused now"]);
}

#[test]
fn save_does_not_replace_what_it_cannot_merge() {
    let folder = Folder::new();
    let mut window = folder.open(RUN);
    add_note(&mut window, 10, "Mine");
    let damaged = folder.text(RUN).replace(r#""end_ns": 95000"#, r#""end_ns": 1"#);
    for (content, why) in [(folder.text("recording.warpglass"), "other traces"), (damaged, "is not replaced")] {
        fs::write(folder.join(RUN), &content).unwrap();
        save(&mut window);
        assert!(window.shows(why) && folder.text(RUN) == content && is_unsaved(&window), "{why}");
        window.click("OK");
    }
}

#[test]
fn no_update_is_lost_when_many_save_at_once() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(folder.join(RUN), folder.join("traces/link.warpglass")).unwrap();
    let count = || workspace::read(&folder.join(RUN)).unwrap().runs[0].annotations.len();
    let before = count();
    std::thread::scope(|scope| {
        for name in [RUN, "traces/link.warpglass"].repeat(3) {
            let path = folder.join(name);
            let add = |on_disk: Option<workspace::Workspace>| {
                let (mut workspace, span) = (on_disk.unwrap(), Span { start_ns: 0, end_ns: 0 });
                let annotation =
                    Annotation { kind: "bookmark".into(), name: "".into(), note: "".into(), span, event: None };
                workspace.runs[0].annotations.push(annotation);
                Ok(workspace)
            };
            scope.spawn(move || (0..5).for_each(|_| workspace::update(&path, add).unwrap()));
        }
    });
    assert_eq!(count(), before + 30);
}
