//! A scratch repository with its own `CLEO_HOME`, and ways to run cleo in it.

mod desk;
mod lifecycle;
mod run;
mod server;
mod sql;
mod team;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

pub use desk::Desk;
pub use lifecycle::{ADR_TEXT, Built};
pub use run::{Ran, Run};
use serde_json::Value;
pub use server::{Cut, Server};
pub use sql::on_server;
pub use team::TOKEN_HEADER;

/// A checkout. It starts as a git repository that lists the approver `tester`.
pub struct World {
    pub root: PathBuf,
    /// The PostgreSQL server that cleo is pointed at. Without one, the store is a SQLite file.
    pub server: Option<String>,
    scratch: Arc<tempfile::TempDir>,
}

impl World {
    /// On the server that `CLEO_TEST_DATABASE_URL` names, else on SQLite.
    pub fn new() -> Self {
        Self::before_init().founded()
    }

    /// For a test of the store's file, or of a clone with a store of its own.
    pub fn on_sqlite() -> Self {
        Self::before_init().with_sqlite().founded()
    }

    /// Keeps to SQLite from here on. A project that was founded on the server gets a new store.
    pub fn with_sqlite(mut self) -> Self {
        if self.server.take().is_some() && self.root.join(".cleo").exists() {
            self.cleo(&["init"]).succeeds();
        }
        self
    }

    pub fn founded(self) -> Self {
        let approver = format!("tester={}.pub", self.key("tester"));
        self.cleo(&["init", "--approver", &approver]).succeeds();
        self
    }

    pub fn without_approvers() -> Self {
        let world = Self::before_init();
        world.cleo(&["init"]).succeeds();
        world
    }

    pub fn before_init() -> Self {
        let world = Self::outside_git();
        world.git(&["init", "--quiet", "--initial-branch", "main"]);
        world
    }

    pub fn outside_git() -> Self {
        let scratch = Arc::new(tempfile::tempdir().unwrap());
        let root = scratch.path().canonicalize().unwrap().join("repo");
        fs::create_dir(&root).unwrap();
        Self {
            root,
            server: std::env::var("CLEO_TEST_DATABASE_URL").ok(),
            scratch,
        }
    }

    /// Another folder with the same home and keys. It need not exist yet.
    pub fn at(&self, root: impl AsRef<Path>) -> Self {
        Self {
            root: self.root.join(root),
            server: self.server.clone(),
            scratch: Arc::clone(&self.scratch),
        }
    }

    /// Commits everything, and clones it. The clone has no store yet.
    pub fn clone_as(&self, name: &str) -> Self {
        self.commit();
        let clone = self.at(self.outside(name));
        self.git(&["clone", "--quiet", ".", clone.root.to_str().unwrap()]);
        clone
    }

    /// Commits everything, and adds a linked worktree on a branch of this name.
    pub fn worktree(&self, name: &str) -> Self {
        self.commit();
        let worktree = self.at(self.outside(name));
        self.git(&[
            "worktree",
            "add",
            "--quiet",
            "-b",
            name,
            worktree.root.to_str().unwrap(),
        ]);
        worktree
    }

    /// A path in the scratch folder, outside the repository.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().canonicalize().unwrap().join(name)
    }

    /// The path of a private key, which is made on first use.
    pub fn key(&self, name: &str) -> String {
        self.key_with(name, &["-t", "ed25519", "-N", ""])
    }

    pub fn key_with(&self, name: &str, options: &[&str]) -> String {
        let path = self.outside(&format!("{name}.key"));
        if !path.exists() {
            assert!(
                Command::new("ssh-keygen")
                    .args(["-q", "-C", name, "-f"])
                    .arg(&path)
                    .args(options)
                    .status()
                    .unwrap()
                    .success()
            );
        }
        path.to_str().unwrap().to_owned()
    }

    /// Any program, in the checkout, with an environment that holds nothing of the machine's.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
            .env("HOME", self.outside("home"))
            .env("CLEO_HOME", self.outside("home/.cleo"))
            .env("USER", "person")
            .envs(self.server.iter().map(|url| ("CLEO_DATABASE_URL", url)));
        for (name, value) in [("NAME", "tester"), ("EMAIL", "tester@example.com")] {
            command
                .env(format!("GIT_AUTHOR_{name}"), value)
                .env(format!("GIT_COMMITTER_{name}"), value);
        }
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let output = self.command("git").args(args).output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Work"]);
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}:\n{text}");
        self.write(file, text.replacen(old, new, 1));
    }

    pub fn cleo(&self, args: &[&str]) -> Run {
        Run::new(self, args)
    }

    pub fn call(&self, operation: &str, params: Value) -> Run {
        self.cleo(&["call", operation, &params.to_string()])
    }

    /// The result of an operation that must succeed.
    pub fn ok(&self, operation: &str, params: Value) -> Value {
        self.call(operation, params).succeeds().result()
    }

    /// The result of a person's act, signed by the listed approver.
    pub fn signed(&self, operation: &str, params: Value) -> Value {
        self.call(operation, params).signed().succeeds().result()
    }

    pub fn set_policy(&self, key: &str, value: &str) {
        self.cleo(&["policy", "set", key, value])
            .signed()
            .succeeds();
    }

    pub fn verifies(&self) {
        self.cleo(&["audit", "verify"]).succeeds();
    }
}

/// The `id` of a record.
pub fn id(record: &Value) -> String {
    record["id"]
        .as_str()
        .unwrap_or_else(|| panic!("no id in {record}"))
        .to_owned()
}

/// One field of each record in a list, or in a page's `items`.
pub fn each(records: &Value, field: &str) -> Vec<String> {
    let records = records
        .as_array()
        .or(records["items"].as_array())
        .unwrap_or_else(|| panic!("no list: {records}"));
    records
        .iter()
        .map(|record| {
            record[field]
                .as_str()
                .map_or_else(|| record[field].to_string(), str::to_owned)
        })
        .collect()
}
