//! A path gives the same run, with the same diagnostics, on a host as on this machine.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;

use serde_json::Value;

use super::server::{REPORT, Server, profile};

/// Root reads any folder unless it gives up the right to.
const AS_A_USER: [&str; 3] = ["/usr/bin/setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search"];

fn is_root(server: &Server) -> bool {
    server.path("home").metadata().unwrap().uid() == 0
}

/// Checks that both ways to `paths`, from the host's home folder, agree. Returns the kernels and the diagnostics.
fn summary(server: &Server, paths: &[&str], flags: &[&str]) -> (u64, String) {
    let run = |prefix: &str| {
        let mut plain = server.command(&[&["summary", "--json"], flags].concat());
        plain.args(paths.iter().map(|path| format!("{prefix}{path}")));
        let mut command = Command::new("env");
        command.args(if is_root(server) { &AS_A_USER[..] } else { &[] }).arg(plain.get_program());
        command.args(plain.get_args()).envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let output = command.current_dir(server.path("home")).output().unwrap();
        assert!(output.status.success(), "{prefix}{paths:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().replace("gpu:", "")
    };
    let (local, remote) = (run(""), run("gpu:"));
    assert_eq!(local, remote);
    let json: Value = serde_json::from_str(&local).unwrap();
    (json["totals"]["kernel"]["count"].as_u64().unwrap(), json["diagnostics"].to_string())
}

fn copy_kernels(database: &rusqlite::Connection, count: u32) {
    let rows = "SELECT start + (SELECT max(end) FROM CUPTI_ACTIVITY_KIND_KERNEL), \
        end + (SELECT max(end) FROM CUPTI_ACTIVITY_KIND_KERNEL), 0, 7, 0, 1, 1 FROM CUPTI_ACTIVITY_KIND_KERNEL";
    database.execute_batch(&format!("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL {rows} LIMIT {count}")).unwrap();
}

#[test]
fn a_database_comes_with_its_write_ahead_log_as_it_is_now() {
    let server = Server::start();
    let path = server.put("data/run.sqlite", profile(100));
    fs::create_dir(server.path("home/links")).unwrap();
    symlink("../data/run.sqlite", server.path("home/links/latest")).unwrap();
    let database = rusqlite::Connection::open(&path).unwrap();
    database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0").unwrap();
    let before = fs::read(&path).unwrap();
    for (added, total) in [(100, 200), (5, 205)] {
        copy_kernels(&database, added);
        for name in ["data/run.sqlite", "data", "links/latest", "links"] {
            assert_eq!(summary(&server, &[name], &[]).0, total, "{name}");
        }
    }
    fs::remove_file(server.path("home/data/run.sqlite-wal")).unwrap();
    assert!(fs::read(&path).unwrap() == before);
    assert_eq!(summary(&server, &["data/run.sqlite"], &[]), (100, "[]".to_owned()));
}

#[test]
fn a_database_comes_with_its_rollback_journal() {
    let server = Server::start();
    let path = server.put("run.sqlite", profile(5000));
    let database = rusqlite::Connection::open(&path).unwrap();
    // With so small a cache, the change reaches the file before it is committed.
    database.execute_batch("PRAGMA cache_size = 1; BEGIN").unwrap();
    copy_kernels(&database, 5000);
    let (kernels, diagnostics) = summary(&server, &["run.sqlite"], &[]);
    assert!(kernels == 5000 && diagnostics.contains("journal"), "{kernels} {diagnostics}");
}

#[test]
fn side_files_come_with_a_compressed_project_and_count_once_when_named_too() {
    let server = Server::start();
    let project = "<!DOCTYPE cvp><cvp><session><name>s</name></session></cvp>";
    server.put("p.cvp.zst", zstd::encode_all(project.as_bytes(), 1).unwrap());
    let log = "# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_PROFILE_CSV 1\nmethod,gputime,occupancy\nstep,1.5,1\n";
    server.put("p_s_Context_0.csv", log);
    assert_eq!(summary(&server, &["p.cvp.zst"], &[]).0, 1);
    assert_eq!(summary(&server, &["p.cvp.zst", "p_s_Context_0.csv"], &[]).0, 1);
}

/// Makes the folder `job`, in which 1 + 2 + 4 + 8 kernels can be reached, and takes root's rights from the host.
fn put_awkward_folder(server: &Server) {
    if is_root(server) {
        let login = server.path("host-login");
        fs::rename(server.path("login"), &login).unwrap();
        server.script("login", &format!("exec {} {}", AS_A_USER.join(" "), login.display()));
    }
    server.put("job/top.sqlite", profile(1));
    server.put(format!("job/{}last.sqlite", "d/".repeat(64)), profile(2));
    server.put(format!("job/{}beyond.sqlite", "d/".repeat(65)), profile(100));
    server.put("outside/linked.sqlite", profile(4));
    server.put("job/run10/twice.sqlite", profile(8));
    server.put("job/run10/notes.txt", "no profile");
    server.put("job/.hidden/a.sqlite", profile(200));
    server.put("job/locked/a.sqlite", profile(300));
    server.put("private/a.sqlite", profile(400));
    for (link, target) in [
        ("job/scratch", "../outside"),
        ("job/run9", "run10"),
        ("job/circle", "."),
        ("outside/back", "../job"),
        ("job/broken", "gone"),
        ("job/barred", "../private"),
        ("job/behind", "../private/a.sqlite"),
    ] {
        symlink(target, server.path("home").join(link)).unwrap();
    }
    set_locked(server, 0o000);
}

fn set_locked(server: &Server, mode: u32) {
    for folder in ["home/job/locked", "home/private"] {
        fs::set_permissions(server.path(folder), fs::Permissions::from_mode(mode)).unwrap();
    }
}

#[test]
fn deep_linked_and_unreadable_folders_are_read_or_named_alike() {
    let server = Server::start();
    put_awkward_folder(&server);
    let (kernels, diagnostics) = summary(&server, &["job"], &[]);
    assert_eq!(kernels, 15);
    for named in ["locked: ", "broken: ", "barred: ", "behind: ", "deeper than the limit"] {
        assert!(diagnostics.contains(named), "{named}: {diagnostics}");
    }

    // A report makes the local folder, too, be read through a copy.
    server.install_nsys("bin/nsys");
    server.put("job/d/d/d/d/d/d/d/report.nsys-rep", REPORT);
    let (kernels, with_report) = summary(&server, &["job"], &["--nsys-host", "gpu"]);
    set_locked(&server, 0o700);
    assert_eq!(kernels, 18);
    for named in ["locked: ", "broken: ", "barred: ", "behind: ", "deeper than the limit"] {
        assert!(with_report.contains(named), "{named}: {with_report}");
    }
}

#[test]
fn links_and_repeated_names_count_once_and_are_named_alike() {
    let server = Server::start();
    server.put("job/original.sqlite", profile(7));
    symlink("original.sqlite", server.path("home/job/a")).unwrap();
    for paths in [&["job"][..], &["job", "job"], &["job/original.sqlite", "job/original.sqlite"]] {
        let (kernels, diagnostics) = summary(&server, paths, &[]);
        assert!(kernels == 7 && diagnostics.contains("duplicate-file"), "{paths:?}: {kernels} {diagnostics}");
    }
}

#[test]
fn a_report_beside_its_export_counts_once_and_needs_no_nsys() {
    let server = Server::start();
    server.put("job/a.nsys-rep", REPORT);
    server.put("job/a.sqlite.zst", zstd::encode_all(&profile(10)[..], 1).unwrap());
    assert_eq!(summary(&server, &["job"], &[]), (10, "[]".to_owned()));
    server.install_nsys("bin/nsys");
    assert_eq!(summary(&server, &["job"], &["--nsys-host", "gpu"]), (10, "[]".to_owned()));
    assert_eq!(summary(&server, &["job/a.nsys-rep", "job/a.sqlite.zst"], &["--nsys-host", "gpu"]).0, 10);
    assert!(!server.path("home/calls").exists());
}

#[test]
fn a_report_is_exported_although_its_program_or_an_empty_export_has_its_name() {
    let server = Server::start();
    server.put("job/heat.nsys-rep", REPORT);
    server.put("job/heat", "#!/bin/sh");
    server.put("job/heat.sqlite", "");
    server.put("job/other.sqlite", profile(10));
    let (kernels, diagnostics) = summary(&server, &["job"], &[]);
    assert!(kernels == 10 && diagnostics.contains("heat.nsys-rep"), "{kernels} {diagnostics}");
    server.install_nsys("bin/nsys");
    assert_eq!(summary(&server, &["job"], &["--nsys-host", "gpu"]).0, 13);
}

#[test]
fn copies_and_exports_are_private() {
    let server = Server::start();
    let nsys = server.install_nsys("local/nsys");
    server.put("job/a.nsys-rep", REPORT);
    server.put("job/b.sqlite", profile(10));
    assert!(server.command(&["summary", "gpu:job"]).env("WARPGLASS_NSYS", nsys).output().unwrap().status.success());
    let files = server.files_in("cache");
    assert_eq!(files.len(), 2);
    for path in files.into_iter().chain(["cache", "cache/files", "cache/work"].map(|folder| server.path(folder))) {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{}", path.display());
    }
}

#[test]
fn a_link_that_leads_up_is_named_and_not_followed() {
    let server = Server::start();
    server.put("runs/job/a.sqlite", profile(1));
    server.put("runs/other/a.sqlite", profile(100));
    server.put("scratch/node/b.sqlite", profile(2));
    server.put("scratch/other/b.sqlite", profile(200));
    for (link, target) in [
        ("runs/job/up", ".."),
        ("runs/job/top", "/"),
        ("runs/job/node", "../../scratch/node"),
        ("scratch/node/parent", ".."),
        ("scratch/node/runs", "../../runs"),
        ("latest", "runs/job"),
    ] {
        symlink(target, server.path("home").join(link)).unwrap();
    }
    for name in ["runs/job", "latest"] {
        let (kernels, diagnostics) = summary(&server, &[name], &[]);
        assert_eq!(kernels, 3);
        for link in ["up", "top", "parent", "runs"] {
            assert!(diagnostics.contains(&format!("{link}: It was skipped, as it is a link")), "{diagnostics}");
        }
    }
}

#[test]
fn an_export_that_is_older_than_its_report_is_made_again_or_named() {
    let server = Server::start();
    server.put("job/a.nsys-rep", REPORT);
    let export = fs::File::open(server.put("job/a.sqlite", profile(10))).unwrap();
    export.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    let (kernels, diagnostics) = summary(&server, &["job"], &[]);
    assert!(
        kernels == 10 && diagnostics.contains("a.nsys-rep") && diagnostics.contains("earlier run"),
        "{diagnostics}"
    );
    server.install_nsys("bin/nsys");
    assert_eq!(summary(&server, &["job"], &["--nsys-host", "gpu"]), (3, "[]".to_owned()));
}
