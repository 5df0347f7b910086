//! The review desk over plain HTTP: who gets in, and what a request can change.

use serde_json::{Value, json};

use crate::world::{ADR_TEXT, Desk, World};

impl World {
    fn journal_length(&self) -> Value {
        self.ok("admin.audit.list", json!({"limit": 0}))["total"].take()
    }

    /// A governed task that changed `old.txt`, added `new.txt`, and waits for a person.
    pub fn verified_work(&self) -> String {
        self.write("old.txt", "first\nsecond\n");
        self.commit();
        let checks = json!([{"name": "tests", "command": "echo $((6 * 7)) tests passed"}]);
        let task = self.governed_in_hand(checks);
        self.write("old.txt", "first\nchanged\n");
        self.write("new.txt", "<b>fresh</b>\n");
        self.cleo(&["verify", &task]).by("worker").exits(65);
        task
    }
}

fn with_proposal() -> (World, String) {
    let world = World::new();
    let page = format!("/decisions/{}", world.propose("Keep one file"));
    (world, page)
}

#[test]
fn the_token_becomes_a_strict_cookie_under_a_strict_policy() {
    let world = World::new();
    let desk = world.desk();
    let path = desk.url.strip_prefix(&format!("http://{}", desk.host));
    assert!(desk.host.starts_with("127.0.0.1:"));

    let first = desk.send_exactly(
        &format!("GET {}", path.unwrap()),
        &[("Host", &desk.host)],
        "",
    );
    let first = first.is(200).says("Nothing waits for you");
    assert!(
        first
            .header("set-cookie")
            .ends_with("HttpOnly; SameSite=Strict")
    );
    // Another server on this host gets the cookie only for a path that it cannot know.
    let scope = format!("; Path={}/;", desk.root);
    assert!(desk.root.len() > 32 && first.header("set-cookie").contains(&scope));
    for guess in ["/", "/head", &format!("/{}/", "0".repeat(32))] {
        let headers = [("Host", &*desk.host), ("Cookie", &desk.cookie)];
        let refused = desk.send_exactly(&format!("GET {guess}"), &headers, "");
        refused.is(403).never_says(&desk.root);
    }
    let policy = first.header("content-security-policy");
    assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
    assert!(!policy.contains("unsafe"));
    assert_ne!(
        world.desk().url.split('=').next_back(),
        desk.url.split('=').next_back()
    );
}

#[test]
fn a_request_without_the_token_or_from_elsewhere_does_nothing() {
    let (world, page) = with_proposal();
    let desk = world.desk();
    let form = desk.page(&page).form();
    let before = world.journal_length();

    let own_origin = format!("http://{}", desk.host);
    let (host, cookie) = (("Host", &*desk.host), ("Cookie", &*desk.cookie));
    let origin = ("Origin", &*own_origin);
    let wrong_cookie = format!("{}0", desk.cookie);
    let foreign_host = desk.host.replace("127.0.0.1", "shop.example");
    let foreign_origin = format!("http://{foreign_host}");
    let refused: [&[(&str, &str)]; 7] = [
        &[host, origin],
        &[host, origin, ("Cookie", &wrong_cookie)],
        &[cookie, origin],
        &[cookie, ("Host", &foreign_host), ("Origin", &foreign_origin)],
        &[host, cookie, ("Origin", &foreign_origin)],
        &[host, cookie, ("Origin", "http://127.0.0.1:1")],
        &[host, cookie, ("Origin", "null")],
    ];
    for headers in refused {
        desk.send("POST /act", headers, &form).is(403);
        for path in [&*page, "/head", "/assets/desk.js"] {
            let answer = desk.send(&format!("GET {path}"), headers, "");
            answer.is(403).never_says("Keep one file");
        }
    }
    desk.send("POST /act", &[host, cookie], &form).is(403);
    desk.send("GET /?token=0", &[host], "").is(403);
    desk.get(&format!("/act?{form}")).is(405);
    assert_eq!(world.journal_length(), before);

    desk.post("/act", &form).is(200);
    let approval = &world.decision("ADR-001")["approval"];
    assert_eq!(
        *approval,
        json!({"level": "confirmed", "channel": "desk", "by": "person"})
    );
    world.verifies();
}

#[test]
fn an_oversized_request_does_nothing() {
    let (world, page) = with_proposal();
    let desk = world.desk();
    let form = desk.page(&page).form();
    desk.post("/act", &format!("{form}&more={}", "x".repeat(1 << 20)))
        .is(413);
    desk.get(&format!("/?more={}", "x".repeat(40_000))).is(414);
    assert_eq!(world.decision("ADR-001")["status"], "proposed");
}

