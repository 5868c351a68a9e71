//! The card in which a bookmark, a note or a measurement is read and edited.

use egui::{Frame, RichText, Sense, Stroke, TextEdit, Ui, vec2};

use crate::model::Trace;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{Icon, from_right, icon_button, link};
use crate::ui::state::annotation_style::{color, paint_symbol};
use crate::ui::state::annotations::{Annotation, AnnotationEdit, AnnotationKind, Annotations, Field, Subject, Target};
use crate::ui::state::{Action, Scene};

const LONGEST_NAME: usize = 200;
const LONGEST_NOTE: usize = 20_000;
const MAX_CARDS: usize = 12;

/// The cards of the chosen annotation, and of those on the selected event and the measured span.
pub(super) fn cards(ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
    let view = scene.view;
    let annotations = &scene.view.annotations;
    let is_at_hand = |annotation: &&Annotation| match annotation.subject {
        Subject::Event(id) => view.selected == Some(id),
        _ => view.measured == Some(annotation.span),
    };
    let mut others = 0;
    for annotation in annotations
        .all()
        .iter()
        .filter(|annotation| annotations.chosen() == Some(annotation.id) || is_at_hand(annotation))
    {
        others += usize::from(annotations.chosen() != Some(annotation.id));
        if others <= MAX_CARDS || annotations.chosen() == Some(annotation.id) {
            card(ui, &scene.run.trace, annotations, annotation, actions);
            ui.add_space(4.0);
        }
    }
}

/// Links that make those of these kinds of annotation that `target` does not have yet.
pub(super) fn offer(
    ui: &mut Ui,
    annotations: &Annotations,
    target: Target,
    kinds: [(AnnotationKind, &str); 2],
    actions: &mut Vec<Action>,
) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 16.0;
        for (kind, label) in kinds.into_iter().filter(|(kind, _)| annotations.find(*kind, target).is_none()) {
            if link(ui, label).clicked() {
                actions.push(Action::Annotation(AnnotationEdit::Add(kind, target)));
            }
        }
    });
}

pub fn card(ui: &mut Ui, trace: &Trace, annotations: &Annotations, annotation: &Annotation, actions: &mut Vec<Action>) {
    let colors = palette(ui);
    let kind = annotation.kind.label();
    let tint = color(annotation.kind, colors);
    let frame = Frame::new().fill(colors.canvas.lerp_to_gamma(tint, 0.1)).corner_radius(8).inner_margin(10);
    frame.stroke(Stroke::new(1.0, tint.gamma_multiply(0.45))).show(ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(6.0, 3.0);
        ui.horizontal(|ui| {
            let (symbol, _) = ui.allocate_exact_size(vec2(12.0, 16.0), Sense::hover());
            paint_symbol(ui.painter(), symbol.center(), annotation.kind, tint);
            from_right(ui, |ui| {
                let delete = icon_button(ui, Icon::Close, &format!("Delete this {}", kind.to_lowercase()));
                if delete.clicked() {
                    actions.push(Action::Annotation(AnnotationEdit::Delete(annotation.id)));
                }
                field(ui, annotations, annotation, Field::Name, actions);
            });
        });
        let is_lost = matches!(annotation.subject, Subject::Lost(_));
        let place = RichText::new(annotation.whereabouts(trace)).small().color(if is_lost {
            colors.warning
        } else {
            colors.weak
        });
        ui.add(egui::Label::new(place).truncate());
        ui.add_space(3.0);
        field(ui, annotations, annotation, Field::Note, actions);
    });
}

fn field(ui: &mut Ui, annotations: &Annotations, annotation: &Annotation, field: Field, actions: &mut Vec<Action>) {
    let kind = annotation.kind.label();
    let mut text = if field == Field::Name { &annotation.name } else { &annotation.note }.clone();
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
    // The id does not come from the field's place in the layout, which changes as other cards come and go.
    let id = egui::Id::unique((std::ptr::from_ref(annotations).addr(), annotation.id, field));
    let response = ui.add(edit.id(id).frame(Frame::NONE).margin(0).desired_width(ui.available_width()));
    ui.ctx().accesskit_node_builder(id, |node| node.set_label(label));
    if response.changed() {
        actions.push(Action::Annotation(AnnotationEdit::Write(annotation.id, field, text)));
    }
    // The focus moves only now, so that the key that asked for the field is not typed into it.
    if annotations.chosen() == Some(annotation.id) && annotations.wanted_field == Some(field) {
        response.request_focus();
        response.scroll_to_me(None);
        actions.push(Action::Annotation(AnnotationEdit::Begun));
    }
}
