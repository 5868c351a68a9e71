//! Writes small runs by hand. All times are microseconds.

use warpglass::analysis::findings::{Diagnosis, Finding, Rule};
use warpglass::analysis::run::Scope;
use warpglass::base::Nanos;
use warpglass::model::{Builder, Detail, Direction, Kind, Launch, Memory, Record, SourceId, Trace, Transfer};

use crate::support::whole;

pub fn us(microseconds: i64) -> Nanos {
    Nanos(microseconds * 1000)
}

pub fn transfer(direction: Direction, host: Memory, bytes: u64) -> Transfer {
    let (from, to) = if direction == Direction::HostToDevice { (host, Memory::Device) } else { (Memory::Device, host) };
    Transfer { bytes: Some(bytes), direction, from, to }
}

/// What is added goes to the current process, thread and stream, on a GPU like a V100.
pub struct Script {
    pub builder: Builder,
    pub pid: u64,
    pub thread: u64,
    pub stream: u64,
    pub shape: Launch,
    correlation: u32,
}

impl Script {
    pub fn new() -> Self {
        let mut builder = Builder::new(SourceId(0));
        let id = builder.device(0);
        let device = builder.device_mut(id);
        (device.compute_capability, device.multiprocessors) = (Some((7, 0)), Some(80));
        let shape =
            Launch { grid: [4096, 1, 1], block: [256, 1, 1], registers_per_thread: Some(32), ..Launch::default() };
        Self { builder, pid: 1, thread: 1, stream: 7, shape, correlation: 0 }
    }

    fn host_record(&mut self, kind: Kind, name: &str) -> Record {
        Record::new(kind, self.builder.name(name), self.builder.thread(self.pid, self.thread))
    }

    pub fn host(&mut self, kind: Kind, name: &str, [start, end]: [i64; 2]) -> &mut Self {
        let record = self.host_record(kind, name);
        self.builder.push(record, us(start), us(end));
        self
    }

    /// The cause of the GPU events that are added next.
    pub fn call(&mut self, name: &str, times: [i64; 2]) -> &mut Self {
        self.call_with(name, times, Detail::None)
    }

    pub fn call_with(&mut self, name: &str, [start, end]: [i64; 2], detail: Detail) -> &mut Self {
        self.correlation += 1;
        let (detail, correlation) = (self.builder.detail(detail), self.correlation);
        let record = Record { detail, correlation, ..self.host_record(Kind::Api, name) };
        self.builder.push(record, us(start), us(end));
        self
    }

    pub fn gpu_record(&mut self, kind: Kind, name: &str, detail: Detail) -> Record {
        let place = self.builder.gpu(self.pid, 0, Some(self.stream));
        let (detail, correlation) = (self.builder.detail(detail), self.correlation);
        Record { detail, correlation, ..Record::new(kind, self.builder.name(name), place) }
    }

    pub fn gpu(&mut self, kind: Kind, name: &str, [start, end]: [i64; 2], detail: Detail) -> &mut Self {
        let record = self.gpu_record(kind, name, detail);
        self.builder.push(record, us(start), us(end));
        self
    }

    pub fn kernel(&mut self, name: &str, times: [i64; 2]) -> &mut Self {
        self.gpu(Kind::Kernel, name, times, Detail::Launch(self.shape))
    }

    pub fn copy(&mut self, transfer: Transfer, times: [i64; 2]) -> &mut Self {
        self.gpu(Kind::Memcpy, transfer.copy_name(), times, Detail::Transfer(transfer))
    }

    /// A call of 5 µs, made at `called`, and its kernel.
    pub fn launch(&mut self, name: &str, called: i64, times: [i64; 2]) -> &mut Self {
        self.call("cudaLaunchKernel", [called, called + 5]).kernel(name, times)
    }

    pub fn trace(self) -> Trace {
        Trace::from_builders(vec![self.builder]).unwrap()
    }

    pub fn diagnose(self) -> Diagnosis {
        diagnose(&whole(self.trace()))
    }

    pub fn findings(self, rule: Rule) -> Vec<Finding> {
        self.diagnose().findings.into_iter().filter(|finding| finding.rule == rule).collect()
    }

    /// The one finding of this rule.
    #[track_caller]
    pub fn only(self, rule: Rule) -> Finding {
        let mut findings = self.findings(rule);
        assert_eq!(findings.len(), 1, "{findings:#?}");
        findings.remove(0)
    }

    #[track_caller]
    pub fn assert_silent(self, rule: Rule) {
        assert_eq!(self.findings(rule), []);
    }
}

pub fn diagnose(scope: &Scope) -> Diagnosis {
    Diagnosis::clone(&scope.get().unwrap())
}
