//! What to do about idle time. It never proposes what the file shows to have been done.

use super::context::{RuleContext, Tally};
use crate::analysis::execution::{Activity, Culprit, Dialect};
use crate::base::Nanos;
use crate::model::{Kind, Place, PlaceId, Site};

const LOADER_WORDS: [&str; 6] = ["dataloader", "load_batch", "next_batch", "get_batch", "__next__", "__getitem__"];
const COMMUNICATION_WORDS: [&str; 8] =
    ["gloo", "nccl", "mpi_", "all_reduce", "allreduce", "c10d", "all_gather", "broadcast"];
const WAITING_WORDS: [&str; 10] =
    ["pthread_cond", "pthread_join", "pthread_mutex", "futex", "sem_", "poll", "select", "acquire", "recv", "wait"];
const COMPILER_WORDS: [&str; 7] =
    ["dynamo_timed", "compile_inner", "compile_fx", "backend_compile", "nvrtc", "hiprtc", "autotun"];

/// What holds for most of the idle time of one cause.
pub struct Circumstances<'a> {
    /// `None` if the host was not late.
    pub culprit: Option<Culprit>,
    pub activity: Option<Activity>,
    /// The innermost event, if it is not the culprit.
    pub inner: Option<&'a str>,
    pub thread: Option<PlaceId>,
    pub is_stall: bool,
    /// Whether it is one gap, before the first launch of a library's kernel.
    pub is_before_first_use: bool,
    pub is_before_graphs: bool,
}

pub fn for_cause(context: &RuleContext<'_>, circumstances: &Circumstances<'_>) -> String {
    let &Circumstances { culprit, activity, inner, thread, is_stall, is_before_first_use, is_before_graphs } =
        circumstances;
    let Some(culprit) = culprit else { return for_waiting_work(context, activity).to_owned() };
    let label = context.label(culprit.name());
    let is_whole_program = label == "main" || label.starts_with("<module>");
    let is_named = matches!(culprit, Culprit::Inside(_) | Culprit::Sampled(_)) && !is_whole_program;
    let name = if is_named { label } else { "that host work".to_owned() };
    let mentions = |text: &str, words: &[&str]| words.iter().any(|word| text.to_lowercase().contains(word));
    let names = format!("{name} {}", inner.unwrap_or_default());
    let advice = match activity {
        Some(Activity::Allocating) => "Allocate before the GPU work begins and reuse the memory, or use a pool.",
        Some(Activity::Copying) => "Copy asynchronously from pinned memory, so that the call returns at once.",
        Some(Activity::Synchronising) => "Queue the next work before waiting, so that the GPU has it at hand.",
        Some(Activity::OtherCall) => "Make these calls once, before the GPU work begins, and keep their results.",
        Some(Activity::Launching) if is_before_graphs => {
            "Launching the graph is itself slow. Give it fewer nodes, or launch it before the work ahead of it ends. \
             Tracing a graph's nodes adds to this time."
        }
        _ if mentions(&names, &LOADER_WORDS) => {
            "Prepare batches ahead of their use: more loader workers, prefetching, and less work for each sample."
        }
        _ if !is_stall => for_slow_host(context, is_before_graphs),
        _ if mentions(&names, &COMMUNICATION_WORDS) => {
            "The host is communicating, or waiting for other ranks. Look for a straggler, and queue GPU work to run \
             meanwhile."
        }
        _ if mentions(&names, &COMPILER_WORDS) => {
            "Code is being compiled or tuned. Warm up with every shape first, and look for what makes it compile again."
        }
        _ if mentions(&names, &["sleep"]) => "The thread sleeps. Drop the sleep, or queue enough GPU work before it.",
        _ if mentions(inner.unwrap_or(&name), &WAITING_WORDS) => {
            "The thread waits for another thread or process. Look at what that does meanwhile, or queue enough GPU \
             work before the wait."
        }
        _ if is_before_first_use => {
            "This is the kernel's first launch, so its library may be setting itself up. Warm up before you record."
        }
        _ if thread.is_some_and(|thread| is_side_thread(context, thread)) => {
            return format!(
                "This is on a thread of its own already, but no other keeps the GPU busy meanwhile. Shorten {name}, or \
                 do not let the other work wait for it."
            );
        }
        _ => {
            let hint = if is_named { "" } else { how_to_see_more(context) };
            return format!("Shorten {name}, move it to another thread, or queue enough GPU work before it.{hint}");
        }
    };
    advice.to_owned()
}

pub fn for_slow_host(context: &RuleContext<'_>, is_before_graphs: bool) -> &'static str {
    match context.execution.dialect {
        _ if is_before_graphs => {
            "The host's work between graph launches takes longer than the graphs. Do less of it, move it into the \
             graph, or prepare the next launch while this one runs."
        }
        Dialect::PyTorch => {
            "The host prepares work more slowly than the GPU finishes it. Use larger batches, or cover this part with \
             torch.compile or a CUDA graph."
        }
        Dialect::OpenCl => {
            "The host prepares work more slowly than the GPU finishes it. Do less between launches, or make each larger."
        }
        Dialect::Cuda | Dialect::Hip => {
            "The host prepares work more slowly than the GPU finishes it. Do less between launches, make each launch \
             larger, or replay the sequence as a graph."
        }
    }
}

fn for_waiting_work(context: &RuleContext<'_>, activity: Option<Activity>) -> &'static str {
    if activity == Some(Activity::Queued) {
        "Look for what holds it back: a wait for an event or a host function on its stream, another process on this \
         GPU, work from before the recording began, or a driver that collects launches until it is flushed."
    } else if context.execution.callers(context.gpu_process).next().is_none() {
        "Record again with API calls traced, to see what the host does in these gaps."
    } else {
        "The driver or another process gave this work, or it was launched before the recording began. Look at the \
         host's threads in these gaps."
    }
}

fn how_to_see_more(context: &RuleContext<'_>) -> &'static str {
    match (context.execution.dialect, context.trace.samples.list.is_empty()) {
        (Dialect::PyTorch, _) if context.trace.events().any(|event| event.kind == Kind::Python) => "",
        (Dialect::PyTorch, _) => " A range around it, or recording with Python stacks, would show which code it is.",
        (_, true) => " A range around it (NVTX, ROCTX) or CPU sampling would show which code it is.",
        (_, false) => " A range around it (NVTX, ROCTX) would show which code it is.",
    }
}

/// Whether it is not the main thread, and another launches most of the kernels.
fn is_side_thread(context: &RuleContext<'_>, thread: PlaceId) -> bool {
    let (trace, execution) = (context.trace, context.execution);
    let is_rival = |(index, place): (usize, &Place)| {
        index != thread.index() && place.process == trace[thread].process && matches!(place.site, Site::Thread(_))
    };
    let is_only_thread = !trace.places.iter().enumerate().any(is_rival);
    if is_only_thread || trace[thread].site == Site::Thread(trace[trace[thread].process].pid) {
        return false;
    }
    let caller = |place: PlaceId| execution.autograd.waiting_for(place).unwrap_or(place);
    let calls = execution.work(context.gpu_process, Kind::Kernel).filter_map(|(_, kernel)| trace.cause(kernel));
    let launches: Tally<PlaceId> = calls.map(|call| (caller(trace[call].place), Nanos(1))).collect();
    launches.largest().is_some_and(|(main, count)| main != caller(thread) && count + count > launches.total())
}
