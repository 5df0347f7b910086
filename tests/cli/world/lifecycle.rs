//! Short ways to bring a project to a point in the lifecycle.

use serde_json::{Value, json};

use super::{World, each, id};

pub const ADR_TEXT: &str = "\
## Context

Records must outlive a crash.

## Options Evaluated

* One file
* A server

## Decision

We keep one file.

## Rationale

Nothing has to be installed.

## Consequences

### Positive

* Simple set-up

### Negative

* One writer at a time
";

/// An accepted decision with an active specification and two tasks.
pub struct Built {
    pub epic: String,
    pub decision: String,
    pub spec: String,
    pub tasks: Vec<String>,
}

impl World {
    pub fn add(&self, task: Value) -> String {
        id(&self.ok("tasks.add", task))
    }

    pub fn task(&self, task: &str) -> Value {
        self.ok("tasks.show", json!({"taskId": task}))
    }

    pub fn decision(&self, decision: &str) -> Value {
        self.ok("pipeline.decision.show", json!({"decisionId": decision}))
    }

    pub fn file_of(&self, decision: &str) -> String {
        self.decision(decision)["file"].as_str().unwrap().to_owned()
    }

    pub fn epic(&self) -> String {
        self.add(json!({"title": "Storage", "type": "epic"}))
    }

    pub fn research(&self, epic: &str) -> String {
        let entry = json!({"title": "Options", "file": "notes.md", "agentType": "research", "epicId": epic, "findings": ["Files are fast"]});
        id(&self.ok("memory.manifest.add", entry))
    }

    pub fn consensus(&self, epic: &str) -> String {
        let votes =
            [json!({"voter": "one", "option": "A file", "confidence": 0.9, "rationale": "Simple"})];
        id(&self.ok(
            "pipeline.consensus.record",
            json!({"epicId": epic, "question": "Which store?", "votes": votes}),
        ))
    }

    /// Through research and consensus. `more` adds to or replaces the parameters of `propose`.
    pub fn propose_in(&self, epic: &str, more: Value) -> String {
        self.research(epic);
        let mut params = json!({"title": "Keep one file", "content": ADR_TEXT, "epicId": epic, "consensusManifestId": self.consensus(epic)});
        params
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        id(&self
            .call("pipeline.decision.propose", params)
            .exits(65)
            .result())
    }

    /// In an epic of its own.
    pub fn propose(&self, title: &str) -> String {
        self.propose_in(&self.epic(), json!({"title": title}))
    }

    pub fn accept(&self, decision: &str) -> Value {
        self.signed("pipeline.decision.accept", json!({"decisionId": decision}))
    }

    pub fn accepted(&self, title: &str) -> String {
        id(&self.accept(&self.propose(title)))
    }

    pub fn spec_params(&self, epic: &str, decision: &str) -> Value {
        json!({"epicId": epic, "decisionId": decision, "title": "The file", "content": "A write MUST be atomic."})
    }

    pub fn build_on(&self, epic: &str, decision: &str) -> Built {
        let spec = id(&self.ok("pipeline.spec.add", self.spec_params(epic, decision)));
        self.ok("pipeline.spec.activate", json!({"specId": spec}));
        let tasks = self.ok(
            "pipeline.decompose",
            json!({"specId": spec, "tasks": [{"title": "Schema"}, {"title": "Queries"}]}),
        );
        Built {
            epic: epic.into(),
            decision: decision.into(),
            spec,
            tasks: each(&tasks, "id"),
        }
    }

    /// Its decision governs `src/db/**`.
    pub fn built(&self) -> Built {
        let epic = self.epic();
        let decision = self.propose_in(&epic, json!({"governs": ["src/db/**"]}));
        self.accept(&decision);
        self.build_on(&epic, &decision)
    }

    /// Returns the successor, which has an epic of its own.
    pub fn supersede(&self, old: &str) -> String {
        let new = self.propose(&format!("Replace {old}"));
        self.signed(
            "pipeline.decision.supersede",
            json!({"decisionId": old, "supersededById": new}),
        );
        new
    }

    /// The status of each stage, by name.
    pub fn stages(&self, epic: &str) -> Value {
        let stages = &self.ok("pipeline.show", json!({"epicId": epic}))["stages"];
        each(stages, "name")
            .into_iter()
            .zip(each(stages, "status"))
            .collect()
    }
}
