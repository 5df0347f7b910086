//! An operation's one declaration. The CLI, `cleo call` and the help all derive from it.

use cleo_model::{Code, Result, keyword};
use cleo_store::Sight;
use schemars::consts::meta_schemas;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::{Mutation, Outside, Query};
use super::parameters::{Refusal, from_json, to_json};

keyword! {
    Kind, "kind of operation" {
        Query = "query",
        Mutate = "mutate",
    }
}

/// How soon an agent should learn of an operation.
#[derive(Clone, Copy, Debug)]
pub enum Tier {
    Everyday = 0,
    Lifecycle = 1,
    Rare = 2,
}

#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    pub name: &'static str,
    pub kind: Kind,
    pub tier: Tier,
    pub help: &'static str,
    /// Parameters, as JSON.
    pub example: &'static str,
    /// In a clone that has no store, it runs on an empty one.
    pub(super) spares_store: bool,
    /// How much a query sees of what the checkout adds to the record.
    pub(super) sight: Sight,
    /// It cannot afford to look at every file of a long log.
    pub(super) glances: bool,
}

pub(super) enum Handler<Params, Output> {
    /// Needs no project.
    Standalone(fn(Params) -> Result<Output>),
    /// Needs none either, but may open any.
    Global(fn(&Outside, Params) -> Result<Output>),
    Query(fn(&Query, Params) -> Result<Output>),
    Mutate(fn(&Mutation, Params) -> Result<Output>),
    /// Writes, and is always rolled back, so callers know it as a query.
    Rehearse(fn(&Mutation, Params) -> Result<Output>),
}

pub struct Operation<Params, Output> {
    pub(super) declaration: Declaration,
    pub(super) handler: Handler<Params, Output>,
    pub(super) mark_provisional: fn(&mut Output),
}

impl<P, O> Operation<P, O> {
    pub const fn standalone(name: &'static str, tier: Tier, run: fn(P) -> Result<O>) -> Self {
        Self::new(name, Kind::Query, tier, Handler::Standalone(run))
    }

    pub const fn global(
        name: &'static str,
        kind: Kind,
        tier: Tier,
        run: fn(&Outside, P) -> Result<O>,
    ) -> Self {
        Self::new(name, kind, tier, Handler::Global(run))
    }

    pub const fn query(name: &'static str, tier: Tier, run: fn(&Query, P) -> Result<O>) -> Self {
        Self::new(name, Kind::Query, tier, Handler::Query(run))
    }

    pub const fn mutate(
        name: &'static str,
        tier: Tier,
        run: fn(&Mutation, P) -> Result<O>,
    ) -> Self {
        Self::new(name, Kind::Mutate, tier, Handler::Mutate(run))
    }

    pub const fn rehearsal(
        name: &'static str,
        tier: Tier,
        run: fn(&Mutation, P) -> Result<O>,
    ) -> Self {
        Self::new(name, Kind::Query, tier, Handler::Rehearse(run))
    }

    pub const fn help(mut self, help: &'static str) -> Self {
        self.declaration.help = help;
        self
    }

    pub const fn example(mut self, example: &'static str) -> Self {
        self.declaration.example = example;
        self
    }

    pub const fn also_without_store(mut self) -> Self {
        self.declaration.spares_store = true;
        self
    }

    /// For a result with the field `provisional`, which is known only after the commit.
    pub const fn if_provisional(mut self, mark: fn(&mut O)) -> Self {
        self.mark_provisional = mark;
        self
    }

    pub const fn seeing(mut self, sight: Sight) -> Self {
        self.declaration.sight = sight;
        self
    }

    pub const fn glancing(mut self) -> Self {
        self.declaration.glances = true;
        self
    }

    const fn new(name: &'static str, kind: Kind, tier: Tier, handler: Handler<P, O>) -> Self {
        let declaration = Declaration {
            name,
            kind,
            tier,
            help: "",
            example: "{}",
            spares_store: false,
            sight: Sight::Whole,
            glances: false,
        };
        Self {
            declaration,
            handler,
            mark_provisional: |_| {},
        }
    }
}

