//! All that a pane of a comparison may read.

use std::sync::Arc;

use super::compared::Compared;
use super::view::View;
use crate::ui::kit::services::Services;
use crate::ui::modes::document::Document;

pub struct Scene<'a> {
    pub compared: &'a Arc<Compared>,
    /// Rises with each new comparison, for the keys of jobs that build on it.
    pub generation: u64,
    pub view: &'a View,
    /// The position of the selected row.
    pub row: Option<usize>,
    pub documents: [&'a Document; 2],
    pub services: &'a Services,
}
