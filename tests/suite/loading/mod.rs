//! Several files as one run: folders, duplicates, ranks with their cycles, and different runs.

mod duplicates;
mod folders;
mod property;
mod ranks;
mod runs;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use warpglass::model::{Kind, Trace};

use crate::support::written::total;

/// A PyTorch trace in which each step launches a product of 2 ms and an all-reduce.
#[derive(Clone, Copy)]
struct Recorded {
    rank: Option<u32>,
    pid: u32,
    start_us: u64,
    first_correlation: u64,
    steps: u64,
    /// How long after the product the rank enters each all-reduce, all of which end 6 ms after the product.
    late_us: u64,
}

const RANK_0: Recorded =
    Recorded { rank: Some(0), pid: 100, start_us: 1000, first_correlation: 1, steps: 10, late_us: 0 };
const RANK_1: Recorded = Recorded { rank: Some(1), pid: 101, late_us: 5000, ..RANK_0 };

impl Recorded {
    fn json(self) -> String {
        let Self { pid, late_us, .. } = self;
        let mut events = Vec::new();
        for step in 0..self.steps {
            let start = self.start_us + step * 8000;
            let kernels = [("gemm", start, 2000), ("ncclDevKernel_AllReduce", start + 2000 + late_us, 6000 - late_us)];
            for ((name, start, duration), id) in kernels.into_iter().zip(self.first_correlation + 2 * step..) {
                let (call, args) = (start - 10, format!(r#""args":{{"device":0,"stream":7,"correlation":{id}}}"#));
                events.push(format!(
                    r#"{{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":{pid},"tid":{pid},"ts":{call},"dur":5,{args}}},
{{"ph":"X","cat":"kernel","name":"{name}","pid":0,"tid":7,"ts":{start},"dur":{duration},{args}}}"#
                ));
            }
        }
        let job = self.rank.map(|rank| format!(r#""distributedInfo":{{"rank":{rank}}},"#)).unwrap_or_default();
        format!(
            r#"{{"schemaVersion":1,"baseTimeNanoseconds":1790000000000000000,{job}"traceEvents":[{}]}}"#,
            events.join(",\n")
        )
    }

    fn later(self, seconds: u64) -> Self {
        Self { start_us: self.start_us + seconds * 1_000_000, ..self }
    }

    fn next_cycle(self) -> Self {
        Self { first_correlation: self.first_correlation + 1000, ..self.later(10) }
    }

    fn without_rank(self) -> Self {
        Self { rank: None, ..self }
    }
}

fn put(folder: &Path, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

fn folder_of(files: &[(&str, Recorded)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, recorded) in files {
        put(folder.path(), name, recorded.json());
    }
    folder
}

fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats").join(name)).unwrap()
}

fn kernels(trace: &Trace) -> u64 {
    total(trace, Kind::Kernel).0
}

/// The messages of the warnings with this id.
fn messages(trace: &Trace, id: &str) -> Vec<String> {
    trace.warnings().into_iter().filter(|warning| warning.id.as_ref() == id).map(|warning| warning.message).collect()
}
