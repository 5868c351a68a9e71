//! The two ways to draw, and what is asked of the GPU.

use std::sync::Arc;

use eframe::{egui_wgpu, wgpu};

/// Set to `opengl` to skip Metal or Vulkan.
pub const RENDERER_VARIABLE: &str = "WARPGLASS_RENDERER";
pub const OPENGL: &str = "opengl";

pub fn chosen_renderer() -> eframe::Renderer {
    match std::env::var_os(RENDERER_VARIABLE) {
        Some(name) if name.eq_ignore_ascii_case(OPENGL) => eframe::Renderer::Glow,
        _ => eframe::Renderer::Wgpu,
    }
}

/// Stays on the integrated GPU, which spares the battery, and asks an old one for no more than egui needs.
pub fn ask_for_little(configuration: &mut egui_wgpu::WgpuConfiguration) {
    if let egui_wgpu::WgpuSetup::CreateNew(setup) = &mut configuration.wgpu_setup {
        setup.power_preference = wgpu::PowerPreference::LowPower;
        setup.device_descriptor = Arc::new(|adapter| wgpu::DeviceDescriptor {
            required_limits: wgpu::Limits::downlevel_webgl2_defaults().using_resolution(adapter.limits()),
            ..Default::default()
        });
    }
}

/// What draws the window, for the log.
pub fn describe(creation: &eframe::CreationContext<'_>) -> String {
    match creation.wgpu_render_state.as_ref().map(|state| state.adapter.get_info()) {
        Some(adapter) => format!("{:?} on {}", adapter.backend, adapter.name),
        None => "OpenGL".to_owned(),
    }
}
