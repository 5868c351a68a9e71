//! Nsight Systems reports, with a script in the place of `nsys`.

use std::fs;

use super::server::{AWKWARD, REPORT, Server, noise, profile, wait_until};
use crate::corpus;

fn calls(server: &Server) -> String {
    fs::read_to_string(server.path("home/calls")).unwrap_or_default()
}

#[test]
fn a_report_is_exported_on_its_host_once() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let name = format!("runs/{}.nsys-rep", AWKWARD.concat());
    server.put(&name, REPORT);
    for _ in 0..2 {
        assert_eq!(server.kernels(&[&format!("gpu:{name}")]), 3);
    }
    assert_eq!(calls(&server), "export\n");
    assert_eq!(server.files_in("home/runs").len(), 1);
    wait_until("the host's temporary folder is empty", || server.path("tmp").read_dir().unwrap().next().is_none());
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_real_report_opens_as_its_export_does() {
    let (report, export) = (corpus!("recorded/heat/before.nsys-rep"), corpus!("recorded/heat/before.sqlite"));
    let server = Server::start();
    server.install_nsys("cuda/bin/nsys");
    server.put("recorded", fs::read(&export).unwrap());
    server.put("renamed", fs::read(report).unwrap());
    let [near, far] = [export.to_str().unwrap(), "gpu:renamed"].map(|it| server.succeeds(&["summary", "--json", it]));
    assert_eq!(near.stdout, far.stdout);
}

#[test]
fn this_machines_nsys_exports_local_and_remote_reports() {
    let server = Server::start();
    server.install_nsys("local/nsys");
    fs::write(server.path("here/-a.qdrep"), REPORT).unwrap();
    server.put("b.nsys-rep", REPORT);
    let path = format!("{}:/usr/bin:/bin", server.path("local").display());
    for name in ["-a.qdrep", "-a.qdrep", "gpu:b.nsys-rep", "."] {
        let mut command = server.command(&["summary", "--", name]);
        let output = command.env_remove("WARPGLASS_NSYS").env("PATH", &path).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("stencil"), "{name}: {output:?}");
    }
    assert_eq!((calls(&server).as_str(), server.files_in("here").len()), ("export\nexport\n", 1));
}

#[test]
fn a_chosen_host_exports_a_local_report() {
    let server = Server::start();
    let content = [REPORT.as_bytes(), &noise(2_000_000)].concat();
    fs::write(server.path("here/a.nsys-rep"), &content).unwrap();
    let message = server.fails(&["summary", "a.nsys-rep", "--nsys-host", "gpu"]);
    assert!(message.contains("nsys was not found on this machine or on gpu"), "{message}");
    server.install_nsys("bin/real");
    server.script("bin/nsys", r#"cp "$6" ~/sent && exec real "$@""#);
    assert_eq!(server.kernels(&["a.nsys-rep", "--nsys-host", "gpu"]), 3);
    assert!(fs::read(server.path("home/sent")).unwrap() == content);
    // From the cache.
    assert_eq!(server.kernels(&["a.nsys-rep"]), 3);
}

#[test]
fn a_folder_counts_a_report_or_its_export_but_not_both() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    server.put("job/0.nsys-rep", REPORT);
    server.put("job/0.sqlite", profile(10));
    server.put("job/1.nsys-rep", REPORT);
    assert_eq!(server.kernels(&["gpu:job"]), 13);
    let local = server.path("home/job");
    assert_eq!(server.kernels(&[local.to_str().unwrap()]), 10);
    assert_eq!(server.kernels(&[local.to_str().unwrap(), "--nsys-host", "gpu"]), 13);
}

#[test]
fn without_any_nsys_the_message_gives_the_command() {
    let server = Server::start();
    fs::write(server.path("here/a.nsys-rep"), REPORT).unwrap();
    let message = server.fails(&["summary", "a.nsys-rep"]);
    assert!(message.contains("\n  nsys export --type sqlite --output a.sqlite a.nsys-rep\n"), "{message}");
    let report = server.put("b.nsys-rep", REPORT);
    let export = report.with_extension("sqlite");
    let command = format!("\n  nsys export --type sqlite --output {} {}\n", export.display(), report.display());
    let message = server.fails(&["summary", "gpu:b.nsys-rep"]);
    assert!(message.starts_with("warpglass: gpu:b.nsys-rep: ") && message.contains(&command), "{message}");
}

#[test]
fn a_failed_export_is_quoted_and_not_kept() {
    let server = Server::start();
    server.script("bin/nsys", r#"echo half >"$5"; echo 'Version is not supported' >&2; exit 1"#);
    server.put("a.nsys-rep", REPORT);
    let message = server.fails(&["summary", "gpu:a.nsys-rep"]);
    assert!(message.contains("nsys export failed on gpu") && message.contains("Version is not supported"), "{message}");
    assert!(server.files_in("cache").is_empty());
}
