//! What the tests share: the corpus, the binary, and traces built by hand.

pub mod answers;
pub mod dump;
pub mod window;
pub mod written;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use warpglass::base::Progress;
use warpglass::import;
use warpglass::model::Trace;

/// The folder of real profiles beside the checkout. Without it the calling test says so and should return;
/// in CI that is a failure.
pub fn find_corpus() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    if folder.is_dir() {
        return Some(folder);
    }
    assert!(std::env::var_os("WARPGLASS_REQUIRE_CORPUS").is_none(), "the corpus is missing: {}", folder.display());
    // Not `eprintln!`, whose output the test runner hides.
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("skipped {test}: ../shared/corpus is not here\n").as_bytes()).unwrap();
    None
}

/// The path of a corpus file, or a return from the test if there is no corpus.
#[macro_export]
macro_rules! corpus {
    ($path:expr) => {
        match $crate::support::find_corpus() {
            Some(folder) => folder.join($path),
            None => return,
        }
    };
}

pub fn try_load(paths: &[&Path]) -> Result<Trace, import::Error> {
    let paths: Vec<PathBuf> = paths.iter().map(|path| path.to_path_buf()).collect();
    import::load(&paths, &import::Options::default(), &Progress::default())
}

pub fn load(path: &Path) -> Trace {
    try_load(&[path]).unwrap_or_else(|error| panic!("{error}"))
}

/// Runs the real binary: `warpglass(&[&"summary", &path])`.
pub fn warpglass(arguments: &[&dyn AsRef<OsStr>]) -> Output {
    // Whatever nsys this machine has is not run.
    Command::new(env!("CARGO_BIN_EXE_warpglass")).env("WARPGLASS_NSYS", "").args(arguments).output().unwrap()
}

/// What a command prints with `--json`. It must succeed.
pub fn json(arguments: &[&dyn AsRef<OsStr>]) -> serde_json::Value {
    let output = warpglass(&[arguments, &[&"--json"]].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
