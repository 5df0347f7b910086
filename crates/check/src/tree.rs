//! `cleo check --all`: the whole worktree against the decisions.

use std::collections::HashSet;
use std::io::Read;

use cleo_code::rules::Check;
use cleo_code::violations::{self, Violation};
use cleo_core::calling::Nothing;
use cleo_core::code::standing;
use cleo_core::decisions::govern;
use cleo_core::prelude::*;
use cleo_core::system::contents::{self, Content, Contents};
use cleo_core::system::history::{self, Revision};
use cleo_formats::adr;
use cleo_formats::text::{self, MAX_FILE_BYTES};
use cleo_model::paths::{self, Governed};

use super::rulings::{self, Ruling};
use super::{Finding, Kind, Review, cited, review, rules};

pub const TREE: Operation<Nothing, TreeReport> = Operation::query(
    "check.tree",
    Tier::Lifecycle,
    tree,
)
.help("Check every file; it fails only where a rule has more violations than when it was approved")
.example("{}")
.also_without_store()
.seeing(Sight::Absences);

results! {
    #[derive(Deserialize)]
    pub struct TreeReport {
        pub files: usize,
        pub used_store: bool,
        /// All of them, those that fail first.
        pub findings: Vec<TreeFinding>,
    }

    #[derive(Deserialize)]
    pub struct TreeFinding {
        pub path: String,
        /// False for what only informs, and for a violation that stood when its rule was approved.
        pub fails: bool,
        #[serde(flatten)]
        pub finding: Finding,
    }
}

fn tree(cx: &Query, _: Nothing) -> Result<TreeReport> {
    let root = &cx.project.root;
    let head = review::head(root)?;
    let review = Review::new(cx, root, head.clone(), head, Revision::Worktree)?;
    let mut files = contents::in_worktree(root)?;
    let gone = review
        .changes
        .iter()
        .filter(|change| change.after == Content::Absent);
    let gone: HashSet<_> = gone.map(|change| &change.path).collect();
    files.retain(|(path, _)| !gone.contains(path));

    let records = review.records();
    let code = files.iter().filter(|(path, _)| records.is_code(path));
    let code: Vec<_> = code
        .map(|(path, content)| (path.as_str(), content))
        .collect();
    let rulings = rulings::in_force(&review, None)?;
    let (owners, checks) = rules::checks_of(&rulings);

    let (mut failing, mut others, mut excesses) = (rules::flaws(&review), Vec::new(), Vec::new());
    let found = standing::in_files(root, code.iter().copied(), &checks)?;
    for ((ruling, check), found) in owners.into_iter().zip(checks).zip(found) {
        let finding = |(path, violation): &(&str, _)| ruling.violated(check, path, Some(violation));
        let then = match found.len() {
            0 => 0,
            now => when_approved(&review, ruling, check)?.unwrap_or(now),
        };
        if found.len() > then {
            let now = counted(found.len(), "violation");
            excesses.push(format!(
                "{}: {} has {now}, and had {then} when it was approved",
                ruling.name, check.rule.name
            ));
            let stood = standing_at_approval(&review, ruling, check).unwrap_or_default();
            let stood = stood.iter().map(|(path, it)| (path.as_str(), it.clone()));
            let new = violations::added(stood.collect(), found.clone());
            // Where git cannot tell which are new, any may be.
            failing.extend(
                if new.is_empty() { &found } else { &new }
                    .iter()
                    .map(finding),
            );
        }
        others.extend(found.iter().map(finding));
    }
    others.extend(cited::in_files(&review, &Vec::from_iter(code.iter().map(|(path, _)| *path)))?.1);
    others.extend(idle_globs(&rulings, &files));

    let failure = super::failure(&failing, excesses);
    let mut seen = HashSet::new();
    let all = failing
        .into_iter()
        .map(|it| (it, true))
        .chain(others.into_iter().map(|it| (it, false)));
    let findings = all
        .filter(|(finding, _)| seen.insert(finding.located()))
        .map(|(finding, fails)| TreeFinding {
            path: finding.file.clone().unwrap_or_default(),
            fails,
            finding,
        });
    let report = TreeReport {
        files: code.len(),
        used_store: review.has_store(),
        findings: findings.collect(),
    };
    match failure {
        Some(error) => Err(error.with_details(&report)),
        None => Ok(report),
    }
}

/// As the store noted it at the approval, else as git has it. None before the first commit.
fn when_approved(review: &Review, ruling: &Ruling, check: &Check) -> Result<Option<usize>> {
    let scope = review
        .cx
        .db
        .decision_by_uid(ruling.uid)?
        .and_then(|decision| decision.scope);
    if let Some(count) = scope.and_then(|mut scope| scope.standing.remove(&check.rule.name)) {
        return Ok(Some(count));
    }
    if review.fork == Revision::Nothing {
        return Ok(None);
    }
    Ok(Some(standing_at_approval(review, ruling, check)?.len()))
}

