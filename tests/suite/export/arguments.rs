//! Outputs have a program's name, and its arguments only when the user asks for them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use warpglass::analysis::compare::{Comparison, Settings};
use warpglass::analysis::run::Run;
use warpglass::analysis::tables::TABLES;
use warpglass::analysis::tables::comparison::setup;
use warpglass::base::{Progress, Span};
use warpglass::export::chrome;
use warpglass::export::comparison::{Report, RowLimit};
use warpglass::export::dataset::{Dataset, Encoding};
use warpglass::export::file::Inputs;
use warpglass::model::{ArgumentPolicy, CommandLine};
use warpglass::ui::app::{Origin, Request};
use warpglass::ui::state::Action;
use warpglass::ui::state::commands::{Command, Export};

use super::secrets::{ncu_report, parquet_text};
use super::{entries, every_printout, export, exported};
use crate::databases;
use crate::support::load;
use crate::support::window::Window;

const SECRET: &str = "SEKRET";

/// Each with the name that may be shown.
const LINES: [(&str, Option<&str>); 46] = [
    ("python train.py hf_token=SEKRET", Some("python")),
    ("python train.py SEKRET", Some("python")),
    ("Rscript fit.R SEKRET", Some("Rscript")),
    ("mysql SEKRET", Some("mysql")),
    ("mysql -pSEKRET", Some("mysql")),
    (r#"bash -c "serve --api-key SEKRET""#, Some("bash")),
    ("sh -c 'cd a; KEY=SEKRET ./run'", Some("sh")),
    ("./train --db postgres://me:SEKRET@db/x", Some("train")),
    ("./train --data /mnt/SEKRET", Some("train")),
    ("./train https://host/a?sig=SEKRET", Some("train")),
    (r#"./train --config {"key":"SEKRET"}"#, Some("train")),
    ("./train +auth.password=SEKRET", Some("train")),
    ("./train\tSEKRET", Some("train")),
    ("  ./train   SEKRET  ", Some("train")),
    ("./train --name=größe · SEKRET", Some("train")),
    ("./train 'SEKRET", Some("train")),
    ("./train<<<SEKRET", Some("train")),
    ("./train;echo/SEKRET", Some("train")),
    ("curl -H 'Authorization: Bearer SEKRET' host", Some("curl")),
    ("srun --export=ALL,HF_TOKEN=SEKRET ./run", Some("srun")),
    ("mpirun -x token=SEKRET -n 4 ./run", Some("mpirun")),
    ("docker run -e a=SEKRET image", Some("docker")),
    ("sudo KEY=SEKRET ./run", Some("sudo")),
    ("python -c import os\n5 SEKRET\nprint(1)", Some("python")),
    ("KEY=SEKRET ./run", Some("run")),
    ("a=1 key=/x/SEKRET python x.py", Some("python")),
    ("KEY='two SEKRET' ./run", Some("run")),
    (r#"KEY="a\" SEKRET" ./run"#, Some("run")),
    (r"KEY=two\ SEKRET ./run", Some("run")),
    ("KEY=$(echo SEKRET ) ./run", None),
    ("KEY=a,SEKRET ./run", Some("run")),
    ("KEY=SEKRET", None),
    ("env KEY=SEKRET ./run", Some("run")),
    ("/usr/bin/env KEY=two SEKRET ./run", Some("env")),
    ("env -i KEY=SEKRET ./run", Some("env")),
    ("env -S 'KEY=SEKRET ./run'", Some("env")),
    (r#""/opt/My App/train" --key SEKRET"#, Some("train")),
    (r"/opt/My\ App/train --key SEKRET", Some("train")),
    ("/opt/My App/train --key a/SEKRET", Some("My")),
    (r#""C:\Program Files\App\train.exe" /key:SEKRET"#, Some("train.exe")),
    (r"C:\App\train.exe /key:SEKRET", Some("train.exe")),
    (r#""./train data/SEKRET""#, Some("train")),
    ("/home/SEKRET/train --fast", Some("train")),
    ("--api-key SEKRET", None),
    ("postgres://me:SEKRET@db/SEKRET", None),
    ("Rank 1 · python train.py SEKRET", Some("Rank")),
];

/// A file of each format that records a command line, with `line` in each place where one can stand.
fn recordings(folder: &Path, line: &str) -> Vec<PathBuf> {
    let named = |what| json!({"ph": "M", "name": what, "pid": 3, "tid": 3, "args": {"name": line}});
    let call = json!({"ph": "X", "cat": "cuda_runtime", "name": "cudaMalloc", "pid": 3, "tid": 3, "ts": 1, "dur": 2,
        "args": {"cmd": line, "job": {"argv": [line]}}});
    let kineto = json!({"schemaVersion": 1, "traceEvents": [named("process_name"), named("thread_name"), call]});
    let chrome = json!([{"ph": "X", "name": "work", "pid": line, "tid": 1, "ts": 1, "dur": 2}]);
    let rocprof = |words: Vec<&str>| json!({"rocprofiler-sdk-tool": [{"metadata": {"pid": 7, "command": words}}]});
    let one_line = line.replace('\n', " ");
    let codexl = format!(
        "TraceFileVersion=3.2\nApplication=/opt/My App/solve\nApplicationArgs={one_line}\n\
         =====CodeXL ocl API Trace Output=====\n1\n1\nCL_SUCCESS = clFinish ( 0x1 )\n\
         =====CodeXL ocl Timestamp Output=====\n1\n1\n47 clFinish 100 200\n"
    );
    let nvprof = format!(
        "==7== NVPROF is profiling process 7, command: {line}\n==7== Profiling application: {line}\n\
         ==7== Profiling result:\nTime(%)      Time     Calls       Avg       Min       Max  Name\n\
         100.00%  2.0000us         1  2.0000us  2.0000us  2.0000us  k(void)\n"
    );
    let perf = format!("\n Performance counter stats for '{line}':\n\n  1,000  cycles\n\n  0.5 seconds time elapsed\n");
    let ncu = format!(
        "\"ID\",\"Process ID\",\"Process Name\",\"Kernel Name\",\"Section Name\",\"Metric Name\",\"Metric Unit\",\
         \"Metric Value\"\n\"0\",\"7\",\"{}\",\"k\",\"\",\"gpu__time_duration.sum\",\"nsecond\",\"900\"\n",
        one_line.replace('"', "\"\"")
    );
    let project = format!(
        "<!DOCTYPE cvp>\n<cvp version=\"3.0\"><session><name>S</name><progpath>\"D:/My App/solve.exe\"</progpath>\
         <progargs>{}</progargs></session></cvp>",
        quick_xml::escape::escape(line)
    );
    fs::write(folder.join("p_S_Context_0.csv"), "# CUDA_PROFILE_LOG_VERSION 2.0\nmethod,gputime\nk,2.0\n").unwrap();
    let files = [
        ("kineto", kineto.to_string().into_bytes()),
        ("chrome", chrome.to_string().into()),
        ("rocprof-title", rocprof(vec![line, ""]).to_string().into()),
        ("rocprof-words", rocprof(vec!["/opt/My App/solve", line]).to_string().into()),
        ("codexl", codexl.into()),
        ("nvprof", nvprof.into()),
        ("perf", perf.into()),
        ("ncu-csv", ncu.into()),
        ("ncu", ncu_report(line)),
        ("p.cvp", project.into()),
    ];
    let mut paths = Vec::new();
    for (name, content) in files {
        fs::write(folder.join(name), content).unwrap();
        paths.push(folder.join(name));
    }
    let quoted = line.replace('\'', "''");
    let nsys = format!(
        "INSERT INTO StringIds VALUES (1, 'k'), (2, '{quoted}');
         INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, shortName) VALUES (1, 9, 1);
         CREATE TABLE IF NOT EXISTS ThreadNames(globalTid, nameId); INSERT INTO ThreadNames VALUES ((7 << 24) + 7, 2);
         CREATE TABLE IF NOT EXISTS PROCESSES(globalPid, name); INSERT INTO PROCESSES VALUES (7 << 24, '{quoted}');
         CREATE TABLE META_DATA_CAPTURE(name, value); CREATE TABLE IF NOT EXISTS DIAGNOSTIC_EVENT(severity, text);
         INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:COMMAND', 'run'), ('PROCESS_0:ARGUMENT_0', '{quoted}');
         INSERT INTO DIAGNOSTIC_EVENT VALUES (3, 'Failed to launch run {quoted}');"
    );
    let rocpd = format!(
        "CREATE TABLE rocpd_kernel_dispatch_u(id); CREATE TABLE rocpd_string_u(id, string);
         CREATE TABLE rocpd_info_process_u(id, pid, command); INSERT INTO rocpd_info_process_u VALUES (1, 7, '{quoted}');"
    );
    rusqlite::Connection::open(folder.join("rocpd")).unwrap().execute_batch(&rocpd).unwrap();
    paths.extend([databases::export(folder, &nsys), folder.join("rocpd")]);
    paths
}

/// What the model prints, every table, the Chrome export, and a comparison in each of its forms.
fn outputs(run: &std::sync::Arc<Run>, arguments: ArgumentPolicy, scratch: &Path) -> String {
    let (progress, mut bytes) = (&Progress::default(), Vec::new());
    let (trace, scope) = (&run.trace, &run.scope(Span::ALL, progress));
    let dataset = Dataset { scope, run: "run", arguments };
    for spec in TABLES {
        dataset.write(spec, Encoding::Csv, &mut bytes).unwrap();
    }
    if trace.has_timeline() {
        chrome::write(scope, arguments, &Inputs::default(), scratch).unwrap();
        bytes.extend(fs::read(scratch).unwrap());
    }
    let comparison = Comparison::of([run; 2], &Settings { arguments, ..Settings::default() }, progress).unwrap();
    let report = Report::of(comparison, [scope.clone(), scope.clone()]).unwrap();
    let model = format!("{:?}{:?}{:?}", trace.sources, trace.processes, trace.places);
    format!(
        "{}{}{}{}{model}",
        String::from_utf8(bytes).unwrap(),
        serde_json::to_string(&report.json(None, RowLimit::NONE)).unwrap(),
        report.text(None, RowLimit::NONE),
        report.text(Some(&setup::SPEC), RowLimit::NONE)
    )
}

fn nvprof_log(folder: &Path) -> PathBuf {
    let log = "==7== NVPROF is profiling process 7, command: ./train --key SEKRET\n==7== Profiling result:\n\
        Start,Duration,Device,Stream,Name\nms,us,,,\n1.2,204.0,Tesla T4 (0),7,relax\n";
    fs::write(folder.join("log.csv"), log).unwrap();
    folder.join("log.csv")
}

#[test]
fn a_command_line_gives_the_programs_name() {
    for (line, program) in LINES {
        let command = CommandLine::parse(line);
        assert_eq!((command.program(), command.text(ArgumentPolicy::Show)), (program, Some(line.trim())), "{line}");
    }
    assert!(!CommandLine::parse("/opt/app/train").has_arguments());
}

#[test]
fn a_label_that_is_no_command_line_stays_whole() {
    let labels = ["CPU HIP API", "GPU 0 Counters", "worker 3", "/gpu:0/stream:1 Compute", "/host:CPU", "python3.11"];
    for label in labels.into_iter().chain(["sglang::scheduler", "pyper:trainer:0:1", "Rank 1 · python3.11 (4211)"]) {
        assert_eq!(CommandLine::from_title(label).program(), Some(label));
    }
}

#[test]
fn a_title_or_a_threads_name_does_not_pass_an_argument_off_as_a_label() {
    for title in ["Train SEKRET", "Rscript xKqPzw", "Python correcthorsebattery"] {
        assert_eq!(CommandLine::from_title(title).program(), title.split(' ').next());
    }
    let named = |what: &str, tid: u32, name: &str| json!({"ph": "M", "name": what, "pid": 1, "tid": tid, "args": {"name": name}});
    let slice = |tid: u32| json!({"ph": "X", "name": "work", "pid": 1, "tid": tid, "ts": 1, "dur": 1});
    let events = json!([
        named("process_name", 1, "train key=SEKRET epochs=3"),
        named("thread_name", 1, "train key=SEK"),
        named("thread_name", 2, "upload --token SEKRET"),
        named("thread_name", 3, "data loader"),
        slice(1),
        slice(2),
        slice(3),
    ]);
    let trace = crate::support::written::read(&events.to_string()).unwrap();
    let labels: Vec<String> = trace.places.iter().map(|place| place.label()).collect();
    assert_eq!(labels, ["train", "upload", "data loader"]);
}

#[test]
fn no_format_gives_an_argument_away_unless_it_is_asked_for() {
    for (line, _) in LINES {
        let folder = tempfile::tempdir().unwrap();
        for path in recordings(folder.path(), line) {
            let (trace, scratch) = (Run::new(load(&path)), folder.path().join("out.json"));
            let hidden = outputs(&trace, ArgumentPolicy::Hide, &scratch);
            assert_eq!(hidden.lines().find(|it| it.contains(SECRET)), None, "{}: {line}", path.display());
            // Of a command with several lines, nvprof's log is read only for the first.
            let is_recorded = !(path.ends_with("nvprof") && line.contains('\n'));
            let shown = outputs(&trace, ArgumentPolicy::Show, &scratch);
            assert_eq!(shown.contains(SECRET), is_recorded, "{}: {line}", path.display());
        }
    }
}

#[test]
fn the_flag_adds_the_command_line_to_each_export() {
    let folder = tempfile::tempdir().unwrap();
    let (log, tables) = (nvprof_log(folder.path()), folder.path().join("tables"));
    assert_eq!(every_printout(&log).into_iter().find(|text| text.1.contains(SECRET)), None);
    for (flags, is_shown) in [(&[][..], false), (&["--show-arguments"], true)] {
        let with = |more: &[&'static str]| [flags, more].concat();
        export(&log, "parquet", &tables, flags);
        let texts = [
            exported(&log, "html", flags),
            exported(&log, "html", &[flags, &["--compare", log.to_str().unwrap()]].concat()),
            exported(&log, "chrome", flags),
            exported(&log, "csv", &with(&["--table", "files"])),
            entries(&tables).iter().map(|path| parquet_text(path)).collect(),
        ];
        for (index, text) in texts.iter().enumerate() {
            assert_eq!((text.contains("train"), text.contains("./train --key SEKRET")), (true, is_shown), "{index}");
        }
    }
}

#[test]
fn a_message_of_the_profilers_does_not_quote_an_argument() {
    let start = "==7== NVPROF is profiling process 7, command: ./train --key=SEKRET\n";
    let error = crate::support::written::read(&format!("{start}==7== Error: ./train rejects 'SEKRET'.\n")).unwrap_err();
    assert!(error.ends_with("nvprof says \"Error: ./train rejects '…'.\""), "{error}");
    let log = format!("{start}==7== Warning: cannot open SEKRET\nNo kernels were profiled.\n");
    assert!(crate::support::written::warns(&crate::support::written::read(&log).unwrap(), "cannot open …"));
}

#[test]
fn the_window_exports_arguments_only_with_the_checkbox() {
    let folder = tempfile::tempdir().unwrap();
    let (mut window, out) = (Window::opened(&nvprof_log(folder.path())), folder.path().join("out"));
    for what in [Export::Report, Export::Chrome] {
        // The choice is not remembered.
        for is_checked in [true, false] {
            window.will_pick(&out);
            window.app().inbox.post(Request::Command(Command::Export(what)));
            window.settle();
            if is_checked {
                window.click("Include the program’s arguments");
            }
            window.click("Continue");
            assert_eq!(fs::read_to_string(&out).unwrap().contains(SECRET), is_checked, "{what:?}");
        }
    }
    let workspace = folder.path().join("notes.warpglass");
    window.will_pick(&workspace);
    window.app().inbox.post(Request::Command(Command::Save));
    window.settle();
    assert!(!fs::read_to_string(workspace).unwrap().contains(SECRET));
}

#[test]
fn the_window_shows_the_command_of_an_event_and_of_a_comparison_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::opened(&recordings(folder.path(), "./train SEKRET")[0]);
    let call = window.events("cudaMalloc")[0];
    window.app_mut().document_mut().unwrap().apply(Action::Select(Some(call)));
    window.settle();
    assert!(!window.shows(SECRET));
    window.click("Show the command line");
    assert!(window.shows("cmd: ./train SEKRET"));

    let (mut window, log) = (Window::new(), nvprof_log(folder.path()));
    window.app().inbox.post(Request::Compare([0, 1].map(|_| Origin::Files(vec![log.clone()]))));
    window.settle();
    window.click("Set-up");
    assert!(window.shows("train") && !window.shows(SECRET));
    window.click("Show the programs’ arguments");
    assert!(window.shows("./train --key SEKRET"));
}
