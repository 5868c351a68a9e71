//! The terms of a time breakdown.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::analysis::execution::Activity;
use crate::analysis::kernels::class::KernelClass;
use crate::base::Nanos;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TimeCategory {
    Busy(KernelClass),
    /// No recorded work ran. With [`Activity::Unrecorded`], the GPU may have been busy all the same.
    Idle(Activity),
}

impl TimeCategory {
    /// The word for it in JSON.
    pub fn key(self) -> String {
        match self {
            Self::Busy(class) => class.key().to_owned(),
            Self::Idle(activity @ Activity::Unrecorded) => activity.key().to_owned(),
            Self::Idle(activity) => format!("idle_{}", activity.key()),
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Busy(KernelClass::Other) => "Other kernels".to_owned(),
            Self::Busy(class) => class.label().to_owned(),
            Self::Idle(activity @ Activity::Unrecorded) => activity.label().to_owned(),
            Self::Idle(Activity::OtherCall) => "Idle: other API calls".to_owned(),
            Self::Idle(activity) => format!("Idle: {}", activity.label().to_lowercase()),
        }
    }
}

/// The time of each category.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Times {
    busy: [Nanos; KernelClass::ALL.len()],
    idle: [Nanos; Activity::ALL.len()],
}

impl Times {
    pub(super) fn add(&mut self, category: TimeCategory, time: Nanos) {
        match category {
            TimeCategory::Busy(class) => self.busy[class as usize] += time,
            TimeCategory::Idle(activity) => self.idle[activity as usize] += time,
        }
    }

    pub fn include(&mut self, other: &Self) {
        for (own, other) in self.busy.iter_mut().chain(&mut self.idle).zip(other.busy.iter().chain(&other.idle)) {
            *own += *other;
        }
    }

    pub fn of(&self, category: TimeCategory) -> Nanos {
        match category {
            TimeCategory::Busy(class) => self.busy[class as usize],
            TimeCategory::Idle(activity) => self.idle[activity as usize],
        }
    }

    pub fn busy(&self) -> Nanos {
        self.busy.iter().copied().sum()
    }

    pub fn total(&self) -> Nanos {
        self.busy() + self.idle.iter().copied().sum()
    }

    /// The categories that have time: the busy ones and then the idle ones, each the largest first.
    pub fn terms(&self) -> Vec<(TimeCategory, Nanos)> {
        let all = KernelClass::ALL.map(TimeCategory::Busy).into_iter().chain(Activity::ALL.map(TimeCategory::Idle));
        let mut terms: Vec<_> = all.map(|it| (it, self.of(it))).filter(|term| term.1 > Nanos::ZERO).collect();
        terms.sort_by_key(|&(category, time)| (matches!(category, TimeCategory::Idle(_)), Reverse(time)));
        terms
    }
}
