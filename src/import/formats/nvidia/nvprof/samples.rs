//! Samples of the CPU's call stacks. Their times count from a moment that the file does not record.

use foldhash::HashMap;

use super::profile::Profile;
use crate::base::Nanos;
use crate::import::error::Result;
use crate::import::formats::nvidia::cupti::Strings;
use crate::import::parse::sqlite::Database;
use crate::model::{Builder, DiagnosticId, NameId, Sample, StackId};

/// The period of the default sampling frequency, for a file that does not give its own.
const USUAL_PERIOD: Nanos = Nanos(10_000_000);

pub fn read(profile: &Profile<'_>, builder: &mut Builder) -> Result<()> {
    let database = profile.database;
    if !database.has_rows("collHit")? {
        return Ok(());
    }
    let microseconds = database.first("profGraph", ["samplingPeriod"], |[period]| period.float())?.flatten();
    let period = microseconds.map(|period| Nanos((period * 1e3).round() as i64));
    let weight = period.filter(|&period| period > Nanos::ZERO).unwrap_or(USUAL_PERIOD);
    let stacks = stacks(database, builder)?;
    database.each("collHit", ["call", "tid"], |[call, tid]| match call.int().and_then(|call| stacks.get(&call)) {
        Some(&stack) => {
            let thread = builder.thread(profile.pid, tid.id().into());
            builder.push_sample(Sample { time: None, weight, thread, stack });
        }
        None => builder.warn(DiagnosticId::UnmatchedRecord, "A CPU sample whose stack is missing was left out"),
    })
}

/// The stack of every node of the call tree that can be reached from a root.
fn stacks(database: &Database, builder: &mut Builder) -> Result<HashMap<i64, StackId>> {
    let functions = functions(database, builder)?;
    let instructions = pairs(database, "profCall", ["id", "instruction"])?;
    let owners = pairs(database, "collInstruction", ["id", "function"])?;
    let mut callees = HashMap::<i64, Vec<i64>>::default();
    database.each("collFunctionCall", ["caller", "callee"], |[caller, callee]| {
        callees.entry(caller.int().unwrap_or(0)).or_default().extend(callee.int());
    })?;
    let mut pending = Vec::new();
    database.each("collRootCall", ["callee"], |[call]| pending.extend(call.int().map(|call| (None, call))))?;

    let mut stacks = HashMap::default();
    while let Some((caller, call)) = pending.pop() {
        let function = instructions.get(&call).and_then(|instruction| functions.get(owners.get(instruction)?));
        let function = function.copied().unwrap_or_else(|| builder.function(None, None));
        let stack = builder.stack(caller, function);
        stacks.insert(call, stack);
        // Removed, so that a cycle in a damaged file ends.
        pending.extend(callees.remove(&call).into_iter().flatten().map(|callee| (Some(stack), callee)));
    }
    Ok(stacks)
}

fn functions(database: &Database, builder: &mut Builder) -> Result<HashMap<i64, NameId>> {
    let strings = Strings::read(database, "profStringTable", "id")?;
    let text = |id: Option<i64>| strings.by_number(id?).filter(|&text| text != "???");
    let libraries = pairs(database, "collLibrary", ["id", "name"])?;
    let mut functions = HashMap::default();
    database.each("collFunction", ["id", "name", "library"], |[id, name, library]| {
        let library = library.int().and_then(|library| libraries.get(&library).copied());
        functions.extend(id.int().map(|id| (id, builder.function(text(name.int()), text(library)))));
    })?;
    Ok(functions)
}

fn pairs(database: &Database, table: &str, columns: [&str; 2]) -> Result<HashMap<i64, i64>> {
    let mut pairs = HashMap::default();
    database.each(table, columns, |[key, value]| pairs.extend(key.int().zip(value.int())))?;
    Ok(pairs)
}
