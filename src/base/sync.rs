//! Locking that outlives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning: the panic of a job is reported once, and must not spread to every user of what it had locked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
