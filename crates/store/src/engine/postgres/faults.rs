//! The driver's failures, each with its cause and what to do about it.

use std::error::Error as _;
use std::io;
use std::time::Duration;

use cleo_model::{Code, Error};
use rustls::CertificateError;
use tokio_postgres::Error as Cause;
use tokio_postgres::error::{Severity, SqlState};

use super::connection::Failure;
use super::{ServerAddress, TIMEOUT_VARIABLE};

const GIVE_PASSWORD: &str = "give the user's password in PGPASSWORD, in ~/.pgpass (mode 600), or percent-encoded in CLEO_DATABASE_URL";
const CHECK_SERVER: &str = "check the host and the port, and that the server is running";
const GRANT: &str = "ask its administrator: the role needs CONNECT on the database, CREATE on it to add a project, and the rights of the role that owns the project's schema";

/// The server's own words, or the driver's innermost ones.
pub fn told(cause: &Cause) -> String {
    match (cause.as_db_error(), cause.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => source.to_string(),
        (None, None) => cause.to_string(),
    }
}

fn io_cause(cause: &Cause) -> Option<&io::Error> {
    cause.source()?.downcast_ref()
}

fn tls_cause(cause: &Cause) -> Option<&rustls::Error> {
    io_cause(cause)?.get_ref()?.downcast_ref()
}

/// The driver tells these apart only in words.
fn lacks_tls(cause: &Cause) -> bool {
    told(cause) == "server does not support TLS"
}

fn lacks_password(cause: &Cause) -> bool {
    told(cause) == "password missing"
}

/// Whether the same attempt might succeed with TLS turned the other way.
pub fn may_depend_on_tls(cause: &Cause) -> bool {
    tls_cause(cause).is_some()
        || lacks_tls(cause)
        || cause.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
}

/// The connection is gone, as opposed to a statement having been refused.
pub fn is_lost(cause: &Cause) -> bool {
    match cause.as_db_error() {
        Some(refusal) => {
            refusal.code().code().starts_with("08")
                || matches!(
                    refusal.parsed_severity(),
                    Some(Severity::Fatal | Severity::Panic)
                )
        }
        None => cause.is_closed() || io_cause(cause).is_some(),
    }
}

pub fn silent(address: &ServerAddress, patience: Duration) -> Error {
    Code::FileError
        .because(format!(
            "cannot connect to {address}: no answer within {} s",
            patience.as_secs()
        ))
        .fix(format!("{CHECK_SERVER}; connect_timeout allows it longer"))
}

pub fn of_connecting(address: &ServerAddress, cause: &Cause) -> Error {
    let mut reason = told(cause);
    let (code, fix) = match (cause.code(), tls_cause(cause)) {
        (_, Some(rustls::Error::InvalidCertificate(flaw))) => {
            let (words, fix) = of_certificate(flaw);
            reason = format!("its certificate {words}");
            (Code::ConfigError, fix)
        }
        (_, Some(_)) => {
            reason = format!("TLS failed: {reason}");
            (
                Code::ConfigError,
                "check the server's TLS settings, and sslcert and sslkey if it asks for them",
            )
        }
        _ if lacks_tls(cause) => (
            Code::ConfigError,
            "turn on ssl in the server; on a network that you trust, sslmode=disable does without",
        ),
        // A pooler has no code of its own for a wrong password.
        _ if lacks_password(cause) || reason.contains("authentication failed") => {
            (Code::ConfigError, GIVE_PASSWORD)
        }
        (Some(&SqlState::INVALID_PASSWORD), _) => (Code::ConfigError, GIVE_PASSWORD),
        (Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION), _) => (
            Code::ConfigError,
            "check the user and the sslmode against the server's roles and its pg_hba.conf",
        ),
        (Some(&SqlState::INVALID_CATALOG_NAME), _) => (
            Code::ConfigError,
            "correct the database's name, or make it with `createdb`",
        ),
        (Some(&SqlState::INSUFFICIENT_PRIVILEGE), _) => (Code::ConfigError, GRANT),
        (Some(&SqlState::TOO_MANY_CONNECTIONS), _) => (
            Code::FileError,
            "try again; if it keeps happening, put a pooler in front of the server",
        ),
        (Some(&SqlState::CANNOT_CONNECT_NOW), _) => (Code::FileError, "try again shortly"),
        _ => (Code::FileError, CHECK_SERVER),
    };
    code.because(format!("cannot connect to {address}: {reason}"))
        .fix(fix)
}

fn of_certificate(flaw: &CertificateError) -> (String, &'static str) {
    use CertificateError::*;
    match flaw {
        NotValidForName | NotValidForNameContext { .. } => (
            "is for another host name".into(),
            "connect by a name that the certificate lists",
        ),
        Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => (
            "has expired, or is not valid yet".into(),
            "renew the server's certificate, or set this machine's clock",
        ),
        _ => (
            format!("does not come from a trusted authority ({flaw})"),
            "name the file of the authority that issued it with sslrootcert",
        ),
    }
}

pub fn of_statement(address: &ServerAddress, failure: &Failure) -> Error {
    let cause = match failure {
        Failure::Driver(cause) => cause,
        Failure::Silence(time) => {
            return Code::FileError
                .because(format!("{address} gave no answer within {} s", time.as_secs()))
                .fix(format!("nothing was changed; check the server, or allow it longer with {TIMEOUT_VARIABLE}, like 5m"));
        }
    };
    let reason = told(cause);
    if is_lost(cause) {
        return Code::FileError
            .because(format!("the connection to {address} was lost: {reason}"))
            .fix("nothing was changed; try again once the server answers");
    }
    let (code, fix) = match cause.code() {
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => (Code::ConfigError, GRANT),
        Some(&SqlState::LOCK_NOT_AVAILABLE) => (
            Code::LockTimeout,
            "another writer has held the project for two minutes; nothing was changed, so try again",
        ),
        Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => (
            Code::ConfigError,
            "connect to the primary server, as a role that may write",
        ),
        Some(&SqlState::UNTRANSLATABLE_CHARACTER) => {
            (Code::ConfigError, "use a database with the encoding UTF8")
        }
        Some(&SqlState::PROGRAM_LIMIT_EXCEEDED) => (
            Code::ValidationError,
            "nothing was changed; a name or a reference must be under 2,600 bytes",
        ),
        _ => (
            Code::FileError,
            "nothing was changed; the server's log may say more",
        ),
    };
    code.because(format!("the store {address} failed: {reason}"))
        .fix(fix)
}

pub fn of_commit(address: &ServerAddress, failure: &Failure) -> Error {
    let reason = match failure {
        Failure::Driver(cause) if is_lost(cause) => told(cause),
        Failure::Driver(_) => return of_statement(address, failure),
        Failure::Silence(time) => format!("no answer within {} s", time.as_secs()),
    };
    Code::FileError
        .because(format!(
            "the connection to {address} was lost during the commit, so its outcome is unknown: {reason}"
        ))
        .fix("the change is stored whole or not at all; look at `cleo audit list` before you repeat it")
}
