//! Questions asked of a trace. The window and the command line both show these answers, so they cannot disagree.

pub mod architecture;
pub mod call_tree;
pub mod compare;
pub mod counter_join;
pub mod counter_table;
pub mod coverage;
pub mod crash;
pub mod critical_path;
pub mod execution;
pub mod findings;
pub mod hot_lines;
pub mod limiter;
pub mod measured;
pub mod occupancy;
pub mod operators;
pub mod overview;
pub mod projection;
pub mod ranks;
pub mod regions;
pub mod roofline;
pub mod search;
pub mod steps;
pub mod summary;
pub mod timeless;
pub mod tracks;
pub mod utilisation;
