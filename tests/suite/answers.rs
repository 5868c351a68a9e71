//! The databases of the corpus against their right answers.

use warpglass::analysis::time::utilisation::Utilisation;
use warpglass::base::{Nanos, Span, units};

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
    let trace = load(&corpus!("public/nvprof/cnn-after.nvprof"));
    let utilisation = Utilisation::of(&trace, Span::ALL);
    assert_eq!(trace.span.duration(), Nanos(187_751_015));
    assert_eq!(utilisation.all.computing, Nanos(62_782_145));
    assert_eq!(units::percent(utilisation.compute_share(&utilisation.all)), "33.4%");
}
