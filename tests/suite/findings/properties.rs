//! What must hold for any run, however tangled.

use crate::support::{scope, whole};
use proptest::prelude::*;
use warpglass::analysis::findings::{Diagnosis, Rule};
use warpglass::base::{Nanos, Span};
use warpglass::model::{Direction, Kind, Memory};

use super::critical_path::segments;
use super::script::{Script, transfer, us};

const CALLS: [&str; 6] =
    ["cudaLaunchKernel", "cudaMemcpy", "cudaDeviceSynchronize", "cudaMalloc", "cudaFree", "cuInit"];

proptest! {
    #[test]
    fn accounts_add_up_and_no_saving_exceeds_the_run(
        events in prop::collection::vec((0..12usize, 1..3u64, 1..4u64, 0..3000i64, 0..400i64), 0..80),
        (from, length) in (0..1000i64, 1..5000i64),
    ) {
        let mut script = Script::new();
        for (what, pid, lane, start, length) in events {
            (script.pid, script.thread, script.stream) = (pid, lane, lane);
            let times = [start, start + length / 50 * 50];
            match what {
                6 => script.kernel("work", times),
                7 => script.kernel("ncclKernel_AllReduce", times),
                8 => script.copy(transfer(Direction::DeviceToHost, Memory::Pageable, 1 << 17), times),
                9 => script.host(Kind::Range, "step", times),
                10 => script.host(Kind::Os, "pthread_join", times),
                11 => script.host(Kind::Overhead, "flush", times),
                call => script.call(CALLS[call], times),
            };
        }
        let scope = scope(&whole(script.trace()).run, Span::new(us(from), us(from + length)));
        let diagnosis = scope.get::<Diagnosis>().unwrap();

        prop_assert!(diagnosis.findings.is_sorted_by(|a, b| a.gain() >= b.gain()));
        prop_assert!(diagnosis.findings.iter().map(|finding| finding.saving).sum::<Nanos>() <= diagnosis.reference);
        for process in &diagnosis.breakdown.processes {
            prop_assert_eq!(process.times.total(), process.active.duration());
        }
        let path = &diagnosis.critical_path;
        let last = diagnosis.breakdown.processes.iter().map(|overview| overview.active).max_by_key(|active| active.end);
        prop_assert_eq!(path.span, last.filter(|active| active.start < active.end));
        prop_assert!(segments(&scope).windows(2).all(|pair| pair[0].span.end == pair[1].span.start));
        prop_assert_eq!(path.shares.iter().map(|share| share.time).sum::<Nanos>(), path.length());
    }

    #[test]
    fn each_step_is_the_sum_of_its_terms_and_findings_claim_only_what_is_theirs(
        body in prop::collection::vec((0..7usize, 1..4u64, 0..300i64, 1..400i64), 1..30),
        stalls in prop::collection::vec(0..3000i64, 4..9),
    ) {
        let (mut script, mut now, mut free) = (Script::new(), 0, [0; 4]);
        for stall in stalls {
            let start = now;
            script.host(Kind::Range, "load", [now, now + stall]);
            now += stall;
            for &(what, stream, pause, length) in body.iter().chain([&(0, 1, 5, 50)]) {
                script.stream = stream;
                let (called, begun) = (now + pause, (now + pause + 5).max(free[stream as usize]));
                let times = [begun, begun + if what == 1 { 3 } else { length }];
                now = called + 5;
                script.shape.block[0] = if what == 2 { 8 } else { 256 };
                match what {
                    0..=2 => script.launch(["work", "tiny", "narrow"][what], called, times),
                    3 => script
                        .call("cudaMemcpyAsync", [called, now])
                        .copy(transfer(Direction::HostToDevice, Memory::Pageable, 1 << 17), times),
                    4 => {
                        now = free.into_iter().fold(now, i64::max);
                        script.call("cudaDeviceSynchronize", [called, now])
                    }
                    _ => script.call(CALLS[what - 2], [called, now]),
                };
                if what <= 3 {
                    free[stream as usize] = times[1];
                }
            }
            script.host(Kind::Range, "step", [start, now]);
        }
        let scope = Diagnosis::usual_scope(&whole(script.trace())).unwrap();
        let diagnosis = scope.get::<Diagnosis>().unwrap();
        let process = &diagnosis.breakdown.processes[0];

        prop_assert!(process.steady_steps >= 3);
        for (step, times) in &process.steps {
            // The busy time is counted here microsecond by microsecond.
            let mut is_busy = vec![false; (step.span.duration().0 / 1000) as usize];
            for work in scope.trace().events().filter(|event| event.kind.is_gpu_work()) {
                let part = work.span().clamped(step.span).shifted(-step.span.start);
                is_busy[(part.start.0 / 1000) as usize..(part.end.0 / 1000) as usize].fill(true);
            }
            prop_assert_eq!(times.busy(), us(is_busy.iter().filter(|&&it| it).count() as i64));
            prop_assert_eq!(times.total(), step.span.duration());
        }
        let (total, busy) = (process.times.total(), process.times.busy());
        prop_assert_eq!(process.steps.iter().map(|(step, _)| step.span.duration()).sum::<Nanos>(), total);
        prop_assert_eq!(process.work.iter().map(|work| work.1).sum::<Nanos>(), busy);
        prop_assert_eq!(process.idle.iter().map(|cause| cause.time).sum::<Nanos>(), total - busy);
        let claimed = |rules: &[Rule]| -> Nanos {
            diagnosis.findings.iter().filter(|it| rules.contains(&it.rule)).map(|it| it.saving).sum()
        };
        prop_assert!(claimed(&[Rule::GpuIdle, Rule::BlockingSync, Rule::AllocInLoop]) <= total - busy);
        prop_assert!(claimed(&[Rule::LowOccupancy, Rule::PartialWarps, Rule::NoOverlap]) <= busy);
        prop_assert!(diagnosis.findings.iter().map(|finding| finding.saving).sum::<Nanos>() <= total);
    }
}
