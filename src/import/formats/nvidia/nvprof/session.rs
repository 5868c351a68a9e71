//! Sessions saved by Visual Profiler: XML in which each `<pdm>` is base64 of gzip of a whole profile.

use std::io::{BufReader, Read};

use quick_xml::events::Event;

use super::counters;
use super::profile::Profile;
use crate::base::memory::MemoryLimit;
use crate::import::error::{Cause, Result};
use crate::import::io::input::Input;
use crate::model::{Builder, DiagnosticId};

/// The base64 text of a session's profiles.
#[derive(Default)]
struct Profiles {
    timeline: Vec<Vec<u8>>,
    counter_runs: Vec<Vec<u8>>,
}

pub fn read(input: &Input, builder: &mut Builder) -> Result<()> {
    let profiles = profiles(input)?;
    if profiles.timeline.is_empty() && profiles.counter_runs.is_empty() {
        builder.warn(DiagnosticId::UnfinishedRecording, "The session was saved before anything was recorded");
    }
    for text in &profiles.timeline {
        let profile = unpack(input, text)?;
        if profile.is_database() {
            super::read_database(&profile, builder)?;
        } else if super::binary::is_binary(&profile) {
            super::binary::read(&profile, builder)?;
        } else {
            return Err(Cause::Damaged("what the session holds is no profile of nvprof's".to_owned()));
        }
    }
    read_counter_runs(input, &profiles.counter_runs, builder)?;
    builder.source.profiler = "Visual Profiler".to_owned();
    Ok(())
}

/// Their kernels repeat the timeline's, so only their counters are kept.
fn read_counter_runs(session: &Input, texts: &[Vec<u8>], builder: &mut Builder) -> Result<()> {
    let mut runs = counters::Runs::default();
    for text in texts {
        let run = unpack(session, text)?;
        if !run.is_database() {
            builder.warn(DiagnosticId::UnreadData, "A counter run in the binary format of CUDA 5 was left out");
            continue;
        }
        let profile = Profile::open(run.database()?)?;
        super::devices::devices(&profile, builder)?;
        runs.read(&profile, builder)?;
    }
    counters::derive_quantities(&mut builder.counters);
    Ok(())
}

fn unpack(session: &Input, text: &[u8]) -> Result<Input> {
    let packed = base64::read::DecoderReader::new(text, &base64::engine::general_purpose::STANDARD);
    Input::embedded(&session.path, packed, &session.progress).map_err(|cause| match cause {
        Cause::Io(error) if error.raw_os_error().is_none() => {
            Cause::Damaged(format!("the profile inside the session is damaged ({error})"))
        }
        other => other,
    })
}

fn profiles(input: &Input) -> Result<Profiles> {
    let limit = MemoryLimit::for_text();
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(input.reader()?.take(limit.items + 1)));
    let (mut profiles, mut buffer) = (Profiles::default(), Vec::new());
    let (mut in_analysis, mut text) = (false, None::<Vec<u8>>);
    loop {
        buffer.clear();
        let event = xml.read_event_into(&mut buffer);
        input.progress.check()?;
        let damaged =
            |why: String| Cause::Damaged(format!("the session is damaged at byte {}: {why}", xml.buffer_position()));
        limit.check(xml.buffer_position() as usize)?;
        match event.map_err(|error| damaged(error.to_string()))? {
            Event::Start(tag) if tag.name().as_ref() == "analysispdm" => in_analysis = true,
            Event::Start(tag) if tag.name().as_ref() == "pdm" => text = Some(Vec::new()),
            Event::Text(piece) if let Some(text) = &mut text => {
                text.extend(piece.bytes().filter(|byte| !byte.is_ascii_whitespace()));
            }
            Event::End(tag) => match tag.name().as_ref() {
                "analysispdm" => in_analysis = false,
                "pdm" => {
                    let list = if in_analysis { &mut profiles.counter_runs } else { &mut profiles.timeline };
                    list.extend(text.take().filter(|text| !text.is_empty()));
                }
                "session" => return Ok(profiles),
                _ => {}
            },
            Event::Eof => return Err(damaged("it is cut short".to_owned())),
            _ => {}
        }
    }
}
