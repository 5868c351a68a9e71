//! A value for each event. Most events of a thread are calls that have their parent's, and those take no room here.

use crate::base::sparse::SparseList;
use crate::model::{EventId, Trace};

#[derive(Debug, Default)]
pub struct Inherited<T>(SparseList<T>);

impl<T: Copy + Default + PartialEq> Inherited<T> {
    /// Takes every event, by start.
    #[inline]
    pub fn push(&mut self, trace: &Trace, id: EventId, value: T) {
        if value != self.implied(trace, id) {
            self.0.push(id.index(), value);
        }
    }

    #[inline]
    pub fn get(&self, trace: &Trace, id: EventId) -> T {
        self.0.get(id.index()).unwrap_or_else(|| self.implied(trace, id))
    }

    /// It looks no further than the parent, so that deep nesting costs no time.
    #[inline]
    fn implied(&self, trace: &Trace, id: EventId) -> T {
        let parent = trace[id].parent.filter(|&parent| parent < id && trace.device_of(&trace[id]).is_none());
        parent.and_then(|parent| self.0.get(parent.index())).unwrap_or_default()
    }
}
