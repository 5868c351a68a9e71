//! Samples of the CPU's call stacks.

use foldhash::HashMap;

use super::{Export, pid, tid};
use crate::base::Nanos;
use crate::import::error::Result;
use crate::model::{Builder, DiagnosticId, NameId, Sample};

/// What a sample weighs if no thread has two, so that the period cannot be measured: the profiler's default.
const USUAL_PERIOD: Nanos = Nanos(1_000_000);

pub fn read(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    let frames = frames(export, builder)?;
    let mut samples = Vec::new();
    let columns = ["id", "start", "globalTid", "cpuCycles"];
    export.database.each("COMPOSITE_EVENTS", columns, |[id, time, thread, cycles]| {
        // Such a row is the stack of a thread that left the CPU, and stands for no time on it.
        if cycles.int() == Some(0) {
            return;
        }
        let Some((id, time)) = id.int().zip(time.time()) else {
            return builder.warn(DiagnosticId::MalformedRecord, "A sample with no recorded time or value was left out");
        };
        let own = frames[frames.partition_point(|frame| frame.0 < id)..].iter().take_while(|frame| frame.0 == id);
        let stack = own.fold(None, |caller, frame| Some(builder.stack(caller, frame.2))).unwrap_or_else(|| {
            let unknown = builder.function(None, None);
            builder.stack(None, unknown)
        });
        let thread = builder.thread(pid(thread), tid(thread));
        samples.push(Sample { time: Some(time), weight: Nanos::ZERO, thread, stack });
    })?;
    let weight = period(&mut samples);
    for sample in samples {
        builder.push_sample(Sample { weight, ..sample });
    }
    Ok(())
}

/// The sample, depth and function of every frame; within a sample, the outermost first.
fn frames(export: &Export<'_>, builder: &mut Builder) -> Result<Vec<(i64, u32, NameId)>> {
    let (mut frames, mut functions) = (Vec::new(), HashMap::default());
    let columns = ["id", "stackDepth", "symbol", "module", "unresolved"];
    export.database.each("SAMPLING_CALLCHAINS", columns, |[id, depth, symbol, module, unresolved]| {
        let (text, library) = (export.strings.get(symbol), export.strings.get(module));
        // The unwinder's remarks, such as `[Broken backtraces]`, pose as frames.
        if text == library && text.is_some_and(|text| text.starts_with('[')) {
            return;
        }
        // The statically linked runtime has hashes for symbols.
        let text = text.filter(|text| unresolved.id() == 0 && !text.starts_with("libcudart_static_"));
        let function = functions.entry((text.and(symbol.int()), module.int()));
        frames
            .extend(id.int().map(|id| (id, depth.id(), *function.or_insert_with(|| builder.function(text, library)))));
    })?;
    frames.sort_by_key(|frame| (frame.0, std::cmp::Reverse(frame.1)));
    Ok(frames)
}

/// The usual time between a thread's samples. The recorded setting may count cycles, so it is of no use.
fn period(samples: &mut [Sample]) -> Nanos {
    samples.sort_by_key(|sample| (sample.thread, sample.time));
    let neighbours = samples.windows(2).filter(|pair| pair[0].thread == pair[1].thread);
    let mut steps: Vec<Nanos> = neighbours.filter_map(|pair| Some(pair[1].time? - pair[0].time?)).collect();
    steps.sort_unstable();
    steps.get(steps.len() / 2).copied().filter(|&step| step > Nanos::ZERO).unwrap_or(USUAL_PERIOD)
}
