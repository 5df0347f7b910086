//! The decisions, approvals and approvers that the files of one revision hold.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use cleo_core::admin::approvers::{self, LIST_FILE};
use cleo_core::code::cache::Cache;
use cleo_core::decisions::proofs::{self, Claimed};
use cleo_core::decisions::{intake, sync, text};
use cleo_core::prelude::*;
use cleo_core::project::{Config, FOLDER, RECORDS_FILE};
use cleo_core::system::contents::{self, Change, Content, Contents};
use cleo_core::system::history::{self, Revision};
use cleo_formats::adr::{self, ApprovalNote};
use cleo_formats::text::MAX_FILE_BYTES;
use cleo_model::decision::{DecisionStatus, content_hash};
use cleo_model::rule::{Rule, Written};
use cleo_model::{Numbered, paths};

#[derive(Serialize, Deserialize)]
pub(super) struct Checkout {
    pub project_id: Uid,
    /// Their keys' fingerprints, in order.
    pub approvers: Vec<String>,
    pub decisions: Vec<Filed>,
    pub claims: Vec<Claimed>,
    folders: Vec<String>,
    #[serde(skip)]
    claims_by_statement: OnceCell<HashMap<Option<String>, Vec<usize>>>,
}

/// A decision as its file has it.
#[derive(Serialize, Deserialize)]
pub(super) struct Filed {
    pub uid: Uid,
    /// The store's, else that of its number.
    pub id: Option<DecisionId>,
    pub own_id: Option<String>,
    pub file: String,
    /// As [`adr::Record::place`] gives it.
    place: String,
    /// `ADR-003 "Use SQLite"`.
    pub name: String,
    /// What a command calls it.
    pub label: String,
    pub status: DecisionStatus,
    pub hash: String,
    pub written: Written,
    pub governs: Vec<String>,
    pub forbid: Vec<String>,
    pub rules: cleo_model::rule::Rules,
    /// Why its globs or rules cannot be understood, and the fix.
    pub flaw: Option<(String, String)>,
    /// Empty unless it has rules.
    pub reason: String,
    pub successors: Vec<String>,
    prose_hash: String,
    is_own: bool,
}

/// The files of a revision that could hold a decision, or say where they are.
type Listing = BTreeMap<String, Content>;

fn is_source(path: &str, folders: &[String]) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let ending = name.rsplit('.').next().unwrap_or_default();
    let settings = ["adr-dir", "toml", "yml"];
    let is_text = adr::Markup::of(name).is_some()
        || settings
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known));
    let has_usual_name = || {
        ["adr", "decision", "architecture", "log4brains"]
            .iter()
            .any(|word| path.to_lowercase().contains(word))
    };
    let is_in_log = || {
        folders
            .iter()
            .any(|folder| folder.is_empty() || folder == "." || paths::is_under(path, folder))
    };
    paths::is_under(path, FOLDER) && path != RECORDS_FILE
        || is_text && (is_in_log() || has_usual_name())
}

/// What could be a source, whichever the folders of the logs turn out to be.
fn listing(root: &Path, revision: &Revision) -> Result<Listing> {
    let everywhere = [String::new()];
    let is_wanted = |path: &str| is_source(path, &everywhere);
    Ok(match revision {
        Revision::Commit(id) => Listing::from_iter(contents::at_commit(root, id, is_wanted)?),
        _ => Listing::new(),
    })
}

/// Parsing a thousand files takes longer than all the rest of a check, and they seldom change.
#[derive(Serialize, Deserialize)]
struct Kept {
    commit: String,
    checkout: Checkout,
}

/// Once so many files differ from the commit that was kept, it is kept anew.
const MOST_DIFFERING: usize = 1_000;

impl Checkout {
    /// How many files differ between the commits, if none of those is a source.
    fn distance(&self, root: &Path, one: &str, other: &str) -> Option<usize> {
        if one == other {
            return Some(0);
        }
        let paths = history::differing(root, one, other).ok()?;
        let is_touched = paths.iter().any(|path| is_source(path, &self.folders));
        (!is_touched).then_some(paths.len())
    }

    /// The decisions at the base, and after the changes to the fork.
    pub fn around(
        cx: &Query,
        root: &Path,
        [base, fork]: [&Revision; 2],
        changes: &[Change],
    ) -> Result<(Rc<Self>, Rc<Self>)> {
        let before = Rc::new(Self::at_base(cx, root, base)?);
        let is_touched = (changes.iter()).any(|change| is_source(&change.path, &before.folders));
        let forks_alike = || match (base, fork) {
            (Revision::Commit(base), Revision::Commit(fork)) => {
                before.distance(root, base, fork).is_some()
            }
            _ => base == fork,
        };
        if !is_touched && forks_alike() {
            return Ok((before.clone(), before));
        }

        let mut files = listing(root, fork)?;
        files.extend(changes.iter().map(|it| (it.path.clone(), it.after.clone())));
        let (folders, project_id) = (before.folders.clone(), Some(before.project_id));
        let after = Self::read(cx, root, folders, project_id, &files)?;
        Ok((before, Rc::new(after)))
    }

