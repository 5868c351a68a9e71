//! Different runs that are opened as one.

use std::path::Path;

use super::{RANK_0, RANK_1, Recorded, folder_of, kernels, messages};
use crate::corpus;
use crate::support::window::Window;
use crate::support::{load, try_load};

const TWO_JOBS: [(&str, Recorded); 4] = [
    ("new/rank0.json", Recorded { start_us: 60_000_000, steps: 5, ..RANK_0 }),
    ("new/rank1.json", Recorded { start_us: 60_000_000, steps: 5, ..RANK_1 }),
    ("old/rank0.json", RANK_0),
    ("old/rank1.json", RANK_1),
];

/// Pictures that hold temporary paths are for looking at, in the folder `WARPGLASS_PICTURES`.
pub fn picture(window: &mut Window, name: &str) {
    let Some(folder) = std::env::var_os("WARPGLASS_PICTURES") else { return };
    for (theme, suffix) in [(egui::Theme::Light, "light"), (egui::Theme::Dark, "dark")] {
        window.harness.ctx.set_theme(theme);
        window.harness.run_steps(8);
        window.harness.render().unwrap().save(Path::new(&folder).join(format!("{name}-{suffix}.png"))).unwrap();
    }
}

#[test]
fn two_jobs_are_told_apart() {
    let trace = load(folder_of(&TWO_JOBS).path());
    let found = messages(&trace, "different-runs");
    assert!(found.len() == 1 && found[0].starts_with("new/rank0.json: It is from another run than old/rank0.json"));
    assert_eq!(trace.different_runs().iter().map(Vec::len).collect::<Vec<_>>(), [2, 2]);
}

#[test]
fn runs_that_count_from_their_own_start_are_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    for (name, steps) in [("before.json", 3), ("after.json", 2)] {
        let text = Recorded { steps, ..RANK_0.without_rank() }.json().replace("1790000000000000000", "0");
        super::put(folder.path(), name, text);
    }
    assert_eq!(load(folder.path()).different_runs().len(), 2);
}

#[test]
fn ranks_whose_clocks_disagree_are_one_run() {
    let [first, second] = [RANK_0, RANK_1].map(Recorded::without_rank);
    let jobs = [
        [("a.json", RANK_0), ("b.json", RANK_1.later(3600))],
        [("rank0.json", first), ("rank1.json", second.later(3600))],
        [("host.json", first), ("other.json", second)],
        [("node1.json", first), ("node2.json", Recorded { pid: first.pid, ..second.later(3600) })],
        [("alpha_100.1.pt.trace.json", first), ("beta_101.1.pt.trace.json", Recorded { start_us: 500_000, ..second })],
        [("dp0_tp0.json", RANK_0), ("dp1_tp0.json", Recorded { rank: Some(0), ..RANK_1 })],
    ];
    for files in jobs {
        assert_eq!(messages(&load(folder_of(&files).path()), "different-runs"), [""; 0], "{}", files[0].0);
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn real_recordings_are_told_apart_and_real_jobs_are_not() {
    let corpus = corpus!("");
    let cases: [(&[&str], usize); 11] = [
        (&["../cases/gpu-count-differs"], 2),
        (&["recorded/heat/before.sqlite", "recorded/heat/after.sqlite", "recorded/heat/after2.sqlite"], 3),
        (&["recorded/heat/before_basic.ncu-rep", "recorded/heat/after_basic.ncu-rep"], 2),
        (&["recorded/decode"], 2),
        (&["public/papi/v6-heat-O2", "public/papi/v6-heat-O3"], 2),
        (&["recorded/heat/before.sqlite", "recorded/heat/before.ncu-rep", "recorded/heat/before_basic.ncu-rep"], 0),
        (&["recorded/torch/ddp_rank0.pt.trace.json.gz", "recorded/torch/ddp_rank1.pt.trace.json.gz"], 0),
        (&["recorded/papi/7.2.0-4ranks"], 0),
        (&["public/rocprof/v1-vecadd"], 0),
        (&["../cases/mpi-rank-numbers"], 0),
        (&["../cases/normalized-timestamps"], 0),
    ];
    for (names, count) in cases {
        let paths: Vec<_> = names.iter().map(|name| corpus.join(name)).collect();
        let trace = try_load(&paths.iter().map(|path| &**path).collect::<Vec<_>>()).unwrap();
        assert_eq!(trace.different_runs().len(), count, "{names:?}");
        assert_eq!(messages(&trace, "different-runs").len(), count.saturating_sub(1), "{names:?}");
    }
}

#[test]
fn runs_whose_names_are_like_those_of_ranks_or_cycles_are_told_apart() {
    let [first, second] = [RANK_0, RANK_1].map(Recorded::without_rank);
    let pairs = [
        [("100_rank0.json", first), ("101_rank0.json", second.later(3600))],
        [("4ranks.json", first), ("8ranks.json", second.later(3600))],
        [("a/rank0.json", RANK_0), ("b/rank0.json", Recorded { rank: Some(0), ..RANK_1 })],
        // A container gives each run the same pid.
        [("trace1.json", RANK_0), ("trace2.json", RANK_0.later(3600))],
        [("pod_100.1.pt.trace.json", first), ("pod_100.2.pt.trace.json", first.later(3600))],
    ];
    for files in pairs {
        assert_eq!(load(folder_of(&files).path()).different_runs().len(), 2, "{}", files[0].0);
    }
    let long_job = [("trace1.json", RANK_0), ("trace2.json", RANK_0.next_cycle().later(3600))];
    assert_eq!(messages(&load(folder_of(&long_job).path()), "different-runs"), [""; 0]);
}

fn compared_kernels(window: &Window) -> [u64; 2] {
    window.app().comparison().unwrap().documents().unwrap().map(|document| kernels(&document.run.trace))
}

#[test]
fn the_window_offers_to_compare_two_runs_with_the_older_as_the_baseline() {
    let folder = folder_of(&TWO_JOBS);
    let mut window = Window::opened(folder.path());
    assert!(window.shows("2 different runs"));
    picture(&mut window, "different-runs");
    window.click("Compare Runs");
    assert_eq!(compared_kernels(&window), [40, 20]);
    assert!(window.shows("old") && !window.shows("different runs"));
}

#[test]
fn of_three_runs_the_user_chooses_two_or_keeps_them_as_one() {
    let run = |steps| Recorded { steps, ..RANK_0.without_rank().later(60 * steps) };
    let folder = folder_of(&[("a.json", run(1)), ("b.json", run(2)), ("c.json", run(3))]);
    let mut window = Window::opened(folder.path());
    window.click("Compare Runs…");
    picture(&mut window, "three-runs");
    window.press(egui::Modifiers::NONE, egui::Key::Enter);
    assert_eq!(compared_kernels(&window), [4, 6]);

    let mut window = Window::opened(folder.path());
    window.click("Keep as one run");
    assert!(!window.shows("different runs"));
}
