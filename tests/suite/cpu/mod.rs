//! PAPI and perf stat, and the regions made of them.

mod pane;
mod papi;
mod perf;

use crate::support::answers::check_counters;

#[test]
#[ignore = "needs the corpus in ../shared"]
fn counters_are_right() {
    check_counters("cpu");
}
