//! The registry, the search of all projects, and knowledge that moves between them.

use std::fs;

use serde_json::{Value, json};

use crate::world::{Ran, World, each};

pub fn registered(world: World, name: &str) -> World {
    world.cleo(&["nexus", "register", name]).succeeds();
    world
}

/// Another registered project, with the same home.
pub fn beside(world: &World, name: &str) -> World {
    let other = world.at(world.outside(name));
    fs::create_dir(&other.root).unwrap();
    other.git(&["init", "--quiet", "--initial-branch", "main"]);
    registered(other.founded(), name)
}

fn nowhere(world: &World) -> World {
    let place = world.at(world.outside("nowhere"));
    fs::create_dir(&place.root).unwrap();
    place
}

fn learn(world: &World, insight: &str) {
    let params = json!({"insight": insight, "source": "An outage", "confidence": 0.9});
    world.ok("memory.learning.store", params);
}

fn find(world: &World, query: &str) -> Value {
    world.ok("nexus.find", json!({"query": query}))
}

#[test]
fn the_registry_and_the_search_work_outside_any_project() {
    let api = registered(World::new(), "API");
    let (shop, nowhere) = (beside(&api, "shop"), nowhere(&api));
    api.add(json!({"title": "Tune the pool"}));
    learn(&shop, "The connection pool leaks under load");

    let found = find(&nowhere, "connection pool");
    assert_eq!(each(&found, "reference"), ["shop:L001", "api:T001"]);
    let second = json!({"query": "connection pool", "limit": 1, "offset": 1});
    assert_eq!(each(&nowhere.ok("nexus.find", second), "project"), ["api"]);

    shop.cleo(&["nexus", "register", "api"]).exits(22);
    shop.cleo(&["nexus", "register", "a:b"]).exits(2);
    nowhere
        .cleo(&["nexus", "remove", "shop", "--dry-run"])
        .succeeds();
    nowhere.cleo(&["nexus", "remove", "shop"]).succeeds();
    nowhere.cleo(&["nexus", "remove", "shop"]).exits(71);
    assert_eq!(
        each(&nowhere.ok("nexus.registry", json!({})), "name"),
        ["api"]
    );
}

#[test]
fn projects_that_register_at_once_are_all_listed() {
    let world = World::on_sqlite();
    let projects = ["a", "b", "c", "d", "e", "f"].map(|name| (name, beside(&world, name)));
    fs::remove_file(world.outside("home/.cleo/nexus.db")).unwrap();

    let runs = projects.map(|(name, project)| project.cleo(&["nexus", "register", name]).spawn());
    for ran in runs.map(Ran::of) {
        assert_eq!(ran.code, 0, "{ran:?}");
    }
    assert_eq!(world.ok("nexus.registry", json!({}))["total"], 6);
}

#[test]
fn a_project_that_cannot_be_read_is_a_named_warning_and_is_left_as_it_is() {
    let good = registered(World::on_sqlite(), "good");
    good.add(json!({"title": "Rotate the keys"}));
    let [moved, locked, older, newer] =
        ["moved", "locked", "older", "newer"].map(|name| beside(&good, name));
    fs::rename(&moved.root, good.outside("gone")).unwrap();
    crate::store::downgrade(&older, 2);
    newer.sql("UPDATE schema_meta SET value = '999' WHERE key = 'schema_version'");
    let lock = rusqlite::Connection::open(locked.root.join(".cleo/cleo.db")).unwrap();
    lock.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        .unwrap();

    let before = fs::read(older.root.join(".cleo/cleo.db")).unwrap();
    good.cleo(&["nexus", "find", "keys"])
        .succeeds()
        .says("good:T001")
        .says("moved cannot be read: it is no longer in")
        .says("locked cannot be read: its store is locked")
        .says("older cannot be read: its store is of an older format")
        .says("newer cannot be read");
    assert_eq!(fs::read(older.root.join(".cleo/cleo.db")).unwrap(), before);
    assert_eq!(
        older.sql("SELECT value FROM schema_meta WHERE key = 'schema_version'"),
        ["2"]
    );
}

