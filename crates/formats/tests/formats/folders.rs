use cleo_formats::adr::find_folders;

use crate::project;

#[test]
fn the_usual_folders_are_found_in_any_case_and_the_fullest_comes_first() {
    let root = project::with_files(&[
        (".cleo/adrs/ADR-001-a.md", ""),
        ("Docs/ADR/0001-a.md", ""),
        ("Docs/ADR/0002-b.md", ""),
        ("doc/architecture/overview.md", ""),
        ("doc/architecture/decisions/0001-a.md", ""),
        ("architecture/adr-001-a.md", ""),
        ("decisions/README.md", ""),
        ("src/adr/notes.md", ""),
    ]);
    assert_eq!(
        find_folders(root.path()),
        [
            "Docs/ADR",
            ".cleo/adrs",
            "architecture",
            "doc/architecture/decisions"
        ]
    );
}

#[test]
fn a_folder_that_a_tool_names_comes_first_even_when_empty() {
    for settings in [
        (".adr-dir", "notes/why\r\n"),
        ("adrs.toml", "adr_dir = \"notes/why\"\n"),
        (
            ".log4brains.yml",
            "project:\n  name: x\n  adrFolder: ./notes/why\n",
        ),
    ] {
        let root = project::with_files(&[settings, ("notes/why/.keep", ""), ("adr/0001-a.md", "")]);
        assert_eq!(find_folders(root.path()), ["notes/why", "adr"]);
    }
}

#[test]
fn settings_cannot_name_a_folder_outside_the_project() {
    let root = project::with_files(&[("project/.adr-dir", "../other"), ("other/0001-a.md", "")]);
    assert!(find_folders(&root.path().join("project")).is_empty());
}

#[test]
fn the_logs_of_components_and_tools_are_found_but_not_those_of_other_projects() {
    let root = project::with_files(&[
        ("docs/adr/0001-a.adoc", ""),
        (".archgate/adrs/ARCH-001-a.md", ""),
        ("till/.adr-dir", "why"),
        ("till/why/0001-a.md", ""),
        ("services/mail/docs/decisions/0001-a.rst", ""),
        ("DECISIONS.md", "## D1: One\n"),
        (".gitignore", "site/\n"),
        ("site/adr/0001-a.md", ""),
        ("vendor/x/adr/0001-a.md", ""),
        ("lib/.git", ""),
        ("lib/adr/0001-a.md", ""),
    ]);
    assert_eq!(
        find_folders(root.path()),
        [
            "docs/adr",
            ".archgate/adrs",
            "services/mail/docs/decisions",
            "till/why",
            "DECISIONS.md"
        ]
    );
}
