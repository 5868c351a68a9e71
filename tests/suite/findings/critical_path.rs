//! Critical paths that were worked out on paper.

use warpglass::analysis::execution::Execution;
use warpglass::analysis::execution::critical_path::{CriticalPath, Segment, SegmentKind};
use warpglass::analysis::run::Scope;
use warpglass::model::Direction::{DeviceToHost, HostToDevice};
use warpglass::model::{Detail, Kind, Memory, Wait};

use super::script::{Script, diagnose, transfer, us};
use crate::support::whole;

pub fn segments(scope: &Scope) -> Vec<Segment> {
    let mut segments = Vec::new();
    CriticalPath::walk_back(scope, &Execution::of(scope).unwrap(), |segment| segments.push(segment)).unwrap();
    segments.reverse();
    segments
}

/// Each segment as `start-end what`, in microseconds.
fn path(scope: &Scope) -> Vec<String> {
    let trace = scope.trace();
    let segments = segments(scope).into_iter().map(|segment| {
        let what = match segment.kind {
            SegmentKind::Work(id) => trace[trace[id].name].to_owned(),
            SegmentKind::Queued(_) => "queued".to_owned(),
            SegmentKind::Host(thread) => trace[thread].label(),
        };
        format!("{}-{} {what}", segment.span.start.0 / 1000, segment.span.end.0 / 1000)
    });
    segments.collect()
}

/// ```text
/// host      |u a b c|..wait for stream 7..|.think.|d|..blocking download..|
/// stream 7   [a 20-120]      [c 305-400]            [d 610-700][copy]
/// stream 8   [upload 10-300]
/// stream 9    [b 30-------------------398]
/// ```
/// `c` needs the upload, so `a` has slack. The host waits for stream 7 only, so `b` has too.
#[test]
fn the_path_crosses_streams_and_follows_the_hosts_waits() {
    let mut script = Script::new();
    script.stream = 8;
    script.call("cudaMemcpyAsync", [0, 5]).copy(transfer(HostToDevice, Memory::Pinned, 1 << 20), [10, 300]);
    script.stream = 7;
    script.launch("a", 5, [20, 120]).stream = 9;
    script.launch("b", 10, [30, 402]).stream = 7;
    script.call("cudaStreamWaitEvent", [15, 16]).launch("c", 16, [305, 400]);
    script.call("cudaStreamSynchronize", [25, 404]).gpu(Kind::Sync, "Wait", [25, 404], Detail::Wait(Wait::Stream));
    script.host(Kind::Range, "think", [404, 600]).launch("d", 600, [610, 700]);
    script.call("cudaMemcpy", [606, 760]).copy(transfer(DeviceToHost, Memory::Pageable, 64), [703, 750]);
    let all = whole(script.trace());
    let expected = [
        "10-300 Copy host to device (pinned)",
        "300-305 queued",
        "305-400 c",
        "400-605 Thread 1",
        "605-610 queued",
        "610-700 d",
        "700-703 Thread 1",
        "703-750 Copy device to host (pageable)",
    ];
    assert_eq!(path(&all), expected);

    let shares = diagnose(&all).critical_path.shares;
    let expected = [
        ("Copy host to device (pinned)", 290),
        ("think", 196),
        ("c", 95),
        ("d", 90),
        ("Copy device to host (pageable)", 47),
        ("Launched, not started", 10),
        ("cudaLaunchKernel", 5),
        ("cudaStreamSynchronize", 4),
        ("cudaMemcpy", 3),
    ];
    let shares: Vec<_> = shares.iter().map(|share| (share.label.as_str(), share.time)).collect();
    assert_eq!(shares, expected.map(|(name, time)| (name, us(time))));
}

#[test]
fn the_path_passes_to_the_thread_that_woke_a_sleeper() {
    for is_traced in [true, false] {
        let mut script = Script::new();
        script.launch("forward", 0, [5, 3000]).call("cudaDeviceSynchronize", [5, 3000]).thread = 2;
        if is_traced {
            script.host(Kind::Os, "pthread_cond_wait", [0, 3100]);
        }
        script.launch("backward", 3100, [3105, 4000]);
        let expected = ["5-3000 forward", "3000-3100 Thread 1", "3100-3105 Thread 2", "3105-4000 backward"];
        assert_eq!(path(&whole(script.trace())), expected);
    }
}

#[test]
fn without_calls_the_path_follows_what_finished_last() {
    let mut script = Script::new();
    script.kernel("long", [0, 500]).stream = 8;
    script.kernel("short", [100, 200]).kernel("after", [520, 600]);
    assert_eq!(path(&whole(script.trace())), ["0-500 long", "500-520 queued", "520-600 after"]);
}
