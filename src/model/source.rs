//! The files that a trace came from.

use std::path::PathBuf;
use std::sync::Arc;

use super::crash::Crash;
use super::{CommandLine, Environment, Nanos};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(pub u32);

impl SourceId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a file's times are good for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    /// They are the program's own.
    #[default]
    Real,
    /// Start times are real, but kernels were serialised or replayed to collect counters.
    CounterRun,
    /// The file has durations only. Its events lie end to end, and their start times mean nothing.
    Untimed,
}

#[derive(Clone, Debug, Default)]
pub struct Source {
    pub path: PathBuf,
    /// The id in the table of formats.
    pub format: &'static str,
    /// The profiler and its version, such as `Nsight Systems 2025.3`.
    pub profiler: String,
    pub timing: Timing,
    /// Added to the file's times to put them on the clock that all files of a run share.
    pub clock_offset: Nanos,
    /// The part of `clock_offset` that the user asked for.
    pub manual_offset: Nanos,
    /// The file's rank in a distributed job.
    pub rank: Option<u32>,
    /// Facts about the recording, ready to show, such as `Driver`. Never a command line or an environment.
    pub properties: Vec<(String, String)>,
    /// What the profiler launched.
    pub command: Option<CommandLine>,
    pub environment: Environment,
    pub parts: Option<Parts>,
    /// What it says of a crash, if it is a core dump or a sanitizer's report.
    pub crash: Option<Arc<Crash>>,
    /// Files beside it that belong to it. Given with it or found in its folder, they are not read a second time.
    pub companions: Vec<PathBuf>,
}

/// The recordings of a file that can hold several, such as a project's sessions.
#[derive(Clone, Debug)]
pub struct Parts {
    pub file: PathBuf,
    pub names: Vec<String>,
    /// The one that was read.
    pub chosen: usize,
}

impl Parts {
    /// The path that opens the recording of this name.
    pub fn path_of(&self, name: &str) -> PathBuf {
        let mut path = self.file.clone().into_os_string();
        path.push(format!("#{name}"));
        path.into()
    }
}

impl Source {
    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or(self.path.as_os_str()).to_string_lossy().into_owned()
    }
}
