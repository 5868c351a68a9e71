//! Descriptors, pipes and devices are written into, and never replaced. Each is reached through a link of the test's
//! own, so that a fault cannot replace the system's.

use std::fs;
use std::os::unix::fs::{FileTypeExt, symlink};
use std::path::Path;
use std::process::{Command, Output};

use super::files::{TRACE, assert_refused};
use super::{export, exported};
use crate::support::written::folder;

/// Runs `script` in `folder`, where `table OUT` exports `a.json` as CSV.
fn shell(folder: &Path, script: &str) -> Output {
    let script = format!(r#"W="$0"; table() {{ "$W" export a.json --format csv -o "$1"; }}; {script}"#);
    Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_warpglass")]).current_dir(folder).output().unwrap()
}

#[test]
fn a_descriptor_is_written_where_the_shell_left_it() {
    let folder = folder(&[("a.json", TRACE)]);
    let at = |name: &str| folder.path().join(name);
    let links = [("out", "/dev/fd/1"), ("again", "out"), ("errors", "/dev/fd/2"), ("third", "/dev/fd/3")];
    for (link, target) in links {
        symlink(target, at(link)).unwrap();
    }
    // A job's log can hold a profiler's text, and is still added to.
    let (earlier, table) = ("==7== Profiling result:\n", exported(&at("a.json"), "csv", &[]));
    for script in
        ["table out >> log", "table again >> log", "table - >> log", "table errors 2>> log", "table third 3>> log"]
    {
        fs::write(at("log"), earlier).unwrap();
        assert!(shell(folder.path(), script).status.success(), "{script}");
        assert_eq!(fs::read_to_string(at("log")).unwrap(), format!("{earlier}{table}"), "{script}");
    }
    shell(folder.path(), "{ echo first; table out; echo last; } > log");
    assert_eq!(fs::read_to_string(at("log")).unwrap(), format!("first\n{table}last\n"));
    assert_eq!(shell(folder.path(), "table out | cat").stdout, table.as_bytes());
    assert!(links.iter().all(|link| at(link.0).is_symlink()) && !at("-").exists());
}

#[test]
fn a_dash_is_standard_output_for_every_format() {
    let folder = folder(&[("a.json", TRACE)]);
    for (command, start) in [
        ("export . --format chrome", &b"{\"warpglassExport\""[..]),
        ("export a.json --format html", b"<!doctype html>"),
        ("export a.json --format parquet --table events", b"PAR1"),
        ("render a.json --size 300x200", b"\x89PNG"),
    ] {
        assert!(shell(folder.path(), &format!(r#""$W" {command} -o -"#)).stdout.starts_with(start), "{command}");
    }
    assert_refused(&shell(folder.path(), r#""$W" export a.json --format parquet -o -"#), "choose it with --table");
    assert_eq!(super::entries(folder.path()).len(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_descriptor_of_an_input_is_refused() {
    let folder = folder(&[("a.json", TRACE)]);
    assert_refused(&shell(folder.path(), "table - >> a.json"), "it is an input");
    assert_eq!(fs::read_to_string(folder.path().join("a.json")).unwrap(), TRACE);
}

#[test]
fn a_pipe_and_a_link_to_nothing_stay_what_they_are() {
    let folder = folder(&[("a.json", TRACE)]);
    let at = |name: &str| folder.path().join(name);
    let table = exported(&at("a.json"), "csv", &[]);
    assert_eq!(shell(folder.path(), "mkfifo pipe; table pipe & cat pipe; wait").stdout, table.as_bytes());
    assert!(at("pipe").metadata().unwrap().file_type().is_fifo());
    symlink("new.csv", at("link")).unwrap();
    export(&at("a.json"), "csv", &at("link"), &[]);
    assert!(at("link").is_symlink() && fs::read_to_string(at("new.csv")).unwrap() == table);
}
