//! Paints rows of pixels, each stretched to the height of its lane, from one texture.
//!
//! A screen of full lanes has a hundred thousand columns. As rectangles they would be copied anew in every frame.

use egui::{Color32, ColorImage, Context, Mesh, Rangef, Rect, TextureHandle, TextureOptions, pos2};

use super::viewport::Scale;

/// The texture's width, which every GPU has. A longer strip goes on in the next row.
const WIDTH: usize = 1024;
const MOST_ROWS: usize = 2048;

#[derive(Default)]
pub struct Strips {
    texture: Option<TextureHandle>,
}

impl Strips {
    /// Each strip has a pixel for each column of `scale`.
    pub fn store<'a>(
        &mut self,
        context: &Context,
        scale: &Scale,
        strips: impl ExactSizeIterator<Item = &'a [Color32]>,
    ) {
        let each = scale.columns().next_multiple_of(WIDTH);
        let rows = (strips.len() * each / WIDTH).clamp(1, MOST_ROWS);
        let mut pixels = Vec::with_capacity(rows * WIDTH);
        for (index, strip) in strips.enumerate() {
            pixels.extend_from_slice(strip);
            pixels.resize((index + 1) * each, Color32::TRANSPARENT);
        }
        pixels.resize(rows * WIDTH, Color32::TRANSPARENT);
        let image = ColorImage::new([WIDTH, rows], pixels);
        match &mut self.texture {
            Some(texture) if texture.resolution()[1] >= rows => {
                texture.set_partial([0, 0], image, TextureOptions::NEAREST)
            }
            texture => *texture = Some(context.load_texture("lanes", image, TextureOptions::NEAREST)),
        }
    }

    /// Places stored strips, each given by its number.
    pub fn mesh(&self, scale: &Scale, placed: impl Iterator<Item = (usize, Rangef)>) -> Mesh {
        let Some(texture) = &self.texture else { return Mesh::default() };
        let (mut mesh, rows_each) = (Mesh::with_texture(texture.id()), scale.columns().div_ceil(WIDTH));
        for (strip, y) in placed {
            for part in 0..rows_each {
                let columns = part * WIDTH..scale.columns().min((part + 1) * WIDTH);
                let v = ((strip * rows_each + part) as f32 + 0.5) / texture.resolution()[1] as f32;
                let uv = Rect::from_min_max(pos2(0.0, v), pos2(columns.len() as f32 / WIDTH as f32, v));
                let x = Rangef::new(scale.x_of_column(columns.start), scale.x_of_column(columns.end));
                mesh.add_rect_with_uv(Rect::from_x_y_ranges(x, y), uv, Color32::WHITE);
            }
        }
        mesh
    }
}
