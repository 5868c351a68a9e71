//! Nothing in a folder vanishes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{RANK_0, RANK_1, folder_of, kernels, messages, put};
use crate::json::ranks::zipped;
use crate::support::{load, try_load};

#[test]
fn deep_and_linked_folders_are_read_and_circles_end() {
    let deep = format!("{}a.json", "d/".repeat(40));
    let (job, node) = (folder_of(&[(&deep, RANK_0)]), folder_of(&[("b.json", RANK_1)]));
    symlink(node.path(), job.path().join("node1")).unwrap();
    symlink(job.path(), node.path().join("back")).unwrap();
    symlink(".", job.path().join("self")).unwrap();
    let trace = load(job.path());
    assert_eq!((kernels(&trace), trace.warning_texts()), (40, vec![]));
    assert_eq!(kernels(&load(&put(node.path(), "job.zip", zipped(&[(&deep, RANK_0.json())])))), 20);
}

#[test]
fn what_is_not_read_is_named() {
    let job = folder_of(&[("a.json", RANK_0)]);
    symlink("not mounted", job.path().join("node1")).unwrap();
    put(job.path(), "logs/job.out", "done");
    let trace = load(job.path());
    assert!(messages(&trace, "skipped-folder")[0].starts_with("node1: It was skipped, as it cannot be read"));
    assert!(messages(&trace, "skipped-file")[0].ends_with("logs/job.out"));
    fs::remove_file(job.path().join("a.json")).unwrap();
    assert!(try_load(&[job.path()]).unwrap_err().to_string().contains("node1: cannot be read"));
}

#[test]
fn a_folder_without_permission_is_named() {
    const NOBODY: u32 = 65534;
    let job = folder_of(&[("a.json", RANK_0), ("node1/b.json", RANK_1)]);
    let allow = |name: &str, mode| fs::set_permissions(job.path().join(name), Permissions::from_mode(mode)).unwrap();
    allow("", 0o755);
    allow("a.json", 0o644);
    allow("node1", 0o000);
    // A copy, as another user may not reach the build folder.
    let binary = job.path().join(".warpglass");
    assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_warpglass")).arg(&binary).status().unwrap().success());
    let mut command = Command::new(binary);
    command.args(["summary", "--json"]).arg(job.path()).env("WARPGLASS_NSYS", "");
    // Permissions do not hold for root.
    if job.path().metadata().unwrap().uid() == 0 {
        command.uid(NOBODY);
    }
    let output = command.output().unwrap();
    allow("node1", 0o755);
    let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!([&summary["diagnostics"][0]["id"], &summary["diagnostics"][0]["file"]], ["skipped-folder", "node1"]);
}

#[test]
fn source_code_is_found_through_a_link() {
    let (project, library) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    put(project.path(), "heat.cu", "another");
    put(library.path(), "heat.cu", "wanted");
    symlink(library.path(), project.path().join("kernels")).unwrap();
    symlink(project.path(), library.path().join("back")).unwrap();
    assert_eq!(warpglass::import::io::source_file::find(project.path(), "/src/kernels/heat.cu").unwrap(), "wanted");
}
