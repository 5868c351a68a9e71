//! The Regions pane.

use egui::{Role, vec2};
use warpglass::ui::state::Pane;

use super::papi::report;
use crate::support::window::Window;
use crate::support::written::folder;

fn regions(window: &Window) -> Vec<String> {
    let is_region = |row: &String| row.starts_with("solve") || row.starts_with("halo");
    window.names(Role::Row).into_iter().filter(is_region).collect()
}

#[test]
fn papi_opens_on_a_tree_that_folds_filters_and_shows_each_thread() {
    let files = folder(&[("rank_000000.json", &report(&[1000, 2000])), ("rank_000001.json", &report(&[3000, 6000]))]);
    let mut window = Window::opened(files.path());
    assert_eq!(window.view().pane, Pane::Regions);
    let [solve, halo] = &regions(&window)[..] else { panic!("{:?}", window.names(Role::Row)) };
    assert!(solve.contains("4.00 GFLOP/s") && solve.contains("50.0% over mean"), "{solve}");
    assert!(halo.contains("2.80"), "{halo}");
    assert!(window.shows("Rank 1, thread 1") && window.shows("PAPI_FP_OPS") && !window.shows("PAPI_TOT_INS"));

    window.click(halo);
    assert!(window.shows("PAPI_TOT_INS") && !window.shows("PAPI_FP_OPS"));

    // A click on a name chooses its region, and only one on the arrow folds it.
    window.click_at(window.rect(solve).left_center() + vec2(70.0, 0.0));
    assert!(regions(&window).len() == 2 && window.shows("PAPI_FP_OPS"));
    window.click(halo);
    window.click_at(window.rect(solve).left_center() + vec2(20.0, 0.0));
    assert_eq!(regions(&window).len(), 1);
    window.type_into("Filter rows", "halo");
    assert_eq!(regions(&window).len(), 2);
}
