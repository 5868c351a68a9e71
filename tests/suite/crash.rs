//! Core dumps against cuda-gdb's transcripts of them, and compute-sanitizer's reports.

use std::path::Path;
use std::sync::Arc;

use regex::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;
use warpglass::analysis::crash::Outliers;
use warpglass::model::crash::Crash;

use crate::corpus;
use crate::support::dump::Dump;
use crate::support::{json, load, try_load, warpglass};

const SMALL: Dump = Dump { multiprocessors: 3, warps: 2, fault: Some((2, 1, 6)), global_bytes: 0 };

fn crash(path: &Path) -> Arc<Crash> {
    load(path).sources[0].crash.clone().unwrap()
}

fn faults(path: &Path) -> Value {
    json(&[&"crash", &path])["faults"].clone()
}

/// The groups of each match.
fn captures<'a>(pattern: &str, text: &'a str) -> Vec<Vec<&'a str>> {
    let groups = |found: regex::Captures<'a>| found.iter().skip(1).map(|it| it.map_or("", |it| it.as_str())).collect();
    Regex::new(pattern).unwrap().captures_iter(text).map(groups).collect()
}

fn hexadecimal(text: &str) -> u64 {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap()
}

fn transcripts(folder: &Path) -> impl Iterator<Item = (std::path::PathBuf, String)> {
    ["oob", "oob_debug", "assert"].into_iter().map(|name| {
        let transcript = std::fs::read_to_string(folder.join(format!("{name}.cuda-gdb.txt"))).unwrap();
        (folder.join(format!("{name}.nvcudmp")), transcript)
    })
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn faults_read_as_in_cuda_gdb() {
    for (dump, transcript) in transcripts(&corpus!("recorded/crash")) {
        let found = faults(&dump);
        assert_eq!(found.as_array().unwrap().len(), 1);
        let fault = &found[0];
        let triple = |text: &str| json!(text.split(',').map(|it| it.parse().unwrap()).collect::<Vec<u32>>());
        let focus = &captures(r"kernel 0, block \((.*)\), thread \((.*)\)\n", &transcript)[0];
        assert_eq!((&fault["block"], &fault["thread"]), (&triple(focus[0]), &triple(focus[1])));
        assert_eq!(fault["exception"], captures(r"\* +\d+ active \S+ +\S+ (.*\S)", &transcript)[0][0]);
        // The error PC is asked for after the lane's, and stands in its place where there is one.
        assert_eq!(fault["pc"], captures(r"\$\d = (0x\w+)", &transcript).last().unwrap()[0]);
        let line = captures(r#"Line (\d+) of "(.*)""#, &transcript).pop().unwrap();
        assert_eq!(fault["line"].to_string(), line[0]);
        assert!(fault["file"].as_str().unwrap().ends_with(line[1]), "{}", fault["file"]);
        let launch = &captures(r"Active 0x\w+ \((\S*)\) \((\S*)\) (\w+)\((.*)\)", &transcript)[0];
        assert_eq!((&fault["grid_size"], &fault["block_size"]), (&triple(launch[0]), &triple(launch[1])));
        assert!(fault["kernel"].as_str().unwrap().starts_with(launch[2]));
        for (index, argument) in captures(r"(\w+)=(\w+)", launch[3]).iter().enumerate() {
            assert!(fault["arguments"][index]["name"].as_str().unwrap().ends_with(argument[0]));
            assert_eq!(fault["arguments"][index]["value"], argument[1]);
        }
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn warps_backtraces_and_registers_read_as_in_cuda_gdb() {
    for (dump, transcript) in transcripts(&corpus!("recorded/crash")) {
        let crash = crash(&dump);
        let mut warps: Vec<_> = crash.warps.iter().map(|it| (it.number, it.active_lanes, it.lanes[0].pc)).collect();
        warps.sort_unstable();
        let listed = captures(r"(\d+) +(0x\w{8}) +0x\w{8} (0x\w{16})", &transcript);
        let listed = listed.iter().map(|it| (it[0].parse().unwrap(), hexadecimal(it[1]) as u32, hexadecimal(it[2])));
        assert_eq!(warps, listed.collect::<Vec<_>>());

        let (warp, lane) = crash.first_lane(&crash.faults[0]).unwrap();
        let place = format!("sm {}, warp {}, lane {}", warp.multiprocessor, warp.number, lane.number);
        assert!(transcript.contains(&place), "{place}");
        let printed = transcript.split("(cuda-gdb) backtrace").nth(1).unwrap();
        let printed = captures(r"(?m)^#\d+ +(?:(0x\w+) in )?(\w+).*?(?:crash.cu:(\d+))?$", printed);
        let frames = crash.backtrace(lane);
        assert_eq!(frames.len(), printed.len());
        for (frame, printed) in frames.iter().zip(printed) {
            assert!(printed[0].is_empty() || frame.pc == Some(hexadecimal(printed[0])));
            assert!(frame.function.as_ref().unwrap().starts_with(printed[1]));
            assert_eq!(frame.line, printed[2].parse().ok());
        }

        let registers = captures(r"(?m)^(R|UR|P)(\d+) +(0x\w+)", &transcript);
        assert!(registers.len() > 80);
        for register in registers {
            let number: usize = register[1].parse().unwrap();
            // cuda-gdb lists registers up to a multiple of eight, those that the dump lacks as 0.
            let value = match register[0] {
                "R" => lane.registers.get(number).copied().unwrap_or(0),
                "UR" => warp.uniform_registers[number],
                _ => lane.predicates >> number & 1,
            };
            assert_eq!(u64::from(value), hexadecimal(register[2]), "{}: {register:?}", dump.display());
        }
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn the_planted_threads_are_found() {
    let folder = corpus!("recorded/crash");
    for name in ["oob.nvcudmp", "oob_debug.nvcudmp"] {
        let fault = &faults(&folder.join(name))[0];
        assert_eq!((&fault["thread_is_exact"], &fault["likely_thread"]), (&json!(false), &json!([77, 0, 0])), "{name}");
    }
    assert!(faults(&folder.join("oob.nvcudmp"))[0]["notes"].to_string().contains("R4:R5 = 0x7fb2e3e00000"));
    let assert = &faults(&folder.join("assert.nvcudmp"))[0];
    assert!(assert["thread_is_exact"] == true && assert["notes"].to_string().contains("crash.cu:21"), "{assert}");
    let report = &faults(&folder.join("oob.sanitizer.xml"))[0];
    let found = ["kernel", "line", "block", "thread", "address"].map(|field| report[field].clone());
    assert_eq!(json!(found), json!(["scatter_particles", 10, [5, 0, 0], [77, 0, 0], "0x7ec118800000"]));
}

#[test]
fn faulting_warps_come_first_and_memory_is_not_read() {
    let folder = TempDir::new().unwrap();
    // More than a test machine could read or hold.
    let path = Dump { global_bytes: 200 << 30, ..SMALL }.write(folder.path());
    let crash = crash(&path);
    let order: Vec<_> = crash.warps.iter().map(|warp| (warp.multiprocessor, warp.number)).collect();
    assert_eq!(order, [(2, 1), (2, 0), (0, 0), (0, 1), (1, 0), (1, 1)]);
    assert_eq!([0, 1].map(|warp| Outliers::of(&crash.warps[warp]).outlier_lane()), [Some(20), None]);
    let fault = &faults(&path)[0];
    let found = ["exception", "pc", "line", "block", "thread", "likely_thread"].map(|field| fault[field].clone());
    assert_eq!(
        json!(found),
        json!(["Warp Misaligned Address", "0x7f00000000f0", null, [2, 0, 0], [32, 0, 0], [52, 0, 0]])
    );
    assert!(fault["notes"].to_string().contains("-lineinfo"));
}

#[test]
fn a_dump_without_a_faulting_warp_says_what_it_knows() {
    let folder = TempDir::new().unwrap();
    let exited = &faults(&Dump { fault: Some((0, 9, 14)), ..SMALL }.write(folder.path()))[0];
    assert_eq!((&exited["exception"], &exited["thread"]), (&json!("Warp Illegal Address"), &Value::Null));
    let hang = Dump { fault: None, ..SMALL }.write(folder.path());
    assert_eq!((faults(&hang), crash(&hang).warps.len()), (json!([]), 6));
}

#[test]
fn a_cut_dump_shows_what_is_left_or_says_why_not() {
    let folder = TempDir::new().unwrap();
    let path = SMALL.write(folder.path());
    let whole = std::fs::read(&path).unwrap();
    std::fs::write(&path, &whole[..whole.len() - 1000]).unwrap();
    let answer = json(&[&"crash", &path]);
    assert_eq!(answer["faults"][0]["block"], json!([2, 0, 0]));
    assert!(answer["warnings"][0].as_str().unwrap().contains("cut short"));
    std::fs::write(&path, &whole[..2000]).unwrap();
    assert!(try_load(&[&path]).unwrap_err().to_string().contains("cut short: it has 2,000 of at least"));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn damaged_dumps_never_panic() {
    let whole = std::fs::read(corpus!("recorded/crash/oob_debug.nvcudmp")).unwrap();
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("core");
    let mut opened = 0;
    for round in 0..60 {
        let mut bytes = whole.clone();
        bytes.iter_mut().skip(64 + round * 17).step_by(499 + round * 64).for_each(|byte| *byte ^= 0x81 + round as u8);
        std::fs::write(&path, bytes).unwrap();
        let status = warpglass(&[&"crash", &path]).status.code();
        assert!(matches!(status, Some(0 | 2)), "round {round}: {status:?}");
        opened += usize::from(status == Some(0));
    }
    assert!(opened > 0);
}

#[test]
fn other_files_are_called_what_they_are() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("core");
    for (content, message) in [
        (&b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x04\0\x3e\0"[..], "core file of a CPU process"),
        (b"========= COMPUTE-SANITIZER\n", "--xml --save"),
        (b"method,gputime\nk,1\n", "not a core dump"),
    ] {
        std::fs::write(&path, content).unwrap();
        let output = warpglass(&[&"crash", &path]);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(message), "{said}");
    }
}

#[test]
fn a_sanitizers_like_errors_are_grouped() {
    let place = |line| format!("<where><func>blur&lt;3&gt;</func><path>/src/blur.cu</path><line>{line}</line></where>");
    let read = |thread, line| {
        format!(
            "<record><kind>Precise</kind><who><threadIdx><x>{thread}</x><y>1</y><z>0</z></threadIdx>\
             <blockIdx><x>2</x><y>0</y><z>0</z></blockIdx></who>\
             <what><text>Invalid __shared__ read of size 4 bytes</text></what>{}</record>",
            place(line)
        )
    };
    let call = "<record><kind>Api</kind><what><text>Program hit cudaErrorUnknown</text></what></record>".to_owned();
    let race = format!(
        "<record><what><text>Race condition</text><source><direction>Write</direction>{}</source>\
         <destination><direction>Read</direction>{}<count>256</count></destination></what></record>",
        place(3),
        place(4)
    );
    let records = [call, read(5, 8), read(6, 9), read(7, 8), race].concat();
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("report.xml");
    std::fs::write(&path, format!("<ComputeSanitizerOutput>{records}<record><kind>Prec")).unwrap();
    let answer = json(&[&"crash", &path]);
    let groups = answer["faults"].as_array().unwrap().iter().map(|it| json!([it["line"], it["count"], it["thread"]]));
    assert_eq!(groups.collect::<Value>(), json!([[8, 2, [5, 1, 0]], [9, 1, [6, 1, 0]], [3, 1, null], [null, 1, null]]));
    assert_eq!(answer["faults"][0]["kernel"], "blur<3>");
    assert_eq!(
        answer["faults"][2]["notes"][0],
        "The write at blur.cu:3 races with the read at blur.cu:4 (256 hazards)."
    );
    assert!(answer["warnings"][0].as_str().unwrap().contains("cut short"));
}
