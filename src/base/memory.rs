//! How much memory a load may take.

/// What must be held whole does not fit in this many bytes.
#[derive(Clone, Copy, Debug)]
pub struct OutOfMemory {
    pub allowance: u64,
}

/// `WARPGLASS_MEMORY_MB` if it is set, else four fifths of what is free. No limit where that cannot be told.
pub fn allowance() -> u64 {
    let chosen = std::env::var("WARPGLASS_MEMORY_MB").ok().and_then(|text| text.trim().parse::<u64>().ok());
    chosen.map(|megabytes| megabytes.saturating_mul(1_000_000)).or_else(|| Some(free()? / 5 * 4)).unwrap_or(u64::MAX)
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

/// The least of what the machine has free and what the job's control groups and limits allow.
#[cfg(not(target_os = "macos"))]
fn free() -> Option<u64> {
    let number_after = |path: &std::path::Path, label: &str| {
        let text = std::fs::read_to_string(path).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse::<u64>().ok()
    };
    let machine = number_after("/proc/meminfo".as_ref(), "MemAvailable:").map(|kibibytes| kibibytes * 1024);
    // A growing table briefly has twice its size in address space.
    let address_space = number_after("/proc/self/limits".as_ref(), "Max address space").map(|bytes| bytes / 2);
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own_group = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let own_group = std::path::Path::new("/sys/fs/cgroup").join(own_group);
    let limits = own_group.ancestors().filter_map(|group| number_after(&group.join("memory.max"), ""));
    limits.chain(machine).chain(address_space).min()
}

/// macOS keeps little memory free and compresses the rest on demand, so this is three quarters of all of it.
#[cfg(target_os = "macos")]
fn free() -> Option<u64> {
    static BYTES: std::sync::LazyLock<Option<u64>> = std::sync::LazyLock::new(|| {
        let output = std::process::Command::new("/usr/sbin/sysctl").args(["-n", "hw.memsize"]).output().ok()?;
        String::from_utf8(output.stdout).ok()?.trim().parse().ok()
    });
    BYTES.map(|bytes| bytes / 4 * 3)
}
