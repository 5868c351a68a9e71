//! The log file: what was opened, how the window started, and each panic. From Finder there is no terminal to read.

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::platform;

/// A log that has grown past this is set aside at the next start, in place of the one before it.
const LARGEST_BYTES: u64 = 1 << 20;

pub fn path() -> PathBuf {
    platform::log_folder().join("warpglass.log")
}

pub fn start() {
    let path = path();
    if fs::metadata(&path).is_ok_and(|file| file.len() > LARGEST_BYTES) {
        let _ = fs::rename(&path, path.with_extension("old.log"));
    }
    let (version, os, arch) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    write(format_args!("Warpglass {version} for {os} on {arch} started as process {}", std::process::id()));
}

/// Adds an entry, after the time in seconds since 1970. The app works as well without a log, so failure is ignored.
pub fn write(entry: impl Display) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let _ = append(&path(), &format!("{:.3} {entry}\n", now.as_secs_f64()));
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())
}
