//! What counters and launch shapes say about a kernel.

mod architecture;
pub mod counter_join;
pub mod counter_table;
pub mod hot_lines;
pub mod limiter;
pub mod measured;
pub mod occupancy;
pub mod roofline;
