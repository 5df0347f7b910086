//! The part of the GitHub workflow that is the user's once it is written.

use std::sync::LazyLock;

/// Empty while `Cargo.toml` names none.
const REPOSITORY: &str = env!("CARGO_PKG_REPOSITORY");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const BY_VARIABLE: &str = include_str!("workflow.yml");
const INSTALL_STEP: &str = "      - name: Install cleo";

static SCAFFOLD: LazyLock<String> = LazyLock::new(|| scaffold_for(REPOSITORY));

pub(super) fn scaffold() -> &'static str {
    SCAFFOLD.as_str()
}

/// What the user must still do before a new workflow can install cleo.
pub(super) fn left_to_do() -> Option<String> {
    let note = "set the repository variable CLEO_INSTALL to the command that installs cleo, or edit that step of the workflow";
    action(REPOSITORY).is_none().then(|| note.to_owned())
}

fn action(repository: &str) -> Option<String> {
    let name = repository.strip_prefix("https://github.com/")?;
    Some(format!("{name}@v{VERSION}"))
}

/// No package name stands in for an unknown repository: anyone could take it, and so run code in the user's CI.
fn scaffold_for(repository: &str) -> String {
    let Some(action) = action(repository) else {
        return BY_VARIABLE.to_owned();
    };
    let steps = format!(
        "      - uses: {action}\n        if: vars.CLEO_INSTALL == ''\n\
         {INSTALL_STEP} another way\n        if: vars.CLEO_INSTALL != ''"
    );
    BY_VARIABLE.replace(INSTALL_STEP, &steps)
}

#[cfg(test)]
mod tests {
    use super::{VERSION, scaffold_for};

    #[test]
    fn the_action_of_this_version_installs_cleo_unless_the_variable_is_set() {
        let workflow = scaffold_for("https://github.com/example/cleo");
        let uses = format!("      - uses: example/cleo@v{VERSION}");
        let lines = workflow.lines().skip_while(|line| *line != uses);
        assert_eq!(
            Vec::from_iter(lines.skip(1).take(4)),
            [
                "        if: vars.CLEO_INSTALL == ''",
                "      - name: Install cleo another way",
                "        if: vars.CLEO_INSTALL != ''",
                "        env:",
            ]
        );
    }

    #[test]
    fn without_a_repository_on_github_only_the_variable_installs_cleo() {
        for repository in ["", "https://example.com/cleo"] {
            let workflow = scaffold_for(repository);
            assert_eq!(workflow.matches("uses:").count(), 1);
            assert!(workflow.contains("${CLEO_INSTALL:?") && !workflow.contains("if:"));
        }
    }
}
