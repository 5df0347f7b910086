use cleo_formats::adr::{file_name, slug};

#[test]
fn a_new_name_follows_the_habit_of_the_log() {
    for (existing, expected) in [
        ("README.md", "0007-use-sqlite.md"),
        (
            "docs/001-a.md docs/002-b.md docs/0003-c.md",
            "007-use-sqlite.md",
        ),
        ("ADR001-a.md", "ADR007-use-sqlite.md"),
        ("ADR-001-a.md template.md", "ADR-007-use-sqlite.md"),
        ("9_a.md 10_b.md 11_c.md", "7_use-sqlite.md"),
        ("20230531-a.md", "20240101-use-sqlite.md"),
        ("2023-05-31-a.md", "2024-01-01-use-sqlite.md"),
    ] {
        let existing: Vec<_> = existing.split(' ').map(String::from).collect();
        assert_eq!(
            file_name(&existing, 7, "2024-01-01", "Use SQLite"),
            expected
        );
    }
}

#[test]
fn a_slug_keeps_any_script_and_is_short_but_never_empty() {
    assert_eq!(slug("Don't use ../C++!"), "dont-use-c");
    assert_eq!(slug("Größe 数据库 हिन्दी"), "größe-数据库-हिन्दी");
    assert_eq!(slug("?!"), "decision");
    assert!(slug(&"数".repeat(100)).len() <= 60);
}
