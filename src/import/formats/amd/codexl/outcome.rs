//! A call's arguments and result, from a row such as `CL_SUCCESS = clFlush ( 0x19702e0 )`.

use super::unescape;
use crate::model::{Builder, Detail, Record, Value};

/// OpenCL's errors from -1 down, without `CL_`.
const OPENCL_FAILURES: &str = "DEVICE_NOT_FOUND DEVICE_NOT_AVAILABLE COMPILER_NOT_AVAILABLE \
    MEM_OBJECT_ALLOCATION_FAILURE OUT_OF_RESOURCES OUT_OF_HOST_MEMORY PROFILING_INFO_NOT_AVAILABLE MEM_COPY_OVERLAP \
    IMAGE_FORMAT_MISMATCH IMAGE_FORMAT_NOT_SUPPORTED BUILD_PROGRAM_FAILURE MAP_FAILURE MISALIGNED_SUB_BUFFER_OFFSET \
    EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST COMPILE_PROGRAM_FAILURE LINKER_NOT_AVAILABLE LINK_PROGRAM_FAILURE \
    DEVICE_PARTITION_FAILED KERNEL_ARG_INFO_NOT_AVAILABLE";
/// Those from -30 down, without `CL_INVALID_`.
const OPENCL_INVALID: &str = "VALUE DEVICE_TYPE PLATFORM DEVICE CONTEXT QUEUE_PROPERTIES COMMAND_QUEUE HOST_PTR \
    MEM_OBJECT IMAGE_FORMAT_DESCRIPTOR IMAGE_SIZE SAMPLER BINARY BUILD_OPTIONS PROGRAM PROGRAM_EXECUTABLE KERNEL_NAME \
    KERNEL_DEFINITION KERNEL ARG_INDEX ARG_VALUE ARG_SIZE KERNEL_ARGS WORK_DIMENSION WORK_GROUP_SIZE WORK_ITEM_SIZE \
    GLOBAL_OFFSET EVENT_WAIT_LIST EVENT OPERATION GL_OBJECT BUFFER_SIZE MIP_LEVEL GLOBAL_WORK_SIZE PROPERTY \
    IMAGE_DESCRIPTOR COMPILER_OPTIONS LINKER_OPTIONS DEVICE_PARTITION_COUNT PIPE_SIZE DEVICE_QUEUE";
/// HSA's from 0x1001 up, without `HSA_STATUS_ERROR_`.
const HSA_FAILURES: &str = "INVALID_ARGUMENT INVALID_QUEUE_CREATION INVALID_ALLOCATION INVALID_AGENT INVALID_REGION \
    INVALID_SIGNAL INVALID_QUEUE OUT_OF_RESOURCES INVALID_PACKET_FORMAT RESOURCE_FREE NOT_INITIALIZED \
    REFCOUNT_OVERFLOW INCOMPATIBLE_ARGUMENTS INVALID_INDEX INVALID_ISA INVALID_CODE_OBJECT INVALID_EXECUTABLE \
    FROZEN_EXECUTABLE INVALID_SYMBOL_NAME VARIABLE_ALREADY_DEFINED VARIABLE_UNDEFINED EXCEPTION";

pub struct Outcome<'a> {
    pub name: &'a str,
    result: &'a str,
    arguments: &'a str,
    /// Polling is folded into one row, which counts as one call, as in AMD's own summary.
    repeats: Option<u64>,
}

impl<'a> Outcome<'a> {
    pub fn parse(row: &'a str) -> Option<Self> {
        let (head, arguments) = row.split_once(" (")?;
        let (result, name) = head.rsplit_once('=').unwrap_or(("", head));
        let arguments = arguments.strip_suffix(')').unwrap_or(arguments).trim();
        let folded = arguments.strip_suffix(" consecutive calls*/").and_then(|rest| rest.rsplit_once("/*"));
        let (arguments, repeats) = folded.map_or((arguments, None), |(rest, count)| (rest.trim(), count.parse().ok()));
        let name = Some(name.trim()).filter(|name| name.starts_with("cl") || name.starts_with("hsa_"))?;
        Some(Self { name, result: result.trim(), arguments, repeats })
    }

    /// A call that returns an object reports its error in its last argument, if the program asked for it.
    fn status(&self) -> Option<&'a str> {
        let last = self.arguments.rsplit(';').next()?.strip_prefix('[')?.strip_suffix(']')?;
        Some(last).filter(|last| !self.result.starts_with("CL_") && last.starts_with("CL_"))
    }

    /// The error's number; 0 for one that has none or is not known.
    fn error(&self) -> Option<i64> {
        let status = self.status().unwrap_or(self.result);
        let place = |list: &str, name: &str| list.split(' ').position(|known| known == name).map(|at| at as i64);
        if let Some(name) = status.strip_prefix("CL_INVALID_") {
            Some(place(OPENCL_INVALID, name).map_or(0, |at| -30 - at))
        } else if let Some(name) = status.strip_prefix("CL_") {
            (name != "SUCCESS").then(|| place(OPENCL_FAILURES, name).map_or(0, |at| -1 - at))
        } else if status.starts_with("HSA_") && status.contains("STATUS_ERROR") {
            let name = status.strip_prefix("HSA_STATUS_ERROR_");
            Some(name.map_or(0x1000, |name| place(HSA_FAILURES, name).map_or(0, |at| 0x1001 + at)))
        } else if self.name.starts_with("clCreate") && ["NULL", "0x0", "0"].contains(&status) {
            Some(0)
        } else {
            status.parse().ok().filter(|&code: &i64| code < 0 && self.name.starts_with("cl"))
        }
    }

    pub fn describe(&self, record: Record, builder: &mut Builder) -> Record {
        let arguments = unescape(self.arguments).replace(';', ", ");
        let text = |text| Some(text).filter(|text: &&str| !text.is_empty()).map(Value::Text);
        let fields = builder.fields([
            ("Returned", text(self.result)),
            ("Status", self.status().map(Value::Text)),
            ("Arguments", text(&arguments)),
            ("Calls in a row", self.repeats.map(Value::Unsigned)),
        ]);
        let detail = self.error().map_or(record.detail, |code| builder.detail(Detail::Failed { code }));
        Record { fields, detail, ..record }
    }
}
