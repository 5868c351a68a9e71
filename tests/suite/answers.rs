//! The databases of the corpus against their right answers.

use crate::support::whole;
use warpglass::analysis::time::utilisation::Utilisation;
use warpglass::base::{Nanos, units};

use crate::corpus;
use crate::support::answers::check_totals;
use crate::support::load;

#[test]
#[ignore = "needs the corpus in ../shared"]
fn nvprof_totals_are_right() {
    check_totals("nvprof");
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn nsight_systems_totals_are_right() {
    check_totals("nsys");
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn compute_utilisation_is_visual_profilers() {
    let all = whole(load(&corpus!("public/nvprof/cnn-after.nvprof")));
    let trace = all.trace();
    let utilisation = all.get::<Utilisation>().unwrap();
    assert_eq!(trace.span.duration(), Nanos(187_751_015));
    assert_eq!(utilisation.all.kernels, Nanos(62_782_145));
    assert_eq!(units::percent(utilisation.compute_share(&utilisation.all)), "33.4%");
}
