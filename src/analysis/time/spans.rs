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
    spans.dedup_by(join);
    spans
}

/// For `dedup_by` on spans by start: adds `next` to `last` if they touch.
#[inline]
pub fn join(next: &mut Span, last: &mut Span) -> bool {
    let is_joined = next.start <= last.end;
    if is_joined {
        last.end = last.end.max(next.end);
    }
    is_joined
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
    let (mut kept, mut cutter) = (Vec::new(), Cutter(other));
    for &span in spans {
        cutter.cut(span, |part, is_inside| kept.extend(is_inside.then_some(part)));
    }
    kept
}

pub fn difference(spans: &[Span], other: &[Span]) -> Vec<Span> {
    outside(spans.iter().copied(), other).collect()
}

/// The [`difference`] in place, for a long list of which `other` splits few spans.
pub fn subtract(spans: &mut Vec<Span>, other: &[Span]) {
    let (mut cutter, mut split_off) = (Cutter(other), Vec::new());
    spans.retain_mut(|span| {
        let mut last = None;
        cutter.cut(*span, |part, is_inside| {
            if !is_inside {
                split_off.extend(last.replace(part));
            }
        });
        *span = last.unwrap_or(*span);
        last.is_some()
    });
    spans.append(&mut split_off);
    spans.sort();
}

/// The [`difference`], a span at a time.
pub fn outside(mut spans: impl Iterator<Item = Span>, mut other: &[Span]) -> impl Iterator<Item = Span> {
    let mut rest = Span::default();
    std::iter::from_fn(move || {
        loop {
            while rest.start >= rest.end {
                rest = spans.next()?;
            }
            while let [first, later @ ..] = other
                && first.end <= first.start.max(rest.start)
            {
                other = later;
            }
            let Some(cut) = other.first().filter(|cut| cut.start < rest.end) else {
                return Some(std::mem::take(&mut rest));
            };
            let start = std::mem::replace(&mut rest.start, cut.end);
            if start < cut.start {
                return Some(Span::new(start, cut.start));
            }
        }
    })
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
