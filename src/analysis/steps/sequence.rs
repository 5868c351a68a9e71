//! A process's launches as a sequence of symbols, in which a loop can be looked for. Shapes are no part of a symbol, as
//! they drift from step to step.

use foldhash::HashMap;

use super::launches::Launch;
use crate::analysis::kernels::class::{KernelClass, KernelClasses};
use crate::base::dense::DenseMap;
use crate::base::intern::Keyed;
use crate::base::{Cancelled, Progress};
use crate::model::{Direction, Kind, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Upload,
    Download,
    /// A memset, or a copy between or within GPUs.
    OtherCopy,
    Graph,
    Kernel(KernelClass),
}

impl Role {
    pub fn is_host_copy(self) -> bool {
        matches!(self, Self::Upload | Self::Download)
    }

    pub fn computes(self) -> bool {
        matches!(self, Self::Graph | Self::Kernel(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// Equal for equal names on one GPU.
    pub symbol: u32,
    pub role: Role,
    /// False for the later nodes of a graph, before which no step can begin.
    pub starts_call: bool,
    pub duration_ns: f32,
    /// The host's time between the previous launch and this one.
    pub pause_ns: f32,
}

pub fn of(
    trace: &Trace,
    classes: &KernelClasses,
    launches: &[Launch],
    progress: &Progress,
) -> Result<Vec<Operation>, Cancelled> {
    let (mut symbols, mut last_symbols) = (Keyed::default(), DenseMap::default());
    let mut operations = Vec::with_capacity(launches.len());
    for (position, launch) in trace.fetching(launches, |launch| launch.work).enumerate() {
        progress.check()?;
        let work = &trace[launch.work];
        let previous_call = position.checked_sub(1).map(|previous| launches[previous].call);
        let goes = |direction| trace.transfer(work).is_some_and(|transfer| transfer.direction == direction);
        let role = match work.kind {
            Kind::Kernel => Role::Kernel(classes.of_name(work.name).unwrap_or(KernelClass::Other)),
            Kind::Graph => Role::Graph,
            Kind::Memcpy if goes(Direction::HostToDevice) => Role::Upload,
            Kind::Memcpy if goes(Direction::DeviceToHost) => Role::Download,
            _ => Role::OtherCopy,
        };
        let pause = previous_call.map_or(0.0, |call| (trace[launch.call].start - trace[call].end()).as_f64());
        let device = trace.device_of(work);
        let mut symbol = || (device, symbols.intern((work.name, device), || ()));
        let last = last_symbols.get_or_insert_with(work.name.index(), &mut symbol);
        if last.0 != device {
            *last = symbol();
        }
        operations.push(Operation {
            symbol: last.1,
            role,
            starts_call: previous_call != Some(launch.call),
            duration_ns: work.duration.as_f64() as f32,
            pause_ns: pause.max(0.0) as f32,
        });
    }
    Ok(operations)
}

/// How often each symbol comes.
pub fn counts(operations: &[Operation]) -> HashMap<u32, u32> {
    let mut counts = HashMap::default();
    for run in operations.chunk_by(|a, b| a.symbol == b.symbol) {
        *counts.entry(run[0].symbol).or_default() += run.len() as u32;
    }
    counts
}

/// How many symbols are equal before the first that differ.
pub fn matching<'a>(a: impl Iterator<Item = &'a Operation>, b: impl Iterator<Item = &'a Operation>) -> usize {
    a.zip(b).take_while(|(a, b)| a.symbol == b.symbol).count()
}
