//! Which model a clone uses. The choice lies beside the store, out of git, as the model is this machine's.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};

use cleo_embed::{FILES, Model, hub, packed};
use cleo_model::digest;

use crate::prelude::*;
use crate::project::{Layout, Project};
use crate::system::files;

/// Changes whenever the same text would get other vectors from the same model.
const RECIPE: &str = "1";

const CHOICE: &str = "cleo.db-semantic.toml";
/// This clone does without the model that the project's config names.
const DECLINED: &str = "cleo.db-semantic-off";
const VECTORS: &str = "cleo.db-vectors-";

const UNRELATED_QUERIES: [&str; 3] = [
    "Translate the welcome page",
    "Why is the invoice rounded down",
    "Shrink the icons",
];
const UNRELATED_TEXTS: [&str; 3] = [
    "Run each worker in a container",
    "Sign every release with a hardware key",
    "Queue messages are delivered at least once",
];
/// A lower baseline needs no scaling. With a higher one, the model does not know these words.
const SCALED: Range<f64> = 0.2..0.9;

#[derive(Clone, Serialize, Deserialize)]
pub struct Choice {
    /// Its name on the hub, or its folder.
    pub model: String,
    pub folder: PathBuf,
    /// Of the files' content.
    checksum: String,
    /// Of their sizes and times: while it stands, they need not be read through.
    stamp: String,
    /// What stood before each text when its vectors were made.
    #[serde(default)]
    prefix: String,
    /// The cosine that means "unrelated" with this model.
    #[serde(default)]
    baseline: f64,
}

impl Choice {
    /// Refuses a model that does not run.
    pub fn new(model: String, folder: PathBuf) -> Result<Self> {
        let loaded = Model::load(&folder)?;
        loaded.prefixes.check_for(&model)?;
        Ok(Self {
            baseline: baseline_of(&loaded)?,
            prefix: loaded.prefixes.document,
            model,
            stamp: stamp(&folder),
            checksum: checksum(&folder),
            folder,
        })
    }

    /// On the default model's scale, for which the thresholds were chosen.
    pub fn scaled(&self, cosine: f64) -> f64 {
        ((cosine - self.baseline) / (1.0 - self.baseline)).max(0.0)
    }

    pub fn load(&self) -> Result<Model> {
        let fault = if !self.folder.join(FILES[0]).exists() {
            "is missing from"
        } else if stamp(&self.folder) != self.stamp && checksum(&self.folder) != self.checksum {
            "is damaged or has changed, in"
        } else {
            match Model::load(&self.folder)? {
                model if model.prefixes.document == self.prefix => return Ok(model),
                _ => "wants another prefix than its vectors were made with, in",
            }
        };
        Err(Code::ConfigError
            .because(format!("the model {fault} {}", self.folder.display()))
            .fix("run `cleo semantic enable` again, or `cleo semantic disable`"))
    }
}

/// The default model gives unrelated texts a cosine near 0, and E5 gives them over 0.7.
fn baseline_of(model: &Model) -> Result<f64> {
    let packed = |prefix: &str, texts: [&str; 3]| {
        let vectors = model.embed(&texts.map(|text| format!("{prefix}{text}")))?;
        Ok::<_, Error>(Vec::from_iter(vectors.iter().map(|it| packed::pack(it))))
    };
    let texts = packed(&model.prefixes.document, UNRELATED_TEXTS)?.concat();
    let queries = packed(&model.prefixes.query, UNRELATED_QUERIES)?;
    let cosines = queries.iter().map(|query| packed::closeness(query, &texts));
    let mean = f64::from(cosines.sum::<f32>()) / queries.len() as f64;
    Ok(if SCALED.contains(&mean) { mean } else { 0.0 })
}

fn checksum(folder: &Path) -> String {
    let of = |file| File::open(folder.join(file)).and_then(digest::of_reader);
    digest::of_json(&FILES.map(|file| of(file).ok()))
}

fn stamp(folder: &Path) -> String {
    let of = |file| {
        let facts = fs::metadata(folder.join(file)).ok()?;
        Some((facts.len(), facts.modified().ok()?))
    };
    digest::of_json(&FILES.map(of))
}

/// The folder that holds the choice and the vectors, for all worktrees of a clone.
#[derive(Clone)]
pub struct Shelf(PathBuf);

impl Shelf {
    pub fn of(project: &Project) -> Result<Self> {
        let mut folder = Layout::around(&project.root)?.store_file();
        folder.pop();
        Ok(Self(folder))
    }

    /// None while semantic search is off.
    pub fn choice(&self) -> Result<Option<Choice>> {
        let file = self.0.join(CHOICE);
        if !file.exists() {
            return Ok(None);
        }
        toml::from_str(&cleo_formats::text::read(&file)?.text).map_err(|_| {
            Code::ConfigError
                .because(format!("{} is damaged", file.display()))
                .fix("run `cleo semantic enable` again")
        })
    }

    /// The model that the project's config asks for, unless this clone has chosen or declined.
    pub fn wanted(&self, project: &Project) -> Option<String> {
        project
            .config
            .semantic_model
            .clone()
            .filter(|_| !self.has_answer())
    }

    pub fn has_answer(&self) -> bool {
        [CHOICE, DECLINED]
            .iter()
            .any(|file| self.0.join(file).exists())
    }

    /// This clone's choice. Without one it takes the project's model, if that is on this machine.
    pub fn in_use(&self, wanted: Option<String>) -> Result<Option<Choice>> {
        let Some(model) = wanted else {
            return self.choice();
        };
        let folder = hub::is_name(&model).then(|| hub::in_cache(&model));
        let folder = folder.flatten().ok_or_else(|| {
            Code::ConfigError
                .because(format!("the project searches by meaning with {model:.200}, which is not on this machine"))
                .fix("`cleo semantic enable` fetches it, and `cleo semantic disable` does without")
        })?;
        let choice = Choice::new(model, folder)?;
        self.choose(&choice).map(|()| Some(choice))
    }

    /// Each model has a file of its own, so no two are ever mixed.
    pub fn vectors_file(&self, choice: &Choice) -> PathBuf {
        let key = digest::of_fields([RECIPE, &format!("{}{}", choice.checksum, choice.prefix)]);
        self.0.join(format!("{VECTORS}{key:.12}"))
    }

    pub fn choose(&self, choice: &Choice) -> Result<()> {
        let file = self.0.join(CHOICE);
        let text = toml::to_string(choice).map_err(|cause| Error::file("write", &file, cause))?;
        files::write(&file, text.as_bytes())?;
        files::remove(&self.0.join(DECLINED))?;
        self.remove_vectors(Some(&self.vectors_file(choice)))
    }

    pub fn clear(&self) -> Result<()> {
        files::write(&self.0.join(DECLINED), b"")?;
        files::remove(&self.0.join(CHOICE))?;
        self.remove_vectors(None)
    }

    fn remove_vectors(&self, kept: Option<&Path>) -> Result<()> {
        let mut names = files::names_in(&self.0);
        names.retain(|name| name.starts_with(VECTORS));
        // Its journal has the same name with an ending.
        let kept = kept
            .and_then(Path::file_name)
            .and_then(|name| name.to_str());
        names.retain(|name| kept.is_none_or(|kept| !name.starts_with(kept)));
        (names.iter()).try_for_each(|name| files::remove(&self.0.join(name)))
    }
}
