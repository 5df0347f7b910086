//! `cleo setup`: the agents' files, and the user's own content in them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::world::{World, each};

pub const EVERYTHING: [&str; 9] = [
    "setup",
    "claude",
    "codex",
    "cursor",
    "gemini",
    "copilot",
    "agents-md",
    "git-hook",
    "ci",
];

/// Every file, folder and link with its mode and content, but for the store and git's own records.
pub fn picture(world: &World) -> BTreeMap<PathBuf, String> {
    let (mut found, mut paths) = (BTreeMap::new(), vec![world.root.clone()]);
    while let Some(path) = paths.pop() {
        let name = path.strip_prefix(&world.root).unwrap().to_owned();
        let is_gits = name.parent() == Some(Path::new(".git"))
            && !name.ends_with("hooks")
            && !name.ends_with("config");
        if is_gits || name.to_string_lossy().contains("cleo.db") {
            continue;
        }
        let file = path.symlink_metadata().unwrap();
        if file.is_dir() {
            paths.extend(
                fs::read_dir(&path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
        }
        let bytes = fs::read(&path).unwrap_or_default();
        let (mode, link) = (file.permissions().mode(), fs::read_link(&path).ok());
        found.insert(name, format!("{mode:o} {link:?} {}", bytes.escape_ascii()));
    }
    found
}

/// Sets up twice, checks, and removes. `meanwhile` sees the repository while it is set up.
#[track_caller]
pub fn round_trip(world: &World, setup: &[&str], meanwhile: impl FnOnce()) {
    round_trip_checked_as(0, world, setup, meanwhile);
}

/// `code` is that of `--check` once all is written.
pub fn round_trip_checked_as(code: i32, world: &World, setup: &[&str], meanwhile: impl FnOnce()) {
    let before = picture(world);
    let check = [setup, &["--check"]].concat();
    world.cleo(&check).exits(6).says("missing");
    world.cleo(setup).succeeds();
    let after = picture(world);

    world
        .cleo(setup)
        .succeeds()
        .never_says("added")
        .never_says("updated");
    assert_eq!(picture(world), after);
    world.cleo(&check).exits(code);
    meanwhile();

    world.cleo(&["setup", "--remove"]).succeeds();
    assert_eq!(picture(world), before);
}

/// A `PATH` on which the binary under test comes first.
pub fn path_with_cleo() -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_cleo")).parent().unwrap();
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

fn json_in(world: &World, file: &str) -> Value {
    serde_json::from_str(&world.read(file)).unwrap()
}

#[test]
fn each_agent_gets_its_own_formats_and_all_of_it_goes_again() {
    let world = World::without_approvers();
    round_trip(&world, &EVERYTHING, || {
        let server = json!({"cleo": {"type": "stdio", "command": "cleo", "args": ["mcp"]}});
        for file in [".mcp.json", ".cursor/mcp.json", ".github/mcp.json"] {
            assert_eq!(json_in(&world, file), json!({"mcpServers": server}));
        }
        assert_eq!(
            json_in(&world, ".vscode/mcp.json"),
            json!({"servers": server})
        );
        let gemini = &json_in(&world, ".gemini/settings.json")["mcpServers"]["cleo"];
        assert_eq!(
            (
                &gemini["command"],
                &gemini["type"],
                &gemini["env"]["PGPASSWORD"]
            ),
            (&json!("cleo"), &Value::Null, &json!("$PGPASSWORD"))
        );
        assert!(world.read(".codex/config.toml").starts_with(
            "[mcp_servers.cleo]\ncommand = \"cleo\"\nargs = [\"mcp\"]\nenv_vars = [\"CLEO_AGENT\", "
        ));

        let run = |command: &str| json!([{"type": "command", "command": format!("cleo hook {command} || true")}]);
        assert_eq!(
            json_in(&world, ".codex/hooks.json"),
            json!({"hooks": {
                "SessionStart": [{"hooks": run("codex start")}],
                "UserPromptSubmit": [{"hooks": run("codex prompt")}],
                "PreToolUse": [
                    {"matcher": "apply_patch", "hooks": run("codex guard")},
                    {"matcher": "apply_patch", "hooks": run("codex edit")},
                ],
                "Stop": [{"hooks": run("codex stop")}],
            }})
        );
        let cursor = json_in(&world, ".cursor/hooks.json");
        assert_eq!(
            (&cursor["version"], &cursor["hooks"]["sessionStart"]),
            (&json!(1), &run("cursor start"))
        );

        for file in [
            "CLAUDE.md",
            "AGENTS.md",
            "GEMINI.md",
            ".github/copilot-instructions.md",
        ] {
            assert_eq!(world.read(file).matches("`cleo context PATH`").count(), 1);
        }
        let workflow = world.read(".github/workflows/cleo.yml");
        assert!(workflow.contains("fetch-depth: 0"));
        assert!(
            workflow.contains("cleo check --base \"origin/$GITHUB_BASE_REF\" --format github\n")
        );
    });
    world
        .cleo(&["setup", "--remove"])
        .succeeds()
        .says("nothing to remove");
}

#[test]
fn the_installed_hook_command_answers_and_succeeds_without_cleo_too() {
    let world = World::new();
    world.built();
    world.cleo(&["setup", "claude"]).succeeds();
    let settings = json_in(&world, ".claude/settings.json");
    let command = settings["hooks"]["PreToolUse"][1]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let script = format!(
        "echo '{}' | {command}",
        json!({"tool_input": {"file_path": "src/db/a.rs"}})
    );

    for (path, answers) in [(path_with_cleo(), true), ("/nowhere".into(), false)] {
        let output = world
            .command("/bin/sh")
            .env("PATH", path)
            .args(["-c", &script])
            .output()
            .unwrap();
        assert!(output.status.success());
        assert_eq!(
            String::from_utf8_lossy(&output.stdout).contains("ADR-001"),
            answers
        );
    }
}

const OWN_FILES: [(&str, &str); 7] = [
    ("CLAUDE.md", "# Rules\n\nBe brief. Größe zählt.\n"),
    (
        ".mcp.json",
        "{\n\t\"mcpServers\": {\n\t\t\"docs\": { \"url\": \"https://example.com\" }\n\t}\n}\n",
    ),
    (
        ".claude/settings.json",
        "// Ours\n{\n    \"hooks\": {\n        \"PreToolUse\": [\n            {\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"./guard\"}]} // Mind\n        ]\n    },\n    \"limit\": 1.50\n}\n",
    ),
    (
        ".codex/config.toml",
        "# Ours\na.b = 1\nmodel   = 'big'  # Mind\na.c = 2\n\n[mcp_servers.docs]\nurl = \"https://example.com\"\n\n[tui]\nanimations = false\n# The end\n",
    ),
    (
        ".cursor/hooks.json",
        "{\n  \"version\": 1,\n  \"hooks\": {\n    \"afterFileEdit\": [{ \"command\": \"./audit\" }]\n  }\n}\n",
    ),
    (
        ".vscode/mcp.json",
        "{\n  /* Mind */\n  \"servers\": {\n    \"docs\": {},\n  },\n}\n",
    ),
    (
        ".github/mcp.json",
        "{\n  \"docs\": {\"command\": \"docs\"}\n}\n",
    ),
];

#[test]
fn a_colleague_s_removal_also_leaves_the_user_s_files_byte_for_byte() {
    let spellings: [fn(&str) -> String; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.strip_suffix('\n').unwrap().into(),
    ];
    for spell in spellings {
        let world = World::without_approvers();
        for (file, text) in OWN_FILES {
            world.write(file, spell(text));
        }
        round_trip(&world, &EVERYTHING, || {
            for (file, text) in OWN_FILES {
                let now = world.read(file);
                assert_eq!(
                    now.replace("\r\n", "").contains('\n'),
                    !spell(text).contains('\r'),
                    "{now:?}"
                );
                assert_eq!(now.contains("Mind"), text.contains("Mind"));
            }
            assert!(!world.read(".github/mcp.json").contains("mcpServers"));

            let clone = world.clone_as("clone");
            clone.cleo(&["setup", "--remove"]).succeeds();
            for (file, text) in OWN_FILES {
                assert_eq!(clone.read(file), spell(text));
            }
        });
    }
}

#[test]
fn empty_files_empty_folders_and_json_on_one_line_come_back_too() {
    let world = World::without_approvers();
    world.write("AGENTS.md", "");
    world.write("CLAUDE.md", b"caf\xe9\r\nmixed\n");
    world.write("GEMINI.md", b"\xff\xfeH\0i\0\r\0\n\0");
    world.write(".mcp.json", "{}");
    world.write(
        ".claude/settings.json",
        r#"{"hooks":{"PreToolUse":[]},"model":"big"}"#,
    );
    world.write(".cursor/hooks.json", r#"{"version": 1, "hooks": {}}"#);
    world.write(".gemini/settings.json", "// Nothing yet\n");
    world.write(
        ".codex/config.toml",
        "mcp_servers = { docs = { url = 'x' } }",
    );
    fs::create_dir_all(world.root.join(".github/workflows")).unwrap();
    fs::create_dir(world.root.join(".vscode")).unwrap();
    let only_a_folder = World::without_approvers();
    fs::create_dir(only_a_folder.root.join(".codex")).unwrap();
    round_trip(&only_a_folder, &["setup"], || {
        assert!(
            only_a_folder
                .read(".codex/hooks.json")
                .contains("cleo hook")
        );
    });

    round_trip(&world, &EVERYTHING, || {
        assert!(
            !world
                .git(&["status", "--porcelain", "--untracked-files"])
                .contains(".cleo/setup")
        );
    });
}

#[test]
fn what_the_user_adds_afterwards_outlasts_an_update_and_the_removal() {
    let world = World::without_approvers();
    world.cleo(&["setup", "claude", "codex", "ci"]).succeeds();
    world.write(
        "CLAUDE.md",
        format!("Above\n{}Below\n", world.read("CLAUDE.md")),
    );
    world.write(
        ".codex/config.toml",
        format!("# Mine\n{}", world.read(".codex/config.toml")),
    );
    world.edit(
        ".mcp.json",
        "\"command\"",
        "\"env\": {\"A\": \"b\"}, \"command\"",
    );
    world.edit(
        ".claude/settings.json",
        "\"hooks\": [",
        "\"hooks\": [{\"command\": \"./mine\"},",
    );
    world.edit(".github/workflows/cleo.yml", "ubuntu-latest", "self-hosted");
    world.cleo(&["setup", "--check"]).succeeds();

    world.edit("CLAUDE.md", "cleo briefing", "cleo old");
    world.edit(".mcp.json", "\"mcp\"", "\"serve\"");
    world.edit(".codex/config.toml", "\"mcp\"", "\"serve\"");
    world.edit(".claude/settings.json", "claude start", "claude begin");
    let behind = world
        .cleo(&["setup", "--check"])
        .exits(6)
        .says("run `cleo setup claude codex`");
    assert_eq!(behind.stderr.matches("outdated").count(), 4);

    world.cleo(&["setup"]).succeeds().says("updated");
    world.cleo(&["setup", "--check"]).succeeds();
    assert_eq!(
        json_in(&world, ".mcp.json")["mcpServers"]["cleo"]["env"]["A"],
        "b"
    );
    assert!(!world.read(".claude/settings.json").contains("begin"));

    world.cleo(&["setup", "--remove"]).succeeds();
    assert_eq!(world.read("CLAUDE.md"), "Above\nBelow\n");
    assert_eq!(world.read(".codex/config.toml"), "# Mine\n");
    assert_eq!(
        json_in(&world, ".claude/settings.json"),
        json!({"hooks": {"SessionStart": [{"hooks": [{"command": "./mine"}]}]}})
    );
    assert!(
        world
            .read(".github/workflows/cleo.yml")
            .contains("self-hosted")
    );
}

#[test]
fn a_server_of_the_user_s_own_with_cleo_s_name_stays() {
    let world = World::without_approvers();
    let own = r#"{"mcpServers": {"cleo": {"command": "/opt/cleo", "args": ["mcp"]}}}"#;
    world.write(".mcp.json", own);
    round_trip(&world, &["setup", "claude"], || {
        world
            .cleo(&["setup"])
            .succeeds()
            .says("runs another command");
        assert_eq!(world.read(".mcp.json"), own);
    });
}

#[test]
fn a_file_that_does_not_parse_is_named_and_nothing_is_written() {
    for (file, text, cause) in [
        (
            ".gemini/settings.json",
            "{\"a\": 1 \"b\": 2}",
            "not valid JSON",
        ),
        (".mcp.json", "[]", "not a JSON object"),
        (
            ".claude/settings.json",
            "{\"hooks\": {\"PreToolUse\": 1}}",
            "\"PreToolUse\" is not a list",
        ),
        (".codex/config.toml", "a = 1\nb = ", "on line 2"),
        (".codex/config.toml", "mcp_servers = 1", "not a table"),
        (
            "GEMINI.md",
            "Mine\n<!-- cleo:begin -->\nMine too\n",
            "line 2 has no cleo:end",
        ),
        ("GEMINI.md", "M\0i\0n\0e\0", "not UTF-8"),
        (
            ".github/workflows/cleo.yml",
            "name: mine\n",
            "cleo did not write it",
        ),
    ] {
        let world = World::without_approvers();
        world.write(file, text);
        let before = picture(&world);
        world.cleo(&EVERYTHING).exits(6).says(file).says(cause);
        assert_eq!(picture(&world), before);
    }
}

#[test]
fn a_failed_write_takes_back_the_earlier_ones() {
    let world = World::without_approvers();
    world.write(".claude/settings.json", "{ }");
    world.write(".vscode", "a file where a folder belongs");
    let before = picture(&world);
    world.cleo(&EVERYTHING).exits(3).says(".vscode/mcp.json");
    assert_eq!(picture(&world), before);
}

#[test]
fn a_linked_instruction_file_gets_the_block_once_and_keeps_it_while_it_is_read() {
    let world = World::without_approvers();
    world.write("AGENTS.md", "# Rules\n");
    symlink("AGENTS.md", world.root.join("CLAUDE.md")).unwrap();
    symlink("not-yet.md", world.root.join("GEMINI.md")).unwrap();

    round_trip(&world, &EVERYTHING, || {
        assert!(world.root.join("GEMINI.md").is_symlink());
        world
            .cleo(&["setup", "codex", "cursor", "--remove"])
            .succeeds()
            .says("kept");
        assert_eq!(world.read("AGENTS.md").matches("cleo:begin").count(), 1);
        world.cleo(&["setup", "claude", "--check"]).succeeds();
    });
}

#[test]
fn a_link_out_of_the_repository_is_not_followed() {
    let world = World::without_approvers();
    world.write("../shared.md", "For every project\n");
    symlink("../shared.md", world.root.join("CLAUDE.md")).unwrap();
    world
        .cleo(&["setup", "claude"])
        .exits(6)
        .says("CLAUDE.md leads out of the repository");
    assert_eq!(world.read("../shared.md"), "For every project\n");

    world.write("../shared.md", "<!-- cleo:begin -->\n<!-- cleo:end -->\n");
    world.write(
        ".mcp.json",
        r#"{"mcpServers": {"cleo": {"command": "cleo"}}}"#,
    );
    world
        .cleo(&["setup", "--remove"])
        .succeeds()
        .says(".mcp.json")
        .never_says("shared.md");
}

#[test]
fn with_no_name_it_takes_the_agents_that_the_repository_uses() {
    let world = World::without_approvers();
    let plan = || {
        world
            .cleo(&["setup", "--dry-run"])
            .json()
            .succeeds()
            .result()
    };
    assert_eq!(each(&plan(), "path"), ["AGENTS.md"]);

    world.write("GEMINI.md", "Mine\n");
    world.write(".cursor/rules/mine.mdc", "Mine\n");
    let before = picture(&world);
    assert_eq!(plan()["targets"], json!(["cursor", "gemini"]));
    assert_eq!(picture(&world), before);

    world.at(".cursor").cleo(&["setup"]).succeeds();
    assert!(world.read("GEMINI.md").contains("cleo briefing"));
}

#[test]
fn in_a_linked_worktree_machine_paths_are_said_and_not_written() {
    let world = World::on_sqlite();
    let worktree = world.worktree("side");
    let roots = format!("writable_roots = [\"{}/.cleo\"", world.root.display());
    worktree.cleo(&EVERYTHING).succeeds().says(&roots);

    worktree.commit();
    let scratch = world.root.parent().unwrap().to_str().unwrap();
    assert!(!worktree.git(&["show"]).contains(scratch));
    assert!(!world.root.join("CLAUDE.md").exists());
}

#[test]
fn set_up_needs_a_project_and_removal_does_not() {
    World::before_init()
        .cleo(&["setup"])
        .exits(8)
        .says("cleo init");

    let world = World::outside_git();
    world.cleo(&["init"]).succeeds();
    world
        .cleo(&["setup", "emacs"])
        .exits(2)
        .says("use one of: claude");
    world
        .cleo(&["setup", "git-hook"])
        .exits(5)
        .says("not in a git repository");
    world.cleo(&["setup", "claude"]).succeeds();
    fs::remove_dir_all(world.root.join(".cleo")).unwrap();
    world.cleo(&["setup", "--remove"]).succeeds();
    assert_eq!(picture(&world).len(), 1);
}
