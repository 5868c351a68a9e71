//! Values that are worked out once, on demand, and then shared: one for each type.

use std::any::{Any, TypeId};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use foldhash::HashMap;

use super::{Cancelled, Progress};

/// How often a thread that waits for another's result looks whether it has been cancelled itself.
const WAIT_STEP: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Memo {
    slots: Mutex<HashMap<TypeId, Slot>>,
    changed: Condvar,
}

#[derive(Default)]
struct Slot {
    value: Option<Weak<dyn Any + Send + Sync>>,
    /// Keeps the value alive, if a caller has asked for that.
    owner: Option<Arc<dyn Any + Send + Sync>>,
    /// How many threads are working it out.
    working: usize,
}

impl Memo {
    /// The value stays for as long as the memo does. Work that is cancelled or panics leaves nothing, and the next
    /// caller starts it again.
    pub fn get<T: Any + Send + Sync>(
        &self,
        progress: &Progress,
        work: impl FnOnce() -> Result<T, Cancelled>,
    ) -> Result<Arc<T>, Cancelled> {
        let value = self.share(progress, work)?;
        self.lock().entry(TypeId::of::<T>()).or_default().owner = Some(Arc::clone(&value) as _);
        Ok(value)
    }

    /// Like [`get`](Self::get), but the value stays only for as long as a caller holds it.
    pub fn share<T: Any + Send + Sync>(
        &self,
        progress: &Progress,
        work: impl FnOnce() -> Result<T, Cancelled>,
    ) -> Result<Arc<T>, Cancelled> {
        // A thread of rayon's pool never waits: the work may lie further down its own stack.
        let may_wait = rayon::current_thread_index().is_none();
        let mut slots = self.lock();
        loop {
            let slot = slots.entry(TypeId::of::<T>()).or_default();
            if let Some(value) = slot.downcast() {
                return Ok(value);
            }
            progress.check()?;
            if slot.working == 0 || !may_wait {
                slot.working += 1;
                break;
            }
            slots = self.changed.wait_timeout(slots, WAIT_STEP).unwrap_or_else(PoisonError::into_inner).0;
        }
        drop(slots);
        let _working = Working { memo: self, of: TypeId::of::<T>() };
        let value = Arc::new(work()?);
        // The work may have ended its loops early.
        progress.check()?;
        let mut slots = self.lock();
        let slot = slots.entry(TypeId::of::<T>()).or_default();
        let first = slot.downcast().unwrap_or(value);
        slot.value = Some(Arc::downgrade(&first) as Weak<T>);
        Ok(first)
    }

    /// The value if it has been worked out.
    pub fn peek<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.lock().get(&TypeId::of::<T>())?.downcast()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<TypeId, Slot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Slot {
    fn downcast<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.value.as_ref()?.upgrade()?.downcast().ok()
    }
}

/// Wakes those who wait, however the work ends.
struct Working<'a> {
    memo: &'a Memo,
    of: TypeId,
}

impl Drop for Working<'_> {
    fn drop(&mut self) {
        self.memo.lock().entry(self.of).or_default().working -= 1;
        self.memo.changed.notify_all();
    }
}
