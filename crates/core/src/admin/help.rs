//! The operations, told a tier at a time.

use schemars::Schema;
use serde_json::Value;

use crate::calling::{Kind, all_operations, operation, parse_json};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&HELP];

pub const HELP: Operation<Help, Page<Described>> =
    Operation::standalone("admin.help", Tier::Everyday, help)
        .help("Operations by tier (2 is all), or one operation's schema and example")
        .example(r#"{"operation":"tasks.add"}"#);

params! {
    pub struct Help {
        /// 0: everyday work. 1: also the lifecycle. 2: everything.
        pub tier: Option<u8>,
        pub operation: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Described {
        pub name: &'static str,
        pub kind: Kind,
        pub tier: u8,
        pub help: &'static str,
        #[serde(flatten)]
        pub usage: Option<Usage>,
    }

    pub struct Usage {
        pub example: Value,
        pub params: Schema,
        pub result: Schema,
    }
}

fn help(args: Help) -> Result<Page<Described>> {
    if let Some(name) = args.operation {
        let operation = operation(&name)?;
        let example = parse_json(operation.declaration().example)?;
        let usage = Usage {
            example,
            params: operation.params_schema(),
            result: operation.result_schema(),
        };
        return Ok(Page::whole(vec![describe(operation, Some(usage))]));
    }

    let tier = args.tier.unwrap_or(0);
    if tier > Tier::Rare as u8 {
        return Err(Code::InvalidInput
            .because(format!("there is no tier {tier}"))
            .fix("use 0, 1 or 2"));
    }
    let described = all_operations().map(|operation| describe(operation, None));
    let window = window(args.limit.or(Some(limits::PAGE_ITEMS)), args.offset)?;
    Ok(Page::cut(
        described
            .filter(|operation| operation.tier <= tier)
            .collect(),
        window,
    ))
}

fn describe(operation: &dyn AnyOperation, usage: Option<Usage>) -> Described {
    let declared = operation.declaration();
    Described {
        name: declared.name,
        kind: declared.kind,
        tier: declared.tier as u8,
        help: declared.help,
        usage,
    }
}
