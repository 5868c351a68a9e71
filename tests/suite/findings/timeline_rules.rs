//! Each rule that reads the timeline: a run with the problem, its saving worked out by hand, and a run without.

use crate::support::{scope, whole};
use warpglass::analysis::execution::breakdown::TimeCategory;
use warpglass::analysis::execution::{Activity, Role};
use warpglass::analysis::findings::{Diagnosis, Rule};
use warpglass::analysis::kernels::class::KernelClass;
use warpglass::base::Span;
use warpglass::model::Direction::{DeviceToHost, HostToDevice};
use warpglass::model::{Detail, Kind, Memory, Timing, Transfer, Value};

use super::script::{Script, transfer, us};

/// Two kernels of 1 ms with 1,005 µs between them, the last 5 of which are the launch.
fn with_a_gap() -> Script {
    let mut script = Script::new();
    script.launch("first", 0, [5, 1005]).launch("second", 2005, [2010, 3010]);
    script
}

#[test]
fn idle_time_goes_to_the_called_operator_then_the_innermost_range_then_the_next_work() {
    let (range, operator) = (Kind::Range, Kind::Operator);
    let cases: [(&[(Kind, &str)], &str); 5] = [
        (&[(range, "outer"), (range, "inner"), (operator, "aten::add")], "aten::add"),
        (&[(range, "outer"), (range, "inner")], "inner"),
        (&[(operator, "aten::linear"), (operator, "aten::addmm")], "aten::linear"),
        (&[(range, "ProfilerStep#3"), (operator, "aten::add")], "aten::add"),
        (&[], "second"),
    ];
    for (nest, subject) in cases {
        let mut script = with_a_gap();
        for (depth, &(kind, name)) in (0..).zip(nest) {
            script.host(kind, name, [100 + depth, 2100 - depth]);
        }
        let finding = script.only(Rule::GpuIdle);
        assert_eq!((finding.subject.as_str(), finding.saving), (subject, us(1005)));
        assert_eq!(finding.evidence.focus, Span::new(us(1005), us(2010)));
    }
}

#[test]
fn idle_time_is_not_blamed_on_a_thread_that_launches_nothing() {
    let mut script = with_a_gap();
    script.thread = 2;
    script.host(Kind::Range, "logging", [1000, 2010]);
    assert_eq!(script.only(Rule::GpuIdle).subject, "second");
}

#[test]
fn of_very_many_gaps_the_evidence_has_the_longest() {
    let (mut script, mut gaps, mut now) = (Script::new(), Vec::new(), 100);
    script.launch("work", 0, [5, now]);
    for number in 0..120_000 {
        let next = now + 2000 + number * 7919 % 1000;
        script.launch("work", next - 5, [next, next + 100]);
        gaps.push(Span::new(us(now), us(next)));
        now = next + 100;
    }
    gaps.sort_by_key(|gap| std::cmp::Reverse(gap.duration()));
    gaps.truncate(50_000);
    gaps.sort();
    assert!(script.only(Rule::GpuIdle).evidence.spans == gaps);
}

#[test]
fn numbered_repeats_merge_and_many_causes_make_three_findings() {
    let mut script = Script::new();
    script.launch("work", 0, [5, 1000]);
    let names = ["load 1", "load 2", "load 3", "log", "log", "a", "b", "c", "d"];
    for (step, name) in (1..).zip(names) {
        let start = step * 2000;
        script.host(Kind::Range, name, [start - 1000, start]).launch("work", start - 5, [start, start + 1000]);
    }
    let found: Vec<_> = script.findings(Rule::GpuIdle).into_iter().map(|it| (it.subject, it.saving)).collect();
    assert_eq!(found, [("many places".into(), us(4000)), ("load".into(), us(3000)), ("log".into(), us(2000))]);
}

#[test]
fn start_up_and_overhead_are_no_findings_but_show_in_the_overview() {
    let mut script = Script::new();
    script.launch("first", 0, [5, 1005]).call("cudaMalloc", [1005, 151_005]);
    script.call("cuModuleLoadData", [151_005, 171_005]).host(Kind::Overhead, "Buffer flush", [171_005, 181_005]);
    script.launch("second", 181_005, [181_012, 182_012]);
    let diagnosis = script.diagnose();
    assert_eq!(diagnosis.findings, []);
    assert!(diagnosis.verdict.contains("healthy"), "{}", diagnosis.verdict);
    let idle =
        [(Activity::StartUp, 170_000), (Activity::Profiler, 10_000), (Activity::Launching, 5), (Activity::Queued, 2)];
    let parts = [(TimeCategory::Busy(KernelClass::Other), us(2000))]
        .into_iter()
        .chain(idle.map(|(cause, time)| (TimeCategory::Idle(cause), us(time))));
    assert_eq!(diagnosis.breakdown.processes[0].times.terms(), parts.collect::<Vec<_>>());
}

