//! What a view may read while it draws.

use std::sync::Arc;

use super::{HighlightedEvents, OpenRun, View};
use crate::ui::kit::services::Services;

/// All that a view may read.
pub struct Scene<'a> {
    pub run: &'a Arc<OpenRun>,
    pub view: &'a View,
    pub services: &'a Services,
    /// The events of the view's highlight, once they have been found.
    pub highlighted: Option<&'a HighlightedEvents>,
}
