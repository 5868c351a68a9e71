//! Recording: with real PAPI, and with scripts in the place of the GPU profilers.

use std::fs;
use std::process::{Command, Stdio};

use warpglass::base::Progress;
use warpglass::remote::{Cause, Control, Error, Event, Plan, Preset, Recording, Tool};

use super::server::{AWKWARD, Server, noise, profile, wait_until};

/// A profiler that checks its arguments against a shell pattern, and then runs `body`.
fn install(server: &Server, name: &str, arguments: &str, body: &str) {
    let pattern = arguments.replace(' ', "\\ ");
    server.script(
        &format!("bin/{name}"),
        &format!("case $* in {pattern}) {body} ;; *) echo \"bad: $*\"; exit 64 ;; esac"),
    );
}

fn plan(command: &[&str]) -> Plan {
    Plan { host: "gpu".to_owned(), command: command.iter().map(|&word| word.to_owned()).collect(), ..Plan::default() }
}

fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&letter| letter != b'Z')
}

/// Runs `script` under nsys, and calls `act` when it first prints.
fn record_and(server: &Server, script: &str, act: impl Fn(&Control)) -> Result<Recording, Error> {
    let control = Control::default();
    server.remote().record(&plan(&["sh", "-c", script]), &control, &Progress::default(), &mut |event| {
        if matches!(event, Event::Output(..)) && !control.is_stopping() {
            act(&control);
        }
    })
}

#[test]
#[cfg(target_os = "linux")]
fn papi_records_a_real_program() {
    let server = Server::start();
    let source = r#"#include <papi.h>
        #include <stdio.h>
        #include <stdlib.h>
        #ifdef OWN_COUNTER
        #include <sde_lib.h>
        #endif
        int main(int count, char **words) {
            static long long pages, touched;
            if (count > 1) return PAPI_library_init(PAPI_VER_CURRENT) < 0 || PAPI_query_named_event(words[1]) != PAPI_OK;
        #ifdef OWN_COUNTER
            papi_sde_register_counter(papi_sde_init("own"), "PAGES", PAPI_SDE_DELTA, PAPI_SDE_long_long, &touched);
        #endif
            if (scanf("%lld", &pages) != 1 || PAPI_hl_region_begin("touch") != PAPI_OK) return 1;
            for (; touched < pages; touched++) ((volatile char *)malloc(1 << 18))[1 << 17] = 1;
            return PAPI_hl_region_end("touch");
        }"#;
    let (source, program) = (server.put("work/main.c", source), server.path("home/work/faults"));
    let compile = |flags: &[&str]| {
        let status = Command::new("cc").arg(&source).args(flags).args(["-lpapi", "-o"]).arg(&program).status();
        assert!(status.unwrap().success(), "this test needs libpapi-dev, which scripts/test installs");
    };
    compile(&[]);
    let (mut record, mut counter) = (vec!["record", "gpu", "--cwd", "work", "-o", "out"], "perf::PAGE-FAULTS");
    // On a processor that is newer than its libpfm, PAPI has none of the kernel's events, but still a program's own.
    if !Command::new(&program).arg(counter).status().unwrap().success() {
        compile(&["-DOWN_COUNTER", "-lsde"]);
        counter = "sde:::own::PAGES";
        record.extend(["--env", "PAPI_EVENTS=sde:::own::PAGES"]);
    }
    record.extend(["--", "./faults"]);
    let input = fs::File::open(server.put("input", "500\n")).unwrap();
    let output = server.command(&record).stdin(input).output();
    assert!(output.as_ref().unwrap().status.success(), "{output:?}");

    let written: serde_json::Value = serde_json::from_slice(&fs::read(server.path("here/out")).unwrap()).unwrap();
    // PAPI 6 has lists where PAPI 7 has numbered fields.
    let layouts = ["/threads/0/regions/0", "/threads/0/regions/0/touch"];
    let faults = layouts.into_iter().find_map(|place| written.pointer(place)?.get(counter));
    let faults: f64 = faults.unwrap_or_else(|| panic!("{written}")).as_str().unwrap().parse().unwrap();
    assert!(faults >= 500.0, "{faults}");
    let read = crate::support::json(&[&"counters", &server.path("here/out")]);
    let row = read["rows"].as_array().unwrap().iter().find(|row| row["counter"] == counter).unwrap();
    assert_eq!((row["subject"].as_str(), row["value"].as_f64()), (Some("touch"), Some(faults)));
}

