use super::DecisionStatus::*;
use super::*;
use crate::samples::{at, strings};
use crate::{Keyword, Numbered};

fn decision(status: DecisionStatus, approval_level: Option<Level>) -> Decision {
    Decision {
        id: DecisionId::from_number(1),
        uid: Uid::nil(),
        title: "Use SQLite".into(),
        status,
        reason: None,
        date: None,
        file: "docs/adr/1.md".into(),
        part: None,
        own_id: None,
        unknown_status: None,
        dialect: Dialect::Own,
        epic_id: None,
        consensus_manifest_id: None,
        supersedes_id: None,
        superseded_by_id: None,
        governs: strings(&["src/**"]),
        forbid: strings(&["postgres://"]),
        rules: Rules::default(),
        scope: None,
        keywords: Vec::new(),
        summary: String::new(),
        approval_level,
        approval_channel: None,
        approved_by: None,
        accepted_by: None,
        accepted_at: None,
        awaits_reconciling: false,
        proposed_by: None,
        created_at: at(0),
        updated_at: None,
        consequences: Consequences::default(),
        context: None,
        rationale: None,
        content: "We keep one file.".into(),
    }
}

fn hash_after(edit: fn(&mut Decision)) -> String {
    let mut edited = decision(Proposed, None);
    edit(&mut edited);
    edited.content_hash()
}

/// Signatures that people have given cover this value, so it can never change.
const HASH: &str = "1c08f96a5c81f7655d18820175d513c254811eba179835b7c5a2ecffdbda725c";

#[test]
fn the_hash_leaves_out_the_status_the_id_and_what_is_not_written_in_the_file() {
    assert_eq!(hash_after(|_| {}), HASH);
    assert_eq!(hash_after(|it| it.status = Accepted), HASH);
    assert_eq!(hash_after(|it| it.id = DecisionId::from_number(2)), HASH);
    assert_eq!(
        hash_after(|it| it.scope_mut().added = strings(&["db/**"])),
        HASH
    );
}

#[test]
fn the_hash_covers_the_title_the_body_the_paths_and_the_rules() {
    for hash in [
        hash_after(|it| it.title += "!"),
        hash_after(|it| it.content += "!"),
        hash_after(|it| it.governs.clear()),
        hash_after(|it| it.forbid.clear()),
        hash_after(|it| it.rules.0.push(Rule::default())),
        // The same letters, in another field.
        hash_after(|it| it.content.insert(0, it.title.pop().unwrap())),
        hash_after(|it| it.governs.append(&mut it.forbid)),
    ] {
        assert_ne!(hash, HASH);
    }
}

#[test]
fn a_proposal_is_accepted_or_rejected_and_only_an_accepted_decision_ends() {
    let moves = [
        (Proposed, Accepted),
        (Proposed, Rejected),
        (Accepted, Superseded),
        (Accepted, Deprecated),
    ];
    for &from in DecisionStatus::ALL {
        for to in [Accepted, Rejected, Superseded, Deprecated] {
            let refusal = decision(from, None).check_move(to).err();
            let expected =
                (!moves.contains(&(from, to))).then_some(Code::LifecycleTransitionInvalid);
            assert_eq!(refusal.map(|error| error.code), expected, "{from} to {to}");
        }
    }
    assert!(Proposed.precedes(Superseded) && !Rejected.precedes(Superseded));
}

#[test]
fn only_a_persons_acceptance_opens_gates_and_only_a_supersession_pauses_work() {
    for (status, level, opens, pauses) in [
        (Proposed, None, false, false),
        (Accepted, Some(Level::Imported), false, false),
        (Accepted, Some(Level::Confirmed), true, false),
        (Accepted, Some(Level::Merged), true, false),
        (Rejected, Some(Level::Signed), false, false),
        (Deprecated, Some(Level::Signed), false, false),
        (Superseded, Some(Level::Signed), false, true),
    ] {
        let decision = decision(status, level);
        assert_eq!(
            (decision.opens_gates(), decision.pauses_work()),
            (opens, pauses),
            "{status}, {level:?}"
        );
    }
}
