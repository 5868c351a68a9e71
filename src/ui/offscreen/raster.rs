//! Draws egui's triangles on the CPU: no display, no GPU, and the same pixels everywhere.
//!
//! egui hands over triangles with a texture and a colour at each corner. Its own renderers need wgpu or OpenGL, which a
//! server or a CI job lacks, and libraries for 2D graphics such as tiny-skia fill paths and draw no such meshes.

use std::collections::HashMap;
use std::sync::Arc;

use egui::epaint::{Primitive, Vertex};
use egui::{
    ClippedPrimitive, ColorImage, Context, FullOutput, ImageData, LayerId, Pos2, Rect, TextureId, TexturesDelta, Vec2,
};
use rayon::prelude::*;

use crate::ui::kit::texture;

/// Rows of pixels that one thread draws at a time.
const BAND: usize = 64;

pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// Opaque pixels, row by row.
    pub rgba: Vec<u8>,
}

impl Picture {
    pub fn to_png(&self) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Balanced);
        // Flat colours and repeated glyphs pack best as they are.
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.rgba)?;
        writer.finish()?;
        Ok(bytes)
    }

    /// The picture without the empty room at its foot, but for `margin` rows. Rows there are all alike, grid lines or
    /// not.
    pub fn trimmed(mut self, margin: usize) -> Self {
        let mut rows = self.rgba.chunks_exact(4 * self.width).rev();
        let last = rows.next();
        self.height -= rows.take_while(|&row| Some(row) == last).count().saturating_sub(margin);
        self.rgba.truncate(4 * self.width * self.height);
        self
    }
}

#[derive(Default)]
pub struct Rasteriser {
    textures: HashMap<TextureId, Arc<ColorImage>>,
}

impl Rasteriser {
    /// It must be given every frame's changes, drawn or not.
    pub fn update(&mut self, delta: &mut TexturesDelta) {
        for (id, changes) in &delta.set {
            for change in changes {
                let ImageData::Color(patch) = &change.image;
                let Some(([x, y], whole)) = change.pos.zip(self.textures.get_mut(id)) else {
                    self.textures.insert(*id, patch.clone());
                    continue;
                };
                let whole = Arc::make_mut(whole);
                for (row, pixels) in patch.pixels().chunks(patch.width().max(1)).enumerate() {
                    let start = (y + row) * whole.width() + x;
                    whole.pixels_mut()[start..start + pixels.len()].copy_from_slice(pixels);
                }
            }
        }
        for id in &delta.free {
            self.textures.remove(id);
        }
        delta.clear();
    }

    pub fn draw(&self, context: &Context, output: &FullOutput) -> Picture {
        let scale = output.pixels_per_point;
        self.paint(&context.tessellate(output.shapes.clone(), scale), context.content_rect().size(), scale)
    }

    fn paint(&self, primitives: &[ClippedPrimitive], size: Vec2, scale: f32) -> Picture {
        let size = (size * scale).round();
        let (width, height) = ((size.x as usize).max(1), (size.y as usize).max(1));
        let mut rgba = [0, 0, 0, 255].repeat(width * height);
        rgba.par_chunks_mut(4 * width * BAND).enumerate().for_each(|(index, bytes)| {
            let mut band = Band { pixels: bytes.as_chunks_mut().0, width, top: index * BAND };
            for primitive in primitives {
                self.draw_primitive(&mut band, primitive, scale);
            }
        });
        Picture { width, height, rgba }
    }

    fn draw_primitive(&self, band: &mut Band<'_>, clipped: &ClippedPrimitive, scale: f32) {
        let Primitive::Mesh(mesh) = &clipped.primitive else { return };
        let Some(texture) = self.textures.get(&mesh.texture_id) else { return };
        let size = Vec2::new(band.width as f32, (band.pixels.len() / band.width) as f32);
        let clip = clipped.clip_rect * scale;
        let clip = Rect::from_min_max(clip.min.round(), clip.max.round())
            .intersect(Rect::from_min_size(Pos2::new(0.0, band.top as f32), size));
        if !clip.is_positive() {
            return;
        }
        for corners in mesh.indices.as_chunks::<3>().0 {
            let vertices = corners.map(|index| mesh.vertices[index as usize]);
            band.triangle(vertices.map(|vertex| Vertex { pos: vertex.pos * scale, ..vertex }), clip, texture);
        }
    }
}

/// A part of a live window's frame, which can be drawn on another thread. It holds the panels alone: no menu, tooltip,
/// popup or dialog.
pub struct Shot {
    rasteriser: Rasteriser,
    primitives: Vec<ClippedPrimitive>,
    size: Vec2,
    scale: f32,
}

