//! The log file: what was opened, how the window started, and each panic. From Finder there is no terminal to read.

use std::env::consts::{ARCH, OS};
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use log::{LevelFilter, Log, Metadata, Record};

use crate::base::fs::folders;

/// A log that has grown past this is set aside at the next start, in place of the one before it.
const MAX_BYTES: u64 = 1 << 20;

pub fn path() -> PathBuf {
    folders::logs().join("warpglass.log")
}

/// Sends this program's `log` entries to the file from now on.
pub fn start() {
    let path = path();
    if fs::metadata(&path).is_ok_and(|file| file.len() > MAX_BYTES) {
        let _ = fs::rename(&path, path.with_extension("old.log"));
    }
    if log::set_logger(&LogFile).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
    let version = env!("CARGO_PKG_VERSION");
    log::info!("Warpglass {version} for {OS} on {ARCH} started as process {}", std::process::id());
}

struct LogFile;

impl Log for LogFile {
    /// The graphics libraries can log in every frame, which would fill the disk.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    /// Adds an entry, after the time in seconds since 1970. The app works as well without a log, so failure is ignored.
    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            let _ = append(
                &path(),
                &format!(
                    "{:.3} {}
",
                    now.as_secs_f64(),
                    record.args()
                ),
            );
        }
    }

    fn flush(&self) {}
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())
}
