//! No command writes over an input, or leaves half a file.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Output};

use super::{entries, export, try_export};
use crate::support::warpglass;
use crate::support::window::sample;
use crate::support::written::folder;

pub const TRACE: &str = r#"[{"ph":"X","name":"work","pid":1,"tid":1,"ts":1,"dur":2}]"#;

pub fn assert_refused(output: &Output, words: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && message.contains(words), "{message}");
}

#[test]
fn an_input_is_spared_under_every_name() {
    let folder = folder(&[("run/deep/a.json", TRACE), ("elsewhere.json", TRACE)]);
    let at = |name: &str| folder.path().join(name);
    let (input, run) = (at("run/deep/a.json"), at("run"));
    symlink(&input, at("soft")).unwrap();
    symlink(&run, at("other")).unwrap();
    symlink(at("elsewhere.json"), at("run/linked.json")).unwrap();
    fs::hard_link(&input, at("hard")).unwrap();
    let names = ["run/deep/a.json", "soft", "hard", "other/deep/a.json", "run/../run/./deep//a.json"];
    let cases = names.into_iter().flat_map(|name| [(&input, name), (&run, name)]).chain([(&run, "elsewhere.json")]);
    for (input, name) in cases {
        for format in ["parquet", "csv", "chrome", "html"] {
            assert_refused(&try_export(input, format, &at(name), &[]), "it is an input");
        }
        assert_refused(&warpglass(&[&"render", input, &"-o", &at(name)]), "it is an input");
    }
    let both =
        warpglass(&[&"export", &at("elsewhere.json"), &input, &"--format=html", &"--compare", &"-o", &at("hard")]);
    assert_refused(&both, "it is an input");
    assert_refused(&try_export(&run, "chrome", &at("other/deep/new.json"), &[]), "lies in an input folder");
    // This is refused before any connection, and the name is none that could be reached.
    assert_refused(
        &warpglass(&[&"record", &"not a host", &"-o", &at("hard"), &"--", &"./solve", &input]),
        "it is an input",
    );
    for name in ["run/deep/a.json", "elsewhere.json", "hard"] {
        assert_eq!(fs::read_to_string(at(name)).unwrap(), TRACE);
    }
}

#[test]
fn an_input_with_a_tables_name_is_spared_and_no_table_is_written() {
    let folder = folder(&[("summary.csv", TRACE)]);
    let input = folder.path().join("summary.csv");
    assert_refused(&try_export(&input, "csv", folder.path(), &[]), "summary.csv: it is an input");
    assert_eq!((entries(folder.path()).len(), fs::read_to_string(input).unwrap()), (1, TRACE.to_owned()));
}

#[test]
fn a_file_is_replaced_behind_its_link_with_its_permissions() {
    let folder = folder(&[("a.json", TRACE), ("old.csv", "old")]);
    let at = |name: &str| folder.path().join(name);
    fs::set_permissions(at("old.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("old.csv", at("link.csv")).unwrap();
    export(&at("a.json"), "csv", &at("link.csv"), &[]);
    assert!(at("link.csv").is_symlink() && fs::read_to_string(at("old.csv")).unwrap().contains(",slice,work,0,2000,"));
    assert_eq!(at("old.csv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(entries(folder.path()).len(), 3);
    assert_refused(&try_export(&at("a.json"), "csv", &at("none/a.csv"), &[]), "its folder does not exist");
    assert_refused(&try_export(&at("a.json"), "chrome", folder.path(), &[]), "it is a folder");
    assert_refused(&try_export(&at("a.json"), "parquet", &at("old.csv"), &[]), "this export writes a folder");
    fs::set_permissions(at("old.csv"), fs::Permissions::from_mode(0o440)).unwrap();
    assert_refused(&try_export(&at("a.json"), "csv", &at("old.csv"), &[]), "the file is read-only");
}

#[test]
fn a_write_that_fails_half_way_leaves_what_was_there() {
    let folder = folder(&[("out/old", "old"), ("out/events.parquet", "old")]);
    let (input, out) = (folder.path().join("run.sqlite"), folder.path().join("out"));
    fs::write(&input, zstd::decode_all(fs::File::open(sample("heat-after")).unwrap()).unwrap()).unwrap();
    let cases = [
        ("export --format chrome", "old"),
        ("export --format csv", "old"),
        ("export --format html", "new"),
        ("export --format parquet", "."),
        ("export --format parquet", "new/folder"),
        ("render --size 400x300", "old"),
    ];
    for (command, name) in cases {
        // No file may grow beyond a few kilobytes.
        let script = format!(r#"trap '' XFSZ; ulimit -f 4; exec "$0" {command} "$1" -o "$2""#);
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_warpglass")]).arg(&input).arg(out.join(name));
        assert_refused(&shell.output().unwrap(), "cannot be written: File too large");
        let left: Vec<_> = entries(&out).iter().map(|path| fs::read_to_string(path).unwrap()).collect();
        assert_eq!(left, ["old", "old"], "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_called_that() {
    for (format, flags) in [("chrome", &[][..]), ("csv", &[]), ("parquet", &["--table", "events"])] {
        let output = try_export(&sample("heat-before"), format, Path::new("/dev/full"), flags);
        assert_refused(&output, "/dev/full: cannot be written: the disk is full");
    }
}