#[test]
fn nsys_records_with_every_setting_and_arguments_stay_text() {
    let server = Server::start();
    server.install_nsys("home/module/nsys");
    server.script("bin/srun", r#"[ "$1" = -n1 ] && shift && echo launched >&2 && exec "$@""#);
    let odd = AWKWARD.concat();
    server.script(&format!("home/-{odd}/-my app"), r#"printf '[%s]' "$PWD" "$ODD" "$@""#);
    let (folder, variable) = (format!("-{odd}"), format!("ODD={odd}"));
    let flags = ["--cwd", &folder, "--env", &variable, "--setup", "module load cuda", "--launcher", "srun -n1"];
    let output =
        server.succeeds(&[&["record", "gpu", "-o", "out"], &flags[..], &["--", "-my app", ""], &AWKWARD].concat());

    let wanted = format!("[{}/{folder}][{odd}][][{}]", server.path("home").display(), AWKWARD.join("]["));
    assert_eq!(String::from_utf8_lossy(&output.stdout), wanted);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        said.contains("gpu$ srun -n1 nsys profile --trace=cuda,nvtx,osrt -o /") && said.contains("launched"),
        "{said}"
    );
    assert!(!said.contains("Welcome") && !said.contains("Tip"), "{said}");
    assert_eq!(server.kernels(&["out"]), 3);
    assert!(!server.path("home/warpglass-runs").exists());
    assert!(server.files_in("home").iter().all(|file| !file.ends_with("ran")));
}

#[test]
fn each_profiler_gets_its_own_flags() {
    let (server, runs) = (Server::start(), "*/warpglass-runs/app-*");
    server.put("recorded", profile(4));
    server.script("bin/app", ":");
    for (flags, name, arguments, target) in [
        (&[][..], "rocprofv3", format!("--runtime-trace -d {runs} -- app x"), "$3/1_trace.csv"),
        (&["--preset", "counters"], "rocprofv3", "--kernel-trace --pmc SQ_WAVES * -- app x".to_owned(), "$7/1.csv"),
        (&[], "nvprof", format!("--profile-child-processes -o {runs}/app-*-%h-%p.nvvp app x"), "$3"),
        (&["--preset", "counters"], "nvprof", "--profile-child-processes --metrics * -o * app x".to_owned(), "$5"),
        (
            &["--tool", "ncu"],
            "ncu",
            format!("--set full --target-processes all --launch-count 50 -o {runs}/app-* app x"),
            "$8.ncu-rep",
        ),
        (&["--preset", "counters", "--tool-options", "-k 'a b'"], "ncu", "-k a b -o * app x".to_owned(), "$4.ncu-rep"),
    ] {
        install(&server, name, &arguments, &format!("cp ~/recorded \"{target}\""));
        server.succeeds(&[&["record", "gpu", "-o", "out"], flags, &["--", "app", "x"]].concat());
        assert_eq!(server.kernels(&["out"]), 4, "{name}");
        fs::remove_file(server.path("here/out")).unwrap();
    }
}

#[test]
fn several_files_make_a_folder_that_is_never_mixed_with_another_run() {
    let server = Server::start();
    server.put("recorded", profile(4));
    server.put("second", profile(5));
    install(&server, "nvprof", "*", r#"cp ~/recorded "$3.0"; cp ~/second "$3.1"; exit 3"#);
    let arguments = ["record", "gpu", "--keep", "-o", "ranks", "--", "cat"];
    assert!(String::from_utf8_lossy(&server.succeeds(&arguments).stderr).contains("ended with status 3"));
    assert_eq!((server.kernels(&["ranks"]), server.files_in("home/warpglass-runs").len()), (9, 2));
    assert!(server.fails(&arguments).contains("ranks: cannot be written: the folder is not empty"));
    assert!(server.fails(&["record", "gpu", "-o", "no/out", "--", "cat"]).contains("no/out: cannot be written"));
    assert_eq!(server.files_in("home/warpglass-runs").len(), 2);
}

#[test]
fn the_crash_preset_fetches_the_dump() {
    let server = Server::start();
    let crash = r#"[ "$CUDA_ENABLE_COREDUMP_ON_EXCEPTION" = 1 ] && printf dump >"$CUDA_COREDUMP_FILE"; exit 134"#;
    server.succeeds(&["record", "gpu", "--preset", "crash", "-o", "dump", "--", "sh", "-c", crash]);
    assert_eq!(fs::read(server.path("here/dump")).unwrap(), b"dump");
    let message = server.fails(&["record", "gpu", "--preset", "crash", "-o", "none", "--", "cat"]);
    assert!(message.contains("ended with status 0, and no kernel left a crash dump"), "{message}");
}

#[test]
fn the_debugger_command_runs_in_a_terminal() {
    let server = Server::start();
    server.script("home/module/cuda-gdb", r#"printf '[%s]' "$@""#);
    let plan = Plan { setup: "module load cuda".to_owned(), ..plan(&[&["./app"], &AWKWARD[..]].concat()) };
    let line =
        format!("ssh() {{ command ssh -F {} \"$@\"; }}; {}", server.path("config").display(), plan.debugger_command());
    let output = Command::new("sh").args(["-c", &line]).stdin(Stdio::null()).output().unwrap();
    let wanted = format!("[--args][./app][{}]", AWKWARD.join("]["));
    assert!(String::from_utf8_lossy(&output.stdout).ends_with(&wanted), "{output:?}");
}

#[test]
fn the_debugger_command_asks_for_the_values_of_variables() {
    let server = Server::start();
    server.script("bin/cuda-gdb", r#"printf '[%s]' "$TOKEN""#);
    let plan = Plan { environment: vec![("TOKEN".to_owned(), "hunter2".to_owned())], ..plan(&["./app"]) };
    assert!(!plan.debugger_command().contains("hunter2"));
    let line =
        format!("ssh() {{ command ssh -F {} \"$@\"; }}; {}", server.path("config").display(), plan.debugger_command());
    let typed = fs::File::open(server.put("typed", " a\\b\n")).unwrap();
    let output = Command::new("sh").args(["-c", &line]).stdin(typed).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).ends_with("[ a\\b]"), "{output:?}");
}

#[test]
fn input_reaches_the_program_byte_for_byte() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let content = noise(3_000_000);
    let input = fs::File::open(server.put("input", &content)).unwrap();
    let output = server.command(&["record", "gpu", "-o", "out", "--", "cat"]).stdin(input).output().unwrap();
    assert!(output.status.success() && output.stdout == content, "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn output_is_live_so_that_a_prompt_can_be_answered() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let recording = record_and(&server, "printf 'Steps? '; read steps; exit $steps", |control| control.send(b"7\n"));
    assert_eq!(recording.unwrap().status, 7);
}

#[test]
fn stop_ends_a_program_that_reads_no_input_and_keeps_its_profile() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let recording = record_and(&server, "sleep 600 & echo $! >child; echo $$ >pid; echo up; wait", |control| {
        control.send(&noise(500_000));
        control.stop();
    });
    assert_eq!(server.kernels(&[recording.unwrap().result.name().to_str().unwrap()]), 3);
    for file in ["home/pid", "home/child"] {
        assert!(!is_running(&fs::read_to_string(server.path(file)).unwrap()), "{file}");
    }
}

#[test]
fn a_second_stop_ends_a_program_that_ignores_signals() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let script = "trap '' INT TERM; echo $$ >pid; echo up; sleep 600";
    let error = record_and(&server, script, |control| (0..2).for_each(|_| control.stop())).unwrap_err();
    assert!(matches!(error.cause, Cause::Cancelled(_)), "{error}");
    let pid = fs::read_to_string(server.path("home/pid")).unwrap();
    wait_until("the program has ended", || !is_running(&pid));
}

