//! What each exception means, and what usually causes it.

use crate::model::crash::Fault;

pub const ASSERT: u32 = 12;

#[derive(Clone, Copy)]
struct Explanation(&'static str, &'static [&'static str]);

const BAD_ADDRESS: Explanation = Explanation(
    "A thread accessed memory that does not belong to the program",
    &[
        "An index is negative or past the end of its array, often for want of a bounds check in the last block.",
        "A pointer is null, was freed, or points to host memory.",
        "An index overflowed 32 bits.",
    ],
);
const OUT_OF_RANGE: Explanation = Explanation(
    "A thread accessed shared or local memory outside its bounds",
    &[
        "An index into a __shared__ or local array is too large or negative.",
        "The launch asks for less dynamic shared memory than the kernel uses.",
    ],
);
const MISALIGNED: Explanation = Explanation(
    "A thread accessed memory at a misaligned address",
    &[
        "A pointer was cast to a wider type, such as float4, at an offset that does not suit it.",
        "Arrays of different types share one buffer, with no padding between them.",
    ],
);
const WRONG_SPACE: Explanation = Explanation(
    "An instruction was used on a kind of memory that it does not support",
    &["An atomic operation was given a pointer to a local variable.", "A pointer was cast to another address space."],
);
const BAD_JUMP: Explanation = Explanation(
    "A thread jumped to an address that holds no code",
    &[
        "A function pointer is null, was overwritten, or was taken on the host.",
        "A virtual function was called on an object that was built on the host.",
    ],
);
const BAD_INSTRUCTION: Explanation = Explanation(
    "A thread reached an instruction that the GPU cannot execute",
    &[
        "Inline PTX or a barrier was given operands that are not valid.",
        "A function pointer or return address was overwritten.",
        "The code was built for another GPU.",
    ],
);
const STACK_OVERFLOW: Explanation = Explanation(
    "A thread ran out of stack",
    &["Recursion goes too deep, or local arrays are too large. cudaLimitStackSize raises the limit."],
);
const STACK_DAMAGED: Explanation =
    Explanation("A thread's stack was overwritten", &["A write went past the end of a local array."]);
const FAILED_ASSERT: Explanation = Explanation(
    "An assert in the kernel failed",
    &["The kernel's input broke a condition that it checks. The condition is on the program's standard error."],
);
const TRAP: Explanation =
    Explanation("The kernel stopped itself", &["It called __trap() or __brkpt(), as libraries do when a check fails."]);
const CLUSTER: Explanation = Explanation(
    "A thread accessed shared memory of its cluster that is not there",
    &[
        "The other block had exited or not yet started: a cluster.sync() is missing.",
        "The block's rank or the offset in its shared memory is too large.",
    ],
);
const TENSOR_MEMORY: Explanation = Explanation(
    "Tensor memory was used wrongly",
    &["It was accessed outside its allocation, or not freed before the block exited."],
);
const NEWER_DRIVER: Explanation = Explanation(
    "The kernel called a function that this driver lacks",
    &["The program was built with a newer CUDA than the driver supports."],
);
const UNINITIALISED: Explanation = Explanation(
    "Memory was read before anything wrote it",
    &["A copy or memset is missing or too short. cudaMalloc does not clear memory."],
);
const RACE: Explanation = Explanation(
    "Threads accessed the same shared memory with no barrier between them",
    &["A __syncthreads() or __syncwarp() is missing between the write and the other access."],
);
const BARRIER: Explanation = Explanation(
    "Not all the threads that a barrier waits for reached it",
    &["The barrier is inside a branch that only some threads take, or its mask is wrong."],
);
const LEAK: Explanation =
    Explanation("Memory was never freed", &["A cudaFree is missing on some path, or before the context ends."]);
const FAILED_CALL: Explanation = Explanation(
    "A CUDA call returned an error",
    &["After a kernel has faulted, every later call fails too: fix the first fault first.", "An argument is wrong."],
);
const OTHER: Explanation = Explanation("The GPU reported an error", &[]);

/// By the numbers of `cudadebugger.h`.
const EXCEPTIONS: [(u32, &str, Explanation); 35] = [
    (1, "Lane Illegal Address", BAD_ADDRESS),
    (2, "Lane User Stack Overflow", STACK_OVERFLOW),
    (3, "Device Hardware Stack Overflow", STACK_OVERFLOW),
    (4, "Warp Illegal Instruction", BAD_INSTRUCTION),
    (5, "Warp Out-of-range Address", OUT_OF_RANGE),
    (6, "Warp Misaligned Address", MISALIGNED),
    (7, "Warp Invalid Address Space", WRONG_SPACE),
    (8, "Warp Invalid PC", BAD_JUMP),
    (9, "Warp Hardware Stack Overflow", STACK_OVERFLOW),
    (10, "Device Illegal Address", BAD_ADDRESS),
    (11, "Lane Misaligned Address", MISALIGNED),
    (ASSERT, "Warp Assert", FAILED_ASSERT),
    (13, "Lane Syscall Error", OTHER),
    (14, "Warp Illegal Address", BAD_ADDRESS),
    (15, "Lane Non-migratable Atomic", WRONG_SPACE),
    (16, "Lane Invalid Atomic", WRONG_SPACE),
    (17, "Cluster Out-of-range Address", CLUSTER),
    (18, "Cluster Block Not Present", CLUSTER),
    (19, "Warp Stack Canary", STACK_DAMAGED),
    (20, "Warp Tensor Memory Access Check", TENSOR_MEMORY),
    (21, "Warp Tensor Memory Leak", TENSOR_MEMORY),
    (22, "Warp Call Requires Newer Driver", NEWER_DRIVER),
    (23, "Warp Misaligned PC", BAD_JUMP),
    (24, "Warp PC Overflow", BAD_JUMP),
    (25, "Warp Misaligned Register", BAD_INSTRUCTION),
    (26, "Warp Illegal Instruction Encoding", BAD_INSTRUCTION),
    (27, "Warp Illegal Instruction Parameter", BAD_INSTRUCTION),
    (28, "Warp Out-of-range Register", BAD_INSTRUCTION),
    (29, "Warp Invalid Constant Address", BAD_ADDRESS),
    (30, "Warp MMU Fault", BAD_ADDRESS),
    (31, "Warp Arrive", OTHER),
    (32, "Cluster Poison", OTHER),
    (33, "Warp API Stack Error", OTHER),
    (34, "Warp Block Not Present", CLUSTER),
    (35, "Warp User Stack Overflow", STACK_OVERFLOW),
];

/// Words of compute-sanitizer's messages. The first that a message holds explains it.
const WORDS: [(&str, Explanation); 13] = [
    ("program hit", FAILED_CALL),
    ("misaligned", MISALIGNED),
    ("uninitialized", UNINITIALISED),
    ("invalid __shared__", OUT_OF_RANGE),
    ("invalid __local__", OUT_OF_RANGE),
    ("out of bounds", BAD_ADDRESS),
    ("invalid __global__", BAD_ADDRESS),
    ("race ", RACE),
    ("hazard", RACE),
    ("barrier", BARRIER),
    ("leak", LEAK),
    ("stack overflow", STACK_OVERFLOW),
    ("assert", FAILED_ASSERT),
];

fn fault(exception: String, Explanation(meaning, usual_causes): Explanation) -> Fault {
    Fault { exception, meaning, usual_causes, ..Fault::default() }
}

/// A dump's exception, or with `None` a trap.
pub fn by_code(code: Option<u32>) -> Fault {
    let Some(code) = code else { return fault("Trace/breakpoint trap".to_owned(), TRAP) };
    match EXCEPTIONS.iter().find(|known| known.0 == code) {
        Some(&(_, name, explanation)) => fault(name.to_owned(), explanation),
        None => fault(format!("Exception {code}"), OTHER),
    }
}

/// Whether a dump marks only the lanes at fault. For most exceptions it marks the whole warp.
pub fn marks_its_lane(code: Option<u32>) -> bool {
    EXCEPTIONS.iter().any(|known| Some(known.0) == code && (known.0 == ASSERT || known.1.starts_with("Lane")))
}

/// A sanitizer's error.
pub fn by_message(message: &str) -> Fault {
    let lower = message.to_lowercase();
    let named = EXCEPTIONS.iter().find(|known| known.1.eq_ignore_ascii_case(message)).map(|known| known.2);
    let worded = || WORDS.iter().find(|word| lower.contains(word.0)).map(|word| word.1);
    let trap = lower.ends_with(" trap").then_some(TRAP);
    fault(message.to_owned(), named.or(trap).or_else(worded).unwrap_or(OTHER))
}
