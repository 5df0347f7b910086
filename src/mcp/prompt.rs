//! The ADR protocol, as a prompt.

use cleo_model::task::Protocol;
use cleo_run::orchestrate::protocols;
use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument, PromptMessage, Role,
};

const NAME: &str = "adr";
const TOPIC: &str = "topic";
const DESCRIPTION: &str =
    "Take an architectural choice from research to a decision that a person accepts";

pub fn list() -> Vec<Prompt> {
    let topic = PromptArgument::new(TOPIC)
        .with_description("What has to be decided")
        .with_required(false);
    vec![Prompt::new(NAME, Some(DESCRIPTION), Some(vec![topic]))]
}

pub fn get(request: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    if request.name != NAME {
        let cause = format!(
            "there is no prompt \"{:.80}\"; the only one is {NAME}",
            request.name
        );
        return Err(ErrorData::invalid_params(cause, None));
    }

    let topic = request
        .arguments
        .as_ref()
        .and_then(|given| given.get(TOPIC)?.as_str());
    let protocol = protocols::text(Protocol::Adr);
    let text = match topic.map(str::trim).filter(|topic| !topic.is_empty()) {
        Some(topic) => format!("{protocol}\nTo be decided now: {topic}\n"),
        None => protocol.to_owned(),
    };
    let message = PromptMessage::new_text(Role::User, text);
    Ok(GetPromptResult::new(vec![message]).with_description(DESCRIPTION))
}
