//! The manual: its commands run, its links lead somewhere, and its generated page is current.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::mcp_clients::CLEO;
use crate::world::{ADR_TEXT, World};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// A line with one of these waits for ever, or needs another host, project or program. Only its flags are checked.
const NOT_RUN: &[&str] = &[
    "cleo web",
    "cleo mcp",
    "cleo run",
    "cleo semantic",
    "cleo share",
    "cleo store",
    " nexus ",
    "cleo test",
    "git pull",
    "origin/",
    "postgres://",
    "api:",
    "platform:",
    "man -l",
    "~/.local",
];

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(REPOSITORY).join("docs"))
        .unwrap()
        .map(|page| page.unwrap().path());
    let mut pages: Vec<_> = docs
        .filter(|page| page.extension().is_some_and(|ending| ending == "md"))
        .collect();
    pages.push(Path::new(REPOSITORY).join("README.md"));
    pages
}

/// The lines that call cleo, in each shell block.
fn blocks(text: &str) -> Vec<Vec<&str>> {
    let fenced = text.split("```").skip(1).step_by(2);
    let shell = fenced.filter_map(|block| block.strip_prefix("sh\n"));
    shell
        .map(|block| {
            block
                .lines()
                .filter(|line| line.starts_with("cleo ") || line.contains("&& cleo "))
                .collect()
        })
        .collect()
}

/// A project with the files that the pages name, and the records that this block takes for granted.
fn scene(page: &str, first_line: &str) -> World {
    let world = World::on_sqlite();
    world.write("notes/storage.md", "Files are fast.");
    world.write("decision.md", format!("# Keep one file\n\n{ADR_TEXT}"));
    world.write("spec.md", "A write MUST be atomic.");
    world.write(
        "operations.jsonl",
        r#"{"operation": "tasks.add", "params": {"title": "More"}}"#,
    );
    // The project's own tests, which a page's check runs.
    std::os::unix::fs::symlink("/bin/true", world.outside("cargo")).unwrap();
    fs::create_dir_all(world.outside("home/.ssh")).unwrap();
    world.key("home/.ssh/own");
    for ending in ["", ".pub"] {
        fs::copy(
            world.outside(&format!("home/.ssh/own.key{ending}")),
            world.outside(&format!("home/.ssh/id_ed25519{ending}")),
        )
        .unwrap();
    }

    match page {
        "README" | "start" | "governed" | "backup" | "rules" | "migrate" => {}
        "lifecycle" | "tasks"
            if first_line.contains("cleo add") || first_line.contains("adr new") => {}
        "lifecycle" => {
            let built = world.built();
            world.add(json!({"title": "More", "parent": built.epic}));
            world.supersede(&built.decision);
        }
        "approvals" => drop(world.propose("Keep one file")),
        _ => drop(world.built()),
    }
    world.commit();
    world
}

/// The approver's key stands in for the person, and 65 means that one is waited for.
fn run(world: &World, line: &str, extra: &str) -> (i32, String) {
    let key = world.key("tester");
    let script = format!(
        r#"cleo() {{ case "$*" in *--key*) ;; *) set -- --key '{key}' "$@" ;; esac; '{CLEO}' "$@" {extra}; code=$?; [ $code = 65 ] || return $code; }}
git() {{ :; }}; man() {{ :; }}
{line}"#
    );
    let path = format!(
        "{}:{}",
        world.outside("").display(),
        std::env::var("PATH").unwrap()
    );
    let output = world
        .command("sh")
        .env("PATH", path)
        .args(["-c", &script])
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8_lossy(&output.stderr).into_owned(),
    )
}

/// As a person does in the editor.
fn fill_drafts(world: &World) {
    for draft in fs::read_dir(world.root.join(".cleo/drafts"))
        .into_iter()
        .flatten()
    {
        fs::write(draft.unwrap().path(), format!("# Use SQLite\n\n{ADR_TEXT}")).unwrap();
    }
}

#[test]
fn the_commands_in_the_manual_run() {
    let mut failures = Vec::new();
    for page in pages() {
        let (name, text) = (
            page.file_stem().unwrap().to_str().unwrap(),
            fs::read_to_string(&page).unwrap(),
        );
        for block in blocks(&text).into_iter().filter(|block| !block.is_empty()) {
            let world = scene(name, block[0]);
            for line in block {
                let is_run = !NOT_RUN.iter().any(|word| line.contains(word));
                let (code, said) = run(&world, line, if is_run { "" } else { "--help" });
                fill_drafts(&world);
                failures
                    .extend((code != 0).then(|| format!("{name}: {line}\nexit {code}: {said}")));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_link_in_the_manual_leads_to_a_page_and_its_heading() {
    let anchor = |heading: &str| {
        heading
            .trim()
            .to_lowercase()
            .replace(
                |sign: char| !sign.is_alphanumeric() && !" -".contains(sign),
                "",
            )
            .replace(' ', "-")
    };
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        let targets = prose
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.starts_with("http")) {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let linked = String::from_utf8_lossy(
                &fs::read(&file).unwrap_or_else(|_| panic!("{page:?}: {target}")),
            )
            .into_owned();
            let mut headings = linked
                .lines()
                .filter(|line| line.starts_with('#'))
                .map(|line| anchor(line.trim_start_matches('#')));
            assert!(
                heading.is_empty() || headings.any(|known| known == heading),
                "{page:?}: {target}"
            );
        }
    }
}

#[test]
fn the_page_of_operations_is_what_the_binary_writes() {
    let written = World::outside_git()
        .cleo(&["operations", "--markdown"])
        .succeeds()
        .stdout;
    let page = fs::read_to_string(Path::new(REPOSITORY).join("docs/operations.md")).unwrap();
    assert!(
        written == page,
        "run: cargo run -- operations --markdown >docs/operations.md"
    );
}

#[test]
fn completions_and_the_manual_page_know_the_flags_of_inner_commands() {
    let world = World::outside_git();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        world
            .cleo(&["completions", shell])
            .succeeds()
            .says("keep-all")
            .says("supersede");
    }
    world
        .cleo(&["man"])
        .succeeds()
        .says(".TH cleo")
        .says("cleo adr supersede")
        .says(r"\-\-keep\-all");
}
