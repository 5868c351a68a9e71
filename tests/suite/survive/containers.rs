//! Names in archives and projects lead to no write elsewhere, and special files to no hang.

use std::os::unix::fs::symlink;
use std::path::Path;

use warpglass::import::io::source_file;

use super::{capped, capped_after, fixture, fixture_text, make_pipe, write, zip};

#[test]
fn entries_of_a_zip_stay_in_its_temporary_folder() {
    // Hidden folders are not read, and one entry has this folder in its name.
    let folder = tempfile::TempDir::with_prefix("zip").unwrap();
    let (temporary, outside) = (folder.path().join("deep/tmp"), folder.path().join("outside"));
    [&temporary, &outside].into_iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
    let kernel = |end: u32| format!("Index,KernelName,gpu-id,BeginNs,EndNs\n0,add,0,100,{end}\n");
    let names = [
        "../one".to_owned(),
        "a/../../../two".to_owned(),
        format!("{}/three", outside.display()),
        "link/four".to_owned(),
        "five".to_owned(),
        "five/six".to_owned(),
        "n".repeat(400),
        "d/".repeat(100) + "eight",
    ];
    let link = zip::ZipWriter::new_append(std::io::Cursor::new(zip(&[("notes", "")]))).and_then(|mut archive| {
        archive.add_symlink("link", outside.to_str().unwrap(), zip::write::SimpleFileOptions::default())?;
        for (name, end) in names.iter().zip(150..) {
            archive.start_file(name, zip::write::SimpleFileOptions::default())?;
            std::io::Write::write_all(&mut archive, kernel(end).as_bytes())?;
        }
        archive.finish()
    });
    let path = write(folder.path(), "run.zip", link.unwrap().into_inner());
    let summary = capped_after(&format!("export TMPDIR='{}'", temporary.display()), &[&"summary", &"--json", &path]);
    assert_eq!(summary.json()["totals"]["kernel"]["count"], names.len());
    let entries = |folder: &Path| folder.read_dir().unwrap().count();
    assert_eq!([folder.path(), &folder.path().join("deep"), &temporary, &outside].map(entries), [3, 1, 0, 0]);
}

#[test]
fn pipes_devices_and_circles_of_links_in_a_folder_are_skipped() {
    // The link `up` must not lead to the temporary folder of the whole system.
    let outer = tempfile::tempdir().unwrap();
    let folder = tempfile::tempdir_in(outer.path()).unwrap();
    let inside = |name: &str| folder.path().join(name);
    let copy = |from: &str, to: &str| write(folder.path(), to, fixture_text(from));
    let (project, trace) = (copy("cvp/heat.cvp", "heat.cvp"), copy("codexl/blur.atp", "blur.atp"));
    copy("cvp/heat_first_Context_0.csv", "heat_first_Context_0.csv");
    let database = write(folder.path(), "run.db", super::seeds::database(&fixture_text("rpd.sql")));
    for name in ["heat_first_Context_1.csv", "blur.occupancy", "run.db-wal"] {
        make_pipe(&inside(name));
    }
    for name in ["heat_first_Context_2.csv", "blur.clperfmarker", "run.db-journal"] {
        symlink("/dev/zero", inside(name)).unwrap();
    }
    for (name, target) in [("again", "."), ("up", ".."), ("ping", "pong"), ("pong", "ping")] {
        symlink(target, inside(name)).unwrap();
    }
    for (path, kernels) in [(&project, 1), (&trace, 2), (&database, 1)] {
        assert_eq!(capped(&[&"summary", &"--json", path]).json()["totals"]["kernel"]["count"], kernels);
    }
    assert_eq!(capped(&[&"summary", &"--json", &folder.path()]).json()["totals"]["kernel"]["count"], 3);
    capped(&[&"summary", &"/dev/zero"]).assert_refusal(Path::new("/dev/zero"), "a device");
    capped(&[&"summary", &inside("ping")]).assert_refusal(&inside("ping"), "symbolic links");
}

#[test]
fn a_sessions_name_cannot_lead_out_of_its_projects_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("project/heat_")).unwrap();
    std::fs::copy(fixture("cvp/heat_first_Context_0.csv"), folder.path().join("other_Context_0.csv")).unwrap();
    let path = write(folder.path(), "project/heat.cvp", fixture_text("cvp/heat.cvp").replace("first", "/../../other"));
    capped(&[&"summary", &path]).assert_refusal(&path, "not beside it");
}

#[test]
fn a_source_path_that_is_no_plain_file_is_not_read() {
    let folder = tempfile::tempdir().unwrap();
    make_pipe(&folder.path().join("heat.cu"));
    symlink(".", folder.path().join("again")).unwrap();
    assert_eq!(source_file::find(folder.path(), "src/heat.cu"), None);
    for path in ["/dev/zero", "/proc/self/stat", "/"] {
        assert_eq!(source_file::read(Path::new(path)), None);
    }
}
