//! Paints rows of pixels, each stretched to the height of its lane, from textures. A screen needs only one.
//!
//! A screen of full lanes has a hundred thousand columns. As rectangles they would be copied anew in every frame.

use egui::{Color32, ColorImage, Context, Mesh, Rangef, Rect, Shape, pos2};

use crate::ui::kit::texture::Texture;
use crate::ui::state::Scale;

/// A texture's width, which every GPU has. A longer strip goes on in the next row.
const WIDTH: usize = 1024;
const MAX_ROWS: usize = 2048;

#[derive(Default)]
pub struct Strips {
    textures: Vec<Texture>,
}

fn rows_per_strip(scale: &Scale) -> usize {
    scale.columns().div_ceil(WIDTH).max(1)
}

fn strips_per_texture(scale: &Scale) -> usize {
    (MAX_ROWS / rows_per_strip(scale)).max(1)
}

impl Strips {
    /// Each strip has a pixel for each column of `scale`.
    pub fn store<'a>(&mut self, context: &Context, scale: &Scale, strips: impl Iterator<Item = &'a [Color32]>) {
        let strips: Vec<&[Color32]> = strips.collect();
        for (number, strips) in strips.chunks(strips_per_texture(scale)).enumerate() {
            // A texture does not shrink, so that scrolling does not allocate a new one in each frame.
            let rows = (strips.len() * rows_per_strip(scale)).max(self.textures.get(number).map_or(0, Texture::height));
            let mut pixels = vec![Color32::TRANSPARENT; rows * WIDTH];
            for (strip, place) in strips.iter().zip(pixels.chunks_mut(rows_per_strip(scale) * WIDTH)) {
                place[..strip.len()].copy_from_slice(strip);
            }
            let image = ColorImage::new([WIDTH, rows], pixels);
            match self.textures.get_mut(number) {
                Some(texture) => texture.set(context, image),
                None => self.textures.push(Texture::new(context, "lanes", image)),
            }
        }
    }

    /// Places stored strips, each given by its number.
    pub fn shapes(&self, scale: &Scale, placed: impl Iterator<Item = (usize, Rangef)>) -> Vec<Shape> {
        let mut meshes: Vec<Mesh> = self.textures.iter().map(|texture| Mesh::with_texture(texture.id())).collect();
        for (strip, y) in placed {
            let number = strip / strips_per_texture(scale);
            let position = strip % strips_per_texture(scale);
            let Some(texture) = self.textures.get(number) else { continue };
            for row in 0..rows_per_strip(scale) {
                let columns = row * WIDTH..scale.columns().min((row + 1) * WIDTH);
                let v = ((position * rows_per_strip(scale) + row) as f32 + 0.5) / texture.height() as f32;
                let uv = Rect::from_min_max(pos2(0.0, v), pos2(columns.len() as f32 / WIDTH as f32, v));
                let x = Rangef::new(scale.x_of_column(columns.start), scale.x_of_column(columns.end));
                meshes[number].add_rect_with_uv(Rect::from_x_y_ranges(x, y), uv, Color32::WHITE);
            }
        }
        meshes.into_iter().map(Shape::mesh).collect()
    }
}
