//! Finds the process of each piece of GPU work, in a file that merges several processes and names none for that work.
//!
//! Ranks run one program, so their correlation numbers are much the same, and those alone seldom tell.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::base::Nanos;
use crate::model::{Builder, DeviceId, DiagnosticId, Event, Kind, ProcessId};

/// The owner of each event; `None` for one on the host, and where nothing tells.
type Owners = Vec<Option<ProcessId>>;

struct Merged<'a> {
    builder: &'a Builder,
    callers: BTreeSet<ProcessId>,
    /// The process and the start of the calls with each correlation number.
    calls: HashMap<u32, Vec<(ProcessId, Nanos)>>,
}

impl Builder {
    /// Gives GPU work to the process that launched it, and says whether several made calls. The first `in_order`
    /// events must be in the file's order.
    pub fn share_out_gpu_work(&mut self, in_order: usize) -> bool {
        let Some(owners) = Merged::of(self).map(|merged| merged.owners(in_order)) else { return false };
        let mut unowned = 0;
        for (index, owner) in owners.into_iter().enumerate() {
            let site = self.places.values[self.events[index].place.index()].site;
            match owner {
                Some(process) => self.events[index].place = self.place(process, site),
                None => unowned += u64::from(site.device().is_some()),
            }
        }
        let problem = "The file merges several processes and does not tell which of them launched some GPU work, \
                       which so has no call. Open the processes' own files together instead";
        self.warn_many(DiagnosticId::UnmatchedRecord, problem, unowned, None);
        true
    }
}

impl<'a> Merged<'a> {
    fn of(builder: &'a Builder) -> Option<Self> {
        let calls = || {
            let calls = builder.events.iter().filter(|event| event.kind == Kind::Api && event.correlation != 0);
            calls.map(|call| (builder.places.values[call.place.index()].process, call))
        };
        let (first, _) = calls().next()?;
        calls().find(|call| call.0 != first)?;
        let mut merged = Self { builder, callers: BTreeSet::new(), calls: HashMap::default() };
        for (process, call) in calls() {
            merged.callers.insert(process);
            let list = merged.calls.entry(call.correlation).or_default();
            if list.last().is_none_or(|last| last.0 != process) {
                list.push((process, call.start));
            }
        }
        Some(merged)
    }

    fn device(&self, event: &Event) -> Option<DeviceId> {
        self.builder.places.values[event.place.index()].site.device()
    }

    fn calls_of(&self, work: &Event) -> &[(ProcessId, Nanos)] {
        self.calls.get(&work.correlation).map_or(&[], Vec::as_slice)
    }

    /// What is left goes to the process that has all other work of its GPU.
    fn owners(&self, in_order: usize) -> Owners {
        let events = &self.builder.events;
        let mut owners = self.by_number().or_else(|| self.by_position(in_order)).unwrap_or_else(|| self.by_time());
        let mut sole_owners = HashMap::<Option<DeviceId>, Option<ProcessId>>::default();
        for (event, &owner) in events.iter().zip(&owners).filter(|(_, owner)| owner.is_some()) {
            let sole = sole_owners.entry(self.device(event)).or_insert(owner);
            if *sole != owner {
                *sole = None;
            }
        }
        for (event, owner) in events.iter().zip(&mut owners) {
            *owner = owner.or_else(|| *sole_owners.get(&self.device(event))?);
        }
        owners
    }

    /// Finds owners by correlation number, if no two processes use the same one.
    fn by_number(&self) -> Option<Owners> {
        let owner = |event: &Event| self.device(event).and(self.calls_of(event).first()).map(|call| call.0);
        self.calls.values().all(|calls| calls.len() == 1).then(|| self.builder.events.iter().map(owner).collect())
    }

    /// Finds owners by position, if the processes' events follow one another as their files did. Each has its host's
    /// events first, or each its GPU's, so work belongs with the host event before it, or with the one after it.
    fn by_position(&self, in_order: usize) -> Option<Owners> {
        let events = &self.builder.events;
        let mut order: Vec<usize> = (0..in_order).collect();
        if self.device(events.first()?).is_some() {
            order.reverse();
        }
        let mut owners = vec![None; events.len()];
        let mut turns = Vec::new();
        for index in order {
            let place = &self.builder.places.values[events[index].place.index()];
            if place.site.device().is_some() {
                owners[index] = turns.last().copied();
            } else if turns.last() != Some(&place.process) && self.callers.contains(&place.process) {
                turns.push(place.process);
            }
        }
        let working: BTreeSet<ProcessId> = owners.iter().flatten().copied().collect();
        (turns.len() == self.callers.len() && working == self.callers).then_some(owners)
    }

    /// Finds owners by time, if each process has GPUs of its own: only its calls always come before their work there.
    fn by_time(&self) -> Owners {
        let mut fits = BTreeMap::<DeviceId, BTreeMap<ProcessId, u64>>::new();
        for (device, work) in self.builder.events.iter().filter_map(|event| Some((self.device(event)?, event))) {
            let counts = fits.entry(device).or_default();
            let earlier = self.calls_of(work).iter().filter(|call| call.1 <= work.start);
            for call in earlier {
                *counts.entry(call.0).or_default() += 1;
            }
        }
        let best = |counts: BTreeMap<ProcessId, u64>| {
            let (&process, most) = counts.iter().max_by_key(|(_, count)| **count)?;
            (counts.values().filter(|count| *count == most).count() == 1).then_some(process)
        };
        let winners: BTreeMap<_, _> = fits.into_iter().filter_map(|(gpu, counts)| Some((gpu, best(counts)?))).collect();
        let is_sound = winners.values().copied().collect::<BTreeSet<_>>() == self.callers;
        let owner = |event: &Event| if is_sound { winners.get(&self.device(event)?).copied() } else { None };
        self.builder.events.iter().map(owner).collect()
    }
}
