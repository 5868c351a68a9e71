//! A program's output as a terminal would leave it, less its colours.

use std::collections::VecDeque;

use egui::{FontId, Frame, RichText, ScrollArea, Stroke, Ui};
use encoding_rs::{Decoder, UTF_8};

use crate::ui::kit::theme::palette;

/// Longer lines are folded, so that all rows are equally high.
const COLUMNS: usize = 100;
const MAX_LINES: usize = 20_000;
const FONT_SIZE: f32 = 11.0;

#[derive(Clone, Copy)]
enum State {
    Text,
    Escape,
    /// The output is inside a sequence such as `ESC [ 31 m`.
    Parameters,
}

pub struct Console {
    lines: VecDeque<String>,
    current: String,
    column: usize,
    has_dropped_lines: bool,
    state: State,
    /// Holds the start of a character whose other bytes are yet to come.
    decoder: Decoder,
}

impl Default for Console {
    fn default() -> Self {
        Self {
            lines: VecDeque::new(),
            current: String::new(),
            column: 0,
            has_dropped_lines: false,
            state: State::Text,
            decoder: UTF_8.new_decoder_without_bom_handling(),
        }
    }
}

impl Console {
    pub fn write(&mut self, bytes: &[u8]) {
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = self.decoder.decode_to_string(bytes, &mut text, false);
        for letter in text.chars() {
            self.put(letter);
        }
    }

    fn put(&mut self, letter: char) {
        match (self.state, letter) {
            (State::Escape, '[') => self.state = State::Parameters,
            (State::Parameters, ' '..='?') => {}
            (State::Escape | State::Parameters, _) => self.state = State::Text,
            (_, '\x1b') => self.state = State::Escape,
            // More text then replaces the line, as a progress bar expects.
            (_, '\r') => self.column = 0,
            (_, '\n') => self.end_line(),
            (_, '\t') => {
                for _ in self.column % 8..8 {
                    self.put(' ');
                }
            }
            _ if letter.is_control() => {}
            _ => {
                if self.column == COLUMNS {
                    self.end_line();
                } else if self.column == 0 {
                    self.current.clear();
                }
                self.current.push(letter);
                self.column += 1;
            }
        }
    }

    fn end_line(&mut self) {
        self.lines.push_back(std::mem::take(&mut self.current));
        self.column = 0;
        self.has_dropped_lines |= self.lines.len() > MAX_LINES && self.lines.pop_front().is_some();
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let note = self.has_dropped_lines.then_some("(earlier output is not kept)");
        note.into_iter().chain(self.lines.iter().chain([&self.current]).map(String::as_str))
    }

    pub fn show(&self, ui: &mut Ui, height: f32) {
        let colors = palette(ui);
        let font = FontId::monospace(FONT_SIZE);
        let frame = Frame::new().fill(colors.canvas).stroke(Stroke::new(1.0, colors.control));
        frame.corner_radius(6).inner_margin(9).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let row_height = ui.fonts_mut(|fonts| fonts.row_height(&font));
            let count = usize::from(self.has_dropped_lines) + self.lines.len() + 1;
            let area = ScrollArea::vertical().id_salt("output").auto_shrink(false).stick_to_bottom(true);
            area.min_scrolled_height(height).max_height(height).show_rows(ui, row_height, count, |ui, rows| {
                for line in self.lines().skip(rows.start).take(rows.len()) {
                    ui.add(egui::Label::new(RichText::new(line).font(font.clone())).extend().selectable(true));
                }
            });
        });
    }
}
