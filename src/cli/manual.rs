//! What the binary says about itself: completions, the manual page, and the list of operations.

use std::collections::BTreeMap;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use cleo_core::calling::{AnyOperation, Parameter, all_operations};

use super::Cli;

/// With the arguments of every subcommand, which are otherwise made only when it is used.
fn whole_command() -> Command {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    command
}

pub fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut whole_command(), "cleo", &mut script);
    script
}

/// One page, with a section for each command.
pub fn page() -> Vec<u8> {
    let cleo = whole_command().about(env!("CARGO_PKG_DESCRIPTION"));
    let mut page = Vec::new();
    // Writing to memory cannot fail.
    let _ = Man::new(cleo.clone()).render_title(&mut page);
    let _ = Man::new(cleo.clone()).render_name_section(&mut page);
    let _ = Man::new(cleo.clone()).render_synopsis_section(&mut page);
    let _ = Man::new(cleo.clone()).render_options_section(&mut page);
    page.extend(b".SH COMMANDS\n");
    cleo.get_subcommands()
        .for_each(|command| describe(command, &mut page));
    page
}

fn describe(command: &Command, page: &mut Vec<u8>) {
    if command.is_hide_set() {
        return;
    }
    let own = command.clone().mut_args(|arg| {
        let is_common = arg.is_global_set() || arg.get_id() == "help";
        let is_hidden = arg.is_hide_set() || is_common;
        arg.hide(is_hidden)
    });
    let help = own.term_width(76).render_help().to_string();
    let mut section = clap_mangen::roff::Roff::new();
    section
        .control("SS", [command.get_bin_name().unwrap_or(command.get_name())])
        .control("nf", []);
    for line in help.lines() {
        section.text([clap_mangen::roff::roman(line)]);
    }
    page.extend(section.control("fi", []).to_roff().bytes());
    command
        .get_subcommands()
        .for_each(|inner| describe(inner, page));
}

pub fn operations() -> String {
    let mut domains = BTreeMap::<_, Vec<_>>::new();
    for operation in all_operations() {
        let name = operation.declaration().name;
        domains
            .entry(name.split('.').next().unwrap_or(name))
            .or_default()
            .push(row(operation));
    }
    let mut page = String::from(
        "# Operations\n\n\
         Written by `cleo operations --markdown`. `?` marks an optional parameter. `cleo operations NAME --json` gives one\n\
         operation's parameters and result as JSON Schema, and [the reference](reference.md#calling) says how to call it.\n",
    );
    for (domain, mut rows) in domains {
        rows.sort();
        page += &format!(
            "\n## {domain}\n\n| Operation | Kind | Does | Parameters |\n|---|---|---|---|\n{}",
            rows.concat()
        );
    }
    page
}

fn row(operation: &dyn AnyOperation) -> String {
    let declared = operation.declaration();
    let named = |parameter: Parameter| {
        format!(
            "`{}{}`",
            parameter.name,
            if parameter.is_required { "" } else { "?" }
        )
    };
    let parameters: Vec<_> = Parameter::all_in(&operation.params_schema())
        .into_iter()
        .map(named)
        .collect();
    format!(
        "| `{}` | {} | {} | {} |\n",
        declared.name,
        declared.kind,
        declared.help,
        parameters.join(" ")
    )
}