impl Shot {
    /// Takes what this frame has painted in `rect` so far.
    pub fn of(context: &Context, rect: Rect) -> Self {
        let panels = |layers: &egui::layers::GraphicLayers| {
            Some(layers.get(LayerId::background())?.all_entries().cloned().collect())
        };
        let scale = context.pixels_per_point();
        let mut primitives = context.tessellate(context.graphics(panels).unwrap_or_default(), scale);
        let shift = -(rect.min.to_vec2() * scale).round() / scale;
        for clipped in &mut primitives {
            clipped.clip_rect = clipped.clip_rect.translate(shift);
            if let Primitive::Mesh(mesh) = &mut clipped.primitive {
                mesh.translate(shift);
            }
        }
        let mut textures = texture::images(context);
        textures.insert(TextureId::default(), Arc::new(context.fonts(|fonts| fonts.image())));
        Self { rasteriser: Rasteriser { textures }, primitives, size: rect.size(), scale }
    }

    pub fn draw(&self) -> Picture {
        self.rasteriser.paint(&self.primitives, self.size, self.scale)
    }
}

struct Band<'a> {
    pixels: &'a mut [[u8; 4]],
    width: usize,
    top: usize,
}

impl Band<'_> {
    /// Fills the pixels whose centres lie in the triangle. Edges that two triangles share give both the same
    /// crossings, so no pixel is missed or drawn twice.
    fn triangle(&mut self, mut corners: [Vertex; 3], clip: Rect, texture: &ColorImage) {
        corners.sort_unstable_by(|a, b| a.pos.y.total_cmp(&b.pos.y));
        let [a, b, c] = corners;
        let first_pixel =
            |from: f32, limits: egui::Rangef| (from - 0.5).ceil().max(limits.min).min(limits.max) as usize;
        let rows = first_pixel(a.pos.y, clip.y_range())..first_pixel(c.pos.y, clip.y_range());
        let cross = |u: Vec2, v: Vec2| u.x * v.y - u.y * v.x;
        let area = cross(b.pos - a.pos, c.pos - a.pos);
        if rows.is_empty() || area == 0.0 {
            return;
        }
        let shade = |at: Pos2| -> [u8; 4] {
            let to_b = cross(at - a.pos, c.pos - a.pos) / area;
            let to_c = cross(b.pos - a.pos, at - a.pos) / area;
            let texel = sample(texture, a.uv + (b.uv - a.uv) * to_b + (c.uv - a.uv) * to_c);
            let first = a.color.to_array();
            let second = b.color.to_array();
            let third = c.color.to_array();
            std::array::from_fn(|channel| {
                let [first, second, third] = [first, second, third].map(|color| f32::from(color[channel]));
                ((first + (second - first) * to_b + (third - first) * to_c) * f32::from(texel[channel]) / 255.0 + 0.5)
                    as u8
            })
        };
        let is_flat = a.color == b.color && a.color == c.color && a.uv == b.uv && a.uv == c.uv;
        let flat = is_flat.then(|| shade(a.pos));
        for row in rows {
            let y = row as f32 + 0.5;
            let crossing = |from: Pos2, to: Pos2| from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y);
            let long = crossing(a.pos, c.pos);
            let short = if y < b.pos.y { crossing(a.pos, b.pos) } else { crossing(b.pos, c.pos) };
            let (left, right) =
                (first_pixel(long.min(short), clip.x_range()), first_pixel(long.max(short), clip.x_range()));
            let line = &mut self.pixels[(row - self.top) * self.width..][left..right];
            match flat {
                Some(color @ [.., 255]) => line.fill(color),
                _ => {
                    for (x, pixel) in (left..).zip(line) {
                        blend(pixel, flat.unwrap_or_else(|| shade(Pos2::new(x as f32 + 0.5, y))));
                    }
                }
            }
        }
    }
}

/// The nearest texel: glyphs are drawn at the size at which they were made.
fn sample(texture: &ColorImage, uv: Pos2) -> [u8; 4] {
    let [width, height] = texture.resolution();
    let (x, y) = (((uv.x * width as f32) as usize).min(width - 1), ((uv.y * height as f32) as usize).min(height - 1));
    texture.pixels()[y * width + x].to_array()
}

/// Premultiplied alpha in gamma space, as egui's own renderers blend.
fn blend(pixel: &mut [u8; 4], color: [u8; 4]) {
    let kept = 255 - u32::from(color[3]);
    for channel in 0..3 {
        pixel[channel] = color[channel].saturating_add(((u32::from(pixel[channel]) * kept + 127) / 255) as u8);
    }
}
