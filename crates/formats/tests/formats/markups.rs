//! AsciiDoc, reStructuredText and TOML front matter.

use cleo_formats::adr::{self, Markup, Source, SuccessorLink, parse, read_log, sections};
use cleo_model::decision::DecisionStatus::{Accepted, Proposed, Superseded};

use crate::own_form::note;
use crate::project;
use crate::properties::header;

/// A file's name, and what stands in it between the title and the Context.
#[rustfmt::skip]
const HEADS: &[(&str, &str)] = &[
    ("adoc", "= ADR-002 - Use bikes\n\n== Status\n\nAccepted\n\n"),
    ("adoc", "// A licence\n[[adr-2]]\n= 2. Use bikes\n:toc:\n:status: Accepted\n\n"),
    ("adoc", "= 2 Use bikes\n\nStatus:: Accepted\n\n"),
    ("adoc", "= Use bikes\n\n== Why\n\n  # A comment\n\n== Status\n\nAccepted\n\n"),
    ("adoc", "= Use bikes\n\n* *Status:* Accepted +\n* *Date:* 2024-03-09\n\n"),
    ("adoc", "= Use bikes\n\n[cols=\"1h,3\"]\n|===\n|Date\n|2024-03-09\n|Status\n|Accepted\n|===\n\n"),
    ("adoc", "= Use bikes\n\n|===\n|Date |Status\n\n|2024-03-09\n|Accepted\n|===\n\n"),
    ("adoc", "Use bikes\n=========\n\n////\nStatus: Rejected\n////\n\n----\nStatus: Rejected\n----\n\nStatus\n------\nAccepted\n\n"),
    ("adoc", "= Use bikes\n\n[comment]\nStatus: Rejected\n\n[source]\nStatus: Rejected\n\n== Status\nAccepted\n"),
    ("adoc", ":name: Use bikes\n= {name}\nAnn Baker\nv1, 2024-03-09\n:status: Accepted\n\n* Status: {status}\n\n"),
    ("adoc", "= Use bikes\n\nifdef::web[]\ninclude::a.adoc[]\nendif::[]\n\n[%header,format=csv]\n|===\nDate,Status\n2024-03-09,Accepted\n|===\n\n"),
    ("adoc", "---\nstatus: \"Accepted\"\n---\n= Use bikes\n\n"),
    ("rst", "---\nstatus: \"Accepted\"\n---\n\nUse bikes\n#########\n\n"),
    ("rst", "\\0002 Use bikes\n###############\n\nStatus\n******\n\n    Accepted\n\n"),
    ("rst", ".. _ADR-2:\n\n0002: Use bikes\n###############\n\nStatus\n******\n\n**Accepted**\n\n"),
    ("rst", "=========\nUse bikes\n=========\n\n:Date: 2024-03-09\n:Status: Accepted\n\n"),
    ("rst", "Use bikes\n#########\n\n.. Status: Rejected\n\nAs in::\n\n   Status: Rejected\n\nStatus\n******\nAccepted\n\n"),
    ("rst", "Use bikes\n#########\n\n.. list-table::\n   :widths: 1 3\n\n   * - Author\n     - Ann\n   * - Status\n     - Accepted\n\n"),
    ("md", "+++\ntitle = \"ADR-002: Use bikes\"\nstatus = \"Accepted\" # by all\n+++\n\n"),
    ("md", "+++\ntitle = 'Use bikes'\ndate = 2024-03-09\n[extra]\nstatus = \"Accepted\"\n+++\n\n"),
    ("md", "+++\ntitle = \"Use bikes\"\n+++\n\n**Status.** Accepted\n\n"),
];

pub fn samples() -> impl Iterator<Item = (String, String)> {
    HEADS.iter().map(|(extension, head)| {
        let rest = match *extension {
            "adoc" => "== Context\n\nNarrow streets.\n\n== Decision\n\nWe buy two.\n",
            "rst" => "Context\n*******\n\nNarrow streets.\n\nDecision\n********\n\nWe buy two.\n",
            _ => "## Context\n\nNarrow streets.\n\n## Decision\n\nWe buy two.\n",
        };
        (format!("0002-x.{extension}"), format!("{head}{rest}"))
    })
}

fn restated(file: &str, text: &str, successor: &str) -> String {
    let link = SuccessorLink {
        label: "ADR-007".into(),
        target: successor.into(),
    };
    let source = Source {
        file,
        ..Source::default()
    };
    let bytes = source.restate(text.as_bytes(), Superseded, &[link]);
    String::from_utf8(bytes.unwrap_or_else(|error| panic!("{text}: {error}"))).expect("text")
}

