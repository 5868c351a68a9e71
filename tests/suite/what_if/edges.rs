//! Each kind of edge and of change, in a run that was worked out on paper. All times are microseconds.

use warpglass::analysis::execution::critical_path::SegmentKind;
use warpglass::analysis::kernels::class::KernelClass;
use warpglass::analysis::run::Run;
use warpglass::analysis::what_if::{Change, Factor, Refusal, Replayer, Subject};
use warpglass::base::Progress;
use warpglass::model::{AWAITED_RECORD, AWAITED_STREAM, Detail, Direction, Kind, Memory, Record, Value, Wait};

use super::{named, replayer, scale, serial_loop, span};
use crate::findings::critical_path::segments;
use crate::findings::script::{Script, diagnose, transfer, us};

fn ready(script: Script) -> Replayer {
    replayer(&Run::new(script.trace())).unwrap()
}

/// How much sooner the last work ends.
fn gain(replayer: &Replayer, changes: &[Change]) -> i64 {
    assert_eq!(span(replayer, &[]), replayer.recorded.duration());
    (replayer.recorded.duration() - span(replayer, changes)).0 / 1000
}

#[test]
fn hidden_host_work_wins_nothing_until_the_kernel_is_faster() {
    let run = ready(serial_loop(10));
    assert_eq!(gain(&run, &[scale("log", 0.0)]), 0);
    assert_eq!(gain(&run, &[scale("prepare", 0.0)]), 9 * 500);
    assert_eq!(gain(&run, &[scale("solve", 0.5)]), 10 * 745);
    assert_eq!(gain(&run, &[Change::Scale(Subject::Class(KernelClass::Other), Factor::new(0.5))]), 10 * 745);
    assert_eq!(gain(&run, &[scale("solve", 2.0)]), -10 * 1490);
    // With a kernel of 149 µs, a step takes 500 + 5 + 300 + 5 with the log, and 500 + 5 + 3 + 149 + 2 without.
    assert_eq!(gain(&run, &[scale("solve", 0.1)]), 9 * (2000 - 810) + 1341);
    assert_eq!(gain(&run, &[scale("solve", 0.1), scale("log", 0.0)]), 9 * (2000 - 659) + 1341);
    // Without the wait, the kernels follow each other after 1.5 µs in place of 510.
    assert_eq!(gain(&run, &[Change::NoWait(named("read"))]), 9 * 5085 / 10);
}

#[test]
fn the_next_limit_is_what_the_predicted_path_spends_most_on() {
    let (run, progress) = (ready(serial_loop(10)), &Progress::default());
    let limit = |changes: &[Change]| run.replay(changes, progress).unwrap().limit(progress).unwrap().unwrap().name;
    assert_eq!([limit(&[]), limit(&[scale("solve", 0.1)])], ["solve", "Host code"]);
    let on_host = run.replay(&[scale("solve", 0.1)], progress).unwrap().limit(progress).unwrap().unwrap();
    assert_eq!(on_host.within.as_deref(), Some("prepare"));
}

/// `use` waits for `first`. `second` was launched after the event was recorded, and happens to end before `use` starts.
fn stream_wait(is_named: bool) -> Replayer {
    let mut script = Script::new();
    script.launch("first", 0, [8, 1000]).call("cudaEventRecord", [10, 11]).launch("second", 20, [1000, 1001]);
    script.stream = 8;
    let record = script.call("cudaStreamWaitEvent", [30, 31]).gpu_record(
        Kind::Sync,
        "Wait",
        Detail::Wait(Wait::StreamOnEvent(1)),
    );
    let fields =
        [(AWAITED_STREAM, 7), (AWAITED_RECORD, 2)].map(|(label, it)| (label, is_named.then_some(Value::Int(it))));
    let fields = script.builder.fields(fields);
    script.builder.push(Record { fields, ..record }, us(30), us(31));
    script.launch("use", 40, [1002, 5000]);
    ready(script)
}

#[test]
fn a_stream_waits_for_the_named_event_or_else_for_all_earlier_work() {
    let [stated, unnamed] = [true, false].map(stream_wait);
    assert_eq!([&stated, &unnamed].map(|run| gain(run, &[scale("first", 0.5)])), [496, 496]);
    assert_eq!([&stated, &unnamed].map(|run| gain(run, &[scale("second", 101.0)])), [0, -100]);
    assert_eq!([stated.inferred_edges(), unnamed.inferred_edges()], [0, 1]);
}

