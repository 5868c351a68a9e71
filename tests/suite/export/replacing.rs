//! Which existing files a result may replace: earlier results, but no profile and no workspace.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;

use warpglass::export::file::Inputs;
use warpglass::import::{Content, FORMATS};
use warpglass::ui::state::commands::{Command, Export};
use warpglass::ui::state::{Action, Pane};

use super::files::{TRACE, assert_refused};
use super::{entries, export, try_export};
use crate::corpus;
use crate::support::window::{Window, sample};
use crate::support::written::folder;
use crate::support::{json, warpglass};

const WORKSPACE: &str = r#"{"format": "warpglass workspace", "version": 1, "runs": []}"#;

fn database() -> Vec<u8> {
    zstd::decode_all(fs::File::open(sample("heat-after")).unwrap()).unwrap()
}

fn assert_every_writer_refuses(input: &Path, out: &Path, words: &str) {
    let before = fs::read(out).ok();
    for format in ["parquet", "csv", "chrome", "html"] {
        assert_refused(&try_export(input, format, out, &[]), words);
    }
    assert_refused(&warpglass(&[&"render", &input, &"-o", &out]), words);
    assert!(fs::read(out).ok() == before, "{}", out.display());
}

#[test]
fn an_input_is_spared_at_any_depth_and_behind_a_linked_folder() {
    let deep = format!("run/{}a.json", "d/".repeat(30));
    let folder = folder(&[(&deep, TRACE), ("node/b.json", TRACE), ("run/notes.txt", "mine")]);
    let at = |name: &str| folder.path().join(name);
    symlink(at("node"), at("run/node")).unwrap();
    for name in [&deep, "node/b.json", "run/notes.txt"] {
        assert_every_writer_refuses(&at("run"), &at(name), "it is an input");
    }
    assert_refused(&try_export(&at("run"), "chrome", &at("node/new.json"), &[]), "lies in an input folder");
}

#[test]
fn the_journals_of_a_database_are_neither_replaced_nor_made() {
    let folder = folder(&[("run.sqlite-wal", "")]);
    let at = |name: &str| folder.path().join(name);
    fs::write(at("run.sqlite"), database()).unwrap();
    symlink("run.sqlite", at("latest")).unwrap();
    symlink("run.sqlite-journal", at("link")).unwrap();
    for name in ["run.sqlite-wal", "run.sqlite-journal", "run.sqlite-shm", "link"] {
        assert_every_writer_refuses(&at("latest"), &at(name), "part of the database beside it");
    }
}

#[test]
fn a_profile_or_workspace_that_is_no_input_is_spared() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(TRACE.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("a.json", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(TRACE.as_bytes()).unwrap();
    let database = database();
    let files: [(&str, &[u8], &str); 14] = [
        ("database", &database, "a profile"),
        ("cut-database", &database[..5000], "a profile"),
        ("headless-database", &database[100..], "a profile"),
        ("trace", TRACE.as_bytes(), "a profile"),
        ("cut-trace", &TRACE.as_bytes()[..20], "a profile"),
        ("gzip", &gzip, "a profile"),
        ("cut-gzip", &gzip[..12], "a profile"),
        ("zstd", &fs::read(sample("heat-after")).unwrap(), "a profile"),
        ("zip", &zip.finish().unwrap().into_inner(), "a profile"),
        ("report", b"NVIDIA Tegra Profiler Report 2025", "a profile"),
        ("damaged.nsys-rep", b"anything", "a profile"),
        ("log", b"==7== NVPROF is profiling process 7, command: ./a\n", "a profile"),
        ("notes", WORKSPACE.as_bytes(), "a workspace"),
        ("damaged.warpglass", b"{", "a workspace"),
    ];
    let folder = folder(&[("input.json", TRACE)]);
    for (name, content, words) in files {
        let out = folder.path().join(name);
        fs::write(&out, content).unwrap();
        assert_every_writer_refuses(&folder.path().join("input.json"), &out, words);
    }
}

#[test]
fn the_window_spares_a_profile_that_is_not_open() {
    let folder = folder(&[("input.json", TRACE), ("other.json", TRACE)]);
    let (mut window, other) = (Window::opened(&folder.path().join("input.json")), folder.path().join("other.json"));
    for what in [Export::Picture, Export::Table, Export::Report, Export::Chrome, Export::Parquet] {
        super::window::export(&mut window, what, &other);
        assert!(window.shows("it is a profile, and is not written over"), "{what:?}");
        window.click("OK");
    }
    assert_eq!(fs::read_to_string(other).unwrap(), TRACE);
}

#[test]
fn an_earlier_chrome_export_is_replaced_unless_it_is_an_input() {
    let folder = folder(&[("a.json", TRACE)]);
    let (input, out) = (folder.path().join("a.json"), folder.path().join("out.json"));
    export(&sample("heat-after"), "chrome", &out, &[]);
    export(&input, "chrome", &out, &[]);
    assert_eq!(json(&[&"summary", &out])["rows"][0]["name"], "work");
    assert_every_writer_refuses(&out, &out, "it is an input");
    assert_every_writer_refuses(folder.path(), &out, "it is an input");
}

#[test]
fn reports_are_written_again_into_their_input_folder_and_change_no_total() {
    // This name would make a table or a page look like a profiler's text.
    let folder = folder(&[("run/a.json", &TRACE.replace("work", "PAPI-HL Output:"))]);
    let run = folder.path().join("run");
    let figures = || {
        let summary = json(&[&"summary", &run]);
        ["format", "span_ns", "totals", "rows"].map(|key| summary[key].clone())
    };
    let before = figures();
    for _ in 0..2 {
        export(&run, "html", &run.join("report.html"), &[]);
        export(&run, "csv", &run, &[]);
        export(&run, "parquet", &run.join("tables"), &[]);
        assert!(warpglass(&[&"render", &run, &"--size=300x200", &"-o", &run.join("view.png")]).status.success());
        assert_eq!(figures(), before);
    }
    for path in entries(&run).into_iter().filter(|path| path.is_file() && !path.ends_with("a.json")) {
        assert_eq!(Content::of(&path).unwrap(), Content::Report, "{}", path.display());
    }
}

#[test]
fn the_windows_tables_are_saved_again_into_their_input_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("run.sqlite"), database()).unwrap();
    let (mut window, out) = (Window::opened(folder.path()), folder.path().join("table.csv"));
    let mut headers = std::collections::BTreeSet::new();
    for (pane, title) in Pane::all() {
        window.app_mut().document_mut().unwrap().apply(Action::ShowPane(pane));
        window.settle();
        if !window.app().is_enabled(Command::Export(Export::Table)) {
            continue;
        }
        super::window::export(&mut window, Export::Table, &out);
        assert!(!window.shows("The export failed"), "{title}");
        assert_eq!(Content::of(&out).unwrap(), Content::Text, "{title}");
        headers.extend(fs::read_to_string(&out).unwrap().lines().next().map(str::to_owned));
    }
    assert!(headers.len() >= 4, "{headers:?}");
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn every_recording_of_the_corpus_is_spared() {
    let corpus = corpus!("");
    let mut formats = std::collections::BTreeSet::new();
    for path in warpglass::base::fs::walk(&corpus).flatten() {
        let is_small = path.metadata().unwrap().len() < 200_000;
        if is_small && let Ok(trace) = crate::support::try_load(&[&path]) {
            assert!(Inputs::default().check(&path).is_err(), "{}", path.display());
            formats.insert(trace.sources[0].format);
        }
    }
    assert!(formats.len() > FORMATS.len() / 2, "{formats:?}");
}
