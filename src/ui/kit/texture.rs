//! Textures that a picture of the window can be drawn from.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use egui::{ColorImage, Context, Id, TextureHandle, TextureId, TextureOptions};

/// A texture whose pixels stay on the CPU too, where [`images`] finds them. egui alone hands them to the GPU and
/// forgets them, so every texture of the window must be one of these.
pub struct Texture {
    handle: TextureHandle,
    image: Arc<ColorImage>,
}

/// The pixels of each [`Texture`] of a window.
#[derive(Clone, Default)]
struct Images(HashMap<TextureId, Weak<ColorImage>>);

impl Images {
    fn with<T>(context: &Context, visit: impl FnOnce(&mut Self) -> T) -> T {
        context.data_mut(|data| visit(data.get_temp_mut_or_default(Id::NULL)))
    }
}

impl Texture {
    pub fn new(context: &Context, name: &str, image: ColorImage) -> Self {
        let image = Arc::new(image);
        let texture = Self { handle: context.load_texture(name, Arc::clone(&image), TextureOptions::NEAREST), image };
        texture.register(context);
        texture
    }

    pub fn id(&self) -> TextureId {
        self.handle.id()
    }

    pub fn height(&self) -> usize {
        self.image.height()
    }

    pub fn set(&mut self, context: &Context, image: ColorImage) {
        let has_same_size = image.resolution() == self.image.resolution();
        self.image = Arc::new(image);
        if has_same_size {
            // A partial update lets the GPU keep its allocation.
            self.handle.set_partial([0, 0], Arc::clone(&self.image), TextureOptions::NEAREST);
        } else {
            self.handle.set(Arc::clone(&self.image), TextureOptions::NEAREST);
        }
        self.register(context);
    }

    fn register(&self, context: &Context) {
        Images::with(context, |Images(images)| {
            images.retain(|_, image| image.strong_count() > 0);
            images.insert(self.id(), Arc::downgrade(&self.image));
        });
    }
}

/// The pixels of every [`Texture`] that the window has now.
pub fn images(context: &Context) -> HashMap<TextureId, Arc<ColorImage>> {
    Images::with(context, |Images(images)| {
        images.iter().filter_map(|(&id, image)| Some((id, image.upgrade()?))).collect()
    })
}
