//! The card in which a bookmark, a note or a measurement is read and edited, and the look that its kind has everywhere.

use egui::{Color32, Frame, Painter, Pos2, RichText, Sense, Shape, Stroke, TextEdit, Ui, vec2};

use crate::model::Trace;
use crate::ui::document::{Action, Field, Mark, MarkEdit, MarkKind, Marks, Scene, Subject, Target};
use crate::ui::theme::{self, Palette, palette};
use crate::ui::widgets::{Icon, from_right, icon_button, link};

const LONGEST_NAME: usize = 200;
const LONGEST_NOTE: usize = 20_000;
const MOST_CARDS: usize = 12;

pub fn color(kind: MarkKind, colors: &Palette) -> Color32 {
    match kind {
        MarkKind::Bookmark => colors.warning,
        MarkKind::Note => colors.good,
        MarkKind::Measurement => colors.accent,
    }
}

/// A ribbon, lines of text, or a stretch between two ends.
pub fn paint_symbol(painter: &Painter, center: Pos2, kind: MarkKind, color: Color32) {
    let at = |(x, y): (f32, f32)| center + vec2(x, y);
    let line = |from, to| _ = painter.line_segment([at(from), at(to)], Stroke::new(1.4, color));
    match kind {
        MarkKind::Bookmark => {
            for side in [-3.5, 3.5] {
                let half = [(0.0, -4.5), (side, -4.5), (side, 4.5), (0.0, 1.5)].map(at);
                painter.add(Shape::convex_polygon(half.into(), color, Stroke::new(0.5, color)));
            }
        }
        MarkKind::Note => {
            [(-3.0, 4.0), (0.0, 4.0), (3.0, 1.0)].into_iter().for_each(|(y, end)| line((-4.0, y), (end, y)))
        }
        MarkKind::Measurement => {
            line((-4.0, 0.0), (4.0, 0.0));
            [-4.0, 4.0].into_iter().for_each(|x| line((x, -3.5), (x, 3.5)));
        }
    }
}

/// The cards of the chosen mark, and of those on the selected event and the measured span.
pub(super) fn cards(ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
    let (view, marks) = (scene.view, &scene.view.marks);
    let is_at_hand = |mark: &&Mark| match mark.subject {
        Subject::Event(id) => view.selected == Some(id),
        _ => view.measured == Some(mark.span),
    };
    let mut others = 0;
    for mark in marks.all().iter().filter(|mark| marks.chosen() == Some(mark.id) || is_at_hand(mark)) {
        others += usize::from(marks.chosen() != Some(mark.id));
        if others <= MOST_CARDS || marks.chosen() == Some(mark.id) {
            card(ui, &scene.run.trace, marks, mark, actions);
            ui.add_space(4.0);
        }
    }
}

/// Links that make those of these kinds of mark that `target` does not have yet.
pub(super) fn offer(
    ui: &mut Ui,
    marks: &Marks,
    target: Target,
    kinds: [(MarkKind, &str); 2],
    actions: &mut Vec<Action>,
) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 16.0;
        for (kind, label) in kinds.into_iter().filter(|(kind, _)| marks.find(*kind, target).is_none()) {
            actions.extend(link(ui, label).clicked().then_some(Action::Mark(MarkEdit::Add(kind, target))));
        }
    });
}

pub fn card(ui: &mut Ui, trace: &Trace, marks: &Marks, mark: &Mark, actions: &mut Vec<Action>) {
    let (colors, kind) = (palette(ui), mark.kind.label());
    let tint = color(mark.kind, colors);
    let frame = Frame::new().fill(colors.canvas.lerp_to_gamma(tint, 0.1)).corner_radius(8).inner_margin(10);
    frame.stroke(Stroke::new(1.0, tint.gamma_multiply(0.45))).show(ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(6.0, 3.0);
        ui.horizontal(|ui| {
            let (symbol, _) = ui.allocate_exact_size(vec2(12.0, 16.0), Sense::hover());
            paint_symbol(ui.painter(), symbol.center(), mark.kind, tint);
            from_right(ui, |ui| {
                let delete = icon_button(ui, Icon::Close, &format!("Delete this {}", kind.to_lowercase()));
                actions.extend(delete.clicked().then_some(Action::Mark(MarkEdit::Delete(mark.id))));
                field(ui, marks, mark, Field::Name, actions);
            });
        });
        let is_lost = matches!(mark.subject, Subject::Lost(_));
        let place =
            RichText::new(mark.whereabouts(trace)).small().color(if is_lost { colors.warning } else { colors.weak });
        ui.add(egui::Label::new(place).truncate());
        ui.add_space(3.0);
        field(ui, marks, mark, Field::Note, actions);
    });
}

fn field(ui: &mut Ui, marks: &Marks, mark: &Mark, field: Field, actions: &mut Vec<Action>) {
    let kind = mark.kind.label();
    let mut text = if field == Field::Name { &mark.name } else { &mark.note }.clone();
    let (edit, label) = match field {
        Field::Name => {
            let edit = TextEdit::singleline(&mut text)
                .font(theme::strong(12.5))
                .char_limit(LONGEST_NAME)
                .align(egui::Align2::LEFT_CENTER);
            (edit.hint_text(RichText::new(kind).font(theme::strong(12.5))), format!("{kind} name"))
        }
        Field::Note => {
            let edit = TextEdit::multiline(&mut text).desired_rows(2).char_limit(LONGEST_NOTE);
            (edit.hint_text("Write a note"), format!("{kind} text"))
        }
    };
    // Not from its place in the layout, which changes as other cards come and go.
    let id = egui::Id::unique((std::ptr::from_ref(marks).addr(), mark.id, field));
    let response = ui.add(edit.id(id).frame(Frame::NONE).margin(0).desired_width(ui.available_width()));
    ui.ctx().accesskit_node_builder(id, |node| node.set_label(label));
    if response.changed() {
        actions.push(Action::Mark(MarkEdit::Write(mark.id, field, text)));
    }
    // Only now, so that the key that asked for the field is not typed into it.
    if marks.chosen() == Some(mark.id) && marks.wanted_field == Some(field) {
        response.request_focus();
        response.scroll_to_me(None);
        actions.push(Action::Mark(MarkEdit::Begun));
    }
}
