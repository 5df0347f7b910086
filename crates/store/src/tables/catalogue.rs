//! Every table that the log covers, each after those that it refers to.

use cleo_model::approval::{ApprovalRecord, Approver, Request};
use cleo_model::cascade::{DecisionLink, Flag};
use cleo_model::decision::{Decision, DecisionEvidence, Supersession};
use cleo_model::evidence::{EvidenceBundle, Grounding};
use cleo_model::gate::GateResult;
use cleo_model::journal::Entry;
use cleo_model::ledger::{ExecutionRecord, LedgerEntry, OnTask};
use cleo_model::manifest::ManifestEntry;
use cleo_model::memory::{Learning, MemoryLink, Pattern, SmallDecision};
use cleo_model::merge::Base;
use cleo_model::metrics::{Compliance, TokenUsage};
use cleo_model::nexus::RemoteLink;
use cleo_model::origin::{Alias, Original};
use cleo_model::pipeline::{StageEvidence, StageTransition};
use cleo_model::remark::Remark;
use cleo_model::risk::Answered;
use cleo_model::run::{Agent, Try};
use cleo_model::session::{SavedContext, Session};
use cleo_model::sharing::{AllowedCommand, CloneWrite, NumberBlock, OfferedEntry, RefusedEntry};
use cleo_model::spec::Spec;
use cleo_model::task::{Dependency, Note, Relation, Task};

use super::approvals::ApprovalSubject;
use super::merging::ImportedProof;
use super::pipelines::{PipelineRow, StageRow};
use super::{journal, memories, remote_links, tasks};
use crate::meta::{self, Setting};
use crate::ranks::follow_dependency;
use crate::search::{index_note, index_record};
use crate::table::Table;

const ID: &[&str] = &["id"];
const UID: &[&str] = &["uid"];

pub(crate) static TABLES: &[Table] = &[
    Table {
        logged: meta::LOGGED,
        ..Table::keyed::<Setting>("setting", &["key"]).followed_by(meta::follow)
    },
    Table::list::<Entry>("journal entry", "seq").followed_by(journal::follow),
    Table::keyed::<Task>("task", ID).followed_by(tasks::follow),
    Table::keyed::<Dependency>("dependency of", &["task_id", "depends_on_id"])
        .followed_by(follow_dependency),
    Table::keyed::<Relation>("relation of", &["task_id", "type", "other_id"]),
    Table::list::<Note>("note on", "task_id").followed_by(index_note),
    Table::keyed::<Decision>("decision", ID).followed_by(index_record::<Decision>),
    Table::keyed::<Supersession>("supersession of", &["old_id", "new_id"]),
    Table::list::<DecisionEvidence>("evidence for", "decision_id"),
    Table::keyed::<DecisionLink>("link to a decision of", &["task_id", "decision_id"]),
    Table::keyed::<RemoteLink>("link to another project of", UID)
        .labelled("task_id")
        .followed_by(remote_links::follow),
    Table::keyed::<ManifestEntry>("manifest entry", ID).followed_by(index_record::<ManifestEntry>),
    Table::keyed::<Spec>("specification", ID).followed_by(index_record::<Spec>),
    Table::keyed::<Remark>("remark", UID),
    Table::keyed::<Flag>("flag", UID).labelled("item_id"),
    Table::keyed::<PipelineRow>("pipeline of", ID).labelled("epic_id"),
    Table::keyed::<StageRow>("pipeline's stage", ID).labelled("stage_name"),
    Table::list::<StageTransition>("transition to the stage", "to_stage"),
    Table::list::<GateResult>("gate result of the stage", "stage_name"),
    Table::list::<StageEvidence>("evidence for the stage", "stage_name"),
    Table::keyed::<Approver>("approver", &["fingerprint"]).labelled("name"),
    Table::keyed::<ApprovalRecord>("approval", ID),
    Table::keyed::<ApprovalSubject>("approval of", &["subject_uid", "approval_id"]),
    Table::keyed::<Request>("request on", &["subject", "action"]),
    Table::list::<Compliance>("score of", "source_id"),
    Table::list::<TokenUsage>("token count", "uid"),
    Table::list::<OnTask<LedgerEntry>>("ledger entry of", "task_id"),
    Table::list::<OnTask<ExecutionRecord>>("execution record of", "task_id"),
    Table::list::<Grounding>("grounding of", "task_id"),
    Table {
        key: UID,
        ..Table::list::<EvidenceBundle>("evidence of", "task_id")
    },
    Table::keyed::<Session>("session", ID),
    Table::list::<SavedContext>("saved context", "name"),
    Table::keyed::<SmallDecision>("small decision", ID)
        .followed_by(memories::follow::<SmallDecision>),
    Table::keyed::<Pattern>("pattern", ID).followed_by(memories::follow::<Pattern>),
    Table::keyed::<Learning>("learning", ID).followed_by(memories::follow::<Learning>),
    Table::keyed::<MemoryLink>(
        "link of",
        &["memory_id", "memory_type", "task_id", "link_type"],
    ),
    Table::keyed::<Original>("original of", UID),
    Table::keyed::<Alias>("old id", &["alias", "uid"]),
    Table::keyed::<Agent>("agent", &["name"]),
    Table::keyed::<Try>("try at", UID).labelled("task_id"),
    Table::keyed::<Answered>("answer to", &["key"]),
    Table::keyed::<Base>("merge base of", UID),
    Table::keyed::<ImportedProof>("imported proof", &["key"]),
    Table::keyed::<NumberBlock>("block of numbers for", &["kind", "first_number"]),
    Table::keyed::<RefusedEntry>("refused entry", UID),
    Table::keyed::<OfferedEntry>("offered entry", UID),
    Table::keyed::<CloneWrite>("write of a clone", &["created_at", "clone_id"]),
    Table::keyed::<AllowedCommand>("allowed command", &["digest"]),
];

#[cfg(test)]
mod tests {
    use super::*;

    /// A table that is left out here would be lost in a rebuild.
    #[test]
    fn every_table_is_logged_or_derived() {
        let derived = [
            "log_entries",
            "brain_memory_anchors",
            "task_title_keys",
            "task_ranks",
        ];
        let listed = TABLES.iter().map(|table| table.name);
        let mut listed: Vec<_> = listed.chain(derived).collect();
        let mut made = crate::health::tables_of_records().unwrap();
        listed.sort();
        made.sort();
        assert_eq!(listed, made);
    }

    #[test]
    fn keys_and_labels_are_logged_columns() {
        for table in TABLES {
            for column in table.key.iter().chain([&table.label]) {
                assert!(table.place_of(column).is_some(), "{} {column}", table.name);
            }
        }
    }
}
