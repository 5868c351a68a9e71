//! The whole window as a picture.

use egui::os::OperatingSystem;
use egui::{Context, Vec2};

use super::{App, WindowFrame};
use crate::ui::kit::services::Services;
use crate::ui::offscreen::raster::Picture;
use crate::ui::offscreen::render::settle;
use crate::ui::state::settings::{Appearance, Settings};

/// Draws an app that `prepare` has opened something in. `size` is in points, each `scale` pixels wide.
pub fn picture(size: Vec2, scale: f32, appearance: Appearance, prepare: impl FnOnce(&mut App)) -> Picture {
    let context = Context::default();
    context.set_os(OperatingSystem::Mac);
    let mut app =
        App::new(Services::headless(&context), Settings { appearance, ..Settings::default() }, WindowFrame::default());
    prepare(&mut app);
    settle(&context, size, scale, |ui| app.show(ui))
}
