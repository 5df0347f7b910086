//! One run of the binary.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use rustix::pty::{self, OpenptFlags};
use serde_json::Value;

use super::World;

#[must_use]
pub struct Run {
    command: Command,
    key: std::path::PathBuf,
    input: Vec<u8>,
    at_terminal: bool,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub(super) fn new(world: &World, args: &[&str]) -> Self {
        let mut command = world.command(env!("CARGO_BIN_EXE_cleo"));
        command
            .args(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Self {
            command,
            key: world.outside("tester.key"),
            input: Vec::new(),
            at_terminal: false,
        }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn by(self, agent: &str) -> Self {
        self.env("CLEO_AGENT", agent)
    }

    pub fn signed(mut self) -> Self {
        self.command.arg("--key").arg(&self.key);
        self
    }

    pub fn json(self) -> Self {
        self.env("CLEO_FORMAT", "json")
    }

    /// Through a pipe.
    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self {
            input: input.into(),
            ..self
        }
    }

    /// At a real terminal.
    pub fn typing(self, line: &str) -> Self {
        Self {
            at_terminal: true,
            ..self.input(format!("{line}\n"))
        }
    }

    /// At a terminal, doing something between reading the question and answering it.
    pub fn typing_after(mut self, line: &str, meanwhile: impl FnOnce()) -> Ran {
        let (mut keyboard, mut child) = self.spawn_at_terminal();
        let mut shown = Vec::new();
        while !shown.ends_with(b"to confirm: ") {
            let mut byte = [0];
            child
                .stderr
                .as_mut()
                .unwrap()
                .read_exact(&mut byte)
                .unwrap_or_else(|_| panic!("no question: {}", String::from_utf8_lossy(&shown)));
            shown.extend(byte);
        }
        meanwhile();
        writeln!(keyboard, "{line}").unwrap();
        Ran::of(child)
    }

    pub(super) fn spawn_at_terminal(&mut self) -> (File, Child) {
        let keyboard =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::grantpt(&keyboard)
            .and_then(|()| pty::unlockpt(&keyboard))
            .unwrap();
        let flags =
            rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
        let terminal = rustix::fs::open(
            pty::ptsname(&keyboard, []).unwrap(),
            flags,
            rustix::fs::Mode::empty(),
        )
        .unwrap();
        (
            keyboard.into(),
            self.command.stdin(terminal).spawn().unwrap(),
        )
    }

    /// Starts it without waiting, with its standard input still open.
    pub fn spawn(mut self) -> Child {
        self.command.stdin(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(mut self) -> Ran {
        let input = std::mem::take(&mut self.input);
        if self.at_terminal {
            let (mut keyboard, child) = self.spawn_at_terminal();
            keyboard.write_all(&input).unwrap();
            return Ran::of(child);
        }
        let mut child = self.spawn();
        // It may end without reading its input.
        let _ = child.stdin.take().unwrap().write_all(&input);
        Ran::of(child)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        let command = format!("{:?}", self.command.get_args().collect::<Vec<_>>());
        let ran = self.run();
        assert_eq!(ran.code, code, "{command}\n{}{}", ran.stdout, ran.stderr);
        ran
    }

    #[track_caller]
    pub fn succeeds(self) -> Ran {
        self.exits(0)
    }
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn envelope(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no envelope: {self:?}"))
    }

    #[track_caller]
    pub fn result(&self) -> Value {
        self.envelope()["result"].take()
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "lacks {text:?}:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "has {text:?}:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}
