//! Brings files to this machine: browses, fetches and records over the system's `ssh`, and runs `nsys export`.
//!
//! Nothing is installed on a host. A connection is a POSIX shell there that runs `session.sh`.

mod error;
mod fetch;
mod location;
mod record;
pub mod ssh;

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use error::{Cause, Error};
pub use fetch::Fetched;
pub use fetch::browse::{Entry, Listing};
#[cfg(feature = "internals")]
pub use fetch::cache::Key as CacheKey;
pub use location::{Host, Location};
pub use record::collect::{Collected, CollectedFile};
pub use record::plan::{Plan, Preset, Tool};
pub use record::{Event, Recording};
pub use ssh::framing::Stream;
pub use ssh::job::Control;

use crate::base::Progress;
use crate::base::fs::folders;
use error::Result;
use fetch::nsys;
use ssh::session::Session;
use ssh::{askpass, hosts};

const DEFAULT_CACHE_MEGABYTES: u64 = 10_000;
const MAX_IDLE_SESSIONS: usize = 6;

#[derive(Clone)]
pub struct Config {
    /// In place of `~/.ssh/config`.
    pub ssh_config: Option<PathBuf>,
    /// Without it, ssh asks its questions on the terminal.
    pub askpass: Option<askpass::Askpass>,
    pub cache_folder: PathBuf,
    pub cache_bytes: u64,
    /// This machine's `nsys`.
    pub nsys: Option<PathBuf>,
    /// Exports the reports that neither their own host nor this machine can.
    pub nsys_host: Option<String>,
}

impl Config {
    pub fn from_environment() -> Self {
        let megabytes = env::var("WARPGLASS_CACHE_MB").ok().and_then(|text| text.parse().ok());
        Self {
            ssh_config: path_variable("WARPGLASS_SSH_CONFIG"),
            askpass: None,
            cache_folder: path_variable("WARPGLASS_CACHE_DIR").unwrap_or_else(folders::cache),
            cache_bytes: megabytes.unwrap_or(DEFAULT_CACHE_MEGABYTES).saturating_mul(1_000_000),
            nsys: nsys::find_here(),
            nsys_host: env::var("WARPGLASS_NSYS_HOST").ok().filter(|host| !host.is_empty()),
        }
    }
}

/// The way to other machines. Clones share their connections, which stay open so that a second factor is asked once.
#[derive(Clone)]
pub struct Remote {
    pub config: Config,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    idle: Mutex<Vec<Session>>,
    /// Where a recording found `nsys`, which may have taken its set-up line.
    nsys_paths: Mutex<HashMap<Host, String>>,
}

impl Remote {
    pub fn new(config: Config) -> Self {
        Self { config, shared: Arc::default() }
    }

    /// The hosts that the ssh configuration names, in its order.
    pub fn configured_hosts(&self) -> Vec<Host> {
        let usual = || Some(env::home_dir()?.join(".ssh/config"));
        self.config.ssh_config.clone().or_else(usual).map(|file| hosts::named_in(&file)).unwrap_or_default()
    }

    fn with_session<T>(
        &self,
        host: &Host,
        progress: &Progress,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let idle = {
            let mut idle = lock(&self.shared.idle);
            idle.iter().position(|session| session.host == *host).map(|index| idle.remove(index))
        };
        let mut session = match idle.and_then(Session::if_alive) {
            Some(session) => session,
            None => Session::connect(host, &self.config, progress)?,
        };
        let result = work(&mut session);
        if session.is_idle() {
            let mut idle = lock(&self.shared.idle);
            idle.insert(0, session);
            idle.truncate(MAX_IDLE_SESSIONS);
        }
        result
    }
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