    fn at_base(cx: &Query, root: &Path, base: &Revision) -> Result<Self> {
        let config = &cx.project.config;
        let known: Vec<_> = config
            .adr_dir
            .iter()
            .cloned()
            .chain(cx.db.adr_folders()?)
            .collect();
        let Revision::Commit(commit) = base else {
            return Self::read(cx, root, known, None, &Listing::new());
        };
        let cache = Cache::named(cx.project, "check");
        let key = format!("{known:?} {}", cx.db.decisions_version()?);
        let kept = cache.get(&key).and_then(|bytes| {
            let kept: Kept = serde_json::from_slice(&bytes).ok()?;
            let distance = kept.checkout.distance(root, &kept.commit, commit)?;
            Some((kept.checkout, distance))
        });
        let checkout = match kept {
            Some((checkout, distance)) if distance <= MOST_DIFFERING => return Ok(checkout),
            Some((checkout, _)) => checkout,
            None => Self::read(cx, root, known, None, &listing(root, base)?)?,
        };
        let commit = commit.clone();
        let kept = Kept { commit, checkout };
        cache.put(&key, &serde_json::to_vec(&kept).unwrap_or_default());
        Ok(kept.checkout)
    }

    /// The readers take a folder, so the files are copied to one. Settings among them may name more.
    fn read(
        cx: &Query,
        root: &Path,
        mut folders: Vec<String>,
        project_id: Option<Uid>,
        all: &Listing,
    ) -> Result<Self> {
        let scratch = cleo_core::system::files::scratch_folder(root)?;
        let (copy, mut copied) = (scratch.path(), Listing::new());
        let config = loop {
            let mut files = all.clone();
            files.retain(|path, _| is_source(path, &folders) && !copied.contains_key(path));
            export(root, &files, copy)?;
            copied.extend(files);

            let config = Config::read(&copy.join(FOLDER).join("config.toml"))
                .unwrap_or_else(|_| cx.project.config.clone());
            let mut named = adr::find_folders(copy);
            named.extend(config.adr_dir.clone());
            named.retain(|folder| !folders.contains(folder));
            if named.is_empty() {
                break config;
            }
            folders.extend(named);
        };
        folders.sort();
        folders.dedup();

        // In the order of a sync, which decides what record an id in cleo's own files means.
        let logs = (config.adr_dir.iter().cloned()).chain(adr::find_folders(copy));
        let logs = Vec::from_iter(logs.chain(folders.iter().cloned()));
        let mut records = sync::read_logs(copy, &logs, &mut Default::default())?;
        let mut successors = HashMap::<_, Vec<_>>::new();
        for (place, record) in records.iter().enumerate() {
            let olds = record.supersedes.iter().map(|old| (*old, place));
            for (old, new) in olds.chain(record.superseded_by.iter().map(|new| (place, *new))) {
                let known = successors.entry(records[old].place()).or_default();
                known.push(records[new].place());
            }
        }
        records.sort_by_cached_key(adr::Record::place);
        records.dedup_by_key(|record| record.place());

        let project_id = project_id.unwrap_or(config.project_id);
        let documents = records
            .iter()
            .map(|record| (record.file.as_str(), &record.document));
        let claims = proofs::gather(cx, copy, documents);
        let uids = intake::identify(copy, project_id, &records, &[], &claims);
        let list = cleo_formats::text::read(&copy.join(LIST_FILE))
            .map(|read| read.text)
            .unwrap_or_default();
        let mut approvers: Vec<_> = approvers::parse_list(&list)
            .0
            .iter()
            .map(|listed| listed.fingerprint().to_owned())
            .collect();
        approvers.sort();

        // A file may have no number, or one that another decision took first.
        let mut ids = HashMap::new();
        for uid in &uids {
            ids.extend(cx.db.decision_by_uid(*uid)?.map(|stored| (*uid, stored.id)));
        }

        let mut carriers = HashMap::<_, usize>::new();
        for record in &records {
            *carriers.entry(record.number).or_default() += 1;
        }

        let filed = |(mut record, uid): (adr::Record, _)| {
            // The copy has none of the code by which a component's globs are told from the root's.
            let document = &mut record.document;
            document.set_written(document.written.clone());
            document.anchor(root, &record.file);
            let successors = successors.remove(&record.place()).unwrap_or_default();
            // Of files that carry one number, all but one would get another id.
            record
                .number
                .take_if(|number| carriers.get(&Some(*number)) > Some(&1));
            Filed::new(record, uid, ids.get(&uid).copied(), successors)
        };
        Ok(Self {
            project_id,
            approvers,
            decisions: records.into_iter().zip(uids).map(filed).collect(),
            claims,
            folders,
            claims_by_statement: OnceCell::new(),
        })
    }