#[test]
fn a_desk_that_no_person_started_is_read_only_even_with_a_key() {
    let (world, page) = with_proposal();
    let form = world.desk().page(&page).form();
    let before = world.journal_length();

    let web = || world.cleo(&["web"]).signed();
    let desks = [
        Desk::of(web().spawn(), None),
        web().by("worker").serving_at_terminal(),
        web().env("CLAUDECODE", "1").serving_at_terminal(),
        world.cleo(&["web", "--dry-run"]).serving_at_terminal(),
    ];
    for desk in desks {
        let shown = desk.page(&page).says("read-only");
        shown
            .says("cleo adr accept ADR-001")
            .never_says("method=\"post\"");
        desk.post("/act", &form).objects("read-only");
        desk.post("/dismiss", "id=ADR-001").is(403);
    }
    assert_eq!(world.journal_length(), before);
}

#[test]
fn under_the_signed_policy_a_click_signs_or_counts_for_nothing() {
    let (world, page) = with_proposal();
    world.set_policy("approval", "signed");
    let with_key = world.cleo(&["web"]).signed().serving_at_terminal();
    let form = with_key.page(&page).form();

    let without_key = world.desk();
    let shown = without_key.page(&page).never_says("/act");
    shown.says("cleo adr accept ADR-001 --key KEY_FILE");
    without_key.post("/act", &form).objects("signature");
    let stranger = world.cleo(&["web", "--key", &world.key("stranger")]);
    let refused = stranger.serving_at_terminal().post("/act", &form);
    refused.objects("not a listed approver");
    assert_eq!(world.decision("ADR-001")["status"], "proposed");

    with_key.post("/act", &form).is(200);
    let approval = &world.decision("ADR-001")["approval"];
    assert_eq!(
        *approval,
        json!({"level": "signed", "channel": "signature", "by": "tester"})
    );
}

#[test]
fn an_approval_is_bound_to_the_text_that_was_shown_and_looking_writes_nothing() {
    let (world, page) = with_proposal();
    let desk = world.desk();
    let form = desk.page(&page).form();
    let before = world.journal_length();

    world.edit(
        &world.file_of("ADR-001"),
        "We keep one file.",
        "We keep two files.",
    );
    desk.post("/act", &form).objects("has changed");
    desk.post("/act", "act=accept&id=ADR-001").is(409);
    let fresh = desk.page(&page).says("We keep two files.").form();
    let rejecting = desk.page("/confirm?act=reject&id=ADR-001&reason=No").form();
    desk.post("/act", &rejecting.replace("reason=No", "reason=Never"))
        .objects("has changed");
    assert_eq!(world.journal_length(), before);

    desk.post("/act", &fresh).is(200);
    let accepted = world.decision("ADR-001");
    assert_eq!(accepted["status"], "accepted");
    assert!(accepted["content"].as_str().unwrap().contains("two files"));
    let after = world.journal_length();
    desk.post("/act", &fresh).is(200).says("Done: ");
    assert_eq!(world.journal_length(), after);
}

#[test]
fn script_in_a_title_or_body_stays_text() {
    let world = World::new();
    let body = "<script>alert(1)</script>\n\n<img src=x onerror=alert(2)> <!-- unseen -->\n\n\
        [a](javascript:alert(3)) ![b](https://example.com/b.png\"onclick=\"alert(4))\n\n[//]: # (hidden)\n";
    let more =
        json!({"title": "<script>alert(0)</script>", "content": format!("{ADR_TEXT}\n{body}")});
    world.propose_in(&world.epic(), more);

    let desk = world.desk();
    for path in [
        "/",
        "/decisions",
        "/decisions/ADR-001",
        "/confirm?act=accept&id=1",
    ] {
        let page = desk.page(path).says("&lt;script&gt;alert(0)");
        let page = page.never_says("<script>").never_says("<img src=x");
        page.never_says("href=\"javascript").never_says("\"onclick");
    }
    let page = desk.page("/decisions/ADR-001");
    page.says("&lt;!-- unseen --&gt;").says("# (hidden)");
    desk.get("/decisions/%3Cscript%3E")
        .is(400)
        .never_says("<script>");
}

#[test]
fn a_text_that_is_nested_too_deeply_is_shown_as_it_was_typed() {
    let world = World::new();
    let content = format!("{ADR_TEXT}\n{} deep\n", ">".repeat(100));
    world.propose_in(&world.epic(), json!({"content": content}));
    let page = world.desk().page("/decisions/ADR-001");
    page.says("## Rationale").never_says("<blockquote>");
}

