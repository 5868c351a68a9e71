//! What `record` saves, what it refuses to replace, what it removes from the host, and what it keeps to itself.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::server::{REPORT, Server, profile};

const SECRET: &str = "hunter2-0f3a";

fn record(server: &Server, out: &str, script: &str) -> String {
    let output = server.succeeds(&["record", "gpu", "-o", out, "--", "sh", "-c", script]);
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// A profiler that runs `body` in the folder for its results.
fn install_writer(server: &Server, body: &str) {
    server.put("recorded", profile(4));
    server.script("bin/nvprof", &format!(r#"cd "$(dirname "$3")" && {body}"#));
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn the_report_arrives_beside_its_export_and_the_two_count_once() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    for (folder, out, report, export) in [
        ("a", "run.sqlite", "run.nsys-rep", "run.sqlite"),
        ("b", "run", "run.nsys-rep", "run"),
        ("c", "run.1", "run.1.nsys-rep", "run.1"),
        ("d", "run.nsys-rep", "run.nsys-rep", "run.sqlite"),
    ] {
        let here = server.path("here").join(folder);
        fs::create_dir(&here).unwrap();
        let said = record(&server, &format!("{folder}/{out}"), ":");
        assert!(said.ends_with(&format!("Saved {folder}/{report}\nSaved {folder}/{export}\n")), "{said}");
        assert_eq!(fs::read_to_string(here.join(report)).unwrap(), REPORT);
        assert!(fs::read(here.join(export)).unwrap() == profile(3));
        assert_eq!((mode(&here.join(report)), mode(&here.join(export))), (0o600, 0o600));
        assert_eq!(server.kernels(&[folder, "--nsys-host", "gpu"]), 3);
        assert!(!server.path("home/warpglass-runs").exists());
    }
}

#[test]
fn each_rank_keeps_its_report_and_its_export() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    record(&server, "ranks", &format!("cd warpglass-runs/* && mkdir node && printf '{REPORT}' >node/1.nsys-rep"));
    let files = server.files_in("here/ranks");
    let reports: Vec<_> = files.iter().filter(|file| file.extension().unwrap() == "nsys-rep").collect();
    assert_eq!((files.len(), reports.len(), mode(&server.path("here/ranks"))), (4, 2, 0o700));
    for report in reports {
        assert_eq!(fs::read_to_string(report).unwrap(), REPORT);
        assert!(fs::read(report.with_extension("sqlite")).unwrap() == profile(3));
    }
}

#[test]
fn a_report_that_cannot_be_exported_is_saved_and_stays_on_the_host() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    fs::remove_file(server.path("home/recorded")).unwrap();
    let message = server.fails(&["record", "gpu", "-o", "run.sqlite", "--", "cat"]);
    assert!(message.contains("Saved run.nsys-rep") && message.contains("nsys export failed"), "{message}");
    assert_eq!(fs::read_to_string(server.path("here/run.nsys-rep")).unwrap(), REPORT);
    assert_eq!((server.files_in("here").len(), server.files_in("home/warpglass-runs").len()), (1, 1));
}

#[test]
fn nothing_is_replaced_and_the_refusal_comes_before_the_job() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let workspace = br#"{"warpglass_workspace": 1}"#.to_vec();
    for (name, content, permissions, out, wanted) in [
        ("old.sqlite", profile(9), 0o644, "old.sqlite", "old.sqlite: it is a profile"),
        ("notes.warpglass", workspace, 0o644, "notes.warpglass", "it is a workspace"),
        ("notes.txt", b"mine".to_vec(), 0o644, "notes.txt", "notes.txt: cannot be written: it exists"),
        ("old.nsys-rep", REPORT.into(), 0o644, "old.sqlite", "old.nsys-rep: cannot be written: it exists"),
        ("old.sqlite-wal", vec![1], 0o644, "old.sqlite", "another database's journal"),
        ("locked", Vec::new(), 0o444, "locked", "it is read-only"),
        ("unrelated", Vec::new(), 0o644, "-", "it is a stream"),
    ] {
        let path = server.path("here").join(name);
        fs::write(&path, &content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(permissions)).unwrap();
        let message = server.fails(&["record", "gpu", "-o", out, "--", "touch", "ran"]);
        assert!(message.contains(wanted), "{message}");
        assert!(fs::read(&path).unwrap() == content && !server.path("home/ran").exists(), "{name}");
        fs::remove_file(path).unwrap();
    }
    fs::write(server.path("here/empty"), "").unwrap();
    record(&server, "empty", ":");
    assert_eq!(server.kernels(&["empty"]), 3);
}

