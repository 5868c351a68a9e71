//! Findings, the overview, the critical path and call trees.

mod breakdown;
mod call_tree;
mod cases;
pub mod critical_path;
mod kernel_rules;
mod properties;
mod rank_rules;
mod recorded;
pub mod script;
mod timeline_rules;
mod window;