#[test]
fn a_proposal_shows_its_votes_evidence_conflicts_diff_and_stakes() {
    let world = World::new();
    let built = world.built();
    let rival = world.accepted("Keep two files");
    let content = ADR_TEXT.replace("We keep one file.", "We keep two files.");
    let more = json!({"title": "Keep two files", "content": content, "supersedes": built.decision});
    let proposal = world.propose_in(&world.epic(), more);

    let mut page = world.desk().page(&format!("/decisions/{proposal}"));
    for text in [
        "<h2 id=\"rationale\">Rationale</h2>",
        "Voting matrix",
        "90%",
        "Files are fast",
        &format!("contradict or repeat {rival}"),
        "<del>-We keep one file.</del><ins>+We keep two files.</ins>",
        "4 items, until you reconcile",
        "Queries",
    ] {
        page = page.says(text);
    }
}

#[test]
fn rejecting_deprecating_and_ratifying_go_through_a_last_look() {
    let world = World::new();
    let (proposal, built) = (world.propose("Use a server"), world.built());
    world.write(
        "docs/old/0009-tabs.md",
        "# Use tabs\n\nStatus: accepted\n\nTabs it is.\n",
    );
    world.ok("admin.adr.sync", json!({"dir": "docs/old"}));
    let desk = world.desk();
    let confirm = |query: String| {
        let form = desk.page(&format!("/confirm?{query}")).form();
        desk.post("/act", &form).is(200)
    };

    desk.get(&format!("/confirm?act=reject&id={proposal}"))
        .is(400)
        .says("reason");
    confirm(format!("act=reject&id={proposal}&reason=Too+%22heavy%22"));
    assert_eq!(world.decision(&proposal)["reason"], "Too \"heavy\"");

    let ended = &built.decision;
    confirm(format!("act=deprecate&id={ended}&reason=Gone")).says(&format!("/reconcile/{ended}"));
    confirm(format!(
        "act=reconcile&id={ended}&item-{}=keep&rest=drop",
        built.epic
    ));
    assert_eq!(world.task(&built.tasks[0])["status"], "cancelled");
    assert_ne!(world.task(&built.epic)["status"], "cancelled");

    confirm("act=ratify&id=all".into()).says("Nothing waits for you");
    world.verifies();
}

#[test]
fn work_is_approved_on_its_checks_and_its_change_unless_they_are_stale() {
    let world = World::new();
    let task = world.verified_work();
    let (desk, path) = (world.desk(), format!("/approve/{task}"));
    desk.page("/").says(&path).never_says("stale");
    let page = desk.page(&path).says("42 tests passed");
    let page = page.says("<del>-second</del><ins>+changed</ins>");
    let form = page.says("<ins>+&lt;b&gt;fresh").form();

    world.write("new.txt", "unchecked\n");
    let before = world.journal_length();
    desk.page("/").says("stale evidence");
    let stale = desk.page(&path).says("is stale");
    stale.never_says("/act").never_says("unchecked");
    assert_eq!(world.journal_length(), before);
    desk.post("/act", &form).objects("is stale");

    world.cleo(&["verify", &task]).by("worker").exits(65);
    desk.post("/act", &form).objects("has changed");
    desk.post("/act", &desk.page(&path).says("unchecked").form())
        .is(200);
    assert_eq!(world.task(&task)["status"], "done");
}

#[test]
fn the_diff_of_a_task_is_bounded_and_follows_it_onto_its_branch() {
    let world = World::new();
    world.write("gone.txt", "bye\n");
    world.commit();
    world.git(&["switch", "--quiet", "--create", "work"]);
    let task = world.governed_in_hand(json!([{"name": "tests", "command": "true"}]));
    std::fs::remove_file(world.root.join("gone.txt")).unwrap();
    world.write("image.bin", [0, 159, 146, 150]);
    world.write("long.txt", "a line\n".repeat(20_000));
    world.cleo(&["verify", &task]).by("worker").exits(65);

    let diff = || world.ok("tasks.evidence.diff", json!({"taskId": task}));
    let on_disk = diff();
    let field = |file: usize, name: &str| on_disk["items"][file][name].as_str().unwrap();
    assert!(field(0, "diff").contains("-bye") && field(0, "remark") == "deleted");
    assert!(field(1, "remark").contains("no text"));
    assert!(field(2, "diff").len() <= 64 << 10 && field(2, "remark").contains("cut short"));

    world.commit();
    world.git(&["switch", "--quiet", "main"]);
    assert_eq!(diff(), on_disk);
}

