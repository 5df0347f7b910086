//! The dialog (elicitation) that puts a person's act to the client's user.

use cleo_core::approval::Act;
use rmcp::RoleServer;
use rmcp::model::{
    ClientResult, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};

use crate::cli::Lines;

const FIELD: &str = "confirm";

/// What the person typed; or why nothing, as the end of a sentence.
pub type Typed = Result<String, &'static str>;

pub const UNREADABLE: Typed = Err("the client gave no readable answer");

/// The headline comes again at the end, where a long text cannot have scrolled it away.
pub fn form(act: &Act) -> ElicitRequestParams {
    let mut message = Lines::one(&act.headline);
    act.preview.iter().for_each(|line| message.add(line));
    message.blank();
    message.add(format!("Type {} to confirm: {}", act.typed, act.headline));

    let title = Lines::one(format!("Type {} to confirm", act.typed));
    let title = title.text().trim_end().to_owned();
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: message.text().trim_end().to_owned(),
        requested_schema: ElicitationSchema::builder()
            .required_string_property(FIELD, |field| field.title(title))
            .build_unchecked(),
    }
}

/// A client that names no mode of elicitation has forms.
pub fn is_supported(context: &RequestContext<RoleServer>) -> bool {
    let modes = context
        .client_capabilities()
        .and_then(|client| client.elicitation);
    modes.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

pub fn typed_in(result: &ElicitResult) -> Typed {
    match result.action {
        ElicitationAction::Accept => {
            let field = result
                .content
                .as_ref()
                .and_then(|content| content[FIELD].as_str());
            Ok(field.unwrap_or_default().to_owned())
        }
        ElicitationAction::Decline => Err("the dialog was declined"),
        _ => Err("the dialog was cancelled"),
    }
}

/// Up to protocol 2025-11-25, the server sends a request of its own while the call is open.
pub async fn ask_during_call(
    form: ElicitRequestParams,
    context: &RequestContext<RoleServer>,
) -> Typed {
    let request = ServerRequest::ElicitRequest(ElicitRequest::new(form));
    let sent = context
        .peer
        .send_cancellable_request(request, PeerRequestOptions::no_options());
    let Ok(mut dialog) = sent.await else {
        return Err("the dialog could not be sent");
    };

    match context.ct.run_until_cancelled(&mut dialog.rx).await {
        Some(Ok(Ok(ClientResult::ElicitResult(result)))) if !context.ct.is_cancelled() => {
            typed_in(&result)
        }
        Some(_) => UNREADABLE,
        None => {
            let _ = dialog.cancel(Some("the call was cancelled".into())).await;
            Err("the call was cancelled")
        }
    }
}