#[test]
fn the_default_stream_orders_only_the_streams_that_never_ran_beside_it() {
    for (has_overlap, expected) in [(false, -98), (true, 0)] {
        let mut script = Script::new();
        script.stream = 0;
        script.launch("on_default", 0, [8, 108]).stream = 8;
        script.launch("early", 10, [if has_overlap { 18 } else { 110 }, 120]).stream = 0;
        script.launch("grows", 200, [208, 308]).stream = 8;
        script.launch("late", 304, [311, 2000]);
        assert_eq!(gain(&ready(script), &[scale("grows", 2.0)]), expected);
    }
}

#[test]
fn a_pinned_upload_is_shorter_and_lets_the_host_go_on() {
    let mut script = Script::new();
    let upload = transfer(Direction::HostToDevice, Memory::Pageable, 1_300_000);
    script.launch("first", 0, [8, 10]).call("cudaMemcpyAsync", [100, 1100]).copy(upload, [108, 1108]);
    script.host(Kind::Range, "think", [1100, 1150]).launch("use", 1150, [1158, 1200]);
    // At 13 GB/s the copy ends at 108 + 102, and `use`, which is launched by 160, follows it after 1.5.
    assert_eq!(gain(&ready(script), &[Change::Pinned]), 946);
}

#[test]
fn a_graph_replaces_the_time_between_launches_but_not_the_hosts_own_work() {
    let mut script = Script::new();
    for at in (0..20).map(|launch| launch * 100 + launch / 10 * 5000) {
        script.launch("tiny", at, [at + 8, at + 10]);
    }
    // The first launch has been made. Then come a graph of 9 launches (21 µs) at 100, 5,095 µs of host code, the
    // first call of a graph of 10, its latency, and 10 kernels with 9 gaps.
    let end = 100_000 + 21_000 + 5_095_000 + 5000 + 3000 + 20_000 + 4500;
    assert_eq!(span(&ready(script), &[Change::Graph]).0, end - 8000);
}

#[test]
fn a_graph_closes_the_gaps_on_the_gpu_even_if_the_host_is_far_ahead() {
    let mut script = Script::new();
    script.launch("long", 0, [8, 1000]);
    for launch in 0..20 {
        let start = 1002 + launch * 4;
        script.call("cudaLaunchKernel", [10 + launch, 11 + launch]).kernel("tiny", [start, start + 2]);
    }
    assert_eq!(gain(&ready(script), &[Change::Graph]), 20 * 3 / 2);
}

/// Each step, the main thread loads for 5 ms and tells a helper to upload, while it goes on launching.
#[test]
fn a_helper_thread_begins_when_it_is_told_to() {
    let mut script = Script::new();
    for at in (0..4).map(|step| step * 6000) {
        (script.thread, script.stream) = (1, 7);
        script.launch("first", at, [at + 8, at + 10]).host(Kind::Range, "load", [at + 10, at + 5010]);
        script.launch("second", at + 5010, [at + 5018, at + 5020]).launch("third", at + 5200, [at + 5208, at + 5210]);
        (script.thread, script.stream) = (2, 8);
        let upload = transfer(Direction::HostToDevice, Memory::Pinned, 1 << 20);
        script.call("cudaMemcpyAsync", [at + 5100, at + 5105]).copy(upload, [at + 5108, at + 5500]);
    }
    assert_eq!(gain(&ready(script), &[scale("load", 0.0)]), 4 * 5000);
}

#[test]
fn the_backward_thread_begins_and_ends_with_the_thread_that_waits_for_it() {
    let mut script = Script::new();
    for at in [0, 1000] {
        script.thread = 1;
        script.host(Kind::Operator, "aten::mm", [at, at + 10]).launch("forward", at, [at + 8, at + 10]);
        script.host(Kind::Range, "augment", [at + 10, at + 310]).host(Kind::Range, "backward", [at + 310, at + 900]);
        script.thread = 2;
        script.host(Kind::Operator, "autograd::engine::evaluate_function: MmBackward0", [at + 400, at + 800]);
        script.launch("gradient", at + 700, [at + 708, at + 710]);
    }
    let run = ready(script);
    assert_eq!(gain(&run, &[scale("augment", 0.0)]), 600);
    assert_eq!(gain(&run, &[scale("autograd::engine::evaluate_function: MmBackward0", 0.5)]), 200 + 152 + 1);
    assert_eq!(run.inferred_edges(), 0);
}

