//! One pass over the host's events, which hands each one's operator, range, module and line down to those inside it.

use foldhash::HashMap;

use super::autograd::AutogradThreads;
use super::{Inherited, Line, pytorch};
use crate::base::intern::Keyed;
use crate::base::{Cancelled, Progress};
use crate::model::{
    CALL_STACK, Event, EventId, Kind, NameId, ProcessId, PythonFrame, SEQUENCE_NUMBER, Site, Trace, Value,
};

/// Modules nested deeper than this share their parent's path, which bounds the size of all paths.
const LONGEST_MODULE_PATH: usize = 1024;

/// What an event is, or lies in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub operator: Option<EventId>,
    /// The outermost operator inside the user's innermost Python frame.
    pub called: Option<EventId>,
    /// In the backward pass, what the user called to make the forward operator.
    pub forward: Option<EventId>,
    pub range: Option<EventId>,
    /// Positions in [`Contexts::modules`] and [`Contexts::lines`], from 1; 0 for none.
    pub module: u32,
    pub line: u32,
    pub is_backward: bool,
}

#[derive(Debug, Default)]
pub struct Contexts {
    /// The first is the empty one. Events that add nothing share their parent's.
    list: Vec<Context>,
    /// The position of each host event's context.
    positions: Inherited<u32>,
    /// Each outermost event of an autograd thread with the innermost event that waits for it, sorted.
    waiters: Vec<(EventId, EventId)>,
    pub modules: Vec<String>,
    pub lines: Vec<Line>,
}

impl Contexts {
    pub fn of(trace: &Trace, autograd: &AutogradThreads, progress: &Progress) -> Result<Self, Cancelled> {
        if ![Kind::Range, Kind::Operator, Kind::Python].into_iter().any(|kind| trace.has_kind(kind)) {
            return Ok(Self::default());
        }
        let mut pass = Pass {
            trace,
            contexts: Self { list: vec![Context::default()], ..Self::default() },
            latest: vec![None; trace.places.len()],
            forward: HashMap::default(),
            modules: Keyed::default(),
            lines: Keyed::default(),
            lines_of_frames: HashMap::default(),
        };
        for (id, event) in trace.iter() {
            progress.check()?;
            let is_on_thread = matches!(trace[event.place].site, Site::Thread(_));
            let position = if is_on_thread { pass.add(id, event, autograd) } else { 0 };
            pass.contexts.positions.push(trace, id, position);
        }
        pass.contexts.list.shrink_to_fit();
        Ok(Self { modules: pass.modules.values, lines: pass.lines.values, ..pass.contexts })
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline]
    pub fn get(&self, trace: &Trace, host_event: EventId) -> Context {
        self.list.get(self.positions.get(trace, host_event) as usize).copied().unwrap_or_default()
    }

    /// The event around a host event; for an outermost one of an autograd thread, the event that waits for it.
    pub fn outer(&self, trace: &Trace, host_event: EventId) -> Option<EventId> {
        trace[host_event].parent.or_else(|| {
            let found = self.waiters.binary_search_by_key(&host_event, |pair| pair.0);
            found.ok().map(|at| self.waiters[at].1)
        })
    }
}

struct Pass<'a> {
    trace: &'a Trace,
    contexts: Contexts,
    /// The last event of each thread that may still be open.
    latest: Vec<Option<EventId>>,
    /// The last operator with each sequence number, which is the one that made the backward node. Operators that are
    /// run again during the backward pass have numbers of their own, hence the flag.
    forward: HashMap<(ProcessId, bool, i64), EventId>,
    modules: Keyed<(u32, &'a str), String>,
    lines: Keyed<PythonFrame<'a>, Line>,
    lines_of_frames: HashMap<NameId, Option<u32>>,
}

