//! What the remote dialogs remember from one launch to the next.

use serde::{Deserialize, Serialize};

use super::Form;
use crate::remote::Remote;

const MAX_HOSTS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// Latest first.
    pub hosts: Vec<RecentHost>,
    /// Where a report was last sent to be exported.
    pub export_host: String,
    pub form: Form,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecentHost {
    pub name: String,
    /// Where browsing left off.
    pub folder: String,
}

impl Memory {
    /// Makes `host` the latest, and returns its entry.
    pub fn visit(&mut self, host: &str) -> &mut RecentHost {
        let earlier = self.hosts.iter().position(|recent| recent.name == host).map(|index| self.hosts.remove(index));
        self.hosts.insert(0, earlier.unwrap_or_else(|| RecentHost { name: host.to_owned(), folder: String::new() }));
        self.hosts.truncate(MAX_HOSTS);
        &mut self.hosts[0]
    }

    pub fn recent(&self, host: &str) -> Option<&RecentHost> {
        self.hosts.iter().find(|recent| recent.name == host)
    }

    /// The recent hosts, then the others of the ssh configuration.
    pub fn known_hosts(&self, remote: &Remote) -> Vec<String> {
        let configured = remote.configured_hosts().into_iter().map(|host| host.to_string());
        let recent = self.hosts.iter().map(|recent| recent.name.clone());
        recent.chain(configured.filter(|host| self.recent(host).is_none())).collect()
    }
}
