//! The protocol's methods, each handed to the module that answers it.

use cleo_core::calling::{Cleo, Kind};
use cleo_core::project::Caller;
use cleo_model::actor::{Actor, ActorKind};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, ErrorCode,
    GetPromptRequestParams, GetPromptResponse, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::tools::Tools;
use super::{Settings, catalogue, prompt, resources};

const INSTRUCTIONS: &str = "cleo holds this project's decisions and tasks. Read the briefing \
    first, follow the accepted decisions, and propose a new one before you depart from them.";

const SHAPES: [(&str, &str); 2] = [
    (
        "resources/read",
        r#"parameters like {"uri":"cleo://briefing"}"#,
    ),
    ("prompts/get", r#"parameters like {"name":"adr"}"#),
];

const CLIENT_NAME_CHARS: usize = 100;

type Context = RequestContext<RoleServer>;

pub struct Server {
    settings: Settings,
    tools: Tools,
}

impl Server {
    pub fn new(settings: Settings) -> Self {
        Self {
            tools: Tools::new(settings.dry_run),
            settings,
        }
    }

    /// Each call finds the project and opens the store anew, on its own thread.
    fn cleo_for(&self, context: &Context) -> impl FnOnce() -> Cleo + Send + 'static {
        let start = self.settings.start.clone();
        let caller = as_agent(self.settings.caller.clone(), context.client_info());
        || Cleo::new(start, caller)
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        context: &Context,
        read: impl FnOnce(&Cleo) -> Result<T, ErrorData> + Send + 'static,
    ) -> Result<T, ErrorData> {
        let cleo = self.cleo_for(context);
        let done = tokio::task::spawn_blocking(|| read(&cleo())).await;
        done.map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?
    }
}

/// Whoever calls a tool is an agent, even if a person started the server at a terminal.
fn as_agent(caller: Caller, client: Option<Implementation>) -> Caller {
    if caller.has_given_name() {
        return caller;
    }
    let given = client.map(|client| client.name).unwrap_or_default();
    let visible = given.chars().filter(|sign| !sign.is_control());
    let name: String = visible.take(CLIENT_NAME_CHARS).collect();
    let name = Caller::known_name(&name).or(Some(name.trim()).filter(|name| !name.is_empty()));
    Caller {
        actor: Actor::new(ActorKind::Agent, name.unwrap_or("agent")),
        agent_marker: Some("MCP"),
        ..caller
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_resources()
            .enable_tools();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("cleo", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalogue::tools()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let names = [Kind::Query, Kind::Mutate].map(catalogue::tool_name);
        if !names.contains(&&*call.name) {
            let (name, names) = (&call.name, names.join(" and "));
            let message = format!("there is no tool \"{name:.80}\"; the tools are {names}");
            return Err(ErrorData::invalid_params(message, None));
        }
        Ok(self
            .tools
            .call(self.cleo_for(&context), call, &context)
            .await)
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let cursor = page.and_then(|page| page.cursor);
        self.off_thread(&context, move |cleo| {
            resources::list(cleo, cursor.as_deref())
        })
        .await
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(
            resources::templates(),
        ))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let read = self.off_thread(&context, move |cleo| resources::read(cleo, &request.uri));
        Ok(read.await?.into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompt::list()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        Ok(prompt::get(&request)?.into())
    }

    /// The SDK also sends a known method here, when its parameters have the wrong shape.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: Context,
    ) -> Result<CustomResult, ErrorData> {
        let method = request.method.as_str();
        Err(match SHAPES.iter().find(|(known, _)| *known == method) {
            Some((_, shape)) => ErrorData::invalid_params(format!("{method} takes {shape}"), None),
            None => ErrorData::new(
                ErrorCode::METHOD_NOT_FOUND,
                format!("there is no method \"{method:.80}\""),
                None,
            ),
        })
    }
}
