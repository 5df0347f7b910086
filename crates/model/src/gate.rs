//! What must hold before a stage begins.

use schemars::JsonSchema;
use serde::Serialize;

use crate::pipeline::{Pipeline, Stage, StageStatus};
use crate::prose::joined;
use crate::{DecisionId, SpecId, TaskId, Timestamp, Uid, keyword};

keyword! {
    /// How stage order is held. The person's gate holds in every mode.
    #[derive(Default)]
    Enforcement, "enforcement mode" {
        #[default]
        Strict = "strict",
        Advisory = "advisory",
        Off = "off",
    }
}

keyword! {
    GateStatus, "gate status" {
        Pass = "pass",
        Fail = "fail",
        Warn = "warn",
    }
}

/// What an epic has to show, beside its stages.
#[derive(Clone, Debug, Default)]
pub struct Artifacts {
    /// A decision of the epic that a person accepted, whatever became of it.
    pub approved_decision: Option<DecisionId>,
    /// One that only its file calls accepted.
    pub unratified: Option<DecisionId>,
    pub waiting_proposal: Option<DecisionId>,
    pub active_spec: Option<SpecId>,
    pub draft_spec: Option<SpecId>,
    pub draft_awaits_rework: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gate {
    pub stage: Stage,
    pub status: GateStatus,
    /// The stages that it still needs.
    pub missing: Vec<Stage>,
    pub message: Option<String>,
    pub fix: Option<String>,
}

pub fn evaluate(pipeline: &Pipeline, stage: Stage, has: &Artifacts, mode: Enforcement) -> Gate {
    let skipped = |stage| pipeline.status_of(stage) == StageStatus::Skipped;
    let undecided =
        stage >= Stage::Specification && has.approved_decision.is_none() && !skipped(Stage::Adr);
    let unspecified = matches!(stage, Stage::Decomposition | Stage::Implementation)
        && has.active_spec.is_none()
        && !skipped(Stage::Specification);

    // Softening the order must not let work overtake a proposal that waits for its person.
    let needs_person =
        undecided && (stage == Stage::Specification || has.waiting_proposal.is_some());

    let mut missing: Vec<_> = pipeline
        .unpassed()
        .filter(|earlier| *earlier < stage)
        .collect();
    let mut causes = Vec::new();
    if !missing.is_empty() {
        let names = missing.iter().map(|stage| pipeline.profile.name_of(*stage));
        causes.push(format!("not completed yet: {}", joined(names)));
    }
    if undecided {
        causes.push("no person has accepted a decision for it".into());
        missing.push(Stage::Adr);
    }
    if unspecified {
        causes.push("it has no active specification".into());
        missing.push(Stage::Specification);
    }
    missing.sort();
    missing.dedup();

    let status = match mode {
        _ if missing.is_empty() => GateStatus::Pass,
        _ if needs_person => GateStatus::Fail,
        Enforcement::Strict => GateStatus::Fail,
        Enforcement::Advisory => GateStatus::Warn,
        Enforcement::Off => GateStatus::Pass,
    };
    let name = pipeline.profile.name_of(stage);
    let message = (!causes.is_empty()).then(|| {
        format!(
            "{} is not ready for {name}: {}",
            pipeline.epic_id,
            causes.join("; ")
        )
    });
    let fix = missing
        .first()
        .map(|first| next_command(pipeline.epic_id, *first, has));
    Gate {
        stage,
        status,
        missing,
        message,
        fix,
    }
}

/// The commands that put a draft specification in force.
pub fn way_to_activate(draft: SpecId, awaits_rework: bool) -> String {
    match awaits_rework {
        true => format!("cleo spec edit {draft} --file FILE && cleo spec activate {draft}"),
        false => format!("cleo spec activate {draft}"),
    }
}

/// The command that gets an epic through a stage.
pub fn next_command(epic: TaskId, stage: Stage, has: &Artifacts) -> String {
    let record = || format!("cleo stage complete {epic} {stage}");
    match stage {
        Stage::Research => format!("cleo research add --epic {epic} --title TITLE --file FILE"),
        Stage::Consensus => {
            format!("cleo consensus add {epic} QUESTION --vote VOTER:OPTION:CONFIDENCE:RATIONALE")
        }
        Stage::Adr => match (has.waiting_proposal, has.approved_decision) {
            (Some(proposal), _) => format!("cleo adr accept {proposal}"),
            (None, Some(_)) => record(),
            (None, None) => match has.unratified {
                Some(decision) => format!("cleo adr ratify {decision}"),
                None => format!("cleo adr propose FILE --epic {epic}"),
            },
        },
        Stage::Specification => match (has.draft_spec, has.approved_decision) {
            (Some(draft), _) => way_to_activate(draft, has.draft_awaits_rework),
            (None, Some(decision)) => {
                format!("cleo spec add TITLE --decision {decision} --epic {epic} --file FILE")
            }
            (None, None) => format!("cleo spec add TITLE --decision ADR --epic {epic} --file FILE"),
        },
        Stage::Decomposition => has
            .active_spec
            .map_or_else(record, |spec| format!("cleo decompose {spec} TASK...")),
        _ => record(),
    }
}

#[derive(Clone, Debug)]
pub struct GateResult {
    pub pipeline_uid: Uid,
    pub stage: Stage,
    pub status: GateStatus,
    pub mode: Enforcement,
    pub missing: Vec<Stage>,
    pub message: Option<String>,
    pub created_at: Timestamp,
}

#[cfg(test)]
mod tests {
    use super::Enforcement::*;
    use super::GateStatus::*;
    use super::*;
    use crate::pipeline::Profile;
    use crate::pipeline::Stage::*;
    use crate::{Keyword, Numbered, samples};

