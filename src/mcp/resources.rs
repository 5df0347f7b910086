//! The briefing and the decisions, as markdown that a user can attach to a conversation.

use cleo_core::calling::{Call, Cleo, Page};
use cleo_core::decisions::read;
use cleo_core::decisions::view::DecisionView;
use cleo_core::session::briefing;
use cleo_model::{Code, DecisionId, Error, Result};
use rmcp::ErrorData;
use rmcp::model::{
    ListResourcesResult, ReadResourceResult, Resource, ResourceContents, ResourceTemplate,
};

const BRIEFING: &str = "cleo://briefing";
const DECISIONS: &str = "cleo://decisions";
const MARKDOWN: &str = "text/markdown";

const RESOURCES_PER_PAGE: u32 = 100;
const MOST_DECISIONS_LISTED: u32 = 500;

pub fn templates() -> Vec<ResourceTemplate> {
    let decision = ResourceTemplate::new(format!("{DECISIONS}/{{id}}"), "decision")
        .with_description("One decision, by an id like ADR-001")
        .with_mime_type(MARKDOWN);
    vec![decision]
}

/// The cursor is the number of decisions already listed.
pub fn list(cleo: &Cleo, cursor: Option<&str>) -> Result<ListResourcesResult, ErrorData> {
    let offset = cursor.map(str::parse).transpose().map_err(|_| {
        ErrorData::invalid_params(
            "the cursor is not one of this server's; list again without it",
            None,
        )
    })?;
    let decisions = match decisions(cleo, RESOURCES_PER_PAGE, offset) {
        Ok(page) => page,
        // Clients list as they connect, when there may be no project yet. Reading says so.
        Err(error) if error.code == Code::ConfigError => Page::whole(Vec::new()),
        Err(error) => return Err(protocol_error(error)),
    };

    let fixed = [
        Resource::new(BRIEFING, "briefing")
            .with_description("The task in hand, its decisions and what is next"),
        Resource::new(DECISIONS, "decisions")
            .with_description("Each decision's id, status and title"),
    ];
    let fixed = fixed.into_iter().filter(|_| offset.is_none());
    let each = decisions.items.iter().map(|decision| {
        Resource::new(
            format!("{DECISIONS}/{}", decision.id),
            decision.id.to_string(),
        )
        .with_title(format!("{} {}", decision.id, decision.title))
        .with_description(decision.status.to_string())
    });
    let resources = fixed
        .chain(each)
        .map(|resource| resource.with_mime_type(MARKDOWN));
    Ok(ListResourcesResult {
        next_cursor: decisions.next_offset.map(|offset| offset.to_string()),
        ..ListResourcesResult::with_all_items(resources.collect())
    })
}

pub fn read(cleo: &Cleo, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let text = match uri {
        BRIEFING => briefing(cleo),
        DECISIONS => decision_list(cleo),
        _ => decision_id(uri).and_then(|id| decision(cleo, id)),
    };
    let contents = ResourceContents::text(text.map_err(protocol_error)?, uri);
    Ok(ReadResourceResult::new(vec![
        contents.with_mime_type(MARKDOWN),
    ]))
}

fn protocol_error(error: Error) -> ErrorData {
    match error.code {
        Code::NotFound => ErrorData::resource_not_found(error.to_string(), None),
        _ => ErrorData::internal_error(error.to_string(), None),
    }
}

fn decision_id(uri: &str) -> Result<DecisionId> {
    let id = uri
        .strip_prefix(DECISIONS)
        .and_then(|rest| rest.strip_prefix('/')?.parse().ok());
    id.ok_or_else(|| {
        Code::NotFound
            .because(format!("there is no resource \"{uri:.80}\""))
            .fix(format!(
                "read {BRIEFING}, {DECISIONS} or {DECISIONS}/ADR-001"
            ))
    })
}

fn briefing(cleo: &Cleo) -> Result<String> {
    let reply = cleo.run(
        &briefing::SHOW,
        briefing::Show { budget: None },
        Call::default(),
    );
    Ok(reply.outcome?.text)
}

fn decisions(cleo: &Cleo, limit: u32, offset: Option<u32>) -> Result<Page<DecisionView>> {
    let all = read::List {
        epic_id: None,
        status: None,
        level: None,
        limit: Some(limit),
        offset,
    };
    cleo.run(&read::LIST, all, Call::default()).outcome
}

fn decision_list(cleo: &Cleo) -> Result<String> {
    let page = decisions(cleo, MOST_DECISIONS_LISTED, None)?;
    let mut text = format!("# Decisions ({})\n\n", page.total);
    for decision in &page.items {
        text += &format!(
            "- {} {} ({})\n",
            decision.id,
            decision.title,
            standing(decision)
        );
    }
    if let Some(offset) = page.next_offset {
        text += &format!("\nThe rest: pipeline.decision.list with offset {offset}.\n");
    }
    Ok(text)
}

fn decision(cleo: &Cleo, decision_id: DecisionId) -> Result<String> {
    let reply = cleo.run(&read::SHOW, read::Show { decision_id }, Call::default());
    let detail = reply.outcome?;
    let decision = &detail.decision;

    let facts = [
        ("Status", standing(decision)),
        ("Reason", decision.reason.clone().unwrap_or_default()),
        ("Governs", decision.governs.join(", ")),
        ("Forbids", decision.forbid.join(", ")),
        ("File", decision.file.clone()),
        ("Warning", reply.warnings.join("; ")),
    ];
    let facts: String = facts
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(label, value)| format!("- {label}: {value}\n"))
        .collect();
    Ok(format!(
        "# {} {}\n\n{facts}\n{}",
        decision.id, decision.title, detail.content
    ))
}

/// Like `accepted, signed` or `superseded by ADR-007, confirmed`.
fn standing(decision: &DecisionView) -> String {
    let mut text = decision.status.to_string();
    let successors: Vec<_> = decision
        .superseded_by
        .iter()
        .map(ToString::to_string)
        .collect();
    if !successors.is_empty() {
        text += &format!(" by {}", successors.join(" and "));
    }
    if let Some(approval) = &decision.approval {
        text += &format!(", {}", approval.level);
    }
    text
}
