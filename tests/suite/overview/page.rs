//! The Overview page.

use egui::Role;
use egui_kittest::kittest::Queryable;
use warpglass::model::Kind;
use warpglass::ui::state::{Mode, Pane};

use super::six_steps;
use crate::findings::script::Script;
use crate::support::window::{Window, sample};
use crate::support::written::folder;

#[test]
fn the_page_is_per_step_until_the_scope_is_the_whole_run() {
    let mut window = Window::showing(six_steps);
    window.click("Overview mode");
    assert!(window.shows("GPU time per step") && window.shows("Mean step: ") && window.shows("Time of each step"));
    assert!(window.names(Role::Row)[0].ends_with(", 600 µs, 1, 600 µs"), "{:?}", window.names(Role::Row));
    window.choose_scope("Whole run");
    assert_eq!(window.names(Role::Row)[0], "product, 82.8%, 3.60 ms, 6, 600 µs");
    assert!(window.shows("GPU span: 5.90 ms") && window.shows("Other kernels: 3.60 ms"));
    window.click("product, ");
    assert_eq!(window.view().pane, Pane::Kernel);
}

#[test]
fn a_finding_opens_and_the_slowest_step_leads_to_the_timeline() {
    let mut window = Window::opened(&sample("heat-before"));
    window.click("Overview mode");
    assert_eq!(window.label_faults(), Vec::<String>::new());
    let findings = window.names(Role::DisclosureTriangle);
    assert!(findings[0].starts_with("GPU idle in reload_config: Predicted "), "{findings:?}");
    let top = window.rect(&findings[3]).top();
    window.click(&findings[2]);
    assert!(window.rect(&findings[3]).top() > top + 20.0);
    // The program counts its steps from 0, and the timeline shows its numbers.
    window.click("Slowest: step 15, ");
    let shown = window.view().viewport.span();
    assert!(window.events("reload_config").iter().any(|&id| window.trace()[id].span().touches(shown)));
    assert_eq!(window.view().mode(), Mode::Timeline);
}

#[test]
fn gpu_time_is_grouped_by_operator() {
    let mut window = Window::opened(&sample("heat-before").with_file_name("transformer.json.zst"));
    window.click("Overview mode");
    let row = window.names(Role::Row).remove(0);
    assert!(row.contains("aten::") && !row.starts_with("aten::"), "{row}");
    let operator = window.harness.get_by_role_and_label(Role::RadioButton, "Operator").rect();
    window.click_at(operator.center());
    assert!(window.names(Role::Row)[0].starts_with("aten::"));
}

#[test]
fn files_without_gpu_work_show_what_they_have() {
    let mut window = Window::showing(|| {
        let mut script = Script::new();
        script.host(Kind::Range, "solve", [0, 1000]).host(Kind::Range, "assemble", [100, 850]);
        script.trace()
    });
    window.click("Overview mode");
    assert!(window.shows("assemble takes 75.0% of the 1.00 ms of CPU time.") && !window.shows("What to fix"));

    let files = folder(&[("perf.csv", "1000,,cycles,5,100.00,,\n2000,,instructions,5,100.00,,\n")]);
    let mut window = Window::opened(&files.path().join("perf.csv"));
    window.click("Overview mode");
    assert!(window.shows("The file holds ") && window.names(Role::Row).iter().any(|row| row.ends_with(", 2.00")));
}