#[test]
fn what_could_win_under_one_percent_is_left_out() {
    for (gap, findings) in [(99, 0), (100, 1)] {
        let mut script = Script::new();
        script.launch("first", 0, [5, 5005]).launch("second", 5000 + gap, [5005 + gap, 10_005]);
        assert_eq!(script.diagnose().findings.len(), findings, "a gap of {gap} µs in 10 ms");
    }
}

#[test]
fn a_window_sees_only_its_own_part() {
    let run = whole(with_a_gap().trace()).run;
    let findings = |start, end| scope(&run, Span::new(us(start), us(end))).get::<Diagnosis>().unwrap();
    assert_eq!(findings(0, 1500).findings, []);
    let middle = findings(505, 2510);
    assert_eq!((middle.reference, middle.findings[0].saving), (us(2005), us(1005)));
}

#[test]
fn the_gaps_of_a_counter_run_are_not_the_programs() {
    let mut script = with_a_gap();
    script.builder.source.timing = Timing::CounterRun;
    let diagnosis = script.diagnose();
    assert!(diagnosis.findings.is_empty() && diagnosis.breakdown.processes.is_empty());
    assert!(diagnosis.verdict.contains("only kernels were checked"));
}

/// Steps of 1 ms: a blocking call of 500 µs whose upload takes the last 400, then a kernel.
fn uploading(steps: i64, memory: Memory, bytes: u64) -> Script {
    let mut script = Script::new();
    for start in (0..steps).map(|step| step * 1000) {
        script.call("cudaMemcpy", [start, start + 500]);
        script.copy(transfer(HostToDevice, memory, bytes), [start + 100, start + 500]);
        script.launch("work", start + 500, [start + 505, start + 1000]);
    }
    script
}

#[test]
fn pageable_copies_could_run_at_the_speed_of_the_link() {
    // Pinned, 1.3 MB take 100 µs at 13 GB/s. The first call's staging is before the active time.
    assert_eq!(uploading(4, Memory::Pageable, 1_300_000).only(Rule::PageableCopy).saving, us(4 * 300 + 3 * 100));
    uploading(4, Memory::Pinned, 1_300_000).assert_silent(Rule::PageableCopy);
    uploading(4, Memory::Unknown, 1_300_000).assert_silent(Rule::PageableCopy);
    uploading(4, Memory::Pageable, 100).assert_silent(Rule::PageableCopy);
}

#[test]
fn small_copies_could_be_one() {
    assert_eq!(uploading(20, Memory::Pinned, 100).only(Rule::SmallCopies).saving, us(19 * (400 + 100)));
    uploading(15, Memory::Pinned, 100).assert_silent(Rule::SmallCopies);
    uploading(20, Memory::Pinned, 1 << 16).assert_silent(Rule::SmallCopies);
}

#[test]
fn copies_between_kernels_could_hide_unless_most_already_do() {
    assert_eq!(uploading(4, Memory::Pinned, 1 << 20).only(Rule::NoOverlap).saving, us(3 * 400));
    uploading(1, Memory::Pinned, 1 << 20).assert_silent(Rule::NoOverlap);

    let mut script = uploading(4, Memory::Pinned, 1 << 20);
    script.stream = 8;
    for start in (0..4).map(|step| step * 1000 + 510) {
        script.call("cudaMemcpyAsync", [start, start + 5]);
        script.copy(transfer(DeviceToHost, Memory::Pinned, 1 << 20), [start + 10, start + 410]);
    }
    script.assert_silent(Rule::NoOverlap);
}

/// Four steps of 1 ms: a kernel of 700 µs, during which the host waits in `sync` if there is one.
fn synchronising(sync: &str, waits_from: i64) -> Script {
    let mut script = Script::new();
    for start in (0..4).map(|step| step * 1000) {
        script.launch("work", start, [start + 5, start + 705]).call(sync, [start + waits_from, start + 705]);
    }
    script
}

#[test]
fn a_wait_costs_the_idle_time_after_it_but_no_more_than_its_length() {
    for sync in ["cudaDeviceSynchronize", "hipStreamSynchronize", "cuCtxSynchronize", "clFinish"] {
        let finding = synchronising(sync, 5).only(Rule::BlockingSync);
        assert_eq!((finding.subject.as_str(), finding.saving, finding.evidence.events.len()), (sync, us(3 * 300), 3));
    }
    assert_eq!(synchronising("cudaDeviceSynchronize", 605).only(Rule::BlockingSync).saving, us(3 * 100));
}

#[test]
fn a_final_wait_and_a_wait_with_work_queued_behind_it_are_fine() {
    let mut script = with_a_gap();
    script.call("cudaDeviceSynchronize", [2010, 3010]);
    script.call("cudaMemcpy", [4000, 4100]).copy(transfer(DeviceToHost, Memory::Pinned, 4), [4050, 4100]);
    script.assert_silent(Rule::BlockingSync);

    let mut script = Script::new();
    script.launch("a", 0, [5, 1000]).launch("b", 5, [1000, 2000]).call("cudaEventSynchronize", [10, 1000]);
    script.launch("c", 1000, [2000, 3000]);
    script.assert_silent(Rule::BlockingSync);
}

