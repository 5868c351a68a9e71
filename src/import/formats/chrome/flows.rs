//! Joins the steps of each flow to arrows, once all are known.

use super::chunk::Chunk;
use super::dialect::Dialect;
use super::entry::{Entry, Row};
use super::faults::Fault;
use super::values;
use crate::base::{Nanos, Span};
use crate::model::{Binding, FlowEnd};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Start,
    Step,
    Finish,
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    flow: u64,
    time: Nanos,
    stage: Stage,
    binding: Binding,
    row: Row,
    byte: u64,
}

/// An `s`, `t` or `f` event.
pub fn point(entry: &Entry<'_>, time: Nanos) -> Point {
    let (stage, binding) = match entry.phase.raw {
        "s" => (Stage::Start, Binding::Around),
        "t" => (Stage::Step, Binding::Around),
        _ if entry.other("bp").raw == "e" => (Stage::Finish, Binding::Around),
        _ => (Stage::Finish, Binding::Next),
    };
    let flow = values::key((entry.category.raw, entry.name.raw, entry.other("id").or(entry.other("id2")).raw));
    Point { flow, time, stage, binding, row: entry.row(), byte: entry.byte }
}

/// The step of a flow that a slice is itself, by `bind_id`.
pub fn bound(entry: &Entry<'_>, span: Span) -> Option<Point> {
    let id = Some(entry.other("bind_id")).filter(|id| !id.is_missing())?;
    let stage = match ["flow_in", "flow_out"].map(|key| entry.other(key).raw == "true") {
        [false, false] => return None,
        [false, true] => Stage::Start,
        [true, true] => Stage::Step,
        [true, false] => Stage::Finish,
    };
    let (flow, binding) = (values::key(id.raw), Binding::Next);
    Some(Point { flow, time: span.start, stage, binding, row: entry.row(), byte: entry.byte })
}

pub fn join(chunk: &mut Chunk<'_>) {
    let mut points = std::mem::take(&mut chunk.flow_points);
    points.sort_unstable_by_key(|point| (point.flow, point.time, point.stage, point.byte));
    // An id is used again once its flow is over.
    for flow in points.chunk_by(|a, b| a.flow == b.flow && a.stage != Stage::Finish && b.stage != Stage::Start) {
        // PyTorch's recording cuts through the flows of its first and last step.
        if flow.len() == 1 && chunk.context.dialect != Dialect::Kineto {
            chunk.faults.add(Fault::LooseFlow, flow[0].byte);
        }
        for two in flow.windows(2) {
            // Where rocprof's GPU clock runs early, it moves the start to the end, and so into some other call.
            if chunk.context.dialect == Dialect::Rocprof && two[0].time == two[1].time {
                continue;
            }
            match end(chunk, &two[0]).zip(end(chunk, &two[1])) {
                Some((from, to)) => chunk.builder.push_flow(from, to),
                None => chunk.faults.add(Fault::LooseFlow, two[0].byte),
            }
        }
    }
}

fn end(chunk: &Chunk<'_>, point: &Point) -> Option<FlowEnd> {
    let exact = chunk.rocprof.anchors.get(&(point.row, point.time)).copied();
    exact.or_else(|| Some(FlowEnd { place: chunk.rows.place(point.row)?, time: point.time, binding: point.binding }))
}