fn standing_at_approval(
    review: &Review,
    ruling: &Ruling,
    check: &Check,
) -> Result<Vec<(String, Violation)>> {
    let Revision::Commit(head) = &review.fork else {
        return Ok(Vec::new());
    };
    if history::is_shallow(review.root) {
        return Err(Code::NotFound
            .because(format!("this clone is shallow, so it cannot tell which violations stood when {} was approved", ruling.name))
            .fix("fetch the whole history (`git fetch --unshallow`, or fetch-depth: 0 in CI)"));
    }

    let commit = commit_of_approval(review, ruling)?;
    let records = review.records();
    let is_read = |path: &str| records.is_code(path) && check.reads(path);
    let globs = Vec::from_iter(check.rule.files.iter().map(|glob| paths::normalised(glob)));
    let folders = Vec::from_iter(globs.iter().map(|glob| paths::fixed_folder(glob)));
    let commit = commit.as_ref().unwrap_or(head);
    let files = contents::at_commit_within(review.root, commit, &folders, is_read)?;
    let files = files.iter().map(|(path, content)| (path.as_str(), content));
    let found = standing::in_files(review.root, files, &[check])?;
    let found = found.into_iter().flatten();
    Ok(found.map(|(path, it)| (path.to_owned(), it)).collect())
}

/// The commit since which the decision has had its present status, rules and paths; none if those are not committed.
fn commit_of_approval(review: &Review, ruling: &Ruling) -> Result<Option<String>> {
    let widens = |statement: &_| govern::additions(statement).contains_key(&ruling.uid);
    let notes = review
        .after
        .claims
        .iter()
        .filter(|claim| claim.statement.as_ref().is_some_and(widens));
    let notes: Vec<_> = notes
        .map(|claim| claim.file.as_str())
        .filter(|file| *file != ruling.file)
        .collect();
    if notes.iter().any(|note| review.changed.contains(*note)) {
        return Ok(None);
    }

    let mut contents = Contents::new(review.root);
    let mut state = |content: &Content| {
        let mut bytes = Vec::new();
        let read = |file: &mut dyn Read| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes);
        contents.read(&ruling.file, content, read)?;
        let document = adr::parse(&ruling.file, &text::decode(&bytes).text);
        let approvals = document.own.map(|own| own.approvals.len());
        Ok::<_, Error>((document.status, document.written, approvals))
    };
    let present = state(&Content::InWorktree)?;

    let touching = |files: &[&str]| {
        history::commits(
            review.root,
            &[&["--first-parent", "--"][..], files].concat(),
        )
    };
    let widened = match notes.is_empty() {
        true => None,
        false => touching(&notes)?.into_iter().next().map(|commit| commit.id),
    };
    let mut since = None;
    for commit in touching(&[&[ruling.file.as_str()][..], &notes].concat())? {
        let file = ruling.file.as_str();
        let then =
            contents::at_commit_within(review.root, &commit.id, &[file], |path| path == file)?
                .pop();
        if state(&then.map_or(Content::Absent, |(_, content)| content))? != present {
            break;
        }
        since = Some(commit.id);
        if since == widened {
            break;
        }
    }
    Ok(since)
}

/// `files` are in order, so only those that start like a glob are tried.
fn idle_globs(rulings: &[Ruling], files: &[(String, Content)]) -> Vec<Finding> {
    let submodules: Vec<_> = files
        .iter()
        .filter(|(_, content)| *content == Content::Submodule)
        .collect();
    let is_idle = |glob: &&String| {
        let (governed, plain) = (
            Governed::new(std::slice::from_ref(glob)),
            paths::normalised(glob),
        );
        let start = paths::fixed_start(&plain);
        let from = files.partition_point(|(path, _)| path.as_str() < start);
        let near = files[from..]
            .iter()
            .take_while(|(path, _)| path.starts_with(start));
        !near
            .chain(submodules.iter().copied())
            .any(|(path, _)| governed.covers(path))
    };

    let mut findings = Vec::new();
    for ruling in rulings {
        let of_rules = ruling
            .checks
            .iter()
            .flat_map(|check| check.rule.files.iter().chain(&check.rule.changes_with));
        for glob in ruling.governs.iter().chain(of_rules).filter(is_idle) {
            let cause = format!("{} names `{glob}`, which matches no file", ruling.name);
            let fix = format!(
                "a person adds the right one with `cleo adr govern {0} GLOB`, and removes an added one with `cleo adr ungovern {0} GLOB`",
                ruling.label
            );
            findings.push(ruling.finding(Kind::IdleGlob, &ruling.file, cause, fix));
        }
        for check in &ruling.checks {
            let (rule, paths) = (&check.rule, || files.iter().map(|(path, _)| path));
            if let Some(language) = &rule.language
                && !paths().any(|path| check.reads(path))
                && paths().any(|path| check.covers(path))
            {
                let cause = format!(
                    "{}: none of the files under {} is in {language:.40}",
                    ruling.name, rule.name
                );
                let fix = "correct its `language`, and have a person run `cleo adr amend`".into();
                findings.push(ruling.finding(Kind::IdleGlob, &ruling.file, cause, fix));
            }
        }
    }
    findings
}
