//! `host:path`, read as scp reads it.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::error::{Cause, Result};
use super::shell;

/// `name` or `user@name`. It can hold nothing that ssh, or a `ProxyCommand`'s shell, would take for more than a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host(String);

impl Host {
    pub fn new(text: &str) -> Result<Self> {
        let bare = text.replace(['[', ']'], "");
        let is_name = |part: &str| {
            !part.is_empty()
                && !part.starts_with('-')
                && part.chars().all(|letter| letter.is_alphanumeric() || "._-+:%".contains(letter))
        };
        if bare.split('@').all(is_name) { Ok(Self(bare)) } else { Err(Cause::BadHost(text.to_owned())) }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub host: Host,
    /// Absolute, or from the home folder, with or without `~/`.
    pub path: PathBuf,
}

impl Location {
    /// `None` for a local name: one that exists here, or has no colon before its first slash.
    pub fn parse(name: &Path) -> Result<Option<Self>> {
        let bytes = name.as_os_str().as_bytes();
        let mut in_brackets = false;
        let end = bytes.iter().position(|&byte| {
            in_brackets = byte == b'[' || (in_brackets && byte != b']');
            byte == b'/' || (byte == b':' && !in_brackets)
        });
        let Some(colon) = end.filter(|&end| end > 0 && bytes[end] == b':' && name.symlink_metadata().is_err()) else {
            return Ok(None);
        };
        let host = String::from_utf8_lossy(&bytes[..colon]);
        let host = Host::new(&host).map_err(|_| Cause::NeitherFileNorHost(host.into_owned()))?;
        Ok(Some(Self { host, path: OsStr::from_bytes(&bytes[colon + 1..]).into() }))
    }

    /// A command for a terminal that opens this core dump in cuda-gdb where it lies.
    pub fn core_debugger_command(&self) -> String {
        let path = self.path.strip_prefix("~").unwrap_or(&self.path);
        // The rest of the line is the file's name to cuda-gdb.
        let debugger = format!("cuda-gdb -ex {}", shell::word(format!("target cudacore {}", path.display())));
        shell::in_terminal(self.host.as_str(), &debugger)
    }

    /// What [`parse`](Self::parse) reads back.
    pub fn name(&self) -> PathBuf {
        let text = self.host.as_str();
        let (user, host) = text.split_at(text.rfind('@').map_or(0, |at| at + 1));
        let mut name = OsString::from(if host.contains(':') { format!("{user}[{host}]:") } else { format!("{text}:") });
        name.push(&self.path);
        name.into()
    }
}