#[test]
fn a_store_that_came_with_a_checkout_is_not_read_from_another_project() {
    let here = registered(World::on_sqlite(), "here");
    let there = beside(&here, "there");
    there.add(json!({"title": "Rotate the keys"}));
    there.git(&["add", "--force", ".cleo/cleo.db", ".cleo/cleo.db-wal"]);
    for name in ["cleo.db", "cleo.db-wal"] {
        fs::rename(there.root.join(".cleo").join(name), there.outside(name)).unwrap();
    }
    there.git(&["checkout", "--", ".cleo"]);

    here.cleo(&["nexus", "find", "keys"])
        .run()
        .says("there cannot be read: git tracks .cleo/cleo.db")
        .never_says("there:T001");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_registry_holds_no_password() {
    let mut world = World::new();
    let url = world.server.take().unwrap();
    let known = url.parse::<tokio_postgres::Config>().unwrap();
    let password = String::from_utf8_lossy(known.get_password().unwrap_or(b"hunter2")).into_owned();
    let separator = if url.contains('?') { '&' } else { '?' };
    world.server = Some(format!("{url}{separator}password={password}"));
    let world = registered(world, "api");
    world.add(json!({"title": "Rotate the keys"}));

    let registry = fs::read(world.outside("home/.cleo/nexus.db")).unwrap();
    let registry = String::from_utf8_lossy(&registry);
    assert!(!registry.contains("password=") && !registry.contains(&format!(":{password}@")));
    assert_eq!(each(&find(&world, "keys"), "reference"), ["api:T001"]);
}

#[test]
fn an_adr_arrives_as_a_proposal_with_its_origin_and_only_once() {
    let platform = registered(World::new(), "platform");
    let shop = beside(&platform, "shop");
    platform.accepted("Keep one file");
    learn(&platform, "Backups need a drill");

    let transfer = ["nexus", "transfer", "ADR-001", "L001", "--from", "platform"];
    shop.cleo(&transfer).succeeds().says("2 records");
    shop.cleo(&transfer).succeeds().says("0 records");
    shop.cleo(&["adr", "sync"]).succeeds().never_says("warning");

    let decision = shop.decision("ADR-001");
    assert_eq!(
        (&decision["status"], &decision["approval"]),
        (&json!("proposed"), &Value::Null)
    );
    let text = shop.read(&shop.file_of("ADR-001"));
    assert!(
        text.contains("from platform:ADR-001") && !text.contains("SIGNATURE"),
        "{text}"
    );
    shop.cleo(&["show", "L001"])
        .succeeds()
        .says("from platform:L001");

    assert_eq!(shop.accept("ADR-001")["status"], "accepted");
    shop.verifies();
}

#[test]
fn only_a_writable_project_takes_a_transfer_from_elsewhere() {
    let platform = registered(World::new(), "platform");
    let shop = beside(&platform, "shop");
    learn(&platform, "Backups need a drill");

    let push = ["nexus", "transfer", "--kind", "learning", "--to", "shop"];
    platform.cleo(&push).exits(72);
    let opening =
        json!({"action": "register", "name": "shop", "path": shop.root, "writable": true});
    platform.call("nexus.registry", opening).exits(72);

    shop.cleo(&["nexus", "register", "shop", "--writable"])
        .succeeds();
    platform
        .cleo(&[&push[..], &["--dry-run"]].concat())
        .succeeds();
    shop.cleo(&["show", "L001"]).exits(4);
    platform.cleo(&push).succeeds();
    shop.cleo(&["show", "L001"]).succeeds();
}

#[test]
fn a_bundle_comes_in_whole_or_not_at_all_and_cannot_claim_an_approval() {
    let platform = World::new();
    let shop = beside(&platform, "shop");
    platform.accepted("Keep one file");
    learn(&platform, "Backups need a drill");
    platform.write("notes.txt", "Mine");
    platform.cleo(&["nexus", "export", "notes.txt"]).exits(3);
    platform.cleo(&["nexus", "export", "all.jsonl"]).succeeds();

    let bundle = platform
        .read("all.jsonl")
        .replace("\"title\"", "\"status\":\"accepted\",\"title\"");
    shop.write("in.jsonl", format!("{bundle}{{}}\n"));
    shop.cleo(&["nexus", "import", "in.jsonl"])
        .exits(2)
        .says("in.jsonl:3");
    shop.write(
        "in.jsonl",
        format!("\u{feff}{}\r\n", bundle.replace('\n', "\r\n")),
    );
    assert_eq!(
        shop.ok("nexus.import", json!({"path": "in.jsonl"}))["added"],
        2
    );
    assert_eq!(shop.decision("ADR-001")["status"], "proposed");
}

#[test]
fn the_library_adds_up_what_projects_saw_and_hands_it_on() {
    let api = registered(World::new(), "api");
    let (shop, new) = (beside(&api, "shop"), beside(&api, "new"));
    for (world, text) in [
        (&api, "Migrations lock the table"),
        (&shop, "migrations lock the table."),
    ] {
        let pattern = json!({"type": "blocker", "pattern": text, "context": "Deploys"});
        world.ok("memory.pattern.store", pattern);
        world
            .cleo(&["nexus", "patterns", "export", "P001"])
            .succeeds();
    }
    let library = || {
        new.cleo(&["nexus", "patterns", "list", "--json"])
            .succeeds()
            .result()
    };
    let id = each(&library(), "id").remove(0);
    new.cleo(&["nexus", "patterns", "import", &id]).succeeds();
    new.cleo(&["show", "P001"]).succeeds().says("from api:P001");

    new.cleo(&["nexus", "patterns", "export", "P001"])
        .succeeds();
    assert_eq!(
        library()["items"][0]["origins"],
        json!(["api:P001", "shop:P001"])
    );
    assert_eq!(each(&library(), "frequency"), ["2"]);
}

#[test]
fn insights_similarity_and_load_cite_the_records_behind_them() {
    let api = registered(World::new(), "api");
    let (shop, docs) = (beside(&api, "shop"), beside(&api, "docs"));
    for (world, label, reason, decision) in [
        (
            &api,
            "payments",
            "The staging database is down",
            "Use PostgreSQL for orders",
        ),
        (
            &shop,
            "payments",
            "Staging database down again",
            "Use MySQL for orders",
        ),
        (
            &docs,
            "prose",
            "Waiting for the translator",
            "Write in British English",
        ),
    ] {
        world.add(json!({"title": "Work", "labels": [label]}));
        world
            .cleo(&["block", "T001", "--reason", reason])
            .succeeds();
        world.cleo(&["unblock", "T001"]).succeeds();
        world.cleo(&["claim", "T001"]).by("claude").succeeds();
        world.accepted(decision);
    }

    let insights = api.ok("nexus.insights", json!({}));
    assert_eq!(
        each(&insights["blockers"], "projects"),
        [r#"["api","shop"]"#]
    );
    assert_eq!(insights["conflicts"]["total"], 1);
    assert_eq!(
        insights["conflicts"]["items"][0]["second"]["text"],
        "Use MySQL for orders"
    );

    let alike = api.ok("nexus.similarity", json!({"project": "shop"}));
    assert_eq!(each(&alike, "other"), ["api"]);
    assert_eq!(
        each(&alike["items"][0]["grounds"], "shared"),
        [r#"["payments"]"#, r#"["orders"]"#]
    );

    let agents = api.ok("nexus.agents", json!({}));
    assert_eq!(
        agents["items"][0]["tasks"],
        json!(["api:T001", "docs:T001", "shop:T001"])
    );
}

#[test]
fn a_private_memory_reaches_no_other_project() {
    let here = registered(World::on_sqlite(), "here");
    let there = beside(&here, "there");
    there
        .cleo(&["remember", "Zebra crossing", "--private"])
        .succeeds();
    there.cleo(&["remember", "Zebra stripes"]).succeeds();

    let found = here.cleo(&["nexus", "find", "zebra"]).succeeds();
    found.says("stripes").never_says("crossing");
    let export = ["nexus", "export", "out.jsonl", "--ids", "L001"];
    there.cleo(&export).exits(6).says("L001 is private");
}
