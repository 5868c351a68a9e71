//! A trace with all that the window derives from it once, while it loads.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::analysis::cpu::regions::Regions;
use crate::analysis::findings::Diagnosis;
use crate::analysis::kernels::counter_join::CounterJoin;
use crate::analysis::ranks::has_ranks;
use crate::analysis::time::coverage::Coverage;
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::analysis::time::utilisation::Utilisation;
use crate::analysis::tracks::Tracks;
use crate::base::Span;
use crate::model::{DeviceId, Kind, Trace};
use crate::ui::kit::colors::Colors;

pub struct OpenRun {
    pub trace: Trace,
    pub utilisation: Utilisation,
    pub gpu_ranges: GpuRanges,
    pub tracks: Tracks,
    pub join: CounterJoin,
    pub colors: Colors,
    /// When any GPU was busy; without GPU work, when any thread was.
    pub activity: Coverage,
    /// When each GPU was busy; empty where only one was, as `activity` then says it.
    gpus: Vec<Coverage>,
    /// The kinds of event that the trace has.
    pub kinds: Vec<Kind>,
    pub has_ranks: bool,
    pub has_regions: bool,
    /// Of the whole run. The first job that asks for it fills it in.
    pub diagnosis: OnceLock<Arc<Diagnosis>>,
    /// `None` in pictures, which must not differ from run to run.
    pub opened_in: Option<Duration>,
    /// How its files were when reading began.
    pub stamp: crate::session::watch::Stamp,
    /// Of each of its files as it was read, for a workspace.
    pub fingerprints: crate::session::workspace::Fingerprints,
}

impl OpenRun {
    pub fn new(trace: Trace) -> Self {
        let (utilisation, gpu_ranges) = rayon::join(|| Utilisation::of(&trace, Span::ALL), || GpuRanges::of(&trace));
        let has_work = utilisation.all.active.is_some();
        let coverages = || {
            let is_activity = |kind: Kind| if has_work { kind.is_gpu_work() } else { kind != Kind::Range };
            let several = utilisation.devices.iter().filter(|usage| usage.active.is_some()).count() > 1;
            (
                Coverage::of(&trace, |event| is_activity(event.kind)),
                if several { Coverage::of_each_gpu(&trace) } else { Vec::new() },
            )
        };
        let (tracks, (activity, gpus)) = rayon::join(|| Tracks::of(&trace, &gpu_ranges, &utilisation), coverages);
        let kinds = trace.events.iter().map(|event| event.kind).chain(trace.totals.iter().map(|total| total.kind));
        let present = kinds.fold(0u32, |bits, kind| bits | 1 << kind as u32);
        let kinds = Kind::ALL.into_iter().filter(|&kind| present & 1 << kind as u32 != 0).collect();
        trace.caused();
        Self {
            colors: Colors::of(&trace),
            join: CounterJoin::of(&trace),
            has_ranks: has_ranks(&trace),
            has_regions: Regions::exist_in(&trace),
            trace,
            utilisation,
            gpu_ranges,
            tracks,
            activity,
            gpus,
            kinds,
            diagnosis: OnceLock::new(),
            opened_in: None,
            stamp: Default::default(),
            fingerprints: Vec::new(),
        }
    }

    pub fn busy(&self, device: DeviceId) -> &Coverage {
        self.gpus.get(device.index()).unwrap_or(&self.activity)
    }

    /// The share of `range` in which any GPU was busy; `None` for a run without GPU work.
    pub fn busy_share(&self, range: Span) -> Option<f64> {
        self.utilisation.all.active.map(|_| self.activity.within(range).share_of(range.duration()))
    }

    /// What a file opens on: the GPU's activity, not the seconds of start-up before it.
    pub fn opening_span(&self) -> Span {
        let Some(active) = self.utilisation.all.active else { return self.trace.span };
        // A few early memsets or a last copy can lie far from the real work. Up to 2% of the busy time is left out at
        // each end if that makes the view at least twice as close.
        let (spans, spare) = (self.activity.spans(), self.activity.total().0 / 50);
        let skipped = |spans: &mut dyn Iterator<Item = &Span>| {
            let sums = spans.scan(0, |sum, span| {
                *sum += span.duration().0;
                Some(*sum)
            });
            sums.take_while(|&sum| sum < spare).count()
        };
        let core = &spans[skipped(&mut spans.iter())..spans.len() - skipped(&mut spans.iter().rev())];
        let Some((first, last)) = core.first().zip(core.last()) else { return active };
        let core = first.hull(*last);
        // What lies close to the core belongs to it.
        let near = crate::base::Nanos(core.duration().0 / 4);
        let reach = Span::new(core.start - near, core.end + near);
        let close = spans.iter().copied().filter(|span| span.touches(reach)).fold(core, Span::hull);
        if close.duration().0 < active.duration().0 / 2 { close } else { active }
    }
}
