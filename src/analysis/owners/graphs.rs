//! Matches the kernels of a graph's replay to the calls that its capture recorded.
//!
//! No number links the two. Where captured calls name their kernels, a replay matches the captures with the same
//! kernels. Elsewhere it matches those of its process with as many kernels, in order, if it ran on one stream. Where
//! several captures match, a kernel gets only what they agree on.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::contexts::{Context, Contexts};
use crate::base::{Cancelled, Progress};
use crate::model::{EventId, Kind, LAUNCHED_KERNEL, NameId, PlaceId, Trace, Value, demangle};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Call {
    BeginCapture,
    EndCapture,
    LaunchKernel,
    LaunchGraph,
    Other,
}

impl Call {
    fn of(name: &str) -> Self {
        match name {
            _ if name.contains("StreamBeginCapture") => Self::BeginCapture,
            _ if name.contains("StreamEndCapture") => Self::EndCapture,
            _ if name.contains("GraphLaunch") => Self::LaunchGraph,
            _ if name.contains("Launch") && name.contains("Kernel") => Self::LaunchKernel,
            _ => Self::Other,
        }
    }
}

/// What a capture and its replays have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Signature {
    /// A hash of the kernels' names, whatever their order.
    Kernels(u64),
    Count {
        pid: u64,
        kernels: usize,
    },
}

/// A captured call or a replayed kernel. Sorted by name, then by time, those of a capture and its replay line up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    name_hash: Option<u64>,
    id: EventId,
}

#[derive(Debug, Default)]
pub struct Replays {
    nodes: Vec<Context>,
    /// Each matched kernel with its position in `nodes`, sorted.
    kernels: Vec<(EventId, u32)>,
}

impl Replays {
    pub fn of(trace: &Trace, contexts: &Contexts, progress: &Progress) -> Result<Self, Cancelled> {
        let mut replays = Self::default();
        let calls: Vec<Call> = trace.names.ids().map(|name| Call::of(&trace[name])).collect();
        if !calls.contains(&Call::BeginCapture) {
            return Ok(replays);
        }
        let mut starts = HashMap::<Signature, usize>::default();
        for mut capture in captures(trace, &calls, progress)? {
            let signature = sort_and_sign(trace, &mut capture);
            let start = *starts.entry(signature).or_insert(replays.nodes.len());
            for (position, node) in (start..).zip(capture) {
                let context = contexts.get(trace, node.id);
                match replays.nodes.get_mut(position) {
                    Some(known) => *known = agreed(trace, *known, context),
                    None => replays.nodes.push(context),
                }
            }
        }
        let mut hashes = HashMap::<NameId, u64>::default();
        for launch in trace.select(|event| calls[event.name.index()] == Call::LaunchGraph) {
            progress.check()?;
            let kernels = trace.effects(launch).iter().filter(|&&id| trace[id].kind == Kind::Kernel);
            let mut hash = |name: NameId| *hashes.entry(name).or_insert_with(|| hash_name(&trace[name]));
            let mut nodes: Vec<Node> = kernels.map(|&id| Node { name_hash: Some(hash(trace[id].name)), id }).collect();
            let mut start = starts.get(&sort_and_sign(trace, &mut nodes));
            if start.is_none() && nodes.windows(2).all(|two| trace[two[0].id].place == trace[two[1].id].place) {
                for node in &mut nodes {
                    node.name_hash = None;
                }
                start = starts.get(&sort_and_sign(trace, &mut nodes));
            }
            if let Some(&start) = start {
                replays.kernels.extend(nodes.iter().map(|node| node.id).zip(start as u32..));
            }
        }
        replays.kernels.sort_unstable();
        Ok(replays)
    }

    /// What a kernel's call lay in when it was captured.
    pub fn captured(&self, kernel: EventId) -> Option<Context> {
        let at = self.kernels.binary_search_by_key(&kernel, |pair| pair.0).ok()?;
        Some(self.nodes[self.kernels[at].1 as usize])
    }
}

/// A captured call is one that launches nothing while its process captures. The autograd thread's calls count too.
fn captures(trace: &Trace, calls: &[Call], progress: &Progress) -> Result<Vec<Vec<Node>>, Cancelled> {
    let mut open: Vec<Vec<(PlaceId, Vec<Node>)>> = vec![Vec::new(); trace.processes.len()];
    let mut closed = Vec::new();
    for id in trace.select(|event| event.kind == Kind::Api && calls[event.name.index()] != Call::Other) {
        progress.check()?;
        let event = &trace[id];
        let call = calls[event.name.index()];
        // The driver's call inside the runtime's repeats it.
        if event.parent.is_some_and(|parent| calls[trace[parent].name.index()] == call) {
            continue;
        }
        let open = &mut open[trace[event.place].process.index()];
        let own = open.iter().position(|capture| capture.0 == event.place);
        match (call, own) {
            (Call::BeginCapture, Some(own)) => open[own].1.clear(),
            (Call::BeginCapture, None) => open.push((event.place, Vec::new())),
            (Call::EndCapture, Some(own)) => closed.push(open.remove(own).1),
            (Call::LaunchKernel, _) if !open.is_empty() && trace.effects(id).is_empty() => {
                let name_hash = match trace.field(event, LAUNCHED_KERNEL) {
                    Some(Value::Text(name)) => Some(hash_name(&demangle(name))),
                    _ => None,
                };
                open[own.unwrap_or(0)].1.push(Node { name_hash, id });
            }
            _ => {}
        }
    }
    closed.retain(|capture| !capture.is_empty());
    Ok(closed)
}

fn hash_name(name: &str) -> u64 {
    FixedState::default().hash_one(name)
}

fn sort_and_sign(trace: &Trace, nodes: &mut [Node]) -> Signature {
    let sum = nodes.iter().try_fold(0u64, |sum, node| Some(sum.wrapping_add(node.name_hash?)));
    if let Some(sum) = sum {
        nodes.sort_unstable();
        return Signature::Kernels(sum);
    }
    nodes.sort_unstable_by_key(|node| node.id);
    let pid = nodes.first().map_or(0, |node| trace[trace[trace[node.id].place].process].pid);
    Signature::Count { pid, kernels: nodes.len() }
}

fn agreed(trace: &Trace, a: Context, b: Context) -> Context {
    let name = |operator: Option<EventId>| operator.map(|id| trace[id].name);
    let operator = |a, b| if name(a) == name(b) { a } else { None };
    Context {
        operator: operator(a.operator, b.operator),
        called: operator(a.called, b.called),
        forward: operator(a.forward, b.forward),
        range: None,
        module: if a.module == b.module { a.module } else { 0 },
        line: if a.line == b.line { a.line } else { 0 },
        is_backward: a.is_backward && b.is_backward,
    }
}
