//! A `.cvp` project: XML that lists sessions, their GPUs and their counter passes.
//!
//! The measurements lie beside it, in `PROJECT_SESSION_Context_N.csv`, with `Device_N_` before `Context` at times.

use std::path::{Path, PathBuf};

use crate::base::fs;
use crate::import::error::{Cause, Result};
use crate::import::io::input::Input;
use crate::import::io::named_recording;
use crate::import::parse::xml;
use crate::model::{Builder, CommandLine, Device};

#[derive(Default)]
struct Session {
    name: String,
    command: CommandLine,
    properties: Vec<(String, String)>,
    devices: Vec<Device>,
    passes: usize,
}

pub fn is_project(head: &str) -> bool {
    head.trim_start().starts_with('<') && (head.contains("<!DOCTYPE cvp") || head.contains("<cvp "))
}

pub fn read(input: &Input, builder: &mut Builder) -> Result<()> {
    let mut sessions = sessions(&input.text()?)?;
    if sessions.is_empty() {
        return Err(Cause::Damaged("the project has no sessions".to_owned()));
    }
    let chosen =
        named_recording::choose(input, sessions.iter().map(|session| session.name.clone()).collect(), builder)?;
    let mut files = data_files(&input.path, &sessions);
    builder.source.companions = files.concat();
    let (session, files) = (sessions.swap_remove(chosen), files.swap_remove(chosen));
    if files.is_empty() {
        let (stem, name) = (stem(&input.path), session.name);
        return Err(Cause::Damaged(format!(
            "a project holds no measurements itself, and those of its session {name} are not beside it \
             ({stem}_{name}_Context_0.csv)"
        )));
    }
    describe(session, builder);
    for path in files {
        builder.current_file = Some(path.clone());
        let read = Input::open(&path, &input.progress).and_then(|log| super::log::read_rows(&log, builder));
        read.map_err(|cause| match cause {
            Cause::Cancelled(_) => cause,
            _ => Cause::Damaged(cause.in_file(Path::new(path.file_name().unwrap_or_default())).to_string()),
        })?;
    }
    builder.current_file = None;
    super::counters::derive(&mut builder.counters);
    Ok(())
}

/// Those of all sessions. A damaged project has none, and is reported when it is read.
pub fn side_files(input: &Input) -> Vec<PathBuf> {
    let sessions = input.text().and_then(|text| sessions(&text)).unwrap_or_default();
    data_files(&input.path, &sessions).concat()
}

fn describe(session: Session, builder: &mut Builder) {
    builder.source.profiler = "Compute Visual Profiler".to_owned();
    builder.source.properties.push(("Session".to_owned(), session.name));
    builder.source.properties.extend(session.properties);
    builder.source.properties.push(("Counter passes".to_owned(), session.passes.to_string()));
    let process = builder.process(0);
    builder.set_command(process, session.command);
    for described in session.devices {
        let id = builder.device(described.number);
        let device = builder.device_mut(id);
        *device = Device { source: device.source, ..described };
    }
}

/// The project's name, without `.cvp` or `.cvp.gz`.
fn stem(project: &Path) -> String {
    let name = project.file_name().unwrap_or_default().to_string_lossy();
    let end = name.to_ascii_lowercase().rfind(".cvp").or_else(|| name.rfind('.'));
    name[..end.unwrap_or(name.len())].to_owned()
}

/// Each session's CSV files. Names are compared without case, as the profiler also ran on Windows.
fn data_files(project: &Path, sessions: &[Session]) -> Vec<Vec<PathBuf>> {
    let beside: Vec<PathBuf> = fs::files_in(fs::folder_of(project)).collect();
    let of_session = |session: &Session| {
        let prefix = format!("{}_{}_", stem(project), session.name).to_lowercase();
        let belongs = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let rest = name.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(".csv"));
            rest.is_some_and(|rest| {
                (rest.starts_with("context_") || rest.starts_with("device_"))
                    && rest.split('_').all(|word| matches!(word, "context" | "device") || word.parse::<u32>().is_ok())
            })
        };
        beside.iter().filter(belongs).cloned().collect()
    };
    sessions.iter().map(of_session).collect()
}

fn sessions(source: &str) -> Result<Vec<Session>> {
    let root = xml::parse(source)?;
    if root.is_cut {
        return Err(Cause::Damaged("the project is cut short".to_owned()));
    }
    Ok(root.children("session").map(session).collect())
}

fn session(element: &xml::Element) -> Session {
    let text = |name| element.text_of(name).unwrap_or_default().trim_matches('"').to_owned();
    let command = CommandLine::new(&text("progpath"), &text("progargs"));
    let facts = [("Program", command.program().unwrap_or_default().to_owned()), ("Recorded", text("datetime"))];
    let facts = facts.into_iter().map(|(label, value)| (label.to_owned(), value));
    let contexts = element.children("device").flat_map(|device| device.children("context"));
    Session {
        name: text("name"),
        command,
        // A month's name in another script was saved as question marks.
        properties: facts.filter(|(_, value)| !value.is_empty() && !value.contains("??")).collect(),
        devices: element.children("device").map(device).collect(),
        passes: contexts.map(|context| context.children("run").count()).max().unwrap_or(0),
    }
}

fn device(element: &xml::Element) -> Device {
    let number = |name| element.attribute(name)?.parse::<u32>().ok();
    let capability = element.attribute("computeCapability").and_then(|text| text.split_once('.'));
    Device {
        number: number("id").unwrap_or(0).into(),
        name: element.attribute("name").map(str::to_owned),
        compute_capability: capability.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok())),
        multiprocessors: number("multProcessorCount"),
        clock_hertz: number("clockFreq").map(|kilohertz| u64::from(kilohertz) * 1000),
        threads_per_warp: number("warpSize"),
        ..Device::default()
    }
}
