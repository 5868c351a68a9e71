//! `failed-call`: calls that returned an error. They are reported however little time they took.

use std::collections::BTreeMap;

use super::context::clipped;
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::{Execution, Role};
use crate::base::{Nanos, Span, units};
use crate::model::{Detail, Event, EventId, Kind, NameId, Trace};

/// "Not ready" is a poll's answer, not an error. CUDA's runtime had the first code for it until version 10.1.
const NOT_READY: [i64; 2] = [34, 600];
/// Once a kernel has faulted every call fails. Beyond this many names, they share one finding.
const MAX_NAMED: usize = 3;

pub fn check(execution: &Execution<'_>) -> Vec<Finding> {
    let trace = execution.trace;
    if !trace.has_failures() {
        return Vec::new();
    }
    // An error matters wherever it happens, so the steady steps stand for the whole run here.
    let range = if execution.is_steady { Span::ALL } else { execution.range };
    let has_failed = |call: &Event| matches!(trace[call.detail], Detail::Failed { .. }) && call.span().touches(range);
    let failed = trace.select(|event| event.kind == Kind::Api && has_failed(event));
    let failures = execution.each(&failed).filter_map(|id| match trace[trace[id].detail] {
        Detail::Failed { code } => Some((id, code)),
        _ => None,
    });
    let (mut groups, mut probes) = (Vec::<Vec<(EventId, i64)>>::new(), Vec::new());
    let (mut positions, mut last_code) = (BTreeMap::<NameId, usize>::new(), None);
    for (id, code) in failures {
        match execution.role(id) {
            Role::Poll if NOT_READY.contains(&code) => {}
            Role::ReadError if last_code == Some(code) => {}
            Role::Probe => probes.push((id, code)),
            _ => {
                let position = *positions.entry(trace[id].name).or_insert(groups.len().min(MAX_NAMED));
                groups.resize_with(groups.len().max(position + 1), Vec::new);
                groups[position].push((id, code));
            }
        }
        last_code = Some(code);
    }
    groups.iter().chain([&probes]).filter_map(|failures| finding(execution, failures)).collect()
}

fn finding(execution: &Execution<'_>, failures: &[(EventId, i64)]) -> Option<Finding> {
    let (trace, &(first, code)) = (execution.trace, failures.first()?);
    let name = &trace[trace[first].name];
    let (meaning, advice) = explain(name, code).unzip();
    let spelt = ["Status", "Returned"].into_iter().find_map(|label| trace.field(&trace[first], label));
    let meaning = meaning.map(str::to_owned).or(spelt.map(|result| result.to_string()));
    let error = if code == 0 { "an error".to_owned() } else { format!("error {code}") };
    let mut message = format!("{name} returned {error}{}", meaning.map(|it| format!(" ({it})")).unwrap_or_default());
    let place = execution.threads.subject(first).filter(|&subject| trace[subject].kind != Kind::Api);
    message.extend(place.map(|subject| format!(" in {}", clipped(&trace[trace[subject].name]))));
    message += &repeats(trace, failures);
    let advice = match execution.role(first) {
        Role::Probe => "Libraries often ask such questions expecting a no. If the call is your own, check its result.",
        _ => advice.unwrap_or("Check the call's result: what it was asked to do has not been done."),
    };
    let mut evidence = Evidence::default();
    evidence.consider_focus(Nanos::ZERO, trace[first].span());
    evidence.events.extend(failures.iter().map(|failure| failure.0));
    Some(Finding {
        rule: Rule::FailedCall,
        subject: name.to_owned(),
        title: format!("{name} failed"),
        message,
        advice: advice.to_owned(),
        saving: Nanos::ZERO,
        evidence,
    })
}

/// The end of the sentence, and one on the later failures.
fn repeats(trace: &Trace, failures: &[(EventId, i64)]) -> String {
    let mut names: Vec<&str> = failures.iter().map(|failure| &trace[trace[failure.0].name]).collect();
    names.sort_unstable();
    names.dedup();
    match failures.len() - 1 {
        0 => ".".to_owned(),
        more if names.len() == 1 => format!(", and failed {}.", units::counted(more, "more time")),
        more => format!(". {} failed after it, among {}.", units::counted(more, "more call"), names.join(", ")),
    }
}

/// The codes that mean the same in every version of CUDA's runtime and driver and of HIP, and OpenCL's commonest.
fn explain(call: &str, code: i64) -> Option<(&'static str, &'static str)> {
    const MEMORY: &str =
        "Ask for less, or free what is no longer needed, and check the result before using the pointer.";
    const SANITISE: &str = "An earlier kernel faulted, and all later results are void. Find it with a memory checker.";
    const SHAPE: &str = "The kernel did not run. Use a smaller block, fewer registers or less shared memory.";
    Some(match code {
        _ if call.starts_with("hsa") => return None,
        2 | -4 | -6 => ("out of memory", MEMORY),
        100 => ("no device", "Check the driver, and the variables that choose which GPUs are visible."),
        101 => ("invalid device", "Check the GPU's number against the GPUs that are visible to the process."),
        201 => ("no valid context", "Select a device on this thread before the call."),
        209 => ("no code for this GPU", "Compile the program for this GPU's architecture."),
        700 => ("illegal address", SANITISE),
        710 => ("assertion in a kernel", SANITISE),
        719 => ("a kernel failed", SANITISE),
        701 | -5 => ("out of resources", SHAPE),
        -54 => ("invalid work-group size", SHAPE),
        702 => ("a kernel timed out", "Split the kernel, or run it on a GPU that drives no display."),
        704 => ("peer access already on", "Enable peer access once for each pair of GPUs."),
        -11 => ("the program did not build", "Read the build log with clGetProgramBuildInfo."),
        _ => return None,
    })
}
