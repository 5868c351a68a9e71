//! The window's contents. It needs only egui, so `render` and the tests draw it without a display or a GPU.
//!
//! Views read state and return actions, which one place applies. Slow work is a job off the UI thread.

pub mod app;
pub mod kit;
pub mod modes;
pub mod offscreen;
pub mod state;
pub mod table;
pub mod timeline;
