//! What a comparison needs of each of its two runs.

use crate::ui::modes::document::Document;

/// A run that may still be loading, and that its owner may read anew at any time.
pub trait Side {
    /// Keeps the widgets of the two sides apart, also after a swap.
    fn id(&self) -> u64;

    fn title(&self) -> String;

    /// `None` unless the run is open.
    fn document(&self) -> Option<&Document>;

    fn document_mut(&mut self) -> Option<&mut Document>;

    /// Whether its files are not those that its stored view was made on.
    fn has_changed(&self) -> bool {
        false
    }
}

/// `None` until both runs are open.
pub(super) fn documents_mut<S: Side>([a, b]: &mut [S; 2]) -> Option<[&mut Document; 2]> {
    Some([a.document_mut()?, b.document_mut()?])
}