/// An operation whose parameters are parsed, with JSON for its result.
pub enum Bound<'a> {
    Standalone(Box<dyn Fn() -> Result<Value> + 'a>),
    Global(BoundGlobal<'a>),
    Query(BoundQuery<'a>),
    Mutate(BoundMutation<'a>),
}

type BoundGlobal<'a> = Box<dyn Fn(&Outside) -> Result<Value> + 'a>;
type BoundQuery<'a> = Box<dyn Fn(&Query) -> Result<Value> + 'a>;
type BoundMutation<'a> = Box<dyn Fn(&Mutation) -> Result<Value> + 'a>;

/// An [`Operation`] of any types, for callers that speak JSON.
pub trait AnyOperation: Sync {
    fn declaration(&self) -> Declaration;
    fn params_schema(&self) -> Schema;
    fn result_schema(&self) -> Schema;
    #[doc(hidden)]
    fn bind(&self, params: &Value) -> Result<Bound<'_>, Refusal>;
}

impl dyn AnyOperation + '_ {
    /// Whether the parameters have the right names and types. Nothing is run.
    pub fn check(&self, params: Value) -> Result<()> {
        self.bind(&params)
            .map(drop)
            .map_err(|refusal| refusal.error)
    }
}

impl<P, O> AnyOperation for Operation<P, O>
where
    P: Clone + DeserializeOwned + JsonSchema,
    O: Serialize + JsonSchema,
{
    fn declaration(&self) -> Declaration {
        self.declaration
    }

    fn params_schema(&self) -> Schema {
        root_schema(inlining, &P::schema_name(), P::json_schema)
    }

    fn result_schema(&self) -> Schema {
        root_schema(
            SchemaSettings::for_serialize,
            &O::schema_name(),
            O::json_schema,
        )
    }

    fn bind(&self, params: &Value) -> Result<Bound<'_>, Refusal> {
        let params: P = from_json(params, &self.declaration)?;
        Ok(match self.handler {
            Handler::Standalone(run) => {
                Bound::Standalone(Box::new(move || as_json(run(params.clone()))))
            }
            Handler::Global(run) => {
                Bound::Global(Box::new(move |cx| as_json(run(cx, params.clone()))))
            }
            Handler::Query(run) => {
                Bound::Query(Box::new(move |cx| as_json(run(cx, params.clone()))))
            }
            Handler::Mutate(run) | Handler::Rehearse(run) => Bound::Mutate(Box::new(move |cx| {
                self.declaration.check_may_run_in(cx)?;
                as_json(run(cx, params.clone()))
            })),
        })
    }
}

fn inlining(mut settings: SchemaSettings) -> SchemaSettings {
    settings.inline_subschemas = true;
    settings
}

/// As `SchemaGenerator::into_root_schema_for`, which would be compiled twice for each operation.
#[inline(never)]
fn root_schema(
    adjust: fn(SchemaSettings) -> SchemaSettings,
    title: &str,
    describe: fn(&mut SchemaGenerator) -> Schema,
) -> Schema {
    let mut generator = adjust(SchemaSettings::default()).into_generator();
    let mut schema = describe(&mut generator);
    let definitions = generator.take_definitions(true);

    let root = schema.ensure_object();
    root.entry("title").or_insert(title.into());
    root.insert("$schema".into(), meta_schemas::DRAFT2020_12.into());
    if !definitions.is_empty() {
        root.insert("$defs".into(), definitions.into());
    }
    schema
}

impl Declaration {
    fn check_may_run_in(&self, cx: &Mutation) -> Result<()> {
        if self.kind == Kind::Mutate || cx.is_rehearsal() {
            return Ok(());
        }
        Err(Code::InvalidInput
            .because(format!(
                "{} is always rolled back, so it cannot share a transaction",
                self.name
            ))
            .fix("call it by itself, and not in a batch"))
    }
}

fn as_json(outcome: Result<impl Serialize>) -> Result<Value> {
    to_json(&outcome?)
}