    /// The same decision: by its uid or, for a file without one that moved, by its text.
    pub fn find(&self, wanted: &Filed) -> Option<&Filed> {
        let by_text = |filed: &&Filed| !wanted.is_own && filed.hash == wanted.hash;
        let in_place = self
            .at(&wanted.place)
            .filter(|filed| filed.uid == wanted.uid);
        in_place
            .or_else(|| self.decisions.iter().find(|filed| filed.uid == wanted.uid))
            .or_else(|| self.decisions.iter().find(by_text))
    }

    pub fn at(&self, file: &str) -> Option<&Filed> {
        let place = self
            .decisions
            .binary_search_by(|filed| filed.place.as_str().cmp(file));
        self.decisions.get(place.ok()?)
    }

    pub fn has_note(&self, note: &ApprovalNote) -> bool {
        let places = self.claims_by_statement.get_or_init(|| {
            let mut places = HashMap::<_, Vec<_>>::new();
            for (place, claim) in self.claims.iter().enumerate() {
                places
                    .entry(claim.note.statement.clone())
                    .or_default()
                    .push(place);
            }
            places
        });
        let mut alike = places.get(&note.statement).into_iter().flatten();
        alike.any(|place| self.claims[*place].note == *note)
    }
}

fn export(root: &Path, files: &Listing, folder: &Path) -> Result<()> {
    let mut contents = Contents::new(root);
    for (path, content) in files
        .iter()
        .filter(|(path, _)| !path.split('/').any(|part| part == ".."))
    {
        let mut bytes = Vec::new();
        // One byte too many is enough for the readers to refuse it.
        let read = |file: &mut dyn Read| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        if contents.read(path, content, read)?.is_some() {
            let file = folder.join(path);
            std::fs::create_dir_all(file.parent().unwrap_or(folder))
                .and_then(|()| std::fs::write(&file, bytes))
                .map_err(|cause| Error::file("copy the decisions to", folder, cause))?;
        }
    }
    Ok(())
}

impl Filed {
    fn new(record: adr::Record, uid: Uid, id: Option<DecisionId>, successors: Vec<String>) -> Self {
        let place = record.place();
        let adr::Record {
            file,
            number,
            document,
            ..
        } = record;
        let own_id = document.own_id.clone().filter(adr::OwnId::is_distinct);
        let own_id = own_id.map(|own| own.text);
        let by_number = number.map(DecisionId::from_number);
        let label = id.map(|id| id.to_string()).or(own_id.clone());
        let label = label.or(by_number.map(|id| id.to_string()));
        let name = format!("{} \"{}\"", label.as_ref().unwrap_or(&file), document.title);
        let has_rules = !document.forbid.is_empty() || !document.rules.0.is_empty();
        let reason =
            has_rules.then(|| clipped(&text::reason_of(&document), super::rulings::REASON_BYTES));
        let flaw = text::check_patterns(&document).err();
        Self {
            name,
            label: label.unwrap_or("ID".into()),
            status: document.status.unwrap_or(DecisionStatus::Proposed),
            hash: text::hash_of(&document),
            prose_hash: content_hash(&document.title, &document.body, &Written::default())[..16]
                .to_owned(),
            flaw: flaw.map(|error| (error.message, error.fix.unwrap_or_default())),
            reason: reason.unwrap_or_default(),
            is_own: document.own.is_some(),
            written: document.written,
            governs: document.governs,
            forbid: document.forbid,
            rules: document.rules,
            place,
            uid,
            id: id.or(by_number),
            own_id,
            file,
            successors,
        }
    }

    /// Whether an edit left the text alone, and only added paths or rules, or mended them.
    pub fn only_tightens(&self, before: &Self) -> bool {
        fn keeps<T: PartialEq>(now: &[T], before: &[T]) -> bool {
            before.iter().all(|item| now.contains(item))
        }
        let keeps_all = keeps(&self.governs, &before.governs)
            && keeps(&self.forbid, &before.forbid)
            && keeps::<Rule>(&self.rules.0, &before.rules.0);
        self.prose_hash == before.prose_hash && (keeps_all || before.flaw.is_some())
    }
}
