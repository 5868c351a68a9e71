//! How much memory runs may take, and where they go beyond that. All runs of a process share one budget.

mod heap;
mod room;
mod spill;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use room::{NoRoom, Room};
use rustix::process::{Resource, getrlimit};
pub(super) use spill::scratch_file_of;

/// Overrides the limit in the settings.
pub const LIMIT_VARIABLE: &str = "WARPGLASS_MEMORY_MB";

/// The limit in the settings, or 0.
static CHOSEN_MEGABYTES: AtomicU64 = AtomicU64::new(0);

/// What must be held whole does not fit in this many bytes.
#[derive(Clone, Copy, Debug)]
pub struct OutOfMemory {
    pub allowance: u64,
}

/// From now on, large blocks beyond two thirds of the budget go to files in `folder`. The rest is for small ones.
pub fn spill_to(folder: PathBuf) {
    heap::return_freed_tables();
    spill::configure(folder, budget() / 3 * 2);
}

/// Whether a table lies in a scratch file, and the disk and the address space have room for a copy of it.
pub fn is_on_disk_with_room<T>(table: &[T]) -> bool {
    let has_room = || spill::disk_bytes().is_ok_and(|spare| spare >= size_of_val(table) as u64);
    spill::is_spilled(table.as_ptr().cast()) && address_space().is_none() && has_room()
}

pub fn set_limit(megabytes: Option<u64>) {
    CHOSEN_MEGABYTES.store(megabytes.unwrap_or(0), Relaxed);
}

/// What the heap may come to. There is no limit where none is chosen and the system tells nothing.
pub fn budget() -> u64 {
    let variable = std::env::var(LIMIT_VARIABLE).ok().and_then(|text| text.trim().parse::<u64>().ok());
    let chosen = variable.or(Some(CHOSEN_MEGABYTES.load(Relaxed)).filter(|&megabytes| megabytes > 0));
    chosen.map(|megabytes| megabytes.saturating_mul(1_000_000)).unwrap_or_else(automatic_budget)
}

/// The least of what the machine and the process's limits allow.
fn automatic_budget() -> u64 {
    // A growing table briefly has twice its size in address space, and has room to spare on the heap.
    let limits = [address_space().map(|bytes| bytes / 2), getrlimit(Resource::Data).current.map(|bytes| bytes / 4 * 3)];
    limits.into_iter().flatten().map(|bytes| bytes / 5 * 4).chain(share_of_machine()).min().unwrap_or(u64::MAX)
}

fn address_space() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// What is left of the budget.
pub fn allowance() -> u64 {
    budget().saturating_sub(spill::heap_bytes())
}

/// How many items fit in the allowance, such as the bytes of a file's text or the elements of its tree.
#[derive(Clone, Copy)]
pub struct MemoryLimit {
    allowance: u64,
    pub items: u64,
}

impl MemoryLimit {
    /// Text is held as it was read and as it is decoded, beside what is made of it.
    pub fn for_text() -> Self {
        Self::for_items_of(4)
    }

    pub fn for_items_of(bytes: u64) -> Self {
        let allowance = allowance();
        Self { allowance, items: allowance / bytes }
    }

    pub fn check(self, items: usize) -> Result<(), OutOfMemory> {
        if items as u64 > self.items { Err(OutOfMemory { allowance: self.allowance }) } else { Ok(()) }
    }
}

/// Four fifths of what the machine has free, with what runs hold already, or of what the job's control groups allow.
#[cfg(not(target_os = "macos"))]
fn share_of_machine() -> Option<u64> {
    let number_after = |path: &std::path::Path, label: &str| {
        let text = std::fs::read_to_string(path).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse::<u64>().ok()
    };
    let machine =
        number_after("/proc/meminfo".as_ref(), "MemAvailable:").map(|kibibytes| kibibytes * 1024 + spill::heap_bytes());
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own_group = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let own_group = std::path::Path::new("/sys/fs/cgroup").join(own_group);
    let limits = own_group.ancestors().filter_map(|group| number_after(&group.join("memory.max"), ""));
    Some(limits.chain(machine).min()? / 5 * 4)
}

/// macOS keeps little memory free and compresses the rest on demand, so this is three fifths of all of it.
#[cfg(target_os = "macos")]
fn share_of_machine() -> Option<u64> {
    static BYTES: std::sync::LazyLock<Option<u64>> = std::sync::LazyLock::new(|| {
        let output = std::process::Command::new("/usr/sbin/sysctl").args(["-n", "hw.memsize"]).output().ok()?;
        String::from_utf8(output.stdout).ok()?.trim().parse().ok()
    });
    BYTES.map(|bytes| bytes / 5 * 3)
}
