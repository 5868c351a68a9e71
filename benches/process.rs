//! Times whole processes, in turn, so that a machine that drifts affects all of them alike.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::median;

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub seconds: f64,
    pub peak_megabytes: f64,
}

/// A program and its arguments.
pub type Words = Vec<OsString>;

pub fn words(program: impl Into<OsString>, arguments: &[&str], file: &Path) -> Words {
    [program.into()].into_iter().chain(arguments.iter().map(OsString::from)).chain([file.into()]).collect()
}

pub fn warpglass(arguments: &[&str], file: &Path) -> Words {
    words(env!("CARGO_BIN_EXE_warpglass"), arguments, file)
}

pub fn summary(file: &Path) -> Words {
    warpglass(&["summary"], file)
}

pub fn with_heap_cap(megabytes: u64, command: Words) -> Words {
    let script = format!("ulimit -d {} && exec \"$@\"", megabytes * 1_000_000 / 1024);
    ["sh", "-c", &script, "sh"].map(OsString::from).into_iter().chain(command).collect()
}

/// One of this program's own tasks.
pub fn task(name: &str, file: &Path) -> Words {
    words(std::env::current_exe().unwrap(), &[name], file)
}

pub fn is_on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

/// The median cost of each command over `rounds` rounds, each time with the cache empty.
pub fn measure(commands: &[Words], rounds: usize) -> Vec<Cost> {
    let rounds: Vec<Vec<Cost>> = (0..rounds).map(|_| commands.iter().map(|words| cold(words).0).collect()).collect();
    (0..commands.len()).map(|command| middle(rounds.iter().map(|round| round[command]))).collect()
}

/// The median cost with the cache empty, and with what that left in it.
pub fn measure_twice(words: &Words, rounds: usize) -> [Cost; 2] {
    let rounds: Vec<[Cost; 2]> = (0..rounds).map(|_| [cold(words).0, warm(words).0]).collect();
    [0, 1].map(|turn| middle(rounds.iter().map(|round| round[turn])))
}

fn middle(costs: impl Iterator<Item = Cost>) -> Cost {
    let (seconds, peaks) = costs.map(|cost| (cost.seconds, cost.peak_megabytes)).unzip();
    Cost { seconds: median(seconds), peak_megabytes: median(peaks) }
}

fn cache_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

pub fn empty_cache() {
    let _ = std::fs::remove_dir_all(cache_folder());
}

/// Makes the next reader get a file from the disk. Only Linux lets a user do that.
pub fn drop_from_memory(file: &Path) {
    let file = std::fs::File::open(file).unwrap();
    file.sync_all().unwrap();
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
}

pub fn cold(words: &Words) -> (Cost, String) {
    empty_cache();
    warm(words)
}

/// What a command costs, and what it prints.
pub fn warm(words: &Words) -> (Cost, String) {
    let (flag, bytes_per_unit) = if cfg!(target_os = "macos") { ("-l", 1.0) } else { ("-v", 1024.0) };
    let began = Instant::now();
    let output = Command::new("/usr/bin/time")
        .arg(flag)
        .args(words)
        .env("WARPGLASS_CACHE_DIR", cache_folder())
        .output()
        .expect("/usr/bin/time is needed");
    let (seconds, report) = (began.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{words:?} failed: {report}");
    let line = report.lines().find(|line| line.contains("aximum resident set size")).unwrap();
    let peak: f64 = line.split_whitespace().find_map(|word| word.parse().ok()).unwrap();
    (
        Cost { seconds, peak_megabytes: peak * bytes_per_unit / 1e6 },
        String::from_utf8_lossy(&output.stdout).into_owned(),
    )
}
