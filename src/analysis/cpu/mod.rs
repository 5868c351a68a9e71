//! The host's own time: call trees and marked regions.

pub mod call_tree;
pub mod region_details;
pub mod regions;
