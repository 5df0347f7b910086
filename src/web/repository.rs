//! Where the relative links and the images of a decision's file lead.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cleo_core::calling::Cleo;
use cleo_core::decisions::filed::linked_path;
use cleo_core::system::{git, origin};
use cleo_model::{Result, paths};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const MOST_IMAGE_BYTES: u64 = 10 << 20;

pub const SVG: &str = "image/svg+xml";
const IMAGES: [(&str, &str); 7] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("avif", "image/avif"),
    ("svg", SVG),
];

/// Each with the way from a repository to its files. Another host's name may be no public matter.
const HOSTS: [(&str, &str); 3] = [
    ("github.com/", "blob/HEAD"),
    ("gitlab.com/", "-/blob/HEAD"),
    ("bitbucket.org/", "src/HEAD"),
];

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub struct Repository {
    root: PathBuf,
    /// All that git does not ignore. None outside git.
    unignored: OnceLock<Result<Option<BTreeSet<String>>>>,
    /// Where a browser finds the project's files.
    source: OnceLock<Option<String>>,
}

pub struct Image {
    pub extension: &'static str,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

impl Image {
    pub fn inline(&self) -> String {
        format!(
            "data:{};base64,{}",
            self.media_type,
            STANDARD.encode(&self.bytes)
        )
    }
}

/// The path from the project root, and the fragment with its `#`.
pub fn target<'a>(file: &str, link: &'a str) -> (String, &'a str) {
    let (path, fragment) = link.split_at(link.find('#').unwrap_or(link.len()));
    let path = percent_decode_str(path).decode_utf8_lossy();
    (linked_path(file, &path), fragment)
}

impl Repository {
    pub fn of(cleo: &Cleo, source: Option<String>) -> Result<Self> {
        let root = cleo.read(|cx| Ok(cx.project.root.clone()))?;
        Ok(Self {
            root: dunce::canonicalize(&root).unwrap_or(root),
            unignored: OnceLock::new(),
            source: source.map_or_else(OnceLock::new, |source| Some(source).into()),
        })
    }

    /// The name of the project's folder.
    pub fn name(&self) -> String {
        let name = self.root.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// A file or folder that git does not ignore. Neither a symbolic link nor `..` leads out of the project.
    pub fn find(&self, path: &str) -> Result<Option<PathBuf>> {
        let Ok(found) = dunce::canonicalize(self.root.join(path)) else {
            return Ok(None);
        };
        let Ok(inside) = found.strip_prefix(&self.root) else {
            return Ok(None);
        };
        let list = || git::is_repository(&self.root).then(|| git::unignored(&self.root));
        let Some(listed) = self
            .unignored
            .get_or_init(|| list().transpose())
            .as_ref()
            .map_err(Clone::clone)?
        else {
            return Ok(Some(found));
        };

        let name = |path: &Path| paths::normalised(&path.to_string_lossy());
        let folder = format!("{}/", name(inside));
        let mut below = listed.range(folder.clone()..);
        let is_listed = folder == "/"
            || below.next().is_some_and(|it| it.starts_with(&folder))
            || inside.ancestors().any(|it| listed.contains(&name(it)));
        Ok(is_listed.then_some(found))
    }

    pub fn image(&self, path: &str) -> Option<Image> {
        let kind_of = |path: &Path| {
            let extension = path.extension()?.to_ascii_lowercase();
            IMAGES.into_iter().find(|kind| extension == kind.0)
        };
        kind_of(path.as_ref())?;
        let file = self.find(path).ok()??;
        let (extension, media_type) = kind_of(&file)?;
        let size = file.metadata().ok().filter(|it| it.is_file())?.len();
        let bytes = (size <= MOST_IMAGE_BYTES).then(|| std::fs::read(&file).ok())??;
        Some(Image {
            extension,
            media_type,
            bytes,
        })
    }

    /// The file's page at the repository's host.
    pub fn address(&self, path: &str, fragment: &str) -> Option<String> {
        self.find(path).ok()??;
        let source = self.source.get_or_init(|| self.at_known_host()).as_ref()?;
        let path = utf8_percent_encode(path, IN_PATH);
        Some(format!("{}/{path}{fragment}", source.trim_end_matches('/')))
    }

    fn at_known_host(&self) -> Option<String> {
        let place = origin::place(&self.root)?;
        let (_, files) = HOSTS.iter().find(|host| place.starts_with(host.0))?;
        let folder = git::output(git::git(&self.root).args(["rev-parse", "--show-prefix"])).ok()?;
        Some(format!("https://{place}/{files}/{}", folder.trim()))
    }
}
