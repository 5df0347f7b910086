use cleo_formats::adr::{Sections, draft, first_paragraph, gist, parse, sections};

#[test]
fn adr_004_sections_are_found_under_their_usual_names() {
    let found = sections(
        "## 1. CONTEXT & Problem Statement\nSlow.\n\n## Decision Drivers\nCost.\n\n\
         Considered Options\n---\n* **Cache**\n  * in memory\n* Wait\n\n\
         ## Decision Outcome\nCache.\n\n### Consequences\n* Good, because fast\n* Bad, because stale\n\n\
         ```\n## Rationale\nNo.\n```",
    );
    assert_eq!(found.context.as_deref(), Some("Slow."));
    assert!(
        found
            .decision
            .as_ref()
            .unwrap()
            .starts_with("Cache.\n\n### Consequences")
    );
    assert_eq!(found.option_names, ["Cache", "Wait"]);
    assert_eq!(found.missing(), ["Rationale"]);
    assert_eq!(found.positive, ["fast"]);
    assert_eq!(found.negative, ["stale"]);
}

#[test]
fn sub_headings_name_options_and_sort_consequences() {
    let found = sections(
        "## Alternatives\n### Cache\n- quick\n### Wait\nFree.\n\
         ## Positive Consequences\n- Fast\n## Negative Consequences\nStale.\n",
    );
    assert_eq!(found.option_names, ["Cache", "Wait"]);
    assert_eq!(found.positive, ["Fast"]);
    assert_eq!(found.negative, ["Stale."]);
}

#[test]
fn comments_and_empty_sub_headings_do_not_fill_a_section() {
    let found =
        sections("## Consequences\n<!-- a\nb -->\n### Positive\n*\n## Decision\n<!-- a --> Cache.");
    assert_eq!(found.consequences, None);
    assert!(found.decision.is_some());
}

#[test]
fn a_draft_lacks_exactly_what_was_not_filled_in() {
    let filled = Sections {
        context: Some("Slow.".into()),
        decision: Some("Cache.".into()),
        ..Sections::default()
    };
    let document = parse(
        "",
        &draft("1. Use *stars*", &["src/**".into()], &[], &filled).unwrap(),
    );
    assert_eq!(document.title, "1. Use *stars*");
    assert_eq!(document.governs, ["src/**"]);
    assert_eq!(document.doubts, [""; 0]);
    assert_eq!(
        sections(&document.body).missing(),
        ["Options Evaluated", "Rationale", "Consequences"]
    );
}

#[test]
fn the_first_paragraph_is_one_plain_line() {
    let markdown = "### Head\n\n<!-- hint -->\n\nWe **use**\n[`redis`](x).\n\nMore.";
    assert_eq!(first_paragraph(markdown), "We use redis.");
    assert_eq!(first_paragraph("- One\n- Two"), "One");
}

#[test]
fn the_gist_takes_in_the_list_that_it_leads_into() {
    for (section, expected) in [
        ("We fire on Mondays.\n\n* Not this", "We fire on Mondays."),
        (
            "We will:\n\n* glaze\n* fire:\n  * slowly\n\nNot this\n\n* Nor this",
            "We will: glaze; fire: slowly",
        ),
        (
            "Chosen: gas, because\n\n1. It is hot.\n\n2. It is cheap.",
            "Chosen: gas, because It is hot. It is cheap.",
        ),
        ("As here:\n\n```\ncode\n```\n\n* Not this", "As here:"),
        ("![A kiln](kiln.png)\n\n### Heat\n\nUse gas.", "Use gas."),
        ("- One\n- Two", "One"),
        (
            "Follow [the plan][] for a[0][1].",
            "Follow the plan for a[0][1].",
        ),
    ] {
        let body = format!("{section}\n\n## Links\n\n[The Plan]: plan.md\n");
        assert_eq!(gist(section, &body), expected);
    }
}
