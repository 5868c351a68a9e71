//! One JSON file that merges the traces of several ranks.

use serde_json::Value;
use warpglass::model::Trace;

use crate::corpus;
use crate::support::try_load;
use crate::support::written::{read, warns};

/// For each piece of GPU work that has a call: when it started, and the pid and start of the call.
fn links(trace: &Trace) -> Vec<(i64, u64, i64)> {
    let link = |work: &warpglass::model::Event| {
        let call = &trace[trace.cause(work)?];
        assert_eq!(trace[call.place].process, trace[work.place].process);
        Some(((trace.origin + work.start).0, trace[trace[call.place].process].pid, (trace.origin + call.start).0))
    };
    let mut links: Vec<_> = trace.events().filter(|event| event.kind.is_gpu_work()).filter_map(link).collect();
    links.sort_unstable();
    links
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn merged_ranks_have_the_links_of_their_own_files() {
    for names in [
        ["recorded/torch/ddp_rank0.pt.trace.json.gz", "recorded/torch/ddp_rank1.pt.trace.json.gz"],
        ["public/kineto/2023-nccl-2ranks/rank-0.json.gz", "public/kineto/2023-nccl-2ranks/rank-1.json.gz"],
    ] {
        let paths = [corpus!(names[0]), corpus!(names[1])];
        let wanted = links(&try_load(&[&paths[0], &paths[1]]).unwrap());
        let [mut first, mut second] = paths.map(|path| {
            let packed = std::fs::read(path).unwrap();
            serde_json::from_reader::<_, Value>(std::io::BufReader::new(flate2::read::GzDecoder::new(&packed[..])))
                .unwrap()
        });
        first["traceEvents"].as_array_mut().unwrap().append(second["traceEvents"].as_array_mut().unwrap());
        let merged = read(&first.to_string()).unwrap();
        assert!(wanted.len() > 1000 && links(&merged) == wanted, "{names:?}");
        assert_eq!(merged.sources[0].rank, None);
    }
}

fn call(pid: u32, correlation: u32, start: u32) -> String {
    format!(
        r#"{{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":{pid},"tid":{pid},"ts":{start},"dur":1,"args":{{"correlation":{correlation}}}}}"#
    )
}

fn kernel(device: u32, correlation: u32, start: u32) -> String {
    format!(
        r#"{{"ph":"X","cat":"kernel","name":"add","pid":{device},"tid":7,"ts":{start},"dur":1,"args":{{"stream":7,"correlation":{correlation}}}}}"#
    )
}

#[test]
fn numbers_order_or_times_tell_whose_work_it_is() {
    let (a, b) = (call(11, 1, 10), call(22, 1, 12));
    let pids = |events: &[&String]| {
        let trace = read(&super::trace_of(events.iter().copied().cloned())).unwrap();
        (links(&trace).iter().map(|link| link.1).collect::<Vec<_>>(), warns(&trace, "does not tell which"))
    };
    let (first, second) = (kernel(0, 1, 20), kernel(0, 1, 30));
    assert_eq!(pids(&[&a, &call(22, 2, 12), &kernel(0, 2, 20), &second]), (vec![22, 11], false));
    assert_eq!(pids(&[&b, &first, &a, &second]), (vec![22, 11], false));
    assert_eq!(pids(&[&first, &b, &second, &a]), (vec![22, 11], false));
    // Sorted by time, on a GPU each: either kernel 1 is too early for the one process, or kernel 2 for the other.
    let sorted = [
        a.clone(),
        kernel(0, 1, 11),
        b.clone(),
        kernel(1, 1, 13),
        call(22, 2, 14),
        kernel(1, 2, 15),
        call(11, 2, 16),
        kernel(0, 2, 17),
    ];
    assert_eq!(pids(&sorted.each_ref()), (vec![11, 22, 22, 11], false));
    assert_eq!(pids(&[&a, &b, &first, &second]), (vec![], true));
}
