//! How the system's `ssh` is called, and what its complaints mean.

use std::path::Path;
use std::process::Command;

use crate::remote::Host;
use crate::remote::error::{Cause, last_words};

/// What a plain pipe to a shell needs. Authentication and host-key checking stay as the user has them.
const OPTIONS: [&str; 6] = [
    "ClearAllForwardings=yes",
    "ForwardX11=no",
    "LogLevel=ERROR",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "ServerAliveInterval=20",
];

pub fn command(host: &Host, ssh_config: Option<&Path>, remote_command: &str) -> Command {
    let mut ssh = Command::new("ssh");
    // An app started from Finder has no PATH that leads to a ProxyCommand's helpers.
    if cfg!(target_os = "macos") {
        let mut path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        path.push(":/opt/homebrew/bin:/usr/local/bin");
        ssh.env("PATH", path);
    }
    if let Some(file) = ssh_config {
        ssh.arg("-F").arg(file);
    }
    ssh.args(OPTIONS.iter().flat_map(|option| ["-o", option])).args(["-T", "--", host.as_str(), remote_command]);
    ssh
}

/// Why ssh ended before the shell answered, from what it printed.
pub fn diagnose(host: &Host, said: &[u8]) -> Cause {
    let text = String::from_utf8_lossy(said);
    let line_with = |words: &str| text.lines().find(|line| line.contains(words)).map(|line| line.trim().to_owned());
    if text.contains("HOST IDENTIFICATION HAS CHANGED") {
        Cause::ChangedHostKey(line_with("Offending").map(|line| format!("\n  {line}")).unwrap_or_default())
    } else if text.contains("Host key verification failed") {
        Cause::UnknownHostKey(host.to_string())
    } else if let Some(line) = line_with("Permission denied (").or_else(|| line_with("authentication failures")) {
        Cause::Refused(line)
    } else if let Some(line) = line_with("ssh: ") {
        Cause::Unreachable(line.trim_start_matches("ssh: ").to_owned())
    } else {
        Cause::Unreachable(format!("the connection closed before a shell had started{}", last_words(said)))
    }
}