#[test]
fn the_program_ends_when_the_command_is_killed() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let mut command = server.command(&["record", "gpu", "-o", "out", "--", "sh", "-c", "echo $$ >pid; exec sleep 600"]);
    let mut recording = command.stderr(Stdio::null()).spawn().unwrap();
    let pid = || fs::read_to_string(server.path("home/pid")).unwrap_or_default();
    wait_until("the program runs", || pid().ends_with('\n'));
    assert!(is_running(&pid()));
    recording.kill().unwrap();
    recording.wait().unwrap();
    wait_until("the program has ended", || !is_running(&pid()));
    assert!(server.path("here").read_dir().unwrap().next().is_none());
}

#[test]
fn a_daemon_left_behind_neither_holds_up_nor_corrupts_the_fetch() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    server.succeeds(&["record", "gpu", "-o", "out", "--", "sh", "-c", "while echo chatter; do :; done &"]);
    assert!(fs::read(server.path("here/out")).unwrap() == profile(3));
}

#[test]
fn each_false_start_has_its_own_message() {
    let server = Server::start();
    for (flags, program, wanted) in [
        (&[][..], "cat", "gpu: no profiler is installed there (looked for nsys, nvprof, rocprofv3, PAPI regions"),
        (&["--tool", "ncu"], "cat", "(looked for ncu)"),
        (&["--cwd", "nowhere"], "cat", "the working folder nowhere cannot be entered"),
        (&["--setup", "module load rust"], "cat", "the set-up line failed"),
        (&["--setup", "echo 'unclosed"], "cat", "the set-up line failed"),
        (&[], "./absent", "the program ./absent was not found"),
        (&["--env", "A B=1"], "cat", "“A B” cannot be the name of an environment variable"),
        (&["--tool", "nsys", "--preset", "counters"], "cat", "nsys does not record counters"),
        (&["--tool", "papi"], "cat", "PAPI wrote nothing"),
    ] {
        let message = server.fails(&[&["record", "gpu", "-o", "out"], flags, &["--", program]].concat());
        assert!(message.contains(wanted), "{message}");
    }
    assert!(server.files_in("here").is_empty() && !server.path("home/warpglass-runs").exists());
}

