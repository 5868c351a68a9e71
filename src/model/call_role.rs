//! What a call does, told from its name, for CUDA's runtime and driver, HIP, HSA and OpenCL alike.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Launches a kernel, a graph or a memset.
    Launch,
    /// A copy that returns when its data has left or arrived.
    Copy,
    AsyncCopy,
    /// The host waits for a device, a stream or an event.
    Synchronise,
    /// From the system, not from a pool.
    Allocate,
    Free,
    /// Creates a context, or loads or compiles code.
    Prepare,
    /// Asks whether work has finished.
    Poll,
    /// Repeats the error of an earlier call.
    ReadError,
    /// Asks about a device, a pointer or a symbol; libraries expect some of these to fail.
    Probe,
    /// Launches on the stream are put into a graph from here on, and do not run.
    BeginCapture,
    EndCapture,
    Other,
}

/// The first entry with a word that the bare name starts with decides.
const ROLES: &[(Role, &[&str])] = &[
    (Role::Other, &["LaunchHostFunc", "MemcpyHtoH", "MemAllocAsync", "MallocAsync", "FreeAsync", "MemFreeAsync"]),
    (Role::Other, &["MallocFromPool", "MemAllocFromPool"]),
    (Role::Launch, &["Launch", "GraphLaunch", "ModuleLaunch", "ExtLaunch", "ExtModuleLaunch", "HccModuleLaunch"]),
    (Role::Launch, &["Memset", "EnqueueNDRange", "EnqueueTask", "EnqueueFill"]),
    (Role::AsyncCopy, &["EnqueueRead", "EnqueueWrite", "EnqueueCopy", "EnqueueMap", "EnqueueSVMMemcpy"]),
    (Role::AsyncCopy, &["_amd_memory_async_copy"]),
    (Role::Copy, &["Memcpy", "_memory_copy"]),
    (Role::Synchronise, &["DeviceSynchronize", "ThreadSynchronize", "CtxSynchronize", "StreamSynchronize"]),
    (Role::Synchronise, &["EventSynchronize", "Finish", "WaitForEvents", "_signal_wait"]),
    (Role::Allocate, &["Malloc", "MemAlloc", "HostAlloc", "HostMalloc", "MemHostAlloc", "ExtMalloc", "ArrayCreate"]),
    (Role::Allocate, &["HostRegister", "MemHostRegister", "CreateBuffer", "CreateImage", "SVMAlloc"]),
    (Role::Allocate, &["_amd_memory_pool_allocate", "_memory_allocate"]),
    (Role::Free, &["Free", "MemFree", "HostFree", "ArrayDestroy", "HostUnregister", "MemHostUnregister"]),
    (Role::Free, &["ReleaseMemObject", "SVMFree", "_amd_memory_pool_free", "_memory_free"]),
    (Role::Prepare, &["Init", "CtxCreate", "DevicePrimaryCtxRetain", "ModuleLoad", "LibraryLoad", "Link"]),
    (Role::Prepare, &["CreateContext", "CreateCommandQueue", "CreateProgram", "BuildProgram", "CompileProgram"]),
    (Role::Prepare, &["ProfilerStart", "ProfilerStop", "_init", "_executable_", "_queue_create"]),
    (Role::BeginCapture, &["StreamBeginCapture"]),
    (Role::EndCapture, &["StreamEndCapture"]),
    (Role::Poll, &["EventQuery", "StreamQuery"]),
    (Role::ReadError, &["GetLastError", "PeekAtLastError", "ExtGetLastError"]),
    (Role::Probe, &["PointerGet", "DeviceGet", "GetDevice", "CtxGet", "GetProcAddress", "GetDriverEntryPoint"]),
    (Role::Probe, &["ModuleGet", "LibraryGet", "FuncGet", "GetPlatform", "GetExportTable", "HostGet", "MemHostGet"]),
    (Role::Probe, &["DeviceEnablePeerAccess", "CtxEnablePeerAccess", "MemGetAddressRange", "MemRetain", "CtxAttach"]),
];

impl Role {
    pub fn of(name: &str) -> Self {
        let Some(bare) = ["cuda", "cu", "hip", "cl", "hsa"].iter().find_map(|prefix| name.strip_prefix(prefix)) else {
            return Self::Other;
        };
        match ROLES.iter().find(|(_, words)| words.iter().any(|word| bare.starts_with(word))) {
            Some((Self::Copy, _)) if bare.contains("Async") => Self::AsyncCopy,
            Some(&(role, _)) => role,
            None => Self::Other,
        }
    }
}
