//! Edges between threads: to and from PyTorch's autograd threads, and to a thread that another has woken, also from another rank.

use super::{Basis, Dependencies, EdgeKind, NodeKind};
use crate::analysis::owners::autograd::AutogradThreads;
use crate::analysis::ranks::collectives::Collectives;
use crate::base::{Nanos, Span, sort};
use crate::model::{EventId, Kind, PlaceId, ProcessId, Trace};

/// A thread that does nothing for this long, while another works and then falls silent, was handed its work.
const DORMANT: Nanos = Nanos(1_000_000);
/// The system calls in which one thread waits for another.
const THREAD_WAITS: [&str; 6] =
    ["pthread_join", "pthread_cond_wait", "pthread_mutex_lock", "pthread_barrier_wait", "sem_wait", "futex"];

#[derive(Clone, Copy)]
struct Sleep {
    span: Span,
    /// Whether the thread was waiting for another, or did not exist, and was not just silent.
    is_certain: bool,
}

#[derive(Clone, Default)]
struct Thread {
    /// The end of its events so far.
    reach: Option<Nanos>,
    /// Its latest since its last node.
    sleep: Option<Sleep>,
    last_call: Option<EventId>,
    /// The latest call of an autograd thread that works for it.
    backward: Option<EventId>,
    /// One that only copies, communicates and waits is a helper, which works when it is told to.
    launches_kernels: bool,
}

pub struct HandOvers<'a> {
    trace: &'a Trace,
    autograd: &'a AutogradThreads,
    threads: Vec<Thread>,
    /// For each process, its threads that have nodes.
    callers: Vec<Vec<PlaceId>>,
    /// Each first call after a sleep.
    woken: Vec<(EventId, Sleep)>,
}

impl<'a> HandOvers<'a> {
    pub fn new(trace: &'a Trace, autograd: &'a AutogradThreads) -> Self {
        let (threads, callers) = (vec![Thread::default(); trace.places.len()], vec![Vec::new(); trace.processes.len()]);
        Self { trace, autograd, threads, callers, woken: Vec::new() }
    }

    /// Takes every event of a thread, by start.
    #[inline]
    pub fn see(&mut self, id: EventId) {
        let (trace, event) = (self.trace, &self.trace[id]);
        let thread = &mut self.threads[event.place.index()];
        let is_in_call = || event.parent.is_some_and(|parent| trace[parent].kind == Kind::Api);
        if event.kind == Kind::Os && THREAD_WAITS.contains(&&trace[event.name]) && !is_in_call() {
            thread.sleep = Some(Sleep { span: event.span(), is_certain: true });
        } else if thread.reach.is_none_or(|reach| event.start - reach >= DORMANT) {
            let span = Span::new(thread.reach.unwrap_or_default(), event.start);
            thread.sleep = Some(Sleep { span, is_certain: thread.reach.is_none() });
        }
        thread.reach = thread.reach.max(Some(event.end()));
    }

    /// Takes every call that is a node, with the one before it on its thread.
    #[inline]
    pub fn add_call(&mut self, graph: &mut Dependencies, call: EventId, previous: Option<EventId>) {
        let (trace, event) = (self.trace, &self.trace[call]);
        let waiting = self.autograd.waiting_at(event.place, event.start);
        let partner = match waiting {
            Some(waiting) => {
                let waiting = &mut self.threads[waiting.index()];
                waiting.backward = Some(call);
                waiting.last_call
            }
            None => self.threads[event.place.index()].backward.take(),
        };
        let partner = partner.filter(|&other| Some(other) > previous && trace[other].end() <= event.start);
        let thread = &mut self.threads[event.place.index()];
        match (partner, thread.sleep.take()) {
            (Some(other), _) => graph.add_edge(other, call, EdgeKind::HandOver, Basis::Stated),
            (None, Some(sleep)) if sleep.span.end <= event.start => self.woken.push((call, sleep)),
            _ => {}
        }
        thread.last_call = Some(call);
        if previous.is_none() {
            self.callers[trace[event.place].process.index()].push(event.place);
        }
    }

    pub fn launches_kernels(&mut self, thread: PlaceId) {
        self.threads[thread.index()].launches_kernels = true;
    }

    /// The rank that a sleeping thread waited for, where only ranges tell of the collective.
    fn late_rank(&self, collectives: &Collectives, process: ProcessId, sleep: Span) -> Option<ProcessId> {
        let trace = self.trace;
        let process_of = |id: EventId| trace[trace[id].place].process;
        let arrived = collectives.all.partition_point(|it| trace[it.last()].start <= sleep.end);
        let latest = collectives.all[..arrived].last().filter(|it| trace[it.last()].start > sleep.start)?;
        let waits = |&id: &EventId| process_of(id) == process && trace[id].end() >= sleep.end;
        (collectives.has_stand_ins && latest.events[1..].iter().any(waits)).then(|| process_of(latest.last()))
    }

    /// For each thread its calls by start, and for each process its calls by end, where a thread can be woken at all.
    fn calls(&self, graph: &Dependencies, collectives: &Collectives) -> [Vec<Vec<EventId>>; 2] {
        let trace = self.trace;
        let can_wake = |threads: &Vec<PlaceId>| threads.len() > 1 || collectives.has_stand_ins;
        let mut of_threads = vec![Vec::new(); self.threads.len()];
        if self.callers.iter().any(can_wake) {
            for (call, _) in graph.nodes().filter(|&(_, kind)| kind != NodeKind::Work) {
                of_threads[trace[call].place.index()].push(call);
            }
        }
        let by_end = |threads: &Vec<PlaceId>| {
            let wakers = threads.iter().filter(|_| can_wake(threads));
            let mut calls: Vec<EventId> = wakers.flat_map(|thread| &of_threads[thread.index()]).copied().collect();
            sort::nearly_sorted(&mut calls, |&call| (trace[call].end(), call));
            calls
        };
        let of_processes = self.callers.iter().map(by_end).collect();
        [of_threads, of_processes]
    }

    pub fn finish(self, graph: &mut Dependencies, collectives: &Collectives) {
        let (trace, [of_threads, ended]) = (self.trace, self.calls(graph, collectives));
        for &(call, Sleep { span, is_certain }) in &self.woken {
            let own = trace[call].place;
            let late_rank = self.late_rank(collectives, trace[own].process, span);
            let last_of = |process: ProcessId| {
                let calls = &ended[process.index()];
                let done = calls[..calls.partition_point(|&call| trace[call].end() <= span.end)].iter().rev();
                let mut meanwhile =
                    done.map(|&call| (trace[call].end(), call)).take_while(|&(end, _)| end > span.start);
                meanwhile.find(|&(_, call)| trace[call].place != own)
            };
            let Some((told, waker)) = [trace[own].process].into_iter().chain(late_rank).filter_map(last_of).max()
            else {
                continue;
            };
            let calls = &of_threads[trace[waker].place.index()];
            let resumes =
                calls.get(calls.partition_point(|&call| call <= waker)).map_or(Nanos::MAX, |&call| trace[call].start);
            let is_told = !self.threads[own.index()].launches_kernels && span.end - told < DORMANT;
            if is_certain || is_told || late_rank.is_some() || resumes - span.end >= DORMANT {
                graph.add_edge(waker, call, EdgeKind::HandOver, Basis::Inferred);
            }
        }
    }
}
