//! Fetching a model from Hugging Face, into the cache that its own clients use.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cleo_model::{Code, Error, Result, digest};
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{Certificate, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, RequestBuilder};

use crate::{CONFIG, OPTIONAL, TOKENIZER, WEIGHTS};

const PATIENCE: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 5;
const MOST_FILE_BYTES: u64 = 4 << 30;

/// Hears what is being done, how much is done, and of how much.
pub type Progress = fn(&str, u64, u64);

/// Whether this is of the form `owner/name`.
pub fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|sign: char| sign.is_ascii_alphanumeric())
            && (part.bytes()).all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    name.split_once('/')
        .is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

/// The folder of the model's newest version; if the hub is out of reach, of the one in the cache.
pub fn fetch(name: &str, progress: Progress) -> Result<PathBuf> {
    let cache = cache_of(name)?;
    let download = if is_offline() {
        Err(Code::ConfigError
            .because(format!("HF_HUB_OFFLINE is set, and {name} is not cached"))
            .fix("unset it, or give a folder with --model"))
    } else {
        Hub::new(name, progress).download(&cache)
    };
    download.or_else(|error| cached(&cache).ok_or(error))
}

/// The model's folder, if it is in the cache. This fetches nothing.
pub fn in_cache(name: &str) -> Option<PathBuf> {
    cached(&cache_of(name).ok()?)
}

fn cache_of(name: &str) -> Result<PathBuf> {
    Ok(cache()?.join(format!("models--{}", name.replace('/', "--"))))
}

fn cached(cache: &Path) -> Option<PathBuf> {
    let commit = fs::read_to_string(cache.join("refs/main")).ok()?;
    let folder = cache.join("snapshots").join(commit.trim());
    folder.join(WEIGHTS).exists().then_some(folder)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_offline() -> bool {
    let is_true = |value: String| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase());
    variable("HF_HUB_OFFLINE").is_some_and(is_true)
}

fn path_variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(variable(name)?);
    match path.strip_prefix("~") {
        Ok(rest) => Some(std::env::home_dir()?.join(rest)),
        Err(_) => std::path::absolute(path).ok(),
    }
}

fn home() -> Option<PathBuf> {
    let caches = || path_variable("XDG_CACHE_HOME").or(Some(std::env::home_dir()?.join(".cache")));
    path_variable("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))
}

fn cache() -> Result<PathBuf> {
    let cache = path_variable("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")));
    cache.ok_or_else(|| {
        Code::ConfigError
            .because("there is no home folder to keep the model in")
            .fix("set HF_HOME")
    })
}

struct Hub<'a> {
    name: &'a str,
    endpoint: String,
    agent: Agent,
    progress: Progress,
}

