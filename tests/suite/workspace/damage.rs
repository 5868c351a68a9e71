//! Workspaces that are newer, cut or corrupt.

use std::fs;

use egui::{Key, Modifiers};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use warpglass::session::workspace::{Cause, Error, read};

use super::{Folder, picture, press, save};

const NAMES: [&str; 3] = ["run.warpglass", "comparison.warpglass", "recording.warpglass"];

#[test]
fn a_newer_version_is_refused_whatever_it_holds() {
    let folder = Folder::new();
    let newer = r#"{"format": "warpglass workspace", "version": 2, "runs": "of a new kind"}"#;
    fs::write(folder.join("new.warpglass"), newer).unwrap();
    let mut window = folder.open("new.warpglass");
    picture(&mut window, "newer");
    assert!(window.shows("new.warpglass: this workspace is of version 2, from a newer Warpglass"));
    save(&mut window);
    assert_eq!((window.dialogs_shown().len(), &*folder.text("new.warpglass")), (0, newer));
}

#[test]
fn unknown_fields_and_words_are_passed_over() {
    let folder = Folder::new();
    folder.replace("run.warpglass", r#""pane": "notes""#, r#""pane": "later", "tilt": 3"#);
    folder.replace("run.warpglass", r#""kind": "measurement""#, r#""kind": "arrow""#);
    assert_eq!(folder.open("run.warpglass").view().annotations.all().len(), 5);
}

#[test]
fn what_is_wrong_is_named() {
    let folder = Folder::new();
    let whole = folder.text("run.warpglass");
    for (content, why) in [
        (String::new(), "EOF while parsing"),
        (whole[..900].to_owned(), "at line"),
        (whole.replace(r#""end_ns": 95000"#, r#""end_ns": 1"#), "ends before it starts"),
        (whole.replace(r#""runs": ["#, r#""runs": [{},"#), "one run, or two"),
        (whole.replace(r#""path": "traces/ranks""#, r#""host": "-x", "path": "a""#), "host's name is not valid"),
        (whole.clone() + &" ".repeat(16 << 20), "limit of 16 MiB"),
    ] {
        fs::write(folder.join("bad.warpglass"), content).unwrap();
        let window = folder.open("bad.warpglass");
        assert!(window.shows("bad.warpglass: the workspace is damaged") && window.shows(why), "{why}");
    }
    // Reading this would never end.
    folder.replace("run.warpglass", "traces/rank1.json", "/dev/zero");
    fs::remove_file(folder.join("traces/rank1.json")).unwrap();
    assert!(folder.open("run.warpglass").shows("“zero” could not be found"));
}

#[test]
fn every_cut_is_called_damaged() {
    let folder = Folder::new();
    let (whole, path) = (fs::read(folder.join("comparison.warpglass")).unwrap(), folder.join("cut.warpglass"));
    for length in 0..whole.len() - 1 {
        fs::write(&path, &whole[..length]).unwrap();
        assert!(matches!(read(&path), Err(Error::Workspace { cause: Cause::Damaged(_), .. })), "cut at {length}");
    }
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

/// Opens it, goes to each mark and saves it; or else there is a message.
fn survives(folder: &Folder, name: &str) {
    let mut window = folder.open(name);
    if window.app().document().is_none() {
        return assert!(window.shows("could not be opened") || window.shows("could not be found"));
    }
    let count = window.view().annotations.all().len();
    (0..count).for_each(|_| press(&mut window, Key::CloseBracket));
    window.press(Modifiers::COMMAND, Key::Minus);
    save(&mut window);
    assert!(!window.shows("was not saved") && !window.shows("internal error"));
    assert!(read(&folder.join(name)).unwrap().runs.iter().any(|run| run.annotations.len() == count));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(13), ..ProptestConfig::default() })]

    #[test]
    fn corrupt_bytes_give_a_run_or_a_message(
        name in select(&NAMES[..]),
        changes in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), b'0'..=b'9']), 1..3),
    ) {
        let folder = Folder::new();
        let mut bytes = fs::read(folder.join(name)).unwrap();
        let places: Vec<usize> = (0..bytes.len()).filter(|&at| !bytes[at].is_ascii_whitespace()).collect();
        changes.into_iter().for_each(|(at, byte)| bytes[*at.get(&places)] = byte);
        fs::write(folder.join(name), bytes).unwrap();
        survives(&folder, name);
    }

    #[test]
    fn extreme_values_give_a_run_or_a_message(
        name in select(&NAMES[..2]),
        changes in prop::collection::vec((any::<Index>(), select(&[i64::MIN, -1, 0, 1 << 62, i64::MAX][..])), 1..12),
    ) {
        let folder = Folder::new();
        let mut workspace = folder.json(name);
        for part in ["runs", "comparison"] {
            let mut values = workspace.get_mut(part).map(leaves).unwrap_or_default();
            values.retain(|value| value.is_i64());
            for (at, number) in changes.iter().filter(|_| part == "runs" || name == NAMES[1]) {
                **at.get_mut(&mut values) = json!(number);
            }
        }
        fs::write(folder.join(name), mended(workspace).to_string()).unwrap();
        survives(&folder, name);
    }
}

/// Undoes what the reader would refuse at once, so that the values reach the window.
fn mended(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(mended).collect(),
        Value::Object(fields) => {
            match fields.get("start_ns").and_then(Value::as_i64).zip(fields.get("end_ns").and_then(Value::as_i64)) {
                Some((start, end)) => json!({"start_ns": start.min(end), "end_ns": start.max(end)}),
                None => {
                    let mend = |(name, value): (String, Value)| match value.as_i64().filter(|_| !name.ends_with("_ns"))
                    {
                        Some(number) if name == "crc32" => (name, json!(number as u32)),
                        Some(number) => (name, json!(number as u64)),
                        None => (name, mended(value)),
                    };
                    Value::Object(fields.into_iter().map(mend).collect())
                }
            }
        }
        leaf => leaf,
    }
}
