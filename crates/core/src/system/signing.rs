//! SSH signatures. `ssh-keygen` makes them, so that agents, passphrases and hardware keys work;
//! they are checked here, so that no program on the PATH can vouch for one.

use std::io::IsTerminal;
use std::path::Path;
use std::process::{Command, Stdio};

use cleo_model::prose::clipped;
use cleo_model::{Code, Error, Result};
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, EcdsaCurve, HashAlg, PublicKey, SshSig};

/// Keeps a signature made for git or for a file from counting here.
pub const NAMESPACE: &str = "cleo";

/// The sizes of RSA keys whose signatures the library verifies.
const RSA_BITS: std::ops::RangeInclusive<usize> = 2048..=4096;

#[derive(Clone, Debug)]
pub struct Key {
    pub openssh: String,
    pub fingerprint: String,
    /// Its kind, if its signatures cannot be verified.
    unsupported: Option<String>,
}

impl Key {
    pub fn parse(text: &str) -> Result<Self> {
        let refusal = |cause: String| {
            Code::InvalidInput
                .because(cause)
                .fix("give the public half of an SSH key: the file that ends in .pub")
        };
        if text.contains("PRIVATE KEY") {
            return Err(refusal("that is a private key".into()));
        }
        let not_a_key = |cause| refusal(format!("that is not an SSH public key: {cause}"));
        let key = PublicKey::from_openssh(text.trim()).map_err(not_a_key)?;
        Self::of(&key).map_err(not_a_key)
    }

    pub fn require_verifiable(&self) -> Result<()> {
        match &self.unsupported {
            None => Ok(()),
            Some(kind) => Err(Code::InvalidInput
                .because(format!("cleo cannot verify the signatures of {kind}"))
                .fix("use Ed25519, ECDSA P-256 or P-384, RSA of 2048 to 4096 bits, or a hardware key; `ssh-keygen -t ed25519` makes one")),
        }
    }

    fn of(key: &PublicKey) -> ssh_key::Result<Self> {
        Ok(Self {
            openssh: PublicKey::from(key.key_data().clone()).to_openssh()?,
            fingerprint: key.fingerprint(HashAlg::Sha256).to_string(),
            unsupported: unsupported(key.key_data()),
        })
    }
}

fn unsupported(key: &KeyData) -> Option<String> {
    if let Some(rsa) = key.rsa() {
        let modulus = rsa.n.as_positive_bytes().unwrap_or_default();
        let unused = modulus.first().map_or(0, |byte| byte.leading_zeros());
        let bits = modulus.len() * 8 - unused as usize;
        return (!RSA_BITS.contains(&bits)).then(|| format!("an RSA key of {bits} bits"));
    }
    match key.algorithm() {
        Algorithm::Ed25519
        | Algorithm::SkEd25519
        | Algorithm::SkEcdsaSha2NistP256
        | Algorithm::Ecdsa {
            curve: EcdsaCurve::NistP256 | EcdsaCurve::NistP384,
        } => None,
        other => Some(format!("a key of the type {other}")),
    }
}

/// `key` is a private key, or a public one whose private half is in ssh-agent.
pub fn sign(root: &Path, key: &Path, message: &str) -> Result<String> {
    let failed = |cause: String| {
        Code::SigningKeyMissing
            .because(format!("cannot sign with {}: {}", key.display(), clipped(&cause, 300)))
            .fix("give --key an SSH private key, or a public key that ssh-agent holds; OpenSSH 8.2 or later must be installed")
    };
    std::fs::metadata(key).map_err(|cause| failed(cause.to_string()))?;

    // The message goes in a file, which leaves the terminal free for the passphrase.
    let folder = super::files::scratch_folder(root)?;
    let statement = folder.path().join("statement");
    std::fs::write(&statement, message).map_err(|cause| Error::file("write", &statement, cause))?;

    let output = Command::new("ssh-keygen")
        .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"])
        .args([key, &statement])
        .stdin(if std::io::stdin().is_terminal() {
            Stdio::inherit()
        } else {
            Stdio::null()
        })
        .output()
        .map_err(|cause| failed(format!("ssh-keygen did not start: {cause}")))?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    let signature = std::fs::read_to_string(statement.with_extension("sig"));
    signature
        .map(|signature| signature.trim().to_owned())
        .map_err(|cause| failed(cause.to_string()))
}

/// The key that made the signature. Whether that key counts is the caller's question.
pub fn signer(message: &str, signature: &str) -> Result<Key> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Code::SignatureInvalid.because(format!("the signature does not verify ({cause})"))
    };
    let signature = SshSig::from_pem(signature.trim()).map_err(|cause| invalid(&cause))?;
    let key = PublicKey::from(signature.public_key().clone());
    key.verify(NAMESPACE, message.as_bytes(), &signature)
        .map_err(|cause| invalid(&cause))?;

    if !was_touched(&signature) {
        return Err(invalid(&"the hardware key was not touched"));
    }
    Key::of(&key).map_err(|cause| invalid(&cause))
}

/// A hardware key's signature ends in a byte of flags and a four-byte counter.
fn was_touched(signature: &SshSig) -> bool {
    const USER_PRESENT: u8 = 1;
    let is_hardware = matches!(
        signature.algorithm(),
        Algorithm::SkEd25519 | Algorithm::SkEcdsaSha2NistP256
    );
    let flags = signature.signature_bytes().iter().nth_back(4);
    !is_hardware || flags.is_some_and(|flags| flags & USER_PRESENT != 0)
}
