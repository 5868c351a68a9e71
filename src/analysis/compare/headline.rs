//! The few figures that answer "did it help?" at a glance.

use super::{Comparison, Row, Verdict, words};
use crate::base::{Nanos, units};
use crate::model::Kind;
use crate::table::Tone;

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    pub title: String,
    /// Such as `185 ms → 15.3 ms`.
    pub value: String,
    /// Such as `12.1× faster`.
    pub remark: String,
    pub tone: Tone,
}

impl Comparison {
    /// A figure that neither run has gets no card.
    pub fn cards(&self) -> Vec<Card> {
        let has_unequal_steps = self.steps.as_ref().is_some_and(|[a, b]| a.count != b.count);
        let sum = |title: &str, kind: Kind| {
            if has_unequal_steps {
                self.time_card(&format!("{title} per step"), self.time(|other| other == kind))
            } else {
                self.time_card(title, self.total(|other| other == kind))
            }
        };
        let active = self.usage.map(|usage| usage?.active_time());
        let active = active[0].zip(active[1]).and_then(|(a, b)| self.time_card("Active time", [a, b]));
        let active = active.map(|card| {
            if has_unequal_steps {
                Card { remark: "unequal steps".to_owned(), tone: Tone::Neutral, ..card }
            } else {
                card
            }
        });
        let step = self.steps.as_ref().and_then(|[a, b]| self.time_card("Time per step", [a.length, b.length]));
        let has_gpu_work = self.rows.iter().any(|row| row.kind.is_gpu_work());
        let cards = [
            active,
            if has_unequal_steps || !has_gpu_work { step } else { None },
            self.busy_card(),
            sum("Kernel time", Kind::Kernel),
            sum("Graph time", Kind::Graph),
            sum("Copy time", Kind::Memcpy),
            if has_gpu_work { None } else { sum("Time in ranges", Kind::Range) },
            Some(self.regressions_card(if has_gpu_work { self.regressions().collect() } else { self.slower_rows() })),
        ];
        cards.into_iter().flatten().collect()
    }

    fn slower_rows(&self) -> Vec<&Row> {
        self.rows.iter().filter(|row| row.verdict == Verdict::Slower).collect()
    }

    fn time_card(&self, title: &str, [a, b]: [Nanos; 2]) -> Option<Card> {
        let ratio = b.as_f64() / a.as_f64();
        let remark = match ratio {
            _ if a == Nanos::ZERO => "only in B".to_owned(),
            _ if b == Nanos::ZERO => "only in A".to_owned(),
            ..=0.5 => format!("{:.1}× faster", ratio.recip()),
            2.0.. => format!("{ratio:.1}× slower"),
            _ => words::change(ratio - 1.0),
        };
        let value = format!("{} → {}", units::time(a), units::time(b));
        (a + b > Nanos::ZERO).then(|| Card { title: title.to_owned(), value, remark, tone: self.tone(ratio) })
    }

    fn busy_card(&self) -> Option<Card> {
        let (a, b) = (self.usage[0]?.busy_share()?, self.usage[1]?.busy_share()?);
        let [from, to] = [a, b].map(|share| (share * 100.0).round());
        let remark = words::points(to - from);
        let tone = if from == to { Tone::Neutral } else { self.tone(a / b) };
        Some(Card { title: "GPU busy".to_owned(), value: format!("{from}% → {to}%"), remark, tone })
    }

    fn regressions_card(&self, rows: Vec<&Row>) -> Card {
        let title = "Slower beyond noise".to_owned();
        let Some(worst) = rows.first() else {
            return Card { title, value: "Nothing".to_owned(), remark: String::new(), tone: Tone::Neutral };
        };
        let count_of = |kind: Kind| {
            let count = rows.iter().filter(|row| row.kind == kind).count();
            let noun = if count == 1 { kind.label() } else { kind.plural() };
            let noun =
                if noun.chars().nth(1).is_some_and(char::is_lowercase) { noun.to_lowercase() } else { noun.into() };
            (count > 0).then(|| format!("{count} {noun}"))
        };
        let value = Kind::ALL.into_iter().filter_map(count_of).collect::<Vec<_>>().join(", ");
        let change = worst.estimate.map(|(estimate, _)| words::change(estimate.change())).unwrap_or_default();
        let label = worst.label();
        let remark = format!("{} {change}", label.split('<').next().unwrap_or(&label));
        Card { title, value, remark, tone: Tone::Worse }
    }

    /// `ratio` is B's cost over A's.
    fn tone(&self, ratio: f64) -> Tone {
        match ratio.ln() {
            shift if shift > self.noise.ln_1p() => Tone::Worse,
            shift if shift < -self.noise.ln_1p() => Tone::Better,
            _ => Tone::Neutral,
        }
    }
}