impl<'a> Hub<'a> {
    fn new(name: &'a str, progress: Progress) -> Self {
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = (roots.iter()).map(|root| Certificate::from_der(root).to_owned());
        #[allow(
            deprecated,
            reason = "the other provider would be a second library of ciphers to build"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(roots.into())
            .unversioned_rustls_crypto_provider(Arc::new(provider));

        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse::<u32>().ok());
        let patience = seconds.map_or(PATIENCE, |seconds| Duration::from_secs(seconds.into()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("cleo/", env!("CARGO_PKG_VERSION")))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(PATIENCE))
            .timeout_per_read(Some(patience));

        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        Self {
            name,
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            agent: config.build().new_agent(),
            progress,
        }
    }

    fn download(&self, cache: &Path) -> Result<PathBuf> {
        let (commit, checksum) = self.newest()?;
        let folder = cache.join("snapshots").join(&commit);

        for file in [WEIGHTS, CONFIG, TOKENIZER].into_iter().chain(OPTIONAL) {
            let path = folder.join(file);
            let checksum = checksum.as_deref().filter(|_| file == WEIGHTS);
            if checksum.is_some() && checksum == checksum_of(&path).as_deref() {
                continue;
            }
            match authorised(self.agent.get(self.url(file))).call() {
                Err(ureq::Error::StatusCode(404)) if OPTIONAL.contains(&file) => {}
                Err(cause) => return Err(self.failed(file, cause)),
                Ok(response) => self.save(file, response.into_body(), &path, checksum)?,
            }
        }

        let refs = cache.join("refs");
        fs::create_dir_all(&refs)
            .and_then(|()| fs::write(refs.join("main"), commit))
            .map_err(|cause| Error::file("write", &refs, cause))?;
        Ok(folder)
    }

    /// The commit, and the SHA-256 of the weights. The hub tells both before it redirects.
    fn newest(&self) -> Result<(String, Option<String>)> {
        let response = self.head_of_weights()?;
        let hex = |header: &str, digits: usize| {
            let value = response.headers().get(header)?.to_str().ok()?;
            let value = value.trim_start_matches("W/").trim_matches('"');
            let fits = value.len() == digits && value.bytes().all(|byte| byte.is_ascii_hexdigit());
            fits.then(|| value.to_owned())
        };
        let commit = hex("x-repo-commit", 40)
            .ok_or_else(|| self.failed(WEIGHTS, "the answer names no commit"))?;
        Ok((commit, hex("x-linked-etag", 64).or_else(|| hex("etag", 64))))
    }

    /// A renamed model is redirected within the hub, and only the last answer there describes the file.
    fn head_of_weights(&self) -> Result<Response<ureq::Body>> {
        let mut url = self.url(WEIGHTS);
        let host_end = self.endpoint.match_indices('/').nth(2);
        let origin = host_end.map_or(&*self.endpoint, |(end, _)| &self.endpoint[..end]);
        for _ in 0..MOST_REDIRECTS {
            let request = authorised(self.agent.head(&url));
            let response = request.config().max_redirects(0).build().call();
            let response = response.map_err(|cause| self.failed(WEIGHTS, cause))?;

            let headers = response.headers();
            let location = headers.get("location").and_then(|it| it.to_str().ok());
            let path = location.map(|location| location.strip_prefix(origin).unwrap_or(location));
            match path.filter(|path| path.starts_with('/')) {
                Some(path) if !headers.contains_key("x-repo-commit") => {
                    url = format!("{origin}{path}")
                }
                _ => return Ok(response),
            }
        }
        Err(self.failed(WEIGHTS, "it is redirected too often"))
    }

    /// The file gets its name only once it is whole.
    fn save(&self, file: &str, body: ureq::Body, path: &Path, wanted: Option<&str>) -> Result<()> {
        let unwritten = |cause| Error::file("write", path, cause);
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder).map_err(unwritten)?;
        // Made like any file, with what the umask allows: a cache may be shared between users.
        let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
        let mut draft = draft.map_err(unwritten)?;

        let (doing, size) = (format!("Fetching {file}"), body.content_length());
        let mut body = body.into_with_config().limit(MOST_FILE_BYTES).reader();
        let (mut buffer, mut done) = (vec![0; 1 << 16], 0);
        loop {
            let read = body.read(&mut buffer);
            let read = read.map_err(|cause| self.failed(file, cause))?;
            if read == 0 {
                break;
            }
            draft.write_all(&buffer[..read]).map_err(unwritten)?;
            done += read as u64;
            (self.progress)(&doing, done, size.unwrap_or(done));
        }

        let checksum = checksum_of(draft.path());
        if wanted.is_some() && wanted != checksum.as_deref() {
            return Err(self.failed(file, "it arrived with the wrong checksum"));
        }
        // Other projects watch the file's time, and other clients may have linked it.
        if checksum != checksum_of(path) {
            let named = draft.persist(path);
            named.map_err(|cause| unwritten(cause.error))?;
        }
        Ok(())
    }

    fn url(&self, file: &str) -> String {
        format!("{}/{}/resolve/main/{file}", self.endpoint, self.name)
    }

    fn failed(&self, file: &str, cause: impl Display) -> Error {
        Code::GeneralError
            .because(format!("could not fetch {file} of {}: {cause}", self.name))
            .fix("check the name, the network, HF_ENDPOINT and HF_TOKEN; or give a folder with --model")
    }
}

/// The variable, else what `hf auth login` saved.
fn token() -> Option<String> {
    let saved = || {
        let file = path_variable("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?;
        fs::read_to_string(file).ok()
    };
    let token = variable("HF_TOKEN").or_else(saved);
    token.filter(|token| !token.trim().is_empty())
}

fn authorised(request: RequestBuilder<WithoutBody>) -> RequestBuilder<WithoutBody> {
    match token() {
        Some(token) => request.header("authorization", format!("Bearer {}", token.trim())),
        None => request,
    }
}

fn checksum_of(file: &Path) -> Option<String> {
    File::open(file).and_then(digest::of_reader).ok()
}
