//! The short way for one person: a draft, from which all that the rules need is made.

use cleo_formats::adr::{self, Sections};
use cleo_model::consensus::Vote;
use cleo_model::manifest::agent_type;
use cleo_model::paths;
use cleo_model::pipeline::Stage;
use cleo_model::task::TaskType;

use super::propose::{self, Propose, Proposed};
use crate::calling::OneOrMany;
use crate::memory::manifest;
use crate::pipeline::{consensus, stages};
use crate::prelude::*;
use crate::system::files;
use crate::tasks::add::{self, Add};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&DRAFT, &SUBMIT];

pub const DRAFT: Operation<Draft, Drafted> =
    Operation::mutate("pipeline.decision.draft", Tier::Lifecycle, draft)
        .help("Write a draft of a decision, with the sections that it needs")
        .example(r#"{"title":"Use SQLite"}"#);

pub const SUBMIT: Operation<Submit, Submitted> = Operation::mutate(
    "pipeline.decision.submit",
    Tier::Lifecycle,
    submit,
)
.help("Propose a draft; a missing epic, research entry or one-voter consensus is made from it")
.example(r#"{"draft":".cleo/drafts/use-sqlite.md"}"#);

const DRAFTS: &str = ".cleo/drafts";

params! {
    pub struct Draft {
        pub title: String,
        #[serde(default)]
        pub governs: Vec<String>,
        pub context: Option<String>,
        #[serde(default)]
        pub options: Vec<String>,
        pub decision: Option<String>,
        pub rationale: Option<String>,
        pub consequences: Option<String>,
        /// Decisions that it replaces once it is accepted.
        #[serde(default)]
        pub supersedes: Vec<DecisionId>,
    }

    pub struct Submit {
        /// A markdown file, absolute or from the project root. Without it or `content`: the only draft.
        pub draft: Option<String>,
        pub content: Option<String>,
        /// In place of the draft's heading.
        pub title: Option<String>,
        pub epic_id: Option<TaskId>,
        /// Without it, the epic's latest consensus that no decision came from yet.
        pub consensus_manifest_id: Option<String>,
        #[serde(default)]
        pub governs: Vec<String>,
        #[serde(default)]
        pub forbid: Vec<String>,
        #[serde(default)]
        pub supersedes: Vec<DecisionId>,
    }
}

results! {
    pub struct Drafted {
        /// From the project root.
        pub file: String,
        pub path: String,
        /// The sections that still need text.
        pub missing: Vec<String>,
    }

    pub struct Submitted {
        #[serde(flatten)]
        pub proposed: Proposed,
        pub made_from_draft: Made,
    }

    #[derive(Default)]
    pub struct Made {
        pub epic: Option<TaskId>,
        pub research: Option<ManifestId>,
        pub consensus: Option<ManifestId>,
    }
}

fn draft(cx: &Mutation, mut args: Draft) -> Result<Drafted> {
    let title = limits::line("title", &args.title)?;
    paths::check_scope(&args.governs)?;
    propose::check_replaceable(cx.db, &args.supersedes)?;
    if args.governs.is_empty() {
        let replaced = cx.db.decisions_among(&args.supersedes)?;
        args.governs = replaced.into_iter().flat_map(|old| old.governs).collect();
        args.governs.sort();
        args.governs.dedup();
    }
    let file = format!("{DRAFTS}/{}.md", adr::slug(&title));
    let path = cx.project.root.join(&file);
    if path.exists() {
        return Err(Code::IdCollision
            .because(format!("there is a draft {file} already"))
            .fix(format!(
                "finish it and run `cleo adr propose {file}`, or delete it"
            )));
    }

    let options: Vec<_> = args
        .options
        .iter()
        .map(|option| format!("* {option}"))
        .collect();
    let sections = Sections {
        context: args.context,
        options: Some(options.join("\n")).filter(|options| !options.is_empty()),
        decision: args.decision,
        rationale: args.rationale,
        consequences: args.consequences,
        ..Sections::default()
    };
    cx.write_sole_copy(
        &file,
        adr::draft(&title, &args.governs, &args.supersedes, &sections)?,
    );
    let missing = sections.missing().into_iter().map(String::from).collect();
    Ok(Drafted {
        file,
        path: path.display().to_string(),
        missing,
    })
}

fn submit(cx: &Mutation, args: Submit) -> Result<Submitted> {
    let (content, file) = match args.content {
        Some(content) => (content, None),
        None => {
            let file = args.draft.map_or_else(|| only_draft(cx), Ok)?;
            let path = cx.project.root.join(file);
            (adr::without_hints(&read_draft(cx, &path)?), Some(path))
        }
    };
    let document = adr::parse("", &content);
    let supersedes = with_those_it_names(cx, args.supersedes, &document);
    let title = args
        .title
        .or(document.has_title.then_some(document.title))
        .ok_or_else(|| {
            Code::ValidationError
                .because("the draft has no title")
                .fix("begin it with a line `# Title`, or give --title")
        })?;

    let mut made = Made::default();
    let epic_id = match args.epic_id {
        Some(epic) => epic,
        None => *made.epic.insert(
            add::create(
                cx,
                Add {
                    kind: Some(TaskType::Epic),
                    ..Add::titled(&title)
                },
            )?
            .id,
        ),
    };
    let mut proposal = Propose {
        title,
        content,
        epic_id,
        consensus_manifest_id: args.consensus_manifest_id,
        governs: args.governs,
        forbid: args.forbid,
        rules: Vec::new(),
        supersedes: OneOrMany(supersedes),
    };
    let sections = adr::sections(&propose::document_of(&proposal)?.body);

    if !stages::pipeline_of(cx, epic_id, None)?
        .status_of(Stage::Research)
        .is_passed()
    {
        made.research = Some(research_from(cx, &proposal, &sections)?);
    }
    if proposal.consensus_manifest_id.is_none() {
        let consensus = match unused_consensus(cx, epic_id)? {
            Some(recorded) => recorded,
            None => *made
                .consensus
                .insert(consensus_from(cx, &proposal, &sections)?),
        };
        proposal.consensus_manifest_id = Some(consensus.to_string());
    }
    let proposed = propose::propose(cx, proposal)?;

    // The record's own file now holds the text. A file from elsewhere is the user's to keep.
    let relative = file
        .as_ref()
        .and_then(|file| file.strip_prefix(&cx.project.root).ok()?.to_str());
    if let Some(draft) = relative
        .map(paths::normalised)
        .filter(|file| paths::is_under(file, DRAFTS))
    {
        cx.remove_file(&draft);
    }
    Ok(Submitted {
        proposed,
        made_from_draft: made,
    })
}

fn with_those_it_names(
    cx: &Query,
    mut replaced: Vec<DecisionId>,
    draft: &adr::Document,
) -> Vec<DecisionId> {
    for named in draft.replaces() {
        match named.map(cleo_model::Numbered::from_number) {
            Ok(id) if replaced.contains(&id) => {}
            Ok(id) => replaced.push(id),
            Err(words) => cx.warn(format!(
                "the draft says that it supersedes \"{words:.80}\", which is no id; that is not on record, so name it in `cleo adr supersede`"
            )),
        }
    }
    replaced
}

fn read_draft(cx: &Query, path: &std::path::Path) -> Result<String> {
    if cx
        .db
        .decision_files()?
        .iter()
        .any(|file| cx.project.root.join(file) == path)
    {
        return Err(Code::IdCollision
            .because(format!(
                "{} is on record as a decision already",
                path.display()
            ))
            .fix(
                "`cleo adr list` shows its id; a person accepts a proposal with `cleo adr accept`",
            ));
    }
    cleo_formats::text::read(path)?.exact(path)
}

fn only_draft(cx: &Query) -> Result<String> {
    let mut names = files::names_in(&cx.project.root.join(DRAFTS));
    names.retain(|name| name.ends_with(".md"));
    match names.as_slice() {
        [only] => Ok(format!("{DRAFTS}/{only}")),
        [] => Err(Code::NotFound
            .because("there is no draft")
            .fix("name a file, or start one with `cleo adr new TITLE`")),
        several => Err(Code::InvalidInput
            .because(format!(
                "{DRAFTS} holds several drafts: {}",
                joined(several)
            ))
            .fix("name the one to propose")),
    }
}

fn unused_consensus(cx: &Query, epic: TaskId) -> Result<Option<ManifestId>> {
    let used: Vec<_> = cx
        .db
        .decisions_of_epic(epic)?
        .iter()
        .filter_map(|decision| decision.consensus_manifest_id)
        .collect();
    let mut entries = cx.db.manifest_of_epic(epic)?.into_iter();
    Ok(entries
        .rfind(|entry| entry.agent_type == agent_type::ANALYSIS && !used.contains(&entry.id))
        .map(|entry| entry.id))
}

fn gist(section: &Option<String>) -> Option<String> {
    let text = section.as_deref()?;
    let paragraph = Some(adr::first_paragraph(text)).filter(|paragraph| !paragraph.is_empty());
    Some(clipped(paragraph.as_deref().unwrap_or(text), 300))
}

fn research_from(cx: &Mutation, proposal: &Propose, sections: &Sections) -> Result<ManifestId> {
    let title = format!(
        "Context and options, from the draft of \"{}\"",
        proposal.title
    );
    let mut entry = manifest::entry(cx, title, agent_type::RESEARCH, Some(proposal.epic_id))?;
    let options = sections
        .option_names
        .iter()
        .map(|option| format!("Option: {option}"));
    entry.findings = gist(&sections.context).into_iter().chain(options).collect();
    entry.from_draft = true;
    manifest::file_under_stage(cx, &entry)?;
    Ok(entry.id)
}

fn consensus_from(cx: &Mutation, proposal: &Propose, sections: &Sections) -> Result<ManifestId> {
    let vote = Vote {
        voter: cx.caller_name(),
        option: proposal.title.clone(),
        confidence: 1.0,
        rationale: gist(&sections.rationale).unwrap_or_default(),
        evidence: None,
    };
    let question = format!(
        "The author's own vote on \"{}\"",
        clipped(&proposal.title, 200)
    );
    let mut entry = consensus::entry(cx, proposal.epic_id, question, vec![vote], None)?;
    entry.from_draft = true;
    manifest::file_under_stage(cx, &entry)?;
    Ok(entry.id)
}
