//! Call trees from samples and from nested events.

use crate::support::{scope, whole};
use warpglass::analysis::cpu::call_tree::{Basis, CallTree, Node};
use warpglass::base::Span;
use warpglass::model::{Kind, Trace};

use super::script::{Script, us};
use crate::corpus;
use crate::support::{load, try_load};

fn samples_in(trace: &Trace, tree: &CallTree, function: &str) -> u64 {
    tree.nodes.iter().filter(|node| node.label(trace) == function).map(|node| node.count).sum()
}

/// Depth first, as `depth name total own count` in microseconds.
fn outline(trace: &Trace, tree: &CallTree, node: &Node) -> Vec<String> {
    let children = node.children.iter().map(|&child| &tree.nodes[child]);
    let line =
        |it: &Node| format!("{} {} {} {} {}", it.depth, it.label(trace), it.total.0 / 1000, it.own.0 / 1000, it.count);
    children.flat_map(|child| [line(child)].into_iter().chain(outline(trace, tree, child))).collect()
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn the_planted_hot_spots_have_their_samples() {
    let path = corpus!("recorded/features/cpu_sampling.sqlite");
    let all = whole(load(&path));
    let trace = all.trace();
    let tree = CallTree::top_down(&all, Basis::Samples, None).unwrap();
    assert_eq!(tree.root().count, 315);
    assert_eq!(samples_in(trace, &tree, "hot_three_quarters()"), 150);
    assert_eq!(samples_in(trace, &tree, "hot_one_quarter()"), 50);
    assert!(tree.root().total.0.abs_diff(315_000_000) < 3_000_000, "the period is 1 ms");

    let work = trace.events().find(|event| &trace[event.name] == "cpu_work").unwrap();
    let first_100_ms = Span::new(work.start, work.start + us(100_000));
    let part = CallTree::top_down(&scope(&all.run, first_100_ms), Basis::Samples, Some(work.place)).unwrap();
    assert!(samples_in(trace, &part, "hot_three_quarters()").abs_diff(100) <= 1);
    assert_eq!(samples_in(trace, &part, "hot_one_quarter()"), 0);

    let behind_another_file = whole(try_load(&[&path.with_file_name("graph_level.sqlite"), &path]).unwrap());
    let tree = CallTree::top_down(&behind_another_file, Basis::Samples, None).unwrap();
    assert_eq!(samples_in(behind_another_file.trace(), &tree, "hot_three_quarters()"), 150);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn nvprofs_samples_give_the_times_of_its_own_report() {
    let all = whole(load(&corpus!("public/nvprof/cnn-before.nvprof")));
    let trace = all.trace();
    let tree = CallTree::top_down(&all, Basis::Samples, None).unwrap();
    assert_eq!(tree.root().count, 291);
    for (function, milliseconds) in
        [("cuCtxSynchronize", 254.38), ("cuInit", 122.1), ("cuDevicePrimaryCtxRetain", 111.93)]
    {
        let nodes = tree.nodes.iter().filter(|node| node.label(trace) == function);
        let total: f64 = nodes.map(|node| node.total.as_f64() / 1e6).sum();
        assert!((total - milliseconds).abs() < 0.01, "{function} has {total} ms");
    }
    assert!(!Basis::Samples.follows_range(trace));
}

#[test]
fn nested_events_make_both_trees() {
    let mut script = Script::new();
    script.host(Kind::Range, "step 1", [0, 100]).host(Kind::Python, "fit", [10, 70]).call("cudaFree", [20, 30]);
    script.host(Kind::Range, "step 2", [100, 200]).call("cudaFree", [150, 190]).thread = 2;
    script.host(Kind::Range, "other thread", [0, 500]);
    let all = whole(script.trace());
    let trace = all.trace();
    let thread = trace.events().find(|event| event.kind == Kind::Api).map(|event| event.place);

    let tree = CallTree::top_down(&all, Basis::Events, thread).unwrap();
    let expected = ["1 step 200 100 2", "2 fit 60 50 1", "3 cudaFree 10 10 1", "2 cudaFree 40 40 1"];
    assert_eq!(outline(trace, &tree, tree.root()), expected);
    let up = tree.bottom_up(&all.progress).unwrap();
    let expected = [
        "1 step 100 100 2",
        "1 fit 50 50 1",
        "2 step 50 0 1",
        "1 cudaFree 50 50 2",
        "2 step 40 0 1",
        "2 fit 10 0 1",
        "3 step 10 0 1",
    ];
    assert_eq!(outline(trace, &up, up.root()), expected);

    let part = CallTree::top_down(&scope(&all.run, Span::new(us(25), us(80))), Basis::Events, thread).unwrap();
    assert_eq!(outline(trace, &part, part.root()), ["1 step 1 55 10 1", "2 fit 45 40 1", "3 cudaFree 5 5 1"]);
}

#[test]
fn neighbours_that_overlap_count_each_moment_once() {
    let mut script = Script::new();
    script.host(Kind::Python, "main", [0, 100]).host(Kind::Python, "begin", [0, 30]).host(
        Kind::Range,
        "step",
        [20, 100],
    );
    let all = whole(script.trace());
    let trace = all.trace();
    let tree = CallTree::top_down(&all, Basis::Events, None).unwrap();
    assert_eq!(outline(trace, &tree, tree.root()), ["1 main 100 0 1", "2 step 70 70 1", "2 begin 30 30 1"]);
}
