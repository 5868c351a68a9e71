//! Tells Linux's heap how large tables are used. macOS has larger pages, and gives freed tables back by itself.
#![allow(unsafe_code, reason = "these two calls save a fifth of the time of a load, and a tenth of its memory")]

/// A table of this size is worth a mapping of its own, and huge pages.
#[cfg(target_os = "linux")]
const TABLE_BYTES: usize = 4 << 20;

/// Left alone, glibc keeps freed blocks of up to 32 MB with the thread that made them.
pub fn return_freed_tables() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set thresholds.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, TABLE_BYTES as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, TABLE_BYTES as i32);
    }
}

/// Filling memory a small page at a time costs seven times as much.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables, reason = "only Linux takes this advice"))]
pub fn ask_for_huge_pages(block: *mut u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    if bytes >= TABLE_BYTES {
        let before = block.addr() % super::spill::PAGE_BYTES;
        // SAFETY: this advice changes no content and no access. A system that does not take it returns an error.
        unsafe { libc::madvise(block.wrapping_sub(before).cast(), before + bytes, libc::MADV_HUGEPAGE) };
    }
}
