//! Tables as values: every one is the same in every form, and any one can be sorted, filtered and folded.

mod agreement;
mod commands;
mod ordering;
