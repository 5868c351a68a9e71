//! The few facts about a file that tell how it relates to the others of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::census::Census;
use super::finish;
use crate::base::Span;
use crate::model::{Builder, Kind, PlaceId, Process, Site, Timing};

pub struct Outline {
    pub path: PathBuf,
    pub format: &'static str,
    pub timing: Timing,
    pub stated_rank: Option<u32>,
    /// The file's extent, on the clock that the run's files share.
    pub span: Option<Span>,
    /// The numbers by which the file's name tells a rank or a machine, as in `node2_rank5.json`.
    pub numbers_in_name: Vec<u64>,
    /// Each pid that has GPU work, and the pid that the work will be given to.
    pub gpu_pids: BTreeMap<u64, u64>,
    /// The known pids with GPU work, or else those with threads.
    pub pids: BTreeSet<u64>,
    /// The least and the greatest correlation number.
    pub correlations: Option<(u32, u32)>,
    pub kernels: BTreeSet<String>,
}

impl Outline {
    pub fn of(file: &Builder, census: &Census) -> Self {
        let places = &file.places.values;
        let pids_where = |test: &dyn Fn(usize) -> bool| -> BTreeSet<u64> {
            (0..places.len()).filter(|&index| test(index)).map(|index| file.pid(places[index].process)).collect()
        };
        let is_thread = |index: usize| matches!(places[index].site, Site::Thread(_));
        let callers = pids_where(&|index| census.has_numbered_calls(PlaceId::from_index(index)) && is_thread(index));
        // As in `links`, GPU work that names no process is that of the only one that made calls.
        let owner = |pid: u64| match callers.first() {
            Some(&caller) if pid == 0 && callers.len() == 1 => caller,
            _ => pid,
        };
        let gpu_pids: BTreeMap<u64, u64> = pids_where(&|index| census.has_gpu_work(PlaceId::from_index(index)))
            .iter()
            .map(|&it| (it, owner(it)))
            .collect();
        let is_known = |pid: &u64| (1..Process::UNNUMBERED).contains(pid);
        let mut pids: BTreeSet<u64> = gpu_pids.values().copied().filter(is_known).collect();
        if pids.is_empty() {
            pids.extend(pids_where(&is_thread).into_iter().filter(is_known));
        }
        let in_totals = file.totals.iter().filter(|total| total.kind == Kind::Kernel).map(|total| total.name);
        let kernels = census.names(Kind::Kernel).chain(in_totals);
        Self {
            path: file.source.path.clone(),
            format: file.source.format,
            timing: file.source.timing,
            stated_rank: file.source.rank,
            span: finish::extent(file, census.span).map(|span| span.shifted(file.source.clock_offset)),
            numbers_in_name: numbers_in_name(&file.source.file_name()),
            gpu_pids,
            pids,
            correlations: census.correlations,
            kernels: kernels.map(|name| file.names[name].to_owned()).collect(),
        }
    }

    /// The file's name without the extension of a compressor.
    pub fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        name.trim_end_matches(".gz").trim_end_matches(".zst").to_owned()
    }

    pub fn folder(&self) -> Option<&Path> {
        self.path.parent()
    }
}

fn numbers_in_name(name: &str) -> Vec<u64> {
    let name = name.to_lowercase();
    let mut numbers = Vec::new();
    for word in ["rank", "node"] {
        for rest in name.split(word).skip(1) {
            let digits: String =
                rest.trim_start_matches(['-', '_', '.', '=', ' ']).chars().take_while(char::is_ascii_digit).collect();
            if let Ok(number) = digits.parse() {
                numbers.push(number);
            }
        }
    }
    numbers
}

/// The result is equal for the names that a program makes from one pattern with a rank, a pid or a time.
pub fn without_digits(name: &str) -> String {
    name.chars().filter(|letter| !letter.is_ascii_digit()).collect()
}
