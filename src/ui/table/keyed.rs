//! A table that is cheap enough to build on the UI thread, with its view.

use std::sync::Arc;

use super::view::{Arranged, TableView};
use crate::base::jobs::JobRunner;
use crate::table::Table;

/// Builds its table again only when the key changes, so that the view does not sort in every frame.
pub struct KeyedTable<K> {
    pub view: TableView,
    built: Option<(K, Arc<dyn Table>)>,
}

impl<K> Default for KeyedTable<K> {
    fn default() -> Self {
        Self { view: TableView::default(), built: None }
    }
}

impl<K: PartialEq> KeyedTable<K> {
    /// The latest arrangement, which may be for an earlier key: take rows from the result's own table.
    pub fn arrange<T: Table>(
        &mut self,
        jobs: &JobRunner,
        key: K,
        build: impl FnOnce(&K) -> T,
    ) -> Option<Arc<Arranged>> {
        self.built.take_if(|built| built.0 != key);
        let (_, table) = self.built.get_or_insert_with(|| {
            let table: Arc<dyn Table> = Arc::new(build(&key));
            (key, table)
        });
        self.view.arrange(jobs, table)
    }

    /// Whether the latest arrangement is for the latest key, with the present sort, filter and folding.
    pub fn is_fresh(&self) -> bool {
        self.built.as_ref().is_some_and(|(_, table)| self.view.is_fresh(table))
    }
}