#[test]
fn every_markup_gives_the_same_record() {
    for (file, text) in samples() {
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
            let document = parse(&file, &text);
            assert_eq!(
                (&*document.title, document.status),
                ("Use bikes", Some(Accepted)),
                "{text}"
            );
            assert_eq!(
                sections(&document.body).decision.as_deref(),
                Some("We buy two."),
                "{text}"
            );
            assert_eq!(document.doubts, [""; 0], "{text}");
        }
    }
}

#[test]
fn a_change_of_status_touches_only_its_words_and_links_in_the_files_markup() {
    for (file, text) in samples() {
        let (successor, link) = match Markup::of(&file) {
            Some(Markup::AsciiDoc) => ("0007-y.adoc", "xref:0007-y.adoc[ADR-007]"),
            Some(Markup::Rst) => ("0007-y.rst", ":doc:`ADR-007 <0007-y>`"),
            _ => ("0007-y.md", "[ADR-007](0007-y.md)"),
        };
        let text = text.replace('\n', "\r\n");
        let changed = restated(&file, &text, successor);
        // Front matter is not in the file's markup.
        let in_markdown = format!("[ADR-007]({successor})");
        let link = if text.starts_with("---") {
            &in_markdown
        } else {
            link
        };
        let expected = text.replace("**Accepted**", &format!("**Superseded** by {link}"));
        assert_eq!(
            changed,
            expected.replace("Accepted", &format!("Superseded by {link}"))
        );
        assert_eq!(parse(&file, &changed).status, Some(Superseded));
    }
}

#[test]
fn a_missing_status_is_added_under_a_heading_like_the_others() {
    let rst = restated("1.rst", "One\n###\n\nContext\n*******\n\nText.\n", "7.md");
    assert_eq!(
        rst,
        "One\n###\n\nStatus\n******\n\nSuperseded by `ADR-007 <7.md>`__\n\nContext\n*******\n\nText.\n"
    );
    let adoc = restated("1.adoc", "= One\n\n== Context\n\nText.\n", "7.md");
    assert_eq!(
        adoc,
        "= One\n\n== Status\n\nSuperseded by link:7.md[ADR-007]\n\n== Context\n\nText.\n"
    );
}

#[test]
fn each_markups_links_lead_to_the_successor() {
    for (file, status) in [
        (
            "1-a.adoc",
            "== Status\n\nSuperseded by link:2-b.adoc[the next]",
        ),
        (
            "1-a.adoc",
            "== Status\n\nSuperseded by <<2-b.adoc#,the next>>",
        ),
        ("1-a.adoc", "WARNING: Superseded by xref:ROOT:2-b.adoc[]"),
        ("1-a.adoc", "== Status\n\nSuperseded by <<the-next>>"),
        ("1-a.rst", "Status\n------\n\nSuperseded by :ref:`the-next`"),
        ("1-a.rst", "Status\n------\n\nSuperseded by :doc:`2-b`"),
        ("1-a.rst", "Status\n------\n\nSuperseded by :ref:`ADR-2`"),
        (
            "1-a.rst",
            "Status\n------\n\nSuperseded by `the next`_\n\n.. _the next: 2-b.adoc",
        ),
    ] {
        let root = project::with_files(&[
            (file, status),
            ("2-b.adoc", "[[the-next]]\n= B"),
            ("3-c.rst", ""),
        ]);
        let log = read_log(root.path(), ".").unwrap();
        assert_eq!(log.records[0].superseded_by, [1], "{status}");
    }
}

#[test]
fn a_new_record_in_any_markup_reads_back_and_takes_approvals() {
    let body = "## Context\n\nSee [the map](https://example.com/a) and `x`.\n\n## Options\n\n- a\n- **b**\n\n### Code\n\n```sql\nSELECT 1;\n```\n\nEnd.";
    for file in ["7-x.adoc", "7-x.rst"] {
        assert!(Markup::of(file).unwrap().can_hold(body), "{file}");
        assert!(!Markup::of(file).unwrap().can_hold("| a |\n|---|\n| b |"));
        let proposal = adr::Header {
            status: Proposed,
            ..header()
        };
        let text = adr::render_as(file, &proposal, body).unwrap();
        assert!(!text.contains("## "), "{text}");

        let accepted = adr::Header {
            approvals: vec![note()],
            ..header()
        };
        let bytes = adr::update_header_in(file, text.as_bytes(), &accepted).unwrap();
        let read = parse(file, &String::from_utf8(bytes).unwrap());
        assert_eq!(
            (&*read.title, &*read.body, read.status),
            ("Use SQLite", body, Some(Accepted))
        );
        assert_eq!(read.own.unwrap().approvals, [note()]);
    }
    let names = ["001_a.adoc".to_owned(), "README.md".to_owned()];
    assert_eq!(adr::file_name(&names, 2, "", "B"), "002_b.adoc");
}

