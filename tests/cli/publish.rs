//! `cleo publish`.

use std::collections::BTreeMap;
use std::fs;

use serde_json::json;

use crate::web_browser::browse;
use crate::world::{ADR_TEXT, World};

const SVG: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>"#;

const RICH: &str = "# Rich text

Status: accepted

<!-- a secret aside -->
## First part

Press <kbd>Esc</kbd>[^why] <!-- a secret word --> and see https://example.com/page.

[^why]: It closes the dialog.

> [!WARNING]
> Mind the step.

![The plan](a%20plan.svg) ![A photo](photo.png) ![Ignored](ignored.png) ![Outside](../../../outside.png)

[Code](../../src/main.rs#L3), [not ours](../other/0001-choice.md), [up](#first-part).

<details><summary>More</summary><script>alert(1)</script><img alt=far src=https://example.com/far.png></details>

```rust
fn main() {}
```

```mermaid
flowchart LR
  %% a secret remark
  A[\"<img src=x onerror=alert(2)>\"] --> B[Store]
```

## Diagram 1

[![Build](https://example.com/badge.svg)](https://example.com/build), www.example.org and <img alt=code src=../../src/main.rs>

| Cost |
|---:|
| 5 |

[^unused]: A secret footnote.
";

/// Each file's text by its name.
fn publish(world: &World) -> BTreeMap<String, String> {
    world.cleo(&["publish", "site"]).succeeds();
    let entries = fs::read_dir(world.root.join("site")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let with_text = |name: String| {
        (
            name.clone(),
            String::from_utf8_lossy(&fs::read(world.root.join("site").join(name)).unwrap())
                .into_owned(),
        )
    };
    names.map(with_text).collect()
}

fn with_log(count: u32) -> World {
    let world = World::before_init();
    for number in 1..=count {
        let text = format!(
            "---\nstatus: accepted\n---\n# Choice {number}\n\nAs in [the first](0001-choice.md).\n\n\
             ![A sketch](https://example.com/sketch.png)\n"
        );
        world.write(&format!("docs/adr/{number:04}-choice.md"), text);
    }
    world.founded()
}

fn values<'a>(page: &'a str, attribute: &str) -> Vec<&'a str> {
    let pieces: Vec<_> = page.split(&format!(" {attribute}=\"")).skip(1).collect();
    let value = |piece: &'a str| piece.split('"').next().unwrap();
    pieces.into_iter().map(value).collect()
}

#[test]
fn every_link_is_a_file_beside_the_page_and_every_decision_is_listed() {
    let site = publish(&with_log(120));

    for (name, page) in site.iter().filter(|(name, _)| name.ends_with(".html")) {
        let mut links = values(page, "href");
        links.retain(|link| !link.starts_with('#') && *link != "https://example.com/sketch.png");
        for link in links.into_iter().chain(values(page, "src")) {
            assert!(site.contains_key(link), "{name} points to {link}");
        }
    }
    for list in ["index", "graph", "search-index"] {
        let pages = site.iter().filter(|(name, _)| name.starts_with(list));
        let pages: String = pages.map(|(_, page)| page.as_str()).collect();
        for number in 1..=120 {
            let file = format!("ADR-{number:03}.html");
            assert!(pages.contains(&file), "{list} lacks {file}");
        }
    }
    assert!(site["ADR-002.html"].contains("href=\"ADR-001.html\""));
}

#[test]
fn only_the_decision_log_is_published() {
    let world = World::new();
    let built = world.built();
    world.supersede(&built.decision);
    let site = publish(&world);

    assert!(site["graph.html"].contains("ADR-001 is superseded by ADR-002."));
    assert!(site["ADR-001.html"].contains("We keep one file."));
    let ending = world.propose_in(
        &world.epic(),
        json!({"title": "Third", "supersedes": "ADR-002"}),
    );
    world.accept(&ending);
    let site = publish(&world);
    assert!(site["ADR-002.html"].contains("supersede, signed by tester on 2"));
    assert_eq!(site["ADR-002.html"].matches("accept, signed").count(), 1);
    let root = world.root.to_str().unwrap();
    let private = [
        "T001",
        "T002",
        "SPEC-001",
        "Schema",
        "postgres",
        "Files are fast",
        "Which store?",
        root,
    ];
    for (name, text) in &site {
        for word in private {
            assert!(!text.contains(word), "{name} holds {word}");
        }
    }
    assert_eq!(site, publish(&world));
}

#[test]
fn users_text_stays_text_in_pages_and_in_the_index() {
    let world = World::new();
    let title = "</script><script>alert(1)</script>\"];alert(2);//";
    let content = format!("{ADR_TEXT}\n`{title}`\n\n{title}\n");
    world.propose_in(&world.epic(), json!({"title": title, "content": content}));
    let site = publish(&world);

    for (name, text) in &site {
        assert!(!text.contains("<script>alert"), "{name}");
    }
    let index = site["search-index.js"].strip_prefix("window.cleoDecisions = ");
    let index = index.unwrap().trim_end().strip_suffix(';').unwrap();
    let index: serde_json::Value = serde_json::from_str(index).unwrap();
    assert_eq!(index[0]["title"], title);
}

#[test]
fn a_folder_that_is_no_publication_is_left_alone() {
    let world = with_log(1);
    world.write("site/index.html", "Mine");
    for folder in ["site", "docs", "."] {
        let refused = world.cleo(&["publish", folder]).exits(3);
        refused.says("not an earlier publication");
    }
    world.cleo(&["publish", "site/index.html"]).exits(3);
    assert_eq!(world.read("site/index.html"), "Mine");
    assert_eq!(fs::read_dir(world.root.join("site")).unwrap().count(), 1);

    world.cleo(&["publish", "new", "--dry-run"]).succeeds();
    assert!(!world.root.join("new").exists());
}

#[test]
fn publishing_again_replaces_only_what_cleo_wrote() {
    let world = with_log(1);
    let list = publish(&world)[".cleo-publication"].clone();
    world.write("site/CNAME", "example.com");
    world.write("site/ADR-009.html", "Of an earlier log");
    world.write("outside.txt", "Mine");
    let list = list + "ADR-009.html\n../outside.txt\n";
    world.write("site/.cleo-publication", list.replace('\n', "\r\n"));

    let site = publish(&world);
    assert!(!site.contains_key("ADR-009.html"));
    assert_eq!(site["CNAME"], "example.com");
    assert_eq!(world.read("outside.txt"), "Mine");

    let next = world.propose("Another");
    world.write(&format!("site/{next}.html"), "Mine");
    world.cleo(&["publish", "site"]).exits(3).says("in the way");
    assert_eq!(world.read(&format!("site/{next}.html")), "Mine");
}

#[test]
fn the_site_and_its_search_work_from_the_disk_in_a_browser() {
    let world = World::new();
    world.supersede(&world.accepted("Café <img src=x onerror=alert(1)>"));
    world.write("docs/decisions/0003-rich.md", RICH);
    world.write("docs/decisions/a plan.svg", SVG);
    world.write(
        "docs/decisions/0004-part.md",
        "# Part\n\nStatus: Partly superseded\n\nText.\n",
    );
    publish(&world);
    browse(&world, "published");
}

#[test]
fn a_page_has_what_github_shows_and_nothing_that_it_hides() {
    let world = with_log(1);
    world.git(&[
        "remote",
        "add",
        "origin",
        "https://me:hunter2@github.com/team/shop.git",
    ]);
    for (file, content) in [
        ("docs/adr/0002-rich.md", RICH),
        ("docs/adr/a plan.svg", SVG),
        ("docs/adr/photo.png", "a photo"),
        ("docs/adr/ignored.png", "a secret photo"),
        ("../outside.png", "a secret photo"),
        (".gitignore", "ignored.png"),
        ("src/main.rs", ""),
    ] {
        world.write(file, content);
    }
    let mut site = publish(&world);

    let page = site["ADR-002.html"].clone();
    for shown in [
        "<h2 id=\"first-part\">",
        "href=\"#first-part\"",
        "<kbd>Esc</kbd>",
        "href=\"#fn:why\"",
        "It closes the dialog.</p>\n</div>\n</div></article>",
        "href=\"http://www.example.org\"",
        "<td align=\"right\">",
        "<img alt=\"code\">",
        "href=\"https://example.com/page\"",
        "markdown-alert-warning",
        "src=\"data:image/svg+xml;base64,",
        "href=\"https://github.com/team/shop/blob/HEAD/src/main.rs#L3\"",
        "<summary>More</summary>",
    ] {
        assert!(page.contains(shown), "{shown} is not in {page}");
    }
    assert!(!page.contains("ADR-001.html") && !page.contains("far.png"));
    assert!(!page.contains("badge.svg"));
    let photo = values(&page, "src")
        .into_iter()
        .find(|it| it.ends_with(".png"));
    assert_eq!(site[photo.unwrap()], "a photo");
    assert!(site["mermaid.min.js"].contains("Permission is hereby granted"));

    site.retain(|name, _| !name.ends_with(".min.js"));
    for (name, text) in &site {
        assert!(
            !text.contains("secret") && !text.contains("hunter2"),
            "{name}"
        );
    }
}

#[test]
fn the_site_follows_the_files_and_keeps_their_words_for_a_status() {
    let world = with_log(2);
    assert!(!publish(&world).contains_key("mermaid.min.js"));
    world.edit("docs/adr/0001-choice.md", "accepted", "Partly superseded");
    world.write("docs/adr/0003-choice.md", "# Undecided\n\nNo word on it.\n");
    world.write(
        "docs/adr/0004-choice.md",
        "# Later\n\nStatus: Parked <!-- secret -->\n",
    );
    fs::remove_file(world.root.join("docs/adr/0002-choice.md")).unwrap();

    let site = publish(&world);
    assert!(site["ADR-001.html"].contains("Partly superseded"));
    assert!(site["ADR-003.html"].contains("no status"));
    assert!(site["index.html"].contains(">parked<") && !site["index.html"].contains("secret"));
    assert!(!site.contains_key("ADR-002.html"));
    for list in ["index.html", "graph.html"] {
        assert!(
            !site[list].contains("accepted") && !site[list].contains(">proposed<"),
            "{list}"
        );
    }
}

#[test]
fn what_git_ignores_or_cleo_cannot_read_is_left_out_with_a_word() {
    let world = with_log(1);
    let private = "# Private\n\nStatus: superseded by ADR-0003\n\nA secret plan.\n";
    world.write("docs/adr/0002-private.md", private);
    world.write(
        "docs/adr/0003-open.md",
        "# Open\n\nStatus: accepted\n\nSupersedes ADR-0002\n\n![Kept](kept.png)\n",
    );
    world.write("docs/adr/0004-broken.md", "# Broken\n\0");
    world.write("docs/adr/kept.png", "a tracked photo");
    world.write(".gitignore", "*private*\n*.png\n");
    world.git(&["add", "--force", "docs/adr/kept.png"]);

    let said = world.cleo(&["publish", "site"]).succeeds();
    said.says("0002-private.md is not published: git ignores it")
        .says("0004-broken.md is not published");
    let site = publish(&world);
    assert!(site.values().all(|text| !text.contains("secret")));
    assert!(site.values().any(|text| text == "a tracked photo"));
}

#[test]
fn a_decision_that_nobody_ratified_is_marked_in_every_clone() {
    let world = World::before_init().with_sqlite();
    for name in ["0001-kept", "0002-slipped-in"] {
        world.write(
            &format!("docs/adr/{name}.md"),
            "# Choice\n\nStatus: accepted\n",
        );
    }
    world.cleo(&["init"]).succeeds();
    let ratify = world.cleo(&["adr", "ratify", "ADR-001"]);
    ratify.typing("ADR-001").succeeds();
    world.commit();
    let clone = world.clone_as("clone");
    clone.cleo(&["init"]).succeeds();

    for world in [world, clone] {
        world.cleo(&["publish", "site"]).succeeds();
        for page in ["site/index.html", "site/search.html"] {
            assert_eq!(world.read(page).matches("not ratified").count(), 1);
        }
    }
}
