//! Has the user's own `nsys` turn a report into SQLite, wherever there is one. Reports are never decoded here.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::browse;
use crate::base::fs::copy_private;
use crate::base::{Progress, lock, units};
use crate::import;
use crate::remote::error::{Cause, Result, last_words};
use crate::remote::ssh::job::{self, Control};
use crate::remote::ssh::session::{Session, TICK};
use crate::remote::ssh::transfer;
use crate::remote::{Entry, Host, Remote, shell};

const DATABASE_SIGNATURE: &[u8] = b"SQLite format 3\0";
pub const SIGNATURE: &[u8] = b"NVIDIA Tegra Profiler Report";
/// Copying a folder can leave a report this much newer than its own export.
const COPYING_SECONDS: i64 = 10;
const EXPORT: [&str; 4] = ["export", "--type", "sqlite", "--output"];

pub enum Report<'a> {
    Local(&'a Path),
    Remote(&'a Host, &'a Entry),
}

impl Report<'_> {
    fn path(&self) -> &Path {
        match self {
            Self::Local(path) => path,
            Self::Remote(_, file) => &file.path,
        }
    }

    /// The name for a copy of the report. nsys goes by the extension.
    fn plain_name(&self) -> &'static str {
        if self.path().extension().is_some_and(|it| it == "qdrep") { "report.qdrep" } else { "report.nsys-rep" }
    }
}

pub fn has_report_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "nsys-rep" || extension == "qdrep")
}

pub fn is_report(path: &Path) -> bool {
    head(path) == SIGNATURE
}

/// The names beside `report` under which a file is taken for its export. The last is the one that `record -o run`
/// gives.
pub fn export_names(report: &Path) -> [PathBuf; 4] {
    ["sqlite", "sqlite.gz", "sqlite.zst", ""].map(|extension| report.with_extension(extension))
}

/// A failed export leaves an empty file, and the program often has the report's name.
pub fn is_export(name: &Path, head: &[u8]) -> bool {
    head.starts_with(DATABASE_SIGNATURE) || (import::is_compressed_name(name) && !head.is_empty())
}

pub fn has_export(report: &Path) -> bool {
    !exports_of(report).is_empty()
}

pub fn exports_of(report: &Path) -> Vec<PathBuf> {
    export_names(report).into_iter().filter(|name| is_export(name, &head(name))).collect()
}

/// Whether the report was recorded again after it was exported. The times are in seconds.
pub fn is_outdated(export_modified: i64, report_modified: i64) -> bool {
    report_modified.saturating_sub(export_modified) > COPYING_SECONDS
}

/// Enough of a file to tell a report or an export. It is empty for what is no readable plain file.
pub fn head(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(SIGNATURE.len() as u64).read_to_end(&mut head));
    }
    head
}

impl Remote {
    /// Reads what [`head`] does, on a host.
    pub fn head_on(&self, host: &Host, file: &Path, progress: &Progress) -> Result<Vec<u8>> {
        let script = format!("head -c {} {} 2>/dev/null; :", SIGNATURE.len(), shell::word(file));
        self.with_session(host, progress, |session| session.ask(&script, progress))
    }

    /// Tries the report's own host, this machine and the chosen host, in that order: one `nsys` may be too old.
    pub fn export(&self, report: &Report<'_>, target: &Path, progress: &Progress) -> Result<()> {
        let own = if let Report::Remote(host, _) = report { Some(*host) } else { None };
        let chosen = self.config.nsys_host.as_deref().map(Host::new).transpose()?;
        let chosen = chosen.as_ref().filter(|&host| Some(host) != own);
        let mut failure = None;
        let mut looked = Vec::new();
        for host in own.map(Some).into_iter().chain([None]).chain(chosen.map(Some)) {
            let outcome = match host {
                Some(host) => self.export_on(host, report, target, progress),
                None => self.export_here(report, target, progress),
            };
            match outcome {
                Ok(Some(())) => return Ok(()),
                Ok(None) => looked.push(place(host)),
                Err(cause @ Cause::ExportFailed { .. }) => failure = Some(cause),
                Err(cause) => return Err(cause),
            }
        }
        Err(failure.unwrap_or_else(|| {
            let [export, report] = [&report.path().with_extension("sqlite"), report.path()]
                .map(|path| shell::path(&path.to_string_lossy()));
            Cause::NoNsys {
                looked: looked.join(" or "),
                command: format!("nsys {} {export} {report}", EXPORT.join(" ")),
            }
        }))
    }

