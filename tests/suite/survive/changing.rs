//! Files that are still being written, and disks that are full.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::Path;

use rusqlite::Connection;
use warpglass::model::{Kind, Trace};

use super::seeds::database;
use super::{binaries, capped_after, fixture, fixture_text, gzip, write, zip};
use crate::support::load;
use crate::support::written::{total, warns};

const HEADER: &str = "KernelName,gpu-id,BeginNs,EndNs\n";
const SCHEMA: &str = "CREATE TABLE StringIds(id, value); CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end);";

/// Loads a table of two kernels, which `change` gets after it was opened and before its rows are read.
fn load_while(change: impl FnOnce(File)) -> Result<Trace, String> {
    let folder = tempfile::tempdir().unwrap();
    let table = write(folder.path(), "results.csv", format!("{HEADER}add,0,100,150\nadd,0,200,270\n"));
    let input = warpglass::import::Input::open(&table, &Default::default()).unwrap();
    change(OpenOptions::new().append(true).open(&table).unwrap());
    warpglass::import::load_opened(input).map_err(|error| error.to_string())
}

#[test]
fn a_file_that_grows_is_read_as_it_was_opened() {
    let trace = load_while(|mut file| file.write_all(b"add,0,300,3000").unwrap()).unwrap();
    assert!(total(&trace, Kind::Kernel) == (2, 120) && warns(&trace, "changed while it was being read"));
    assert!(load_while(drop).unwrap().diagnostics.is_empty());
}

#[test]
fn a_file_that_shrinks_says_so() {
    let trace = load_while(|file| file.set_len(HEADER.len() as u64 + 14).unwrap()).unwrap();
    assert!(total(&trace, Kind::Kernel) == (1, 50) && warns(&trace, "changed while it was being read"));
    let message = load_while(|file| file.set_len(0).unwrap()).unwrap_err();
    assert!(message.contains("results.csv: it changed while it was being read"), "{message}");
}

fn insert_kernels(writer: &Connection, count: u32) {
    let rows = format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})");
    writer
        .execute_batch(&format!("{rows} INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT 10 * i, 10 * i + 3 FROM n"))
        .unwrap();
}

fn contents(folder: &Path) -> std::collections::BTreeMap<std::path::PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

#[test]
fn a_database_is_read_as_of_its_last_commit() {
    // With a log, nothing is in the database itself yet. With a rollback journal, the small cache has spilled the open
    // transaction into it.
    for (mode, side_file) in [("WAL", "run-wal"), ("DELETE", "run-journal")] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run");
        let writer = Connection::open(&path).unwrap();
        writer.execute_batch(&format!("PRAGMA journal_mode = {mode}; PRAGMA cache_size = 1; {SCHEMA}")).unwrap();
        insert_kernels(&writer, 5000);
        writer.execute_batch("BEGIN; UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = end + 1").unwrap();
        insert_kernels(&writer, 20_000);
        let before = contents(folder.path());
        assert!(before[&folder.path().join(side_file)].len() > 10_000);

        let trace = load(&path);
        assert_eq!(total(&trace, Kind::Kernel), (5000, 15_000), "{mode}");
        assert!(warns(&trace, "had not finished") && contents(folder.path()) == before);
    }
}

#[test]
fn a_full_disk_is_named_and_left_clean() {
    let (folder, temporary) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let profile = database(&fixture_text("nvprof.sql"));
    write(folder.path(), "unfinished-journal", [0; 512]);
    for (name, content) in [
        ("run.gz", gzip(&profile)),
        ("run.zip", zip(&[("run", &profile)])),
        ("run.nvvp", binaries::session(&profile)),
        ("unfinished", profile.clone()),
    ] {
        let path = write(folder.path(), name, content);
        let full = format!("export TMPDIR='{}'; ulimit -f 4", temporary.path().display());
        let words = format!("cannot be unpacked in {}", temporary.path().display());
        capped_after(&full, &[&"summary", &path]).assert_refusal(&path, &words);
        assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn standard_output_on_a_full_disk_is_trouble() {
    let path = fixture("ncu-wide.csv");
    for command in ["summary", "counters", "findings"] {
        for style in ["--", "--json", if command == "findings" { "--" } else { "--csv" }] {
            let ran = capped_after("exec >/dev/full", &[&command, &style, &path]);
            ran.assert_refusal(Path::new("standard output"), "No space left");
        }
    }
}