impl<'a> Pass<'a> {
    fn add(&mut self, id: EventId, event: &'a Event, autograd: &AutogradThreads) -> u32 {
        let trace = self.trace;
        let waiting_thread = autograd.waiting_at(event.place, event.start);
        let mut outer = event.parent;
        if let (None, Some(thread)) = (outer, waiting_thread) {
            let latest = &mut self.latest[thread.index()];
            while let Some(ended) = latest.filter(|&open| trace[open].end() <= event.start) {
                *latest = trace[ended].parent;
            }
            outer = *latest;
            self.contexts.waiters.extend(outer.map(|waiter| (id, waiter)));
        }
        if event.kind != Kind::Overhead {
            self.latest[event.place.index()] = Some(id);
        }
        let inherited = outer.map_or(0, |outer| self.contexts.positions.get(trace, outer));
        let mut context = self.contexts.list[inherited as usize];
        if trace.is_operator(event) {
            self.enter_operator(id, event, &mut context);
        } else if event.kind == Kind::Range {
            context.range = Some(id);
            if let Some(path) = pytorch::module_of_range(&trace[event.name]) {
                context.module = self.module(0, path);
            }
        } else if event.kind == Kind::Python {
            self.enter_frame(event.name, &mut context);
        }
        if context == self.contexts.list[inherited as usize] {
            return inherited;
        }
        self.contexts.list.push(context);
        self.contexts.list.len() as u32 - 1
    }

    fn enter_operator(&mut self, id: EventId, event: &'a Event, context: &mut Context) {
        let trace = self.trace;
        let name = &trace[event.name];
        let mut sequence = None;
        for field in trace.fields(event) {
            match field {
                (SEQUENCE_NUMBER, Value::Int(number)) => sequence = Some(number),
                (CALL_STACK, Value::Text(stack)) if context.called.is_none() => {
                    context.line = stack.split(';').find_map(|frame| self.users_line(frame)).unwrap_or(context.line);
                }
                _ => {}
            }
        }
        let process = trace[event.place].process;
        if pytorch::is_backward_node(name) {
            // A node directly inside the engine's call of it is not yet inside another node.
            let is_nested = context.is_backward && context.called.is_some();
            let by_number = || self.forward.get(&(process, is_nested, sequence?)).copied();
            let by_arrow = trace.flows.origins(id).find(|&origin| origin < id && trace.is_operator(&trace[origin]));
            if let Some(forward) = by_arrow.or_else(by_number).map(|forward| self.contexts.get(trace, forward)) {
                (context.module, context.forward) = (forward.module, forward.called);
                if forward.line != 0 {
                    context.line = forward.line;
                }
            }
            context.is_backward = true;
        } else if let Some(sequence) = sequence {
            self.forward.insert((process, context.is_backward, sequence), id);
        }
        context.operator = Some(id);
        if context.called.is_none() && !pytorch::is_wrapper(name) {
            context.called = Some(id);
        }
    }

    fn enter_frame(&mut self, name: NameId, context: &mut Context) {
        let trace = self.trace;
        if let Some(module) = pytorch::module_of_frame(&trace[name]) {
            (context.module, context.forward) = (self.module(context.module, module), None);
            return;
        }
        let known = self.lines_of_frames.get(&name).copied();
        let line = known.unwrap_or_else(|| self.users_line(&trace[name]));
        if known.is_none() {
            self.lines_of_frames.insert(name, line);
        }
        if let Some(line) = line {
            context.line = line;
            (context.called, context.forward) = (None, None);
        }
    }

    fn users_line(&mut self, frame: &'a str) -> Option<u32> {
        let frame = PythonFrame::parse(frame).filter(pytorch::is_users)?;
        let line = || Line { file: frame.file.to_owned(), number: frame.line, function: frame.function.to_owned() };
        Some(self.lines.intern(frame, line) + 1)
    }

    fn module(&mut self, parent: u32, name: &'a str) -> u32 {
        let path = match parent.checked_sub(1).map(|index| &self.modules.values[index as usize]) {
            Some(path) if path.len() > LONGEST_MODULE_PATH => return parent,
            Some(path) => format!("{path}.{name}"),
            None => name.to_owned(),
        };
        self.modules.intern((parent, name), || path) + 1
    }
}