    /// `None` if there is no `nsys`.
    fn export_here(&self, report: &Report<'_>, target: &Path, progress: &Progress) -> Result<Option<()>> {
        let Some(nsys) = &self.config.nsys else { return Ok(None) };
        let folder = tempfile::tempdir_in(target.parent().unwrap_or(target))?;
        let input = self.report_here(report, folder.path(), progress)?;
        let export = folder.path().join("export.sqlite");
        let log = folder.path().join("log");
        progress.begin("Exporting the report with nsys", 0);
        let mut command = Command::new(nsys);
        let output = File::create(&log)?;
        command.args(EXPORT).args([&export, &input]).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let mut child =
            command.spawn().map_err(|error| Cause::Failed(format!("{} cannot be started: {error}", nsys.display())))?;
        while child.try_wait()?.is_none() {
            if progress.check().is_err() {
                child.kill()?;
            }
            std::thread::sleep(TICK);
        }
        progress.check()?;
        if !child.wait()?.success() || !export.is_file() {
            return Err(Cause::ExportFailed { place: place(None), said: last_words(&std::fs::read(log)?) });
        }
        Ok(Some(copy_private(&export, target)?))
    }

    /// `None` if there is no `nsys`. The export is written to the host's temporary folder, never beside the report:
    /// that folder may be another's, or on a file system without the locks that SQLite needs.
    fn export_on(&self, host: &Host, report: &Report<'_>, target: &Path, progress: &Progress) -> Result<Option<()>> {
        self.with_session(host, progress, |session| {
            let Some(nsys) = self.find_on(session, progress)? else { return Ok(None) };
            let folder = session.ask_for_path(r#"wg_temporary && printf %s "$wg_made""#, progress)?;
            let input = match report {
                Report::Remote(own, file) if *own == host => file.path.clone(),
                _ => {
                    let staging = tempfile::tempdir_in(target.parent().unwrap_or(target))?;
                    let copy = folder.join(report.plain_name());
                    transfer::upload(session, &self.report_here(report, staging.path(), progress)?, &copy, progress)?;
                    copy
                }
            };
            let outcome = run_export(session, &nsys, &input, &folder.join("export.sqlite"), progress)
                .and_then(|export| download(session, &export, target, progress));
            if session.is_idle() {
                session.ask(&format!("rm -rf {}", shell::word(&folder)), progress)?;
            }
            outcome.map(Some)
        })
    }

    fn find_on(&self, session: &mut Session, progress: &Progress) -> Result<Option<String>> {
        if let Some(path) = lock(&self.shared.nsys_paths).get(&session.host) {
            return Ok(Some(path.clone()));
        }
        progress.begin(format!("Looking for nsys on {}", session.host), 0);
        let script = r#"wg_found=$(command -v nsys) && wg_say "$wg_found""#;
        Ok(job::run(session, script, &Control::default(), progress, &mut |_| {})?.marks.pop())
    }

    /// The report's absolute path on this machine, after fetching it into `folder` if need be.
    fn report_here(&self, report: &Report<'_>, folder: &Path, progress: &Progress) -> Result<PathBuf> {
        let Report::Remote(host, file) = report else { return Ok(std::path::absolute(report.path())?) };
        let copy = folder.join(report.plain_name());
        self.with_session(host, progress, |session| download(session, file, &copy, progress))?;
        Ok(copy)
    }
}

fn run_export(session: &mut Session, nsys: &str, report: &Path, export: &Path, progress: &Progress) -> Result<Entry> {
    progress.begin(format!("Exporting the report with nsys on {}", session.host), 0);
    let script = format!("{} {} {} {}", shell::word(nsys), EXPORT.join(" "), shell::word(export), shell::word(report));
    let ending = job::run(session, &script, &Control::default(), progress, &mut |_| {})?;
    match browse::list(session, export, 1, progress) {
        Ok(listing) if ending.status == 0 => Ok(listing.own),
        Ok(_) | Err(Cause::Missing) => {
            Err(Cause::ExportFailed { place: place(Some(&session.host)), said: last_words(&ending.output) })
        }
        Err(cause) => Err(cause),
    }
}

fn download(session: &mut Session, file: &Entry, target: &Path, progress: &Progress) -> Result<()> {
    progress.begin(format!("Fetching {} from {}", units::bytes(file.bytes as f64), session.host), file.bytes);
    transfer::request(session, file);
    transfer::receive(session, file, target, progress)
}

fn place(host: Option<&Host>) -> String {
    host.map_or_else(|| "on this machine".to_owned(), |host| format!("on {host}"))
}
