//! Any edit of a trace is noticed, and nothing else is taken for one.

use std::fs;
use std::os::unix::fs::{FileExt, symlink};
use std::time::SystemTime;

use warpglass::base::Progress;
use warpglass::session::workspace::fingerprint;

use super::{Folder, save_as, without_whole_checksums};
use crate::databases;
use crate::support::{json, window::Window};

const NOTES: &str = "notes.warpglass";
/// In a file of 17 MB, this lies between the first two sampled blocks.
const UNSAMPLED: usize = 65_600;

/// The 5 of its only duration is at `UNSAMPLED`.
fn write_large_trace(folder: &Folder, name: &str) {
    let head = r#"[{"name": "step", "ph": "X", "pid": 1, "tid": 1, "ts": 0, "dur":"#;
    let text = format!("{head}{}5}}{}]", " ".repeat(UNSAMPLED - head.len()), " ".repeat(17_000_000 - UNSAMPLED - 3));
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    fs::write(folder.join(name), text).unwrap();
}

fn edit_in_place(folder: &Folder, name: &str) {
    let file = fs::File::options().write(true).open(folder.join(name)).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all_at(b"7", UNSAMPLED as u64).unwrap();
    file.set_modified(modified).unwrap();
}

fn save_workspace_of(folder: &Folder, name: &str) {
    save_as(&mut folder.open(name), &folder.join(NOTES));
}

/// The window and the command line must agree.
fn is_called_changed(folder: &Folder) -> bool {
    let window: Window = folder.open(NOTES);
    assert!(window.app().document().is_some());
    let is_changed = window.shows("has changed since the workspace was saved");
    assert_eq!(json(&[&"summary", &folder.join(NOTES)])["warnings"].to_string().contains("has changed"), is_changed);
    is_changed
}

#[test]
fn an_edit_that_keeps_size_and_date_is_noticed_and_a_copy_with_a_new_date_is_not_one() {
    let folder = Folder::new();
    write_large_trace(&folder, "large.json");
    save_workspace_of(&folder, "large.json");
    // From zlib.crc32 in Python.
    assert_eq!(folder.json(NOTES)["runs"][0]["files"][0]["fingerprint"]["whole_crc32"], 677_349_688_u32);

    fs::copy(folder.join("large.json"), folder.join("traces/copy.json")).unwrap();
    fs::remove_file(folder.join("large.json")).unwrap();
    fs::File::open(folder.join("traces/copy.json")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert!(!is_called_changed(&folder));

    folder.rename("traces/copy.json", "large.json");
    let samples = || fingerprint(&folder.join("large.json"), &Progress::default()).unwrap();
    let before = samples();
    edit_in_place(&folder, "large.json");
    assert!(samples() == before && is_called_changed(&folder));

    fs::write(folder.join(NOTES), without_whole_checksums(folder.json(NOTES)).to_string()).unwrap();
    assert!(!is_called_changed(&folder), "an older workspace goes by its samples");
}

#[test]
fn an_edit_deep_in_a_folder_is_noticed() {
    let folder = Folder::new();
    let deep = "traces/ranks/1/2/3/4/5/6/rank1.json";
    folder.rename("traces/rank1.json", deep);
    save_workspace_of(&folder, "traces/ranks");
    assert!(!is_called_changed(&folder));
    folder.replace(deep, r#""dur": 34"#, r#""dur": 35"#);
    assert!(is_called_changed(&folder));
}

#[test]
fn a_commit_that_is_only_in_the_write_ahead_log_is_noticed() {
    let folder = Folder::new();
    let kernel = "INSERT INTO StringIds VALUES (1, 'relax');
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, shortName) VALUES (1000, 3000, 1);";
    let path = databases::export(&folder.path, kernel);
    let writer = rusqlite::Connection::open(&path).unwrap();
    writer.pragma_update(None, "journal_mode", "WAL").unwrap();
    save_workspace_of(&folder, path.to_str().unwrap());
    assert!(!is_called_changed(&folder));
    let before = fs::read(&path).unwrap();
    writer.execute("UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = 4000", []).unwrap();
    assert!(fs::read(&path).unwrap() == before && is_called_changed(&folder));
}

/// The fixture's fingerprint is of `rank0.json` alone.
#[test]
fn the_samples_of_a_folder_leave_out_what_the_first_release_left_out() {
    let folder = Folder::new();
    let samples = || fingerprint(&folder.join("traces/ranks"), &Progress::default()).unwrap();
    folder.rename("traces/after.json", "traces/ranks/1/2/3/4/5/after.json");
    folder.rename("traces/before.json", "traces/ranks/.hidden/before.json");
    folder.rename("traces/rank1.json", "outside/rank1.json");
    symlink(folder.join("outside"), folder.join("traces/ranks/linked")).unwrap();
    symlink(folder.join("traces/ranks/1/2/3/4/5"), folder.join("traces/ranks/0")).unwrap();
    assert_eq!((samples().bytes, samples().crc32), (4351, 792_229_141));
    symlink(folder.join("outside/rank1.json"), folder.join("traces/ranks/1/2/3/4/link.json")).unwrap();
    assert_eq!(samples().bytes, 2 * 4351);
}
