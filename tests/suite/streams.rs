//! Standard input and pipes as a FILE, and the temporary copies that they and packed files need.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_warpglass");

/// A kernel of 2 µs every 10 µs.
fn kernels(count: u32) -> Vec<u8> {
    let kernel = |index| {
        let start = 10 + index * 10;
        format!(r#"{{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":{start},"dur":2,"args":{{"stream":7}}}}"#)
    };
    format!(r#"{{"traceEvents":[{}]}}"#, Vec::from_iter((0..count).map(kernel)).join(",")).into_bytes()
}

fn zipped(content: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("job/run.json", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(content).unwrap();
    archive.finish().unwrap().into_inner()
}

/// Runs `script` in a shell in which `$0` is the binary.
fn start(script: &str, temporary: &Path) -> Child {
    let mut command = Command::new("sh");
    command.args(["-c", script, BINARY]).env("TMPDIR", temporary);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn feed(mut child: Child, content: &[u8]) -> Output {
    child.stdin.take().unwrap().write_all(content).unwrap();
    child.wait_with_output().unwrap()
}

fn piped(script: &str, content: &[u8]) -> Output {
    let temporary = tempfile::tempdir().unwrap();
    let output = feed(start(script, temporary.path()), content);
    assert_eq!(entries(temporary.path()), Vec::<PathBuf>::new());
    output
}

fn kernel_count(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["totals"]["kernel"]["count"].take()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten().map(walkdir::DirEntry::into_path).collect()
}

fn wait_for_file(folder: &Path, name: &str) {
    for _ in 0..6000 {
        if entries(folder).iter().any(|path| path.ends_with(name)) {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("{name} did not appear");
}

/// A process that has begun to copy its standard input, and waits for the rest.
fn waiting(setup: &str, temporary: &Path) -> Child {
    let child = start(&format!("{setup}\nexec \"$0\" summary --json -"), temporary);
    wait_for_file(temporary, "-");
    child
}

fn send(signal: i32, child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
}

#[test]
fn a_dash_is_standard_input_whether_packed_or_not() {
    let plain = kernels(3);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(&plain).unwrap();
    for content in [gzip.finish().unwrap(), zstd::encode_all(&plain[..], 1).unwrap(), zipped(&plain), plain] {
        assert_eq!(kernel_count(&piped("\"$0\" summary --json -", &content)), 3);
    }
    let database = File::open(crate::support::window::sample("heat-after")).unwrap();
    assert_eq!(
        kernel_count(&Command::new(BINARY).args(["summary", "--json", "-"]).stdin(database).output().unwrap()),
        205
    );
}

#[test]
fn every_command_reads_standard_input() {
    let out = tempfile::tempdir().unwrap();
    let file = out.path().join("a.json");
    fs::write(&file, kernels(3)).unwrap();
    for words in
        ["operators", "ranks", "findings", "compare a.json", "export --format html -o r.html", "render -o r.png"]
    {
        let output = piped(&format!("cd '{}' && \"$0\" {words} -", out.path().display()), &kernels(3));
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn standard_input_counts_once_and_is_named_in_errors() {
    assert_eq!(kernel_count(&piped("\"$0\" summary --json - -", &kernels(3))), 3);
    for (words, content, message) in [
        ("compare - -", kernels(3), "-: standard input can be read only once"),
        ("summary -", Vec::new(), "warpglass: -: "),
    ] {
        let output = piped(&format!("\"$0\" {words}"), &content);
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && printed.contains(message), "{printed}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_is_not_waited_for() {
    let terminal = File::options().read(true).write(true).open("/dev/ptmx").unwrap();
    let output = Command::new(BINARY).args(["summary", "-"]).stdin(terminal).output().unwrap();
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("is a terminal"));
}

#[test]
fn a_range_is_loaded_from_a_pipe_that_does_not_fit_in_memory() {
    for name in ["-", "/dev/stdin"] {
        let script = format!("WARPGLASS_MEMORY_MB=1 \"$0\" summary --json {name} --from 100ms --to 101ms");
        assert_eq!(kernel_count(&piped(&script, &kernels(20_000))), 100);
    }
}

#[test]
fn copies_are_private_and_go_when_a_signal_ends_the_process() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("job.zip"), zipped(&kernels(3))).unwrap();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // The tests themselves may run with a signal turned off.
        if Command::new("sh").args(["-c", &format!("kill -{signal} $$")]).status().unwrap().success() {
            continue;
        }
        let temporary = tempfile::tempdir().unwrap();
        let script = format!("umask 0; exec \"$0\" summary '{}/job.zip' -", folder.path().display());
        let mut child = start(&script, temporary.path());
        wait_for_file(temporary.path(), "-");
        let copies = entries(temporary.path());
        assert!(copies.iter().any(|path| path.ends_with("job/run.json")));
        for path in copies {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        }
        let _open = child.stdin.take();
        send(signal, &child);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(entries(temporary.path()), Vec::<PathBuf>::new());
    }
}

#[test]
fn a_signal_that_was_turned_off_stays_off() {
    let temporary = tempfile::tempdir().unwrap();
    let child = waiting("trap '' HUP", temporary.path());
    send(signal_hook::consts::SIGHUP, &child);
    assert_eq!(kernel_count(&feed(child, &kernels(3))), 3);
}

#[test]
fn the_next_start_sweeps_what_a_killed_process_left_and_nothing_else() {
    let temporary = tempfile::tempdir().unwrap();
    let sweep = || assert!(start("\"$0\" formats", temporary.path()).wait_with_output().unwrap().status.success());
    let users = temporary.path().join("warpglass-notes");
    fs::create_dir(&users).unwrap();

    let alive = waiting("", temporary.path());
    sweep();
    assert_eq!(kernel_count(&feed(alive, &kernels(3))), 3);

    let mut killed = waiting("", temporary.path());
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert!(entries(temporary.path()).len() > 1);
    sweep();
    assert_eq!(entries(temporary.path()), [users]);
}

#[test]
fn the_window_does_not_offer_to_reload_a_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let (pipe, file) = (folder.path().join("pipe"), folder.path().join("run.json"));
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    fs::write(&file, kernels(3)).unwrap();
    let writer = std::thread::spawn({
        let pipe = pipe.clone();
        move || fs::write(pipe, kernels(3)).unwrap()
    });
    for (path, is_offered) in [(pipe, false), (file, true)] {
        let mut window = crate::support::window::Window::opened(&path);
        assert_eq!(window.app().is_enabled(warpglass::ui::state::commands::Command::Reload), is_offered);
        window.app_mut().tabs[0].document_mut().unwrap().wanted_clocks = Some(vec![warpglass::base::Nanos(5)]);
        window.settle();
        assert_eq!((window.trace().len(), window.shows("cannot be read again")), (3, !is_offered));
    }
    writer.join().unwrap();
}
