//! Listing, showing and finding decisions.

use cleo_model::approval::{ApprovalRecord, Level};
use cleo_model::cascade::Flag;
use cleo_model::decision::{Consequences, DecisionEvidence, DecisionStatus, EvidenceType};
use cleo_model::manifest::ManifestEntry;
use cleo_model::remark::Remark;
use cleo_model::spec::SpecStatus;
use cleo_model::task::TaskStatus;
use cleo_store::{DecisionFilter, SearchKind};

use super::view::{DecisionView, Listed, listed, view, views};
use super::{amend, cascade, review, text};
use crate::prelude::*;
use crate::search::{self, Ranked, Wanted};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LIST, &LINES, &SHOW, &EVIDENCE, &FIND];

pub const LIST: Operation<List, Page<DecisionView>> =
    Operation::query("pipeline.decision.list", Tier::Everyday, list)
        .help("Decisions, by epic, status or approval level")
        .example(r#"{"status":"accepted"}"#);

pub const LINES: Operation<List, Page<Listed>> =
    Operation::query("pipeline.decision.lines", Tier::Rare, lines)
        .help("A short form of the list of decisions: titles, statuses, dates and who approved")
        .example(r#"{"limit":1000}"#);

pub const SHOW: Operation<Show, DecisionDetail> =
    Operation::query("pipeline.decision.show", Tier::Everyday, show)
        .help("A decision with its text, evidence, approvals and successors")
        .example(r#"{"decisionId":"ADR-001"}"#);

pub const EVIDENCE: Operation<Show, Trail> = Operation::query(
    "pipeline.decision.evidence",
    Tier::Lifecycle,
    evidence,
)
.help("The research and consensus behind a decision, and the specifications and tasks after it")
.example(r#"{"decisionId":"ADR-001"}"#);

pub const FIND: Operation<Find, Page<FoundDecision>> =
    Operation::query("admin.adr.find", Tier::Everyday, find)
        .help("Search decisions; forgives typos, accents and punctuation")
        .example(r#"{"query":"database"}"#);

params! {
    pub struct List {
        pub epic_id: Option<TaskId>,
        pub status: Option<DecisionStatus>,
        pub level: Option<Level>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Show {
        pub decision_id: DecisionId,
    }

    pub struct Find {
        pub query: String,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct DecisionDetail {
        #[serde(flatten)]
        pub decision: DecisionView,
        /// The accepted decisions that hold in its place, however many steps later.
        pub current: Vec<DecisionId>,
        /// Its file no longer says what was approved.
        pub drifted: bool,
        /// That edit as a diff, while it waits for a person.
        pub amendment: Option<String>,
        /// Notes, requests for changes and revisions, oldest first.
        pub remarks: Vec<Remark>,
        /// Changes were requested, and its author has not answered.
        pub awaits_revision: bool,
        /// A diff from the text on which changes were last requested.
        pub changes_since_review: Option<String>,
        pub content_hash: String,
        pub content: String,
        pub context: Option<String>,
        pub rationale: Option<String>,
        pub consequences: Consequences,
        pub consensus: Option<ManifestEntry>,
        pub evidence: Vec<DecisionEvidence>,
        pub approvals: Vec<ApprovalRecord>,
        pub flags: Vec<Flag>,
    }

    pub struct Trail {
        pub decision_id: DecisionId,
        #[serde(flatten)]
        pub evidence: Page<DecisionEvidence>,
        pub research: Vec<ManifestEntry>,
        pub consensus: Option<ManifestEntry>,
        pub specifications: Vec<Built<SpecId, SpecStatus>>,
        pub tasks: Vec<Built<TaskId, TaskStatus>>,
    }

    pub struct Built<Id, Status> {
        pub id: Id,
        pub title: String,
        pub status: Status,
        /// False once reconciling has moved it under a successor.
        pub rests_on_it: bool,
    }

    pub struct FoundDecision {
        #[serde(flatten)]
        pub decision: DecisionView,
        pub score: f64,
    }
}

impl List {
    fn checked(self, db: &Reader) -> Result<(DecisionFilter, Window)> {
        if let Some(epic) = self.epic_id {
            db.task(epic)?;
        }
        let filter = DecisionFilter {
            epic: self.epic_id,
            status: self.status,
            level: self.level,
        };
        Ok((filter, window(self.limit, self.offset)?))
    }
}

fn list(cx: &Query, args: List) -> Result<Page<DecisionView>> {
    let (filter, window) = args.checked(cx.db)?;
    Page::found(cx.db.decision_headings(&filter, window)?, window)
        .convert(|found| views(cx.db, found))
}

fn lines(cx: &Query, args: List) -> Result<Page<Listed>> {
    let (filter, window) = args.checked(cx.db)?;
    Page::found(cx.db.decision_lines(&filter, window)?, window)
        .convert(|found| listed(cx.db, found))
}

fn show(cx: &Query, args: Show) -> Result<DecisionDetail> {
    let decision = cx.db.decision(args.decision_id)?;
    let drifted = text::in_file(cx, &decision)
        .is_some_and(|document| text::has_drifted(cx.db, &decision, &document));
    if drifted {
        cx.warn(text::drift_warning(&decision));
    }

    Ok(DecisionDetail {
        decision: view(cx.db, decision.id)?,
        current: cascade::successors(cx.db, decision.id)?
            .iter()
            .map(|successor| successor.id)
            .collect(),
        drifted,
        amendment: drifted.then(|| amend::waiting_on(cx, &decision)).flatten(),
        remarks: cx.db.remarks_on(decision.uid)?,
        awaits_revision: review::open_request(cx, &decision)?.is_some(),
        changes_since_review: match decision.status {
            DecisionStatus::Proposed => {
                review::changes_since_review(cx.db, &text::as_filed(cx, &decision))?
            }
            _ => None,
        },
        content_hash: decision.content_hash(),
        consensus: decision
            .consensus_manifest_id
            .map(|id| cx.db.manifest_entry(id))
            .transpose()?,
        evidence: cx.db.decision_evidence(decision.id)?,
        approvals: cx.db.approvals_of(decision.uid)?,
        flags: cx.db.flags_of(decision.id)?,
        content: decision.content,
        context: decision.context,
        rationale: decision.rationale,
        consequences: decision.consequences,
    })
}

fn evidence(cx: &Query, args: Show) -> Result<Trail> {
    let decision = cx.db.decision(args.decision_id)?;
    let evidence = cx.db.decision_evidence(decision.id)?;
    let referred = |kind| {
        let rows = evidence.iter().filter(move |row| row.evidence_type == kind);
        rows.map(|row| {
            row.reference_id
                .parse()
                .and_then(|id| cx.db.manifest_entry(id))
        })
    };

    let mut specifications = Vec::new();
    for entry in referred(EvidenceType::Specification) {
        let entry = entry?;
        let of_epic = entry
            .epic_id
            .map_or(Ok(Vec::new()), |epic| cx.db.specs_of_epic(epic))?;
        specifications.extend(
            of_epic
                .into_iter()
                .filter(|spec| spec.manifest_id == entry.id)
                .map(|spec| Built {
                    id: spec.id,
                    title: spec.title,
                    status: spec.status,
                    rests_on_it: spec.decision_id == decision.id,
                }),
        );
    }

    let mut history = cx.db.task_history_of(decision.id)?;
    history.sort();
    let (ids, still): (Vec<_>, Vec<_>) = history.into_iter().unzip();
    let tasks = cx.db.tasks_among(&ids)?.into_iter().zip(still);

    Ok(Trail {
        decision_id: decision.id,
        research: referred(EvidenceType::Research).collect::<Result<_>>()?,
        consensus: referred(EvidenceType::Consensus).next().transpose()?,
        specifications,
        tasks: tasks
            .map(|(task, rests_on_it)| Built {
                id: task.id,
                title: task.title,
                status: task.status,
                rests_on_it,
            })
            .collect(),
        evidence: Page::whole(evidence),
    })
}

fn find(cx: &Query, args: Find) -> Result<Page<FoundDecision>> {
    let window = window(args.limit, args.offset)?;
    let query = limits::text("query", &args.query)?;
    let hits = search::rank_in_project(cx, &Wanted::of(&[SearchKind::Decision], &query))?.hits;

    Page::cut(hits, window).convert(|hits| {
        let found = |hit: &Ranked| {
            Ok(FoundDecision {
                decision: view(cx.db, hit.id.typed())?,
                score: hit.score,
            })
        };
        hits.iter().map(found).collect()
    })
}
