//! Compute Visual Profiler and the command-line profiler beneath it, for CUDA and OpenCL.

mod api_trace;
mod brackets;
mod counters;
mod log;
mod project;

pub use self::log::LIKENESS;
use super::formats::{Format, Several};
use super::text;

pub const PROJECT: Format = Format {
    id: "cvp",
    name: "Compute Visual Profiler project",
    extensions: &["cvp"],
    shared_extensions: &[],
    several: Several::WithSideFiles(project::side_files),
    recognises: |input| project::is_project(&text::head(input)),
    read: project::read,
};

pub const LOG: Format = Format {
    id: "cuda-profile-log",
    name: "CUDA or OpenCL command-line profiler log",
    extensions: &[],
    shared_extensions: &["log", "csv"],
    several: Several::Separate,
    recognises: |input| log::is_log(&text::head(input)),
    read: log::read,
};

pub const API_TRACE: Format = Format {
    id: "cvp-api-trace",
    name: "Compute Visual Profiler API trace",
    extensions: &[],
    shared_extensions: &["trc"],
    several: Several::Separate,
    recognises: |input| api_trace::is_trace(&input.head),
    read: api_trace::read,
};
