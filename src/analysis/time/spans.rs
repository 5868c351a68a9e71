//! Sets of moments, as lists of spans that are in order and do not overlap.

use crate::base::{Nanos, Span};

pub fn total(spans: &[Span]) -> Nanos {
    spans.iter().map(|span| span.duration()).sum()
}

/// Whether some of `span` lies in the set.
pub fn touches(set: &[Span], span: Span) -> bool {
    set.get(set.partition_point(|part| part.end <= span.start)).is_some_and(|&part| span.touches(part))
}

/// The union of spans in any order.
pub fn union(mut spans: Vec<Span>) -> Vec<Span> {
    spans.retain(|span| span.start < span.end);
    spans.sort();
    spans.dedup_by(|next, last| {
        let is_joined = next.start <= last.end;
        if is_joined {
            last.end = last.end.max(next.end);
        }
        is_joined
    });
    spans
}

/// Adds a span that starts no earlier than the set ends.
pub fn append(set: &mut Vec<Span>, span: Span) {
    match set.last_mut() {
        Some(last) if last.end == span.start => last.end = span.end,
        _ => set.push(span),
    }
}

/// Adds a span that starts no earlier than any before it.
#[inline]
pub fn extend(set: &mut Vec<Span>, span: Span) {
    match set.last_mut() {
        Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
        _ => set.push(span),
    }
}

pub fn intersection(spans: &[Span], other: &[Span]) -> Vec<Span> {
    keep(spans, other, true)
}

pub fn difference(spans: &[Span], other: &[Span]) -> Vec<Span> {
    keep(spans, other, false)
}

fn keep(spans: &[Span], other: &[Span], wants_inside: bool) -> Vec<Span> {
    let (mut kept, mut cutter) = (Vec::new(), Cutter(other));
    for &span in spans {
        cutter.cut(span, |part, is_inside| {
            if is_inside == wants_inside {
                kept.push(part);
            }
        });
    }
    kept
}

/// Walks forward through a set, so that all cuts together take linear time.
pub struct Cutter<'a>(pub &'a [Span]);

impl Cutter<'_> {
    /// Visits the parts of `span` in order, and says of each whether it is in the set. `span` must not start before
    /// the last one did.
    pub fn cut(&mut self, span: Span, mut visit: impl FnMut(Span, bool)) {
        while let [first, rest @ ..] = self.0
            && first.end <= span.start
        {
            self.0 = rest;
        }
        let mut now = span.start;
        for member in self.0.iter().take_while(|member| member.start < span.end) {
            let inside = member.clamped(span);
            if inside.start >= inside.end {
                continue;
            }
            if now < inside.start {
                visit(Span::new(now, inside.start), false);
            }
            visit(inside, true);
            now = inside.end;
        }
        if now < span.end {
            visit(Span::new(now, span.end), false);
        }
    }
}