#[test]
fn broken_or_deep_toml_is_an_error_with_its_line() {
    for value in ["Use bikes".to_owned(), "[".repeat(20_000)] {
        let document = parse("", &format!("+++\nweight = 1\ntitle = {value}\n+++\n"));
        assert!(document.front_matter_error.unwrap().contains("line 3"));
    }
}

#[test]
fn a_record_in_another_form_is_named_and_keeps_its_number() {
    let root = project::with_files(&[
        ("adr/0001-a.md", ""),
        ("adr/0001-a.pdf", ""),
        ("adr/0002-b.org", ""),
        ("adr/0003-c.png", ""),
    ]);
    let skipped = read_log(root.path(), "adr").unwrap().skipped;
    let named: Vec<_> = skipped.iter().map(|it| (&*it.file, it.is_record)).collect();
    assert_eq!(named, [("adr/0002-b.org", true)]);
    assert_eq!(
        adr::numbers_in(root.path(), "adr").into_iter().max(),
        Some(2)
    );
}

#[test]
fn a_drawn_table_is_read_but_never_put_out_of_shape() {
    for table in [
        "+--------+----------+\n| Status | Accepted |\n+--------+----------+\n| Author | Ann      |\n+--------+----------+\n",
        "========  ======\nStatus    Author\n========  ======\nAccepted  Ann\n========  ======\n",
    ] {
        let text = format!("One\n###\n\n{table}");
        assert_eq!(parse("1.rst", &text).status, Some(Accepted));
        let source = Source {
            file: "1.rst",
            ..Source::default()
        };
        assert!(source.restate(text.as_bytes(), Superseded, &[]).is_err());
    }
}

#[test]
fn a_record_that_cannot_be_stored_is_named() {
    let root = project::with_files(&[("1-a.rst", "A\0"), ("2-b.rst", "B")]);
    let log = read_log(root.path(), ".").unwrap();
    assert_eq!(log.records.len(), 1);
    assert!(log.skipped[0].is_record && log.skipped[0].reason.contains("NUL"));
}

#[test]
fn asciidoc_keeps_its_words_and_loses_its_settings() {
    let asciidoc = "= One\n\n== Context\n\n.Streets\nSee https://example.com/a[the map^] and [.line-through]#vans#.\n\n\
        * [x] a\n** b\n\n. c\n\nTerm:: said\n\n[NOTE]\n====\nMind it.\n====\n\n\
        [source,sql]\n----\nSELECT 1;\n----\n\nimage::map.png[Map]\n\n> Quoted\n";
    let markdown = "## Context\n\n**Streets**\nSee [the map](https://example.com/a) and ~~vans~~.\n\n\
        * [x] a\n  * b\n\n1. c\n\n- Term: said\n\nMind it.\n\n\
        ~~~~sql\nSELECT 1;\n~~~~\n\n![](map.png)\n\n> Quoted";
    assert_eq!(parse("1.adoc", asciidoc).body, markdown);

    let unfinished_row = "= One\n\n|===\n|a |b\n|c\nMind it.\n|===\n";
    assert!(parse("1.adoc", unfinished_row).body.contains("Mind it."));
}

#[test]
fn a_record_may_be_a_numbered_folder_or_a_page_of_a_site() {
    let root = project::with_files(&[
        ("_adr/68/index.adoc", "= A"),
        ("_adr/069-b.html.md.erb", "# B"),
        ("_adr/0000-adr-template-de.md", "# Vorlage"),
        ("_adr/0/index.adoc", "= ADR template\n:status: Draft"),
        ("_adr/2024/01/README.md", "# January"),
    ]);
    assert_eq!(adr::find_folders(root.path()), ["_adr"]);
    let records = read_log(root.path(), "_adr").unwrap().records;
    assert_eq!(
        Vec::from_iter(records.iter().map(|it| it.number)),
        [Some(69), Some(68)]
    );
}

#[test]
fn a_status_attribute_and_a_status_line_must_agree_and_change_together() {
    let text = "= One\n:status: accepted\n\n* Status: accepted\n";
    let changed = text.replace("accepted", "superseded by link:7.md[ADR-007]");
    assert_eq!(restated("1.adoc", text, "7.md"), changed);
    let at_odds = parse("1.adoc", &text.replacen("accepted", "draft", 1));
    assert!(at_odds.status.is_none() && at_odds.doubts[0].contains("both"));
}