    /// Every stage before `stage` is completed.
    fn up_to(stage: Stage, profile: Profile) -> Pipeline {
        let mut pipeline =
            Pipeline::new(Uid::nil(), TaskId::from_number(1), profile, samples::at(0));
        for state in pipeline
            .stages
            .iter_mut()
            .filter(|state| state.stage < stage)
        {
            state.status = StageStatus::Completed;
        }
        pipeline
    }

    fn decided() -> Artifacts {
        Artifacts {
            approved_decision: Some(DecisionId::from_number(1)),
            ..Artifacts::default()
        }
    }

    fn specified() -> Artifacts {
        Artifacts {
            active_spec: Some(SpecId::from_number(1)),
            ..decided()
        }
    }

    fn proposed() -> Artifacts {
        Artifacts {
            waiting_proposal: Some(DecisionId::from_number(2)),
            ..Artifacts::default()
        }
    }

    #[test]
    fn a_stage_needs_all_the_earlier_ones_of_its_profile() {
        for (profile, reached, stage, missing) in [
            (Profile::Rcasd, Research, Research, vec![]),
            (Profile::Rcasd, Research, Adr, vec![Research, Consensus]),
            (
                Profile::Rcasd,
                Contribution,
                Release,
                vec![Validation, Testing],
            ),
            (
                Profile::RcadsdIcr,
                Contribution,
                Release,
                vec![Contribution],
            ),
        ] {
            let gate = evaluate(&up_to(reached, profile), stage, &specified(), Strict);
            assert_eq!(gate.missing, missing, "{stage} in {profile}");
            assert_eq!(gate.status == Pass, missing.is_empty());
        }
    }

    #[test]
    fn completed_stages_do_not_stand_in_for_a_decision_or_a_specification() {
        for (stage, has, missing) in [
            (Specification, Artifacts::default(), vec![Adr]),
            (Specification, decided(), vec![]),
            (Decomposition, decided(), vec![Specification]),
            (Implementation, decided(), vec![Specification]),
            (Implementation, specified(), vec![]),
        ] {
            let gate = evaluate(&up_to(stage, Profile::Rcasd), stage, &has, Strict);
            assert_eq!(gate.missing, missing, "{stage} with {has:?}");
        }
    }

    #[test]
    fn a_skipped_stage_is_not_asked_for() {
        let mut pipeline = up_to(Implementation, Profile::Rcasd);
        for stage in [Adr, Specification] {
            pipeline.stage_mut(stage).unwrap().status = StageStatus::Skipped;
        }
        let gate = evaluate(&pipeline, Implementation, &Artifacts::default(), Strict);
        assert_eq!(gate.status, Pass);
    }

    #[test]
    fn the_mode_decides_what_a_stage_out_of_order_meets() {
        let fresh = up_to(Research, Profile::Rcasd);
        for (mode, status) in [(Strict, Fail), (Advisory, Warn), (Off, Pass)] {
            assert_eq!(
                evaluate(&fresh, Consensus, &Artifacts::default(), mode).status,
                status
            );
        }
    }

    #[test]
    fn no_mode_gets_round_the_person() {
        let pipeline = up_to(Adr, Profile::Rcasd);
        for &mode in Enforcement::ALL {
            for (stage, has) in [
                (Specification, Artifacts::default()),
                (Implementation, proposed()),
            ] {
                assert_eq!(
                    evaluate(&pipeline, stage, &has, mode).status,
                    Fail,
                    "{stage}, {mode}"
                );
            }
        }
    }

    #[test]
    fn the_fix_is_the_command_for_the_first_thing_missing() {
        let imported = Artifacts {
            unratified: Some(DecisionId::from_number(3)),
            ..Artifacts::default()
        };
        for (reached, has, command) in [
            (
                Research,
                Artifacts::default(),
                "cleo research add --epic T001",
            ),
            (
                Adr,
                Artifacts::default(),
                "cleo adr propose FILE --epic T001",
            ),
            (Adr, proposed(), "cleo adr accept ADR-002"),
            (Adr, imported, "cleo adr ratify ADR-003"),
            (
                Specification,
                decided(),
                "cleo spec add TITLE --decision ADR-001",
            ),
            (Decomposition, specified(), "cleo decompose SPEC-001"),
        ] {
            let gate = evaluate(
                &up_to(reached, Profile::Rcasd),
                Implementation,
                &has,
                Strict,
            );
            assert!(gate.fix.as_ref().unwrap().starts_with(command), "{gate:?}");
        }
    }
}