#[test]
fn a_refused_counter_run_says_why_and_offers_a_timeline() {
    let server = Server::start();
    install(&server, "ncu", "*", "echo '==ERROR== ERR_NVGPUCTRPERM'; exit 1");
    let message = server.fails(&["record", "gpu", "--tool", "ncu", "-o", "out", "--", "cat"]);
    assert!(message.contains("only administrators") && message.contains("--preset timeline"), "{message}");
    let timeline = Plan { tool: Tool::Ncu, preset: Preset::Counters, ..plan(&["cat"]) }.timeline_only();
    assert_eq!(timeline, plan(&["cat"]));
}

#[test]
fn a_stop_right_behind_input_is_not_lost() {
    let server = Server::start();
    server.install_nsys("bin/nsys");
    let script = "trap 'exit 7' INT; echo ready; while :; do sleep 0.1; done";
    let recording = record_and(&server, script, |control| {
        control.send(b"a line\n");
        control.stop();
    });
    // A lost interrupt would be followed by a kill, which leaves no report.
    assert_eq!(recording.unwrap().status, 7);
}

#[test]
fn nsys_can_record_the_nodes_of_graphs_and_a_raw_stream_is_explained() {
    let server = Server::start();
    install(&server, "nsys", "profile --trace=* --cuda-graph-trace=node -o * cat", r#"echo raw >"$5.qdstrm""#);
    let message = server.fails(&["record", "gpu", "--graph-nodes", "-o", "out", "--", "cat"]);
    assert!(message.contains("without its importer") && message.contains("is kept in gpu:"), "{message}");
    assert_eq!(server.files_in("home/warpglass-runs").len(), 1);
}
