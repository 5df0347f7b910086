//! Named working notes that outlive a reset of an agent's context.

use cleo_model::journal::Entity;
use cleo_model::nearest;
use cleo_model::session::SavedContext;

use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SAVE, &LOAD];

pub const SAVE: Operation<Save, SavedContext> =
    Operation::mutate("session.context.save", Tier::Lifecycle, save)
        .help("Keep working notes under a name; earlier ones under that name are kept too")
        .example(r#"{"name":"index","content":"Tried a covering index; next: measure"}"#);

pub const LOAD: Operation<Load, Page<SavedContext>> =
    Operation::query("session.context.load", Tier::Lifecycle, load)
        .help("The notes saved under a name, newest first; without a name, the latest under each")
        .example(r#"{"name":"index"}"#);

params! {
    pub struct Save {
        pub name: String,
        pub content: String,
    }

    pub struct Load {
        pub name: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

fn save(cx: &Mutation, args: Save) -> Result<SavedContext> {
    let saved = SavedContext {
        name: limits::line("name", &args.name)?,
        content: limits::prose("content", &args.content)?,
        author: cx.caller_name(),
        session_id: cx.current_session()?,
        created_at: cx.now(),
    };
    cx.db.insert(&saved)?;
    cx.log(Entity::Context, &saved.name, Event::ContextSaved, ())?;
    Ok(saved)
}

fn load(cx: &Query, args: Load) -> Result<Page<SavedContext>> {
    let window = window(args.limit, args.offset)?;
    let name = args.name.map(|name| name.trim().to_owned());
    let found = cx.db.contexts(&name, window)?;
    if let (Some(name), 0) = (name, found.total) {
        let saved = cx.db.contexts(&None, Window::first(1_000))?.items;
        let guess = nearest(&name, saved.iter().map(|saved| saved.name.as_str()))
            .map(|meant| format!("did you mean {meant}? "));
        return Err(Code::NotFound
            .because(format!("no context is saved as \"{name:.80}\""))
            .fix(format!(
                "{}`cleo session load` lists them",
                guess.unwrap_or_default()
            )));
    }
    Ok(Page::found(found, window))
}
