//! Every rule, in the order of the specifications.

use crate::keyword;
use crate::metrics::Severity;

keyword! {
    Family, "family of rules" {
        Schema = "schema",
        Protocol = "protocol",
        Task = "task",
        Coherence = "coherence",
        Output = "output",
    }
}

keyword! {
    /// What a program makes of a rule.
    Judging, "way of judging" {
        Error = "error",
        Warning = "warning",
        NeedsReader = "needs_reader",
        Permission = "permission",
    }
}

macro_rules! rules {
    ($($rule:ident = $name:literal, $family:ident, $judging:ident, $asks:literal;)+) => {
        keyword! { Rule, "rule" { $($rule = $name),+ } }

        impl Rule {
            pub fn family(self) -> Family {
                match self { $(Self::$rule => Family::$family),+ }
            }

            pub fn judging(self) -> Judging {
                match self { $(Self::$rule => Judging::$judging),+ }
            }

            pub fn asks(self) -> &'static str {
                match self { $(Self::$rule => $asks),+ }
            }
        }
    };
}

rules! {
    Shape = "shape", Schema, Error, "a record fits its schema and the limits of size";
    AdrFile = "adr-file", Schema, Warning, "an ADR file's front matter, status and links can be read";

    Adr001 = "ADR-001", Protocol, Warning, "a proposal comes from a finished, proven consensus, or a person rules on it";
    Adr002 = "ADR-002", Protocol, Error, "a decision names the consensus that it comes from";
    Adr003 = "ADR-003", Protocol, Error, "a person's approval covers a decision's status and text";
    Adr004 = "ADR-004", Protocol, Error, "a decision has all five sections";
    Adr005 = "ADR-005", Protocol, Error, "all that rests on a superseded decision is flagged";
    Adr006 = "ADR-006", Protocol, Warning, "each ADR file has a record in the store";
    Adr007 = "ADR-007", Protocol, Error, "a decision has a manifest entry of type decision";
    Adr008 = "ADR-008", Protocol, Error, "nothing is specified under a decision before it is accepted";
    Adr010 = "ADR-010", Protocol, NeedsReader, "a decision spells out the changes to data that it needs";
    Adr011 = "ADR-011", Protocol, Warning, "a proposal's text speaks of each decision that it replaces";
    Adr012 = "ADR-012", Protocol, NeedsReader, "a decision owns up to the debt that it brings";
    Adr013 = "ADR-013", Protocol, Warning, "a proposal lists an option that lost";
    Adr020 = "ADR-020", Protocol, Permission, "a decision may have diagrams";
    Adr021 = "ADR-021", Protocol, Permission, "a decision may cite outside work";
    Adr022 = "ADR-022", Protocol, Permission, "a decision may point to related ones";
    Delin001 = "DELIN-001", Protocol, Warning, "a consensus ends in a verdict, which lays down no requirement";
    Delin002 = "DELIN-002", Protocol, Error, "a completed decision stage has a decision on record";
    Delin003 = "DELIN-003", Protocol, Error, "the decision stage is completed only by an acceptance";
    Delin004 = "DELIN-004", Protocol, Error, "specification begins after a decision is accepted";
    Delin005 = "DELIN-005", Protocol, Error, "a specification names an accepted decision";
    Delin006 = "DELIN-006", Protocol, Error, "decomposition begins after a specification is active, or skipped";
    Delin007 = "DELIN-007", Protocol, NeedsReader, "a stage's documents belong to one main one";
    Evidence = "evidence", Protocol, Error, "the evidence rules EVID-001 and EVID-003 to EVID-006 hold, and so do signatures in files";
    Document = "document", Protocol, Warning, "a manifest entry's document exists";
    Findings = "findings", Protocol, Warning, "finished research says what it found";
    FollowUp = "follow-up", Protocol, Warning, "an unfinished document says what is left to do";

    Leftover = "leftover", Task, Warning, "a task has no label twice, and no claim or date of completion that its status rules out";
    Dates = "dates", Task, Warning, "a task is created, started and completed in that order, and in the past";
    Duplicate = "duplicate", Task, Warning, "no two open tasks under one parent have the same title and description";
    DanglingLink = "dangling-link", Task, Warning, "each link of an imported task was made";
    DeadDependency = "dead-dependency", Task, Warning, "no open task waits for one that can never be done";

    Cycle = "cycle", Coherence, Error, "no task waits for itself, through dependencies or parents";
    Orphan = "orphan", Coherence, Warning, "an open subtask has a parent";
    OpenChildren = "open-children", Coherence, Warning, "a finished task has no open children";
    StageOrder = "stage-order", Coherence, Warning, "an epic passes its stages in order";
    DanglingReference = "dangling-reference", Coherence, Warning, "the tasks that documents and stages name exist";
    Drift = "drift", Coherence, Error, "an approved decision's file holds the approved text";
    StaleFile = "stale-file", Coherence, Warning, "a decision's file exists, and gives the status that is on record";
    RepeatedNumber = "repeated-number", Coherence, Warning, "no two files of a log carry one number";

    FirstTry = "first-try", Output, Warning, "work is handed in only when it is ready";
    ChecksRan = "checks-ran", Output, Warning, "no check is waived";
    Criteria = "criteria", Output, Warning, "acceptance criteria are backed by a check";
    OwnFiles = "own-files", Output, Warning, "governed work keeps to the files that its task names";
}

impl Rule {
    /// Of a finding, unless the finding says otherwise.
    pub fn severity(self) -> Severity {
        match self.judging() {
            Judging::Error => Severity::Error,
            Judging::Warning => Severity::Warning,
            Judging::NeedsReader | Judging::Permission => Severity::None,
        }
    }
}