/// Five steps of 1 ms: an allocation of 50 µs, a kernel, and a call that ends 20 µs after it.
fn allocating(allocate: &str, free: &str) -> Script {
    let mut script = Script::new();
    for start in (0..5).map(|step| step * 1000) {
        script.call(allocate, [start, start + 50]).launch("work", start + 50, [start + 55, start + 980]);
        script.call(free, [start + 60, start + 1000]);
    }
    script
}

#[test]
fn allocating_in_a_loop_costs_the_idle_time_in_its_calls() {
    for (allocate, free) in
        [("cudaMalloc", "cudaFree"), ("hipMalloc", "hipFree"), ("clCreateBuffer", "clReleaseMemObject")]
    {
        let finding = allocating(allocate, free).only(Rule::AllocInLoop);
        assert_eq!((finding.subject.as_str(), finding.saving), (allocate, us(4 * 70)));
    }
    allocating("cudaMallocAsync", "cudaFreeAsync").assert_silent(Rule::AllocInLoop);
    allocating("cudaMalloc", "cudaDeviceSynchronize").assert_silent(Rule::AllocInLoop);
}

fn storm(call: &str, kernels: i64, length: i64) -> Script {
    let mut script = Script::new();
    for start in (0..kernels).map(|kernel| kernel * (length + 5)) {
        script.call(call, [start, start + 5]).kernel("tiny", [start + 5, start + 5 + length]);
    }
    script
}

#[test]
fn tiny_kernels_cost_their_gaps() {
    let finding = storm("cudaLaunchKernel", 100, 3).only(Rule::TinyKernels);
    assert_eq!((finding.saving, finding.evidence.events.len()), (us(99 * 5), 100));
    storm("cudaLaunchKernel", 100, 10).assert_silent(Rule::TinyKernels);
    storm("cudaLaunchKernel", 19, 3).assert_silent(Rule::TinyKernels);
    storm("cudaGraphLaunch", 100, 3).assert_silent(Rule::TinyKernels);
}

#[test]
fn page_faults_and_their_migrations_count_once_and_prefetches_not_at_all() {
    let migrating = |cause: &str| {
        let mut script = Script::new();
        script.launch("touch", 0, [5, 1005]);
        let moved = Transfer { bytes: Some(4096), direction: HostToDevice, from: Memory::Managed, to: Memory::Managed };
        let mut record = script.gpu_record(Kind::Migration, "Migration host to device", Detail::Transfer(moved));
        record.fields = script.builder.fields([("Cause", Some(Value::Text(cause)))]);
        script.builder.push(record, us(200), us(500));
        script
    };
    let mut script = migrating("Page fault");
    script.gpu(Kind::PageFault, "GPU page faults", [100, 400], Detail::None);
    let finding = script.only(Rule::PageFaults);
    assert_eq!((finding.subject.as_str(), finding.saving), ("touch", us(400)));
    migrating("Prefetch by the program").assert_silent(Rule::PageFaults);
}

#[test]
fn a_failed_call_is_reported_once_and_an_unfinished_poll_never() {
    let failed = |code| Detail::Failed { code };
    let mut script = Script::new();
    script.call_with("cudaMalloc", [0, 1], failed(2)).call_with("cudaGetLastError", [2, 3], failed(2));
    script.call_with("cudaMalloc", [4, 5], failed(2));
    let finding = script.only(Rule::FailedCall);
    assert_eq!(finding.message, "cudaMalloc returned error 2 (out of memory), and failed 1 more time.");

    let mut script = with_a_gap();
    script.call_with("cudaEventQuery", [10, 11], failed(600)).call_with("cudaStreamQuery", [12, 13], failed(34));
    script.assert_silent(Rule::FailedCall);
}

#[test]
fn calls_of_every_vendor_have_their_roles() {
    let roles = [
        (Role::Launch, "cudaLaunchKernelExC cuLaunchKernel hipExtModuleLaunchKernel clEnqueueNDRangeKernel"),
        (Role::Copy, "cudaMemcpy2D cuMemcpyDtoH_v2 hipMemcpyWithStream"),
        (Role::AsyncCopy, "cudaMemcpyAsync_ptsz cuMemcpyHtoDAsync_v2 clEnqueueReadBuffer"),
        (Role::Allocate, "cudaHostAlloc cuMemAlloc_v2 hipHostMalloc"),
        (Role::Prepare, "cuInit hipModuleLoadData clBuildProgram hsa_init"),
        (Role::Other, "cudaStreamWaitEvent cuMemAllocAsync cublasSgemm clock_gettime"),
    ];
    for (role, names) in roles {
        names.split(' ').for_each(|name| assert_eq!(Role::of(name), role, "{name}"));
    }
}