#[test]
fn a_file_that_takes_the_name_during_the_run_is_spared_and_the_host_keeps_the_result() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let message = server.fails(&["record", "gpu", "-o", "out", "--", "sh", "-c", "echo mine >../here/out"]);
    assert!(message.contains("it exists") && message.contains("The result is still at gpu:/"), "{message}");
    assert_eq!(fs::read_to_string(server.path("here/out")).unwrap(), "mine\n");
    assert_eq!(server.files_in("home/warpglass-runs").len(), 1);
}

#[test]
fn deep_files_arrive_before_the_hosts_folder_goes() {
    let (server, deep) = (Server::start(), "d/".repeat(20));
    install_writer(&server, &format!("mkdir -p {deep} && cp ~/recorded {deep}a && echo log >log"));
    record(&server, "out", ":");
    assert!(fs::read(server.path(format!("here/out/{deep}a"))).unwrap() == profile(4));
    assert!(!server.path("home/warpglass-runs").exists());
}

#[test]
fn the_hosts_folder_stays_if_any_of_it_has_not_arrived() {
    let too_deep = "d/".repeat(70);
    for (extra, left) in
        [("echo x >.state".to_owned(), ".state"), (format!("mkdir -p {too_deep}; echo x >{too_deep}b"), "d/b")]
    {
        let server = Server::start();
        install_writer(&server, &format!("cp ~/recorded a; {extra}"));
        let said = record(&server, "out", ":");
        assert!(said.contains("1 file not fetched") && said.contains(left), "{said}");
        assert_eq!((server.kernels(&["out"]), server.files_in("home/warpglass-runs").len()), (4, 2));
        let run = server.path("home/warpglass-runs").read_dir().unwrap().next().unwrap().unwrap().path();
        assert_eq!((mode(&run), mode(run.parent().unwrap())), (0o700, 0o700));
    }
}

#[test]
fn the_crash_dumps_of_other_ranks_stay_on_the_host() {
    let server = Server::start();
    let crash = r#"for rank in 0 1; do printf dump >"$CUDA_COREDUMP_FILE.$rank"; done"#;
    let output = server.succeeds(&["record", "gpu", "--preset", "crash", "-o", "dump", "--", "sh", "-c", crash]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("1 file not fetched"), "{output:?}");
    assert_eq!(server.files_in("home/warpglass-runs").len(), 2);
}

#[test]
fn a_failed_run_keeps_what_was_written_and_says_where() {
    let server = Server::start();
    install_writer(&server, "echo x >.partial");
    let message = server.fails(&["record", "gpu", "-o", "out", "--", "cat"]);
    assert!(message.contains("wrote no profile") && message.contains("is kept in gpu:/"), "{message}");
    assert_eq!(server.files_in("home/warpglass-runs").len(), 1);
}

#[test]
fn removing_the_hosts_folder_follows_no_link() {
    let server = Server::start();
    server.put("elsewhere/b", profile(2));
    install_writer(&server, "cp ~/recorded a; cp -P ~/link linked");
    symlink(server.path("home/elsewhere"), server.path("home/link")).unwrap();
    record(&server, "out", ":");
    assert_eq!(server.kernels(&["out"]), 6);
    assert!(server.path("home/elsewhere/b").exists() && !server.path("home/warpglass-runs").exists());
}

#[test]
fn a_variables_value_reaches_the_program_and_nothing_else() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let variable = format!("TOKEN={SECRET}");
    // The processes between the connection's shell and the program, each with its arguments.
    let script = r#"printf %s "$TOKEN" >got; pid=$$
        while line=$(ps -ww -o args= -p $pid) && [ "${line#*sshd}" = "$line" ]; do
          echo "$line"; pid=$(ps -o ppid= -p $pid | awk '{ print $1 }')
        done >processes"#;
    server.script("bin/app", script);
    let output =
        server.succeeds(&["record", "gpu", "--setup", "set -xv", "--env", &variable, "-o", "out", "--", "app"]);
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(said.contains("gpu$ export TOKEN=…\n") && !said.contains(SECRET), "{said}");
    assert_eq!(fs::read_to_string(server.path("home/got")).unwrap(), SECRET);
    let processes = fs::read_to_string(server.path("home/processes")).unwrap();
    assert!(processes.contains("wg_token=") && !processes.contains(SECRET), "{processes}");

    for (variable, program) in [(SECRET, "cat"), (&format!("A B={SECRET}"), "cat"), (&variable, "./absent")] {
        let message = server.fails(&["record", "gpu", "--env", variable, "-o", "other", "--", program]);
        assert!(!message.contains(SECRET), "{message}");
    }
}
