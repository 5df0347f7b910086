//! A server's address, read as libpq reads a connection URI. Its password is never shown.
//!
//! The driver's own parser lacks `verify-full` and `sslrootcert`, and cannot print an address.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use cleo_model::{Code, Error, Result, nearest};
use percent_encoding::percent_decode_str;

/// Each parameter that cleo knows, with the variable that stands in when the address lacks it.
const PARAMETERS: &[(&str, Option<&str>)] = &[
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("port", Some("PGPORT")),
    ("dbname", Some("PGDATABASE")),
    ("user", Some("PGUSER")),
    ("password", Some("PGPASSWORD")),
    ("passfile", Some("PGPASSFILE")),
    ("sslmode", Some("PGSSLMODE")),
    ("requiressl", Some("PGREQUIRESSL")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("application_name", Some("PGAPPNAME")),
    ("options", Some("PGOPTIONS")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("keepalives", None),
    ("keepalives_idle", None),
    ("keepalives_interval", None),
    ("keepalives_count", None),
    ("tcp_user_timeout", None),
];

#[derive(Clone)]
pub struct ServerAddress {
    /// As it was written, less its password.
    shown: String,
    parameters: BTreeMap<&'static str, String>,
    /// Where its relative paths start.
    folder: PathBuf,
}

impl ServerAddress {
    pub fn password(&self) -> Option<&str> {
        self.parameters.get("password").map(String::as_str)
    }

    pub fn with_files_in(mut self, folder: &Path) -> Self {
        self.folder = folder.to_owned();
        self
    }

    /// From the address, else from the parameter's environment variable.
    pub(super) fn setting(&self, name: &str) -> Option<String> {
        let from_environment = || {
            let (_, variable) = PARAMETERS.iter().find(|(known, _)| *known == name)?;
            std::env::var((*variable)?).ok()
        };
        let value = self.parameters.get(name).cloned();
        value
            .or_else(from_environment)
            .filter(|value| !value.is_empty())
    }

    /// The same address for each of its hosts alone. A single port counts for all.
    pub(super) fn each_host(&self) -> Result<Vec<Self>> {
        let lists = ["host", "hostaddr", "port"].map(|name| {
            let list = self.setting(name).unwrap_or_default();
            (name, Vec::from_iter(list.split(',').map(str::to_owned)))
        });
        let count = lists.iter().map(|(_, list)| list.len()).max().unwrap_or(1);
        if lists
            .iter()
            .any(|(_, list)| ![1, count].contains(&list.len()))
        {
            return Err(malformed("has different numbers of hosts and ports"));
        }
        let of_host = |place: usize| {
            let mut address = self.clone();
            for (name, list) in &lists {
                address
                    .parameters
                    .insert(name, list[place % list.len()].clone());
            }
            address
        };
        Ok((0..count).map(of_host).collect())
    }

    pub(super) fn file(&self, name: &str) -> Option<PathBuf> {
        match self.parameters.get(name) {
            Some(path) => Some(self.folder.join(path)),
            None => self.setting(name).map(PathBuf::from),
        }
    }

    fn set(&mut self, name: &'static str, encoded: &str) -> Result<()> {
        let is_escape = |rest: &str| {
            let digits = rest.as_bytes().get(..2);
            digits.is_some_and(|digits| digits != b"00" && digits.iter().all(u8::is_ascii_hexdigit))
        };
        let value = percent_decode_str(encoded)
            .decode_utf8()
            .ok()
            .filter(|_| encoded.split('%').skip(1).all(is_escape))
            .ok_or_else(|| malformed(&format!("has a bad percent sign in its {name}")))?;
        if !value.is_empty() {
            self.parameters.insert(name, value.into_owned());
        }
        Ok(())
    }

    fn read_credentials(&mut self, credentials: &str) -> Result<()> {
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        if !user.is_empty() {
            self.shown += &format!("{user}@");
        }
        self.set("user", user)?;
        self.set("password", password)
    }

    fn read_place(&mut self, place: &str) -> Result<()> {
        let (servers, database) = place.split_once('/').unwrap_or((place, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        // Either is the sign of a password that an unescaped character has cut in two.
        if place.contains('@') || !ports.iter().all(|port| is_port(port)) {
            return Err(malformed("has no readable host and port"));
        }
        self.shown += place;
        self.set("host", &hosts.join(","))?;
        self.set("port", &ports.join(","))?;
        self.set("dbname", database)
    }

    fn read_query(&mut self, query: &str) -> Result<()> {
        let may_hold_password = query.contains('@') || query.contains("password");
        let mut separator = '?';
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = match pair.split_once('=') {
                Some(("ssl", "true")) => ("sslmode", "require"),
                Some(("requiressl", value)) if value.starts_with('1') => ("sslmode", "require"),
                Some(named) => named,
                None => return Err(malformed("has a parameter without a value")),
            };
            let name = match known(name) {
                Some(name) => name,
                None if may_hold_password => return Err(malformed("has an unknown parameter")),
                None => return Err(unknown(name)),
            };
            self.set(name, value)?;
            if name != "password" {
                self.shown += &format!("{separator}{pair}");
                separator = '&';
            }
        }
        Ok(())
    }
}

impl FromStr for ServerAddress {
    type Err = Error;

    /// No error repeats the text, since a password may be anywhere in one that cannot be read.
    fn from_str(text: &str) -> Result<Self> {
        let (scheme, rest) = text
            .trim()
            .split_once("://")
            .filter(|(scheme, _)| matches!(*scheme, "postgres" | "postgresql"))
            .ok_or_else(|| malformed("does not start with postgres://"))?;
        let mut address = Self {
            shown: format!("{scheme}://"),
            parameters: BTreeMap::new(),
            folder: PathBuf::new(),
        };

        let (credentials, rest) = split_credentials(rest);
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        address.read_credentials(credentials)?;
        address.read_place(place)?;
        address.read_query(query)?;
        Ok(address)
    }
}

impl fmt::Display for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl fmt::Debug for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// They end at the last `@` before the path or the parameters, so a bare `@` or `?` stays in them.
fn split_credentials(text: &str) -> (&str, &str) {
    let starts_parameters = |after: &str| {
        let name = after.split_once('=');
        name.is_some_and(|(name, _)| known(name).is_some())
    };
    let end = text
        .char_indices()
        .find(|&(at, sign)| sign == '/' || sign == '?' && starts_parameters(&text[at + 1..]))
        .map_or(text.len(), |(at, _)| at);
    match text[..end].rfind('@') {
        Some(at) => (&text[..at], &text[at + 1..]),
        None => ("", text),
    }
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|ip| ip.split_once(']')) {
        Some((ip, rest)) => (ip, rest.strip_prefix(':').unwrap_or(rest)),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

fn is_port(text: &str) -> bool {
    text.is_empty() || text.parse::<u16>().is_ok()
}

fn names() -> impl Iterator<Item = &'static str> {
    PARAMETERS.iter().map(|(name, _)| *name)
}

fn known(name: &str) -> Option<&'static str> {
    names().find(|known| *known == name)
}

fn malformed(flaw: &str) -> Error {
    Code::ConfigError
        .because(format!("the server's address {flaw}"))
        .fix("write it like postgres://USER@HOST:5432/DATABASE; in a password, write / as %2F, @ as %40, & as %26 and % as %25")
}

fn unknown(name: &str) -> Error {
    let guess = nearest(name, names()).map(|near| format!(", or did you mean {near}?"));
    Code::ConfigError
        .because(format!(
            "the server's address has the parameter \"{name:.40}\", which cleo does not know"
        ))
        .fix(format!("remove it{}", guess.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parameters(text: &str) -> String {
        let address: ServerAddress = text.parse().unwrap();
        let pairs = address.parameters.iter();
        let pairs: Vec<_> = pairs
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        pairs.join(" ")
    }

    #[test]
    fn every_form_of_address_is_read() {
        for (text, read) in [
            ("postgresql://", ""),
            (
                "postgres://ann:p%40ss%2F+@db:6432/team",
                "dbname=team host=db password=p@ss/+ port=6432 user=ann",
            ),
            ("postgres://[::1]:1,b:2", "host=::1,b port=1,2"),
            ("postgres://%2Frun%2Fpg/team", "dbname=team host=/run/pg"),
            ("postgres://db:1?host=/run/pg", "host=/run/pg port=1"),
            ("postgres://db?user=ann@corp", "host=db user=ann@corp"),
            ("postgres://db?ssl=true", "host=db sslmode=require"),
        ] {
            assert_eq!(parameters(text), read, "{text}");
        }
    }

    #[test]
    fn no_part_of_a_password_is_shown_however_it_is_written() {
        for text in [
            "postgres://ann:SECRET@db/team",
            "postgres://ann:SECRET@SECRET@db/team",
            "postgres://ann:SECRET?SECRET#SECRET@db/team",
            "postgres://ann:SECRET/SECRET@db/team",
            "postgres://ann:12/SECRET@db/team",
            "postgres://ann:12/SECRET?SECRET=1@db/team",
            "postgres://ann:SECRET%SECRET@db/team",
            "postgres://ann:SECRET",
            "postgres://db/team?password=SECRET&sslmode=require",
            "postgres://db/team?password=SECRET&SECRET=1",
            "postgres://db/team?sslpassword=SECRET",
            "mysql://ann:SECRET@db/team",
            "host=db password=SECRET",
        ] {
            let shown = format!("{:?}", text.parse::<ServerAddress>());
            assert!(!shown.contains("SECRET"), "{text} gave {shown}");
        }
    }
}
