//! Which rank a process has, and which run a file comes from. Both are decided when the trace is built.

use super::{ProcessId, Source, Trace};

impl Trace {
    /// `None` for a process without GPU work.
    pub fn rank_of(&self, process: ProcessId) -> Option<u32> {
        let process = &self[process];
        self[process.source].gpu_ranks.get(&process.pid).copied()
    }

    /// What a process is called in a sentence: by its rank if its file states one.
    pub fn rank_label(&self, process: ProcessId) -> String {
        let stated = self[self[process].source].rank;
        match stated {
            Some(rank) if self.rank_of(process).is_none_or(|own| own == rank) => format!("Rank {rank}"),
            _ => self[process].label(),
        }
    }

    /// The files of each run, the oldest run first. Empty unless the files come from several.
    pub fn different_runs(&self) -> Vec<Vec<&Source>> {
        let mut runs: Vec<Vec<&Source>> = Vec::new();
        for source in &self.sources {
            if let Some(run) = source.run {
                runs.resize_with(runs.len().max(run + 1), Vec::new);
                runs[run].push(source);
            }
        }
        runs
    }
}
