//! Judging a server's certificate.
//!
//! rustls holds certificates to the web's rules. Those that PostgreSQL's manual has people make are
//! self-signed or of version 1, and name their host only as the common name. libpq takes them, so
//! they count here too, but only against roots that the user has listed.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};
use x509_cert::{Certificate, Version};

#[derive(Debug)]
pub enum Trust {
    /// Encrypted, but with no proof of who answers.
    Anyone,
    /// The user's own roots.
    Listed(Vec<CertificateDer<'static>>),
    /// The operating system's roots.
    Public(Vec<CertificateDer<'static>>),
}

#[derive(Debug)]
pub struct Verifier {
    pub trust: Trust,
    pub checks_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    fn check_issuer(
        &self,
        presented: &CertificateDer,
        intermediates: &[CertificateDer],
        now: UnixTime,
    ) -> Result<(), Error> {
        let roots = match &self.trust {
            Trust::Anyone => return Ok(()),
            Trust::Listed(roots) => {
                let certificate = parsed(presented)?;
                if roots.iter().any(|root| root == presented) {
                    return check_dates(&certificate, now);
                }
                if certificate.tbs_certificate.version == Version::V1 {
                    let mut roots = roots.iter().flat_map(parsed);
                    return match roots.any(|root| self.has_issued(&root, &certificate)) {
                        true => check_dates(&certificate, now),
                        false => Err(CertificateError::UnknownIssuer.into()),
                    };
                }
                roots
            }
            Trust::Public(roots) => roots,
        };
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(roots.iter().cloned());
        verify_server_cert_signed_by_trust_anchor(
            &ParsedCertificate::try_from(presented)?,
            &anchors,
            intermediates,
            now,
            self.algorithms.all,
        )
    }

    fn has_issued(&self, root: &Certificate, certificate: &Certificate) -> bool {
        let (issuer, body) = (&root.tbs_certificate, &certificate.tbs_certificate);
        let may_issue = issuer.version == Version::V1
            || matches!(issuer.get::<BasicConstraints>(), Ok(Some((_, limits))) if limits.ca);
        let signature = certificate.signature.raw_bytes();
        may_issue
            && issuer.subject == body.issuer
            && body
                .to_der()
                .is_ok_and(|body| has_signed(root, &body, signature, self.algorithms.all))
    }

    fn check_name(&self, presented: &CertificateDer, host: &ServerName) -> Result<(), Error> {
        let body = parsed(presented)?.tbs_certificate;
        let has_only_common_name = matches!(body.get::<SubjectAltName>(), Ok(None));
        if !has_only_common_name || !matches!(self.trust, Trust::Listed(_)) {
            return verify_server_name(&ParsedCertificate::try_from(presented)?, host);
        }
        let parts = body.subject.0.iter().flat_map(|part| part.0.iter());
        let name = parts
            .filter(|part| part.oid == COMMON_NAME)
            .find_map(|part| str::from_utf8(part.value.value()).ok());
        match name.is_some_and(|name| names_host(name, &host.to_str())) {
            true => Ok(()),
            false => Err(CertificateError::NotValidForName.into()),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.check_issuer(presented, intermediates, now)?;
        if self.checks_name {
            self.check_name(presented, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let certificate = parsed(presented)?;
        if certificate.tbs_certificate.version != Version::V1 {
            return crypto::verify_tls12_signature(message, presented, signed, &self.algorithms);
        }
        let mut schemes = self.algorithms.mapping.iter();
        let holds = schemes.any(|(scheme, algorithms)| {
            *scheme == signed.scheme
                && has_signed(&certificate, message, signed.signature(), algorithms)
        });
        match holds {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parsed(presented)?.tbs_certificate.subject_public_key_info;
        let key = key.to_der().map_err(|_| CertificateError::BadEncoding)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parsed(certificate: &CertificateDer) -> Result<Certificate, Error> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding.into())
}

fn has_signed(
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
    algorithms: &[&dyn SignatureVerificationAlgorithm],
) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    let key = key.subject_public_key.raw_bytes();
    algorithms
        .iter()
        .any(|algorithm| algorithm.verify_signature(key, message, signature).is_ok())
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> Result<(), Error> {
    let validity = certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet.into());
    }
    if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired.into());
    }
    Ok(())
}

/// A leading `*` stands for one label.
fn names_host(name: &str, host: &str) -> bool {
    match (name.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, hosts_domain))) => domain.eq_ignore_ascii_case(hosts_domain),
        _ => name.eq_ignore_ascii_case(host),
    }
}
