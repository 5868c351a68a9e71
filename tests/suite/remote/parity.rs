//! A path gives the same run, with the same diagnostics, on a host as on this machine.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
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
