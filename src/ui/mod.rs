//! The window's contents. It needs only egui, so `render` and the tests draw it without a display or a GPU.
//!
//! Views read state and return actions, which one place applies. Slow work is a job off the UI thread.

pub mod app;
pub mod colors;
pub mod commands;
pub mod compare;
mod counters;
mod cpu;
pub mod crash;
pub mod document;
pub mod findings;
pub mod grid;
pub mod host;
mod inspector;
pub mod panes;
pub mod raster;
pub mod remote;
pub mod render;
pub mod report;
pub mod run;
pub mod samples;
pub mod settings;
pub mod source;
pub mod theme;
pub mod timeline;
pub mod widgets;
