//! What `sslmode`, `sslrootcert`, `sslcert` and `sslkey` ask for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cleo_model::{Code, Error, Result};
use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::ServerAddress;
use super::certificate::{Trust, Verifier};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    pub fn of(address: &ServerAddress) -> Result<Self> {
        let uses_system_roots = uses_system_roots(address);
        let mode = match address.setting("sslmode").as_deref() {
            None if uses_system_roots => Self::VerifyFull,
            None if address
                .setting("requiressl")
                .is_some_and(|it| it.starts_with('1')) =>
            {
                Self::Require
            }
            Some("disable") => Self::Disable,
            Some("allow") => Self::Allow,
            None | Some("prefer") => Self::Prefer,
            Some("require") => Self::Require,
            Some("verify-ca") => Self::VerifyCa,
            Some("verify-full") => Self::VerifyFull,
            Some(other) => {
                return Err(Code::ConfigError
                    .because(format!("there is no sslmode \"{other:.40}\""))
                    .fix("choose disable, allow, prefer, require, verify-ca or verify-full"));
            }
        };
        if uses_system_roots && mode != Self::VerifyFull {
            return Err(Code::ConfigError
                .because("sslrootcert=system proves nothing unless the host's name is checked")
                .fix("set sslmode=verify-full"));
        }
        Ok(mode)
    }

    /// How to connect first, and how to try again if the server or its certificate is refused.
    pub fn attempts(self) -> (SslMode, Option<SslMode>) {
        match self {
            Self::Disable => (SslMode::Disable, None),
            Self::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Self::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            Self::Require | Self::VerifyCa | Self::VerifyFull => (SslMode::Require, None),
        }
    }
}

pub fn connector(address: &ServerAddress, mode: Mode) -> Result<MakeRustlsConnect> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but aws-lc takes minutes to build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = Verifier {
        trust: trust(address, mode)?,
        checks_name: mode == Mode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|cause| Code::GeneralError.because(format!("TLS cannot start: {cause}")))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));

    let own = file(address, "sslcert", "postgresql.crt").filter(|_| mode != Mode::Disable);
    let mut config = match own {
        Some(own) => {
            let key = file(address, "sslkey", "postgresql.key").unwrap_or_else(|| own.clone());
            let secret = PrivateKeyDer::from_pem_file(&key)
                .map_err(|cause| unusable("sslkey", &key, cause))?;
            builder
                .with_client_auth_cert(certificates("sslcert", &own)?, secret)
                .map_err(|cause| unusable("sslcert", &own, cause))?
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

fn uses_system_roots(address: &ServerAddress) -> bool {
    address.setting("sslrootcert").as_deref() == Some("system")
}

/// Where there is a root certificate, every mode checks the server's against it.
fn trust(address: &ServerAddress, mode: Mode) -> Result<Trust> {
    let roots = file(address, "sslrootcert", "root.crt").filter(|_| !uses_system_roots(address));
    Ok(match (mode, roots) {
        (Mode::Disable, _) => Trust::Anyone,
        (_, Some(roots)) => Trust::Listed(certificates("sslrootcert", &roots)?),
        (Mode::VerifyFull, None) => Trust::Public(rustls_native_certs::load_native_certs().certs),
        (Mode::VerifyCa, None) => {
            return Err(Code::ConfigError
                .because("sslmode=verify-ca needs a root certificate, and there is none")
                .fix("name its file with sslrootcert, or put it in ~/.postgresql/root.crt"));
        }
        (_, None) => Trust::Anyone,
    })
}

/// The file that is named, else the one in `~/.postgresql` if it exists.
fn file(address: &ServerAddress, parameter: &str, usual: &str) -> Option<PathBuf> {
    let usual = || Some(std::env::home_dir()?.join(".postgresql").join(usual));
    address
        .file(parameter)
        .or_else(|| usual().filter(|file| file.exists()))
}

fn certificates(parameter: &str, file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect)
        .map_err(|cause| unusable(parameter, file, cause))?;
    if found.is_empty() {
        return Err(unusable(parameter, file, "it holds no certificate"));
    }
    Ok(found)
}

fn unusable(parameter: &str, file: &Path, cause: impl std::fmt::Display) -> Error {
    Code::ConfigError
        .because(format!(
            "the {parameter} {} cannot be used: {cause}",
            file.display()
        ))
        .fix("name a readable file in PEM form, without a passphrase")
}