#[test]
fn the_host_cannot_run_further_ahead_than_the_queue_is_deep() {
    let mut script = Script::new();
    let mut now = 0;
    for launch in 0..2000 {
        let returned = (now + 5).max(8 + (launch - 1023) * 100);
        script.call("cudaLaunchKernel", [now, returned]).kernel("work", [8 + launch * 100, 108 + launch * 100]);
        now = returned;
    }
    script.host(Kind::Range, "save", [now, now + 500_000]).launch(
        "last",
        now + 500_000,
        [now + 500_008, now + 500_010],
    );
    // The last launch returns when kernel 976 has ended.
    assert_eq!(gain(&ready(script), &[scale("work", 0.5)]), 976 * 50);
}

/// Rank 1 is 3 ms late for each all-reduce of 100 µs, because of `collate`. Its clock is `skew` ahead.
fn two_ranks(skew: i64) -> Script {
    let mut script = Script::new();
    for at in (0..5).map(|step| step * 4000) {
        for (pid, at, late) in [(1, at, 0), (2, at + skew, 3000)] {
            script.pid = pid;
            script.launch("compute", at, [at + 8, at + 20]).host(Kind::Range, "collate", [at + 5, at + 800 + late]);
            script.launch("ncclKernel_AllReduce", at + 800 + late, [at + 808 + late, at + 3908]);
            script.call("cudaDeviceSynchronize", [at + 805 + late, at + 3910]);
        }
    }
    script
}

#[test]
fn a_collective_ends_when_the_last_rank_has_come_whatever_its_clock() {
    for skew in [0, 50] {
        let run = ready(two_ranks(skew));
        assert_eq!(gain(&run, &[scale("ncclKernel_AllReduce", 0.5)]), 5 * 50);
        // Three microseconds of the first `collate` lie before the first work.
        assert!((gain(&run, &[scale("collate", 0.5)]) - 5 * 3795 / 2).abs() <= 2);
    }
}

#[test]
fn the_critical_path_passes_to_the_late_rank_and_agrees_with_the_finding() {
    let mut script = two_ranks(0);
    script.pid = 1;
    script.launch("last", 20_000, [20_008, 20_010]);
    let scope = crate::support::whole(script.trace());
    let diagnosis = diagnose(&scope);
    let largest = &diagnosis.critical_path.shares[0];
    assert_eq!((largest.label.as_str(), largest.time), ("collate", us(5 * 3795 - 3)));
    assert!(segments(&scope).iter().any(|segment| matches!(segment.kind, SegmentKind::Work(_))));
    let straggler = diagnosis.findings.iter().find(|finding| finding.subject == "rank 1").unwrap();
    assert!(straggler.message.contains("collate"), "{}", straggler.message);
    let predicted = straggler.evidence.predicted_saving.unwrap();
    assert!((us(14_900)..=us(15_000)).contains(&predicted), "{predicted:?}");
}

#[test]
fn nothing_is_predicted_without_calls_with_lost_records_or_with_wrong_clocks() {
    let refusal = |write: fn(&mut Script) -> &mut Script| {
        let mut script = Script::new();
        write(&mut script);
        replayer(&Run::new(script.trace())).err()
    };
    assert_eq!(refusal(|it| it.kernel("a", [0, 5]).kernel("b", [9, 12])), Some(Refusal::NoLaunchCalls(2)));
    let copies = refusal(|it| it.copy(transfer(Direction::HostToDevice, Memory::Pinned, 64), [0, 5]));
    assert_eq!(copies, Some(Refusal::NoCopyCalls));
    assert_eq!(refusal(|it| it.call("cudaMalloc", [0, 5])), Some(Refusal::NoWork));
    assert_eq!(refusal(|it| it.launch("early", 900, [0, 5])), Some(Refusal::Clocks(us(900))));
    let lost = refusal(|it| it.launch("a", 0, [8, 9]).call("cudaLaunchKernel", [10, 15]).launch("b", 20, [28, 29]));
    assert_eq!(lost, Some(Refusal::LostRecords(1)));
}
