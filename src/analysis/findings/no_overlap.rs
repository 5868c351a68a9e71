//! `no-overlap`: copies between kernels that could run behind them.

use super::context::{HostCopy, RuleContext, SMALL_COPY_BYTES, copies_text};
use super::ledger::Ledger;
use super::{Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::analysis::time::spans;
use crate::base::{Nanos, Span, units};

const MIN_COPIES: usize = 2;
/// With this share of the copies' time behind kernels, the program already overlaps what it can.
const ENOUGH_HIDDEN: f64 = 0.5;

pub fn check(context: &RuleContext<'_>, ledger: &mut Ledger) -> Option<Finding> {
    let gpu_process = context.gpu_process;
    let (kernels, kernel_time) =
        (gpu_process.kernel_span?, gpu_process.busy.total() - gpu_process.copies_alone.total());
    // The first upload and the last download have no kernel to hide behind.
    let could_hide = |copy: &HostCopy<'_>| {
        let is_large = copy.transfer.bytes.is_none_or(|bytes| bytes >= SMALL_COPY_BYTES);
        is_large && copy.event.end() > kernels.start && copy.event.start < kernels.end
    };
    let copies: Vec<HostCopy<'_>> = context.host_copies().filter(could_hide).collect();
    let hidden: Nanos = copies.iter().map(|copy| gpu_process.kernel_time(copy.event.span())).sum();
    let cost = context.cost_of(&copies);
    let hidden_share = hidden.share_of(cost.duration);
    if copies.len() < MIN_COPIES || hidden_share >= ENOUGH_HIDDEN {
        return None;
    }
    // No more can be hidden than there is kernel time to hide it behind.
    let mut room = kernel_time - hidden;
    let exposed = context.without_kernels(copies.iter().map(|copy| copy.event.span()));
    let free = spans::intersection(&exposed, &Vec::from_iter(ledger.free()));
    let mut wanted = Vec::new();
    for span in free.iter().chain(&spans::difference(&exposed, &free)) {
        let time = span.duration().min(room);
        wanted.push(Span::new(span.start, span.start + time));
        room = room - time;
    }
    let claim = ledger.claim(wanted)?;
    let (title, overlap) = if hidden == Nanos::ZERO {
        ("Copies never overlap kernels", "none".to_owned())
    } else {
        ("Copies seldom overlap kernels", format!("only {}", units::percent(hidden_share)))
    };
    let advice = match context.execution.dialect {
        Dialect::Cuda => "Copy with cudaMemcpyAsync from pinned memory on a second stream",
        Dialect::Hip => "Copy with hipMemcpyAsync from pinned memory on a second stream",
        Dialect::OpenCl => "Enqueue the copies without blocking on a second command queue",
        Dialect::PyTorch => "Copy pinned tensors with non_blocking=True under a second torch.cuda.Stream",
    };
    Some(Finding {
        rule: Rule::NoOverlap,
        subject: context.dominant_copy(&copies),
        title: title.to_owned(),
        message: format!(
            "{} between kernels take {}, and {overlap} of that is hidden behind the {} of kernels.{}",
            copies_text(copies.len()),
            units::time(cost.duration),
            units::time(kernel_time),
            claim.remark()
        ),
        advice: format!("{advice}, so that the next step's data moves while this step computes."),
        saving: claim.saving,
        evidence: cost.evidence,
    })
}