#[test]
fn a_request_that_needs_a_terminal_shows_its_command_and_can_be_dismissed() {
    let world = World::new();
    world
        .cleo(&["policy", "set", "approval", "signed"])
        .exits(65);
    let desk = world.desk();
    desk.page("/").says("cleo policy set approval signed");
    desk.post("/dismiss", "id=approval")
        .is(200)
        .says("Nothing waits for you");
}

#[test]
fn long_lists_are_paged() {
    let world = World::new();
    let built = world.built();
    let add = json!({"operation": "tasks.add", "params": {"title": "More", "parent": built.epic}});
    world
        .cleo(&["batch"])
        .input(format!("{add}\n").repeat(120))
        .succeeds();
    world.supersede(&built.decision);

    let (desk, path) = (world.desk(), format!("/reconcile/{}", built.decision));
    desk.page(&path).says("1–50 of 124").says("?offset=50");
    desk.page(&format!("{path}?offset=100"))
        .says("101–124 of 124")
        .never_says("rel=\"next\"");
}

#[test]
fn a_taken_port_or_a_missing_project_is_a_clear_error() {
    let world = World::new();
    let desk = world.desk();
    let port = desk.host.split(':').next_back().unwrap();
    world
        .cleo(&["web", "--port", port])
        .exits(1)
        .says("choose another with --port");
    desk.get("/nothing").is(404).says("no page");

    let outside = World::before_init().cleo(&["web"]).run();
    assert_ne!(outside.says("cleo init").code, 0);
}

#[test]
fn an_approver_sees_the_words_that_a_layout_would_hide() {
    let world = World::new();
    let hiding = [
        "[Read on](https://example.com 'in a title')",
        "```rust after the language",
        "| one | past the last column |",
        "[unused]: https://example.com/defined",
        "![for an image](plan.png)",
    ];
    let [title, fence, cell, definition, image] = hiding;
    let content = format!(
        "{ADR_TEXT}\n{title}\n\n{fence}\n```\n\n| Only |\n|---|\n{cell}\n\n{definition}\n\n{image}\n\n\
         1. Plain [words](https://example.com/x), <https://example.com/y> &amp; more[^note]\n\n\
         > [!NOTE]\n> - [x] Seen\n\n[^note]: Seen too.\n\n[^lost]: Nothing refers to this.\n"
    );
    world.propose_in(&world.epic(), json!({"content": content}));

    let page = world.desk().page("/confirm?act=accept&id=1");
    page.says(&format!("<samp>{}</samp>", hiding.join("\n")))
        .says("Nothing refers to this.");
}

#[test]
fn an_edit_of_a_task_overwrites_nothing_that_was_not_seen() {
    let world = World::new();
    let task = world.add(json!({"title": "Paint", "assignee": "sam", "labels": ["house"]}));
    let desk = world.desk();
    let page = desk.page("/tasks/T001");
    assert_eq!(page.body.matches("<dt>Assignee</dt>").count(), 1);
    let opened = page.hidden_fields_for("/edit/task");
    let save = |hidden: &str, title: &str, labels: &str| {
        let typed =
            format!("title={title}&description=&priority=medium&assignee=sam&labels={labels}");
        desk.post("/edit/task", &format!("{hidden}&{typed}"))
    };

    let meanwhile = json!({"taskId": task, "title": "Paint it red", "priority": "high"});
    world.ok("tasks.update", meanwhile);
    save(&opened, "Paint", "shed").says("Saved T001");
    let shown = world.task(&task);
    assert_eq!(
        json!([shown["title"], shown["priority"], shown["labels"]]),
        json!(["Paint it red", "high", ["shed"]])
    );

    save(&opened, "Paint+it+blue", "house")
        .objects("changed its title to")
        .says("value=\"Paint it blue\"")
        .says("value=\"shed\"");
    assert_eq!(world.task(&task)["title"], "Paint it red");
}

#[test]
fn a_corrected_memory_keeps_all_but_its_text() {
    let world = World::new();
    world.write("pool.rs", "const SIZE: u32 = 5;\n");
    let pattern = json!({"pattern": "The pool runs dry", "context": "load", "successRate": 0.5, "cites": "pool.rs:1"});
    let old = world.ok("memory.pattern.store", pattern);
    let desk = world.desk();
    let correct = |text: &str| {
        desk.post(
            "/edit/correct",
            &format!("id=P001&text={text}&from=/memory"),
        )
    };

    correct("The+pool+runs+dry").objects("says that already");
    correct("The+pool+is+too+small").says("P002 replaces P001");
    let new = world.ok("memory.show", json!({"memoryId": "P002"}));
    assert_eq!(new["pattern"], "The pool is too small");
    for kept in ["context", "successRate", "cites"] {
        assert!(!old[kept].is_null() && new[kept] == old[kept], "{kept}");
    }
}
