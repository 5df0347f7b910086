//! Where a project's records are: the environment says so, else the config, else the clone's file.

use std::fmt;
use std::path::PathBuf;

use cleo_store::ServerAddress;

use super::{Config, Layout};
use crate::prelude::*;
use crate::system::passwords::URL_VARIABLE;

#[derive(Clone, Debug)]
pub enum Location {
    File(PathBuf),
    Server(ServerAddress),
    /// A store made for one call, which leaves nothing behind.
    Scratch,
}

impl Location {
    pub(crate) fn in_effect(layout: &Layout, config: &Config) -> Result<Self> {
        match Self::from_environment()? {
            Some(server) => Ok(server),
            None => Self::configured(layout, config),
        }
    }

    pub fn from_environment() -> Result<Option<Self>> {
        let url = std::env::var_os(URL_VARIABLE).filter(|url| !url.is_empty());
        url.map(|url| url.to_string_lossy().parse().map(Self::Server))
            .transpose()
            .map_err(|error| error.within(URL_VARIABLE))
    }

    /// An address that was kept without its password. The environment gives it back, for that server alone.
    pub fn remembered(url: &str) -> Result<Self> {
        match Self::from_environment() {
            Ok(Some(server)) if server.to_string() == url => Ok(server),
            _ => url.parse().map(Self::Server),
        }
    }

    pub fn configured(layout: &Layout, config: &Config) -> Result<Self> {
        Ok(match &config.database_url {
            Some(url) => Self::Server(url.parse::<ServerAddress>()?.with_files_in(&layout.root)),
            None => Self::File(layout.store_file()),
        })
    }
}

/// Never with a password.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.display().fmt(f),
            Self::Server(address) => address.fmt(f),
            Self::Scratch => f.write_str("memory"),
        }
    }
}
