//! The window without a display: pictures for `render`, exports and reports.

pub mod raster;
pub mod render;
pub mod report;
