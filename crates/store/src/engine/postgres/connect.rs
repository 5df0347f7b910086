//! From an address to a connection, with libpq's defaults wherever they end in good time.

use std::path::Path;
use std::time::Duration;

use cleo_model::{Code, Error, Result};
use tokio::task::JoinHandle;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};

use super::tls::{self, Mode};
use super::{ServerAddress, faults, passfile};

/// libpq would wait for ever, and an agent with it.
const CONNECT_SECONDS: u64 = 5;

/// libpq's parameter, the driver's name for it, and its default here.
/// With these a server that has vanished is noticed within half a minute.
const PASSED_ON: &[(&str, &str, Option<&str>)] = &[
    ("hostaddr", "hostaddr", None),
    ("port", "port", None),
    ("dbname", "dbname", None),
    ("user", "user", None),
    ("options", "options", None),
    ("application_name", "application_name", Some("cleo")),
    ("sslnegotiation", "sslnegotiation", None),
    ("channel_binding", "channel_binding", None),
    ("target_session_attrs", "target_session_attrs", None),
    ("keepalives", "keepalives", None),
    ("keepalives_idle", "keepalives_idle", Some("15")),
    ("keepalives_interval", "keepalives_interval", Some("5")),
    ("keepalives_count", "keepalives_retries", Some("3")),
];

/// A client, and the task that carries its messages. The driver could try several hosts, but
/// only with one password for all.
pub async fn connect(address: &ServerAddress) -> Result<(Client, JoinHandle<()>)> {
    let mut failure = invalid("it names no host".into());
    for host in address.each_host()? {
        match connect_to(&host).await {
            Ok(connected) => return Ok(connected),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

async fn connect_to(address: &ServerAddress) -> Result<(Client, JoinHandle<()>)> {
    let mut config = config(address)?;
    let is_socket = |host: &Host| !matches!(host, Host::Tcp(_));
    let mode = match Mode::of(address)? {
        _ if config.get_hostaddrs().is_empty() && config.get_hosts().iter().all(is_socket) => {
            Mode::Disable
        }
        mode => mode,
    };
    let connector = tls::connector(address, mode)?;

    // The driver's limit leaves out the handshake, where a stuck server would hold us.
    let patience = config
        .get_connect_timeout()
        .copied()
        .unwrap_or(Duration::MAX);
    let mut attempt = async |ssl: SslMode| config.ssl_mode(ssl).connect(connector.clone()).await;
    let attempts = async {
        let (first, second) = mode.attempts();
        match (attempt(first).await, second) {
            (Err(cause), Some(second)) if faults::may_depend_on_tls(&cause) => {
                let again = attempt(second).await;
                again.map_err(|later| match faults::may_depend_on_tls(&later) {
                    true => cause,
                    false => later,
                })
            }
            (outcome, _) => outcome,
        }
    };
    let (client, connection) = tokio::time::timeout(patience, attempts)
        .await
        .map_err(|_| faults::silent(address, patience))?
        .map_err(|cause| faults::of_connecting(address, &cause))?;

    // If it fails, so does every request, and those are reported.
    Ok((client, tokio::spawn(async { drop(connection.await) })))
}

fn config(address: &ServerAddress) -> Result<Config> {
    if address.setting("gssencmode").as_deref() == Some("require") {
        return Err(Code::ConfigError
            .because("cleo has no GSSAPI encryption, which gssencmode=require demands")
            .fix("use TLS instead, with sslmode=verify-full"));
    }
    let host = address
        .setting("host")
        .or_else(|| address.setting("hostaddr"))
        .unwrap_or_else(|| usual_socket_folder().into());

    let passed_on = PASSED_ON.iter().filter_map(|(ours, theirs, default)| {
        let value = address.setting(ours).or(default.map(String::from))?;
        Some((*theirs, value))
    });
    let pairs: Vec<_> = passed_on
        .chain([("host", host.clone())])
        .map(|(name, value)| {
            let escaped = value.replace('\\', r"\\").replace('\'', r"\'");
            format!("{name}='{escaped}'")
        })
        .collect();
    let mut config: Config = pairs
        .join(" ")
        .parse()
        .map_err(|cause| invalid(faults::told(&cause)))?;

    if let seconds @ 1.. = number(address, "connect_timeout", CONNECT_SECONDS)? {
        config.connect_timeout(Duration::from_secs(seconds));
    }
    if let millis @ 1.. = number(address, "tcp_user_timeout", 30_000)? {
        config.tcp_user_timeout(Duration::from_millis(millis));
    }
    let password = address.setting("password");
    if let Some(password) = password.or_else(|| filed_password(address, &config, &host)) {
        config.password(password);
    }
    Ok(config)
}

fn filed_password(address: &ServerAddress, config: &Config, host: &str) -> Option<String> {
    let file = address
        .file("passfile")
        .or_else(|| Some(std::env::home_dir()?.join(".pgpass")))?;
    let host = match host {
        host if host == usual_socket_folder() => "localhost",
        host => host,
    };
    let port = config.get_ports().first().unwrap_or(&5432).to_string();
    let account = std::env::var("USER").unwrap_or_default();
    let user = config.get_user().unwrap_or(&account);
    let database = config.get_dbname().unwrap_or(user);
    passfile::password(&file, [host, &port, database, user])
}

/// libpq has this built in: Linux distributions choose the first, PostgreSQL itself the second.
fn usual_socket_folder() -> &'static str {
    Some("/var/run/postgresql")
        .filter(|folder| Path::new(folder).is_dir())
        .unwrap_or("/tmp")
}

/// 0 means no limit, as does less.
fn number(address: &ServerAddress, name: &str, default: u64) -> Result<u64> {
    address.setting(name).map_or(Ok(default), |text| {
        let number = text.trim().parse::<i32>();
        number
            .map(|number| u64::try_from(number).unwrap_or(0))
            .map_err(|_| invalid(format!("{name} is not a whole number")))
    })
}

fn invalid(cause: String) -> Error {
    Code::ConfigError
        .because(format!("the server's address cannot be used: {cause}"))
        .fix("correct that parameter, or the PG variable that sets it")
}
