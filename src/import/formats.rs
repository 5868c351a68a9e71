//! The table of formats. It feeds detection, the open dialog, `warpglass formats` and the app's document types.

use std::path::PathBuf;

use serde::Serialize;

use super::error::Result;
use super::input::Input;
use super::{chrome, codexl, computeprof, crash, ncu, nsys, nvprof, papi, perf, rocprof};
use crate::model::Builder;

/// The first format that recognises a file reads it, so the more specific come first.
pub static FORMATS: &[Format] = &[
    nvprof::DATABASE,
    nvprof::SESSION,
    nsys::EXPORT,
    nsys::REPORT,
    chrome::KINETO,
    chrome::JAX,
    chrome::TENSORFLOW,
    chrome::ROCPROF,
    chrome::CHROME,
    rocprof::ROCPD,
    rocprof::RPD,
    rocprof::V1_DATABASE,
    rocprof::JSON,
    ncu::REPORT,
    ncu::CSV,
    crash::CORE_DUMP,
    crash::SANITIZER,
    nvprof::BINARY,
    computeprof::API_TRACE,
    computeprof::PROJECT,
    computeprof::LOG,
    nvprof::LOG,
    rocprof::CSV,
    codexl::TRACE,
    codexl::COUNTERS,
    papi::HIGH_LEVEL,
    perf::STAT,
];

#[derive(Serialize)]
pub struct Format {
    /// Part of the JSON contract.
    pub id: &'static str,
    pub name: &'static str,
    /// Extensions that only this format uses.
    pub extensions: &'static [&'static str],
    /// Extensions that other programs' files have too.
    pub shared_extensions: &'static [&'static str],
    #[serde(skip)]
    pub(super) several: Several,
    #[serde(skip)]
    pub(super) recognises: fn(&Input) -> bool,
    #[serde(skip)]
    pub(super) read: fn(&Input, &mut Builder) -> Result<()>,
}

/// What several files of one format are to each other.
#[derive(Clone, Copy, Debug)]
pub enum Several {
    /// Each has processes, devices and correlation numbers of its own.
    Separate,
    /// Those for which this gives the same path are parts of one recording. The first is read, with the others as
    /// its [`siblings`](Input::siblings).
    Together(fn(&Input) -> PathBuf),
    /// Each is separate, and its importer also reads the files that this lists, which so are not read by themselves.
    WithSideFiles(fn(&Input) -> Vec<PathBuf>),
}
