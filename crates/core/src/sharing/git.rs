//! The log's transport: the user's own git, with their credentials, in a bare repository of cleo's.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use cleo_model::sharing::{CommitId, Place};
use cleo_model::{Span, credentials};

use super::folder::Folder;
use super::remote::{Draft, Obstacle, Remote, Trouble};
use crate::prelude::*;
use crate::project::Project;
use crate::system::files;
use crate::system::git::{git, output, top_of_repository};
use crate::system::process::{Fault, Finished, Job};

/// Stands for the user's remote.
const REMOTE: &str = "cleo-shared-log";
const FETCHED: &str = "refs/cleo/fetched";
const MADE: &str = "refs/cleo/made";

/// A git that is killed outright leaves its lock on a remote that is a folder, which stops every clone.
const TO_UNLOCK: Duration = Duration::from_millis(250);

/// They win over the user's own, which are meant for their code.
const OWN_SETTINGS: &str = "[core]\nhooksPath = /dev/null\nlogAllRefUpdates = false\nfsmonitor = false\n\
    [gc]\nauto = 0\nautoDetach = false\n[maintenance]\nauto = false\n\
    [fetch]\nwriteCommitGraph = false\nprune = false\n\
    [push]\ngpgSign = false\nfollowTags = false\nrecurseSubmodules = no\n";

/// The beginnings of those of a clone's settings that say how a remote is reached.
const WAYS_THERE: [&str; 8] = [
    "credential.",
    "http.",
    "url.",
    "ssh.",
    "protocol.",
    "core.sshcommand",
    "core.gitproxy",
    "core.askpass",
];
const OF_THE_REMOTE: [&str; 7] = [
    "url",
    "pushurl",
    "proxy",
    "proxyauthmethod",
    "receivepack",
    "uploadpack",
    "vcs",
];

/// Inside a git hook these lead into the user's repository.
const LEADING_ELSEWHERE: [&str; 8] = [
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
];

/// The last makes git's words the ones that are looked for here.
const NO_QUESTIONS: [(&str, &str); 4] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
    ("LC_ALL", "C"),
];

struct Git {
    /// A remote's relative path starts here.
    top: PathBuf,
    repository: PathBuf,
    place: Place,
    /// Handed on in the environment, so that no token is copied to a file.
    settings: Vec<(String, String)>,
    patience: Span,
    blobs: RefCell<Option<Blobs>>,
}

/// The caller must hold the exchange's lock.
pub(super) fn connect(project: &Project, place: &Place, patience: Span) -> Result<Box<dyn Remote>> {
    #[cfg(test)]
    if let Some(remote) = super::simulation::remote() {
        return Ok(remote);
    }
    Ok(Box::new(Git::open(project, place, patience)?))
}

fn no_remote(remote: &str) -> Error {
    Code::ConfigError
        .because(format!("this clone has no git remote named {remote}"))
        .fix(format!("add it with `git remote add {remote} URL`"))
}

/// Packs the loose objects once there are many.
pub(super) fn tidy(project: &Project) {
    let repository = Folder::of(project).repository();
    let _ = output(local(&repository).args(["-c", "gc.auto=1000", "gc", "--auto", "--quiet"]));
}

fn local(repository: &Path) -> Command {
    let mut command = git(repository);
    for name in LEADING_ELSEWHERE {
        command.env_remove(name);
    }
    command.env("GIT_DIR", repository);
    command
}

impl Git {
    fn open(project: &Project, place: &Place, patience: Span) -> Result<Self> {
        let top = top_of_repository(&project.root).ok_or_else(|| no_remote(&place.remote))?;
        let listed = output(git(top).args(["config", "--list", "-z", "--show-scope"]))?;
        let listed = Vec::from_iter(listed.split('\0'));
        let all = Vec::from_iter(listed.chunks_exact(2).map(|pair| {
            let (key, value) = pair[1].split_once('\n').unwrap_or((pair[1], "true"));
            (pair[0], key, value)
        }));
        let value_of = |wanted: &str| all.iter().rfind(|it| it.1 == wanted).map(|it| it.2);
        let of_remote = format!("remote.{}.", place.remote);
        value_of(&format!("{of_remote}url")).ok_or_else(|| no_remote(&place.remote))?;

        // The user's other settings apply by themselves.
        let own = all.iter().filter(|it| matches!(it.0, "local" | "worktree"));
        let own = own.filter(|it| WAYS_THERE.iter().any(|start| it.1.starts_with(start)));
        let mut settings = Vec::from_iter(own.map(|it| (it.1.to_owned(), it.2.to_owned())));
        // Git would push to every URL of a remote, and a person has seen only the first.
        for name in OF_THE_REMOTE {
            let first = all
                .iter()
                .find(|it| it.1.strip_prefix(&of_remote) == Some(name));
            settings.extend(first.map(|it| (format!("remote.{REMOTE}.{name}"), it.2.to_owned())));
        }
        let repository = Folder::of(project).repository();
        prepare(&repository, value_of("extensions.objectformat"))?;
        Ok(Self {
            top: top.to_owned(),
            settings,
            repository,
            place: place.clone(),
            patience,
            blobs: RefCell::default(),
        })
    }

    /// In a session of its own, which has no terminal to ask at, and which ends with cleo.
    /// Each call is made only if the one before it succeeded.
    fn over_the_network(&self, calls: &[&[&str]]) -> Result<Finished, Trouble> {
        let words = |args: &&[&str]| shlex::try_join(args.iter().copied()).unwrap_or_default();
        let calls = Vec::from_iter(calls.iter().map(words)).join(" && git ");
        let unset = LEADING_ELSEWHERE.join(" ");
        let line = format!("unset {unset} SSH_ASKPASS; git {calls}");
        let given = std::env::var("GIT_CONFIG_COUNT").ok();
        let given = given
            .and_then(|count| count.parse::<usize>().ok())
            .unwrap_or(0);
        let mut settings = vec![(
            "GIT_CONFIG_COUNT".into(),
            (given + self.settings.len()).to_string(),
        )];
        for ((key, value), place) in self.settings.iter().zip(given..) {
            settings.push((format!("GIT_CONFIG_KEY_{place}"), key.clone()));
            settings.push((format!("GIT_CONFIG_VALUE_{place}"), value.clone()));
        }
        let settings = settings
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let mut job = Job::new(&line, &self.top, self.patience);
        (job.grace, job.always_has_grace) = (TO_UNLOCK, true);
        job.env.push(("GIT_DIR", self.repository.clone().into()));
        (job.env).extend(
            settings
                .chain(NO_QUESTIONS)
                .map(|(name, value)| (name, value.into())),
        );

        let finished = job.run();
        match &finished.fault {
            None => Ok(finished),
            Some(Fault::TimedOut(limit)) => Err(Obstacle::Hung.with(
                Code::DependencyError
                    .because(format!(
                        "{} did not answer within {limit}",
                        self.place.remote
                    ))
                    .fix("on a slow line, allow it more with CLEO_REMOTE_TIMEOUT, like 5m"),
            )),
            Some(fault) => Err(self.away(&fault.to_string())),
        }
    }

    fn away(&self, said: &str) -> Trouble {
        let remote = &self.place.remote;
        Obstacle::Away.with(
            Code::DependencyError
                .because(format!("{remote} could not be reached: {}", quoted(said)))
                .fix(format!(
                    "see that `git ls-remote {remote}` works, and asks for nothing"
                )),
        )
    }

    fn tip_there(&self) -> Result<Option<CommitId>, Trouble> {
        let reference = self.place.reference();
        let asked = self.over_the_network(&[&["ls-remote", REMOTE, &reference]])?;
        if asked.exit_code != Some(0) {
            return Err(self.away(&asked.output));
        }
        Ok(tip_in(&asked.output, &reference))
    }

    fn commit(&self, draft: &Draft) -> io::Result<String> {
        let mut import = local(&self.repository);
        // The pack would be synced only to be unpacked, and a damaged cache is made again.
        import.args(["-c", "core.fsync=none"]);
        import.args(["fast-import", "--quiet", "--force", "--date-format=now"]);
        let piped = import.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.stderr(Stdio::null()).spawn()?;
        let sent = child.stdin.take().map(|input| {
            let mut input = io::BufWriter::new(input);
            write!(
                input,
                "commit {MADE}\nmark :1\ncommitter cleo <> now\ndata 0\n"
            )?;
            if let Some(parent) = &draft.parent {
                writeln!(input, "from {parent}\ndeleteall")?;
            }
            for (name, content) in &draft.files {
                writeln!(input, "M 100644 inline {name}\ndata {}", content.len())?;
                input.write_all(content)?;
            }
            write!(input, "\nget-mark :1\n")?;
            input.flush()
        });
        let ended = child.wait_with_output()?;
        sent.transpose()?;
        match ended.status.success() {
            true => Ok(String::from_utf8_lossy(&ended.stdout).into_owned()),
            false => Err(io::Error::other("git fast-import failed")),
        }
    }

    /// The repository is only a cache, so the next exchange starts with a new one.
    fn discard(&self, cause: impl std::fmt::Display) -> Error {
        let _ = std::fs::remove_dir_all(&self.repository);
        Error::file("use", &self.repository, cause).fix("run `cleo sync`, which makes it again")
    }
}

fn prepare(repository: &Path, object_format: Option<&str>) -> Result<()> {
    let failed = |cause| Error::file("create", repository, cause);
    if !repository.exists() {
        let draft = repository.with_extension("new");
        let _ = std::fs::remove_dir_all(&draft);
        std::fs::create_dir(&draft).map_err(failed)?;
        let mut init = local(&draft);
        init.args(["init", "--quiet", "--bare", "--template="]);
        output(init.env("GIT_DEFAULT_HASH", object_format.unwrap_or("sha1")))?;
        let config = std::fs::File::options()
            .append(true)
            .open(draft.join("config"));
        (config.and_then(|mut config| config.write_all(OWN_SETTINGS.as_bytes())))
            .map_err(failed)?;
        std::fs::rename(&draft, repository).map_err(failed)?;
    }
    // Only one exchange runs at a time, so these were left by one that was killed.
    for locked in [FETCHED, MADE, "packed-refs"] {
        files::remove(&repository.join(format!("{locked}.lock")))?;
    }
    Ok(())
}

fn tip_in(listing: &str, reference: &str) -> Option<CommitId> {
    let mut refs = listing.lines().filter_map(|line| line.split_once('\t'));
    refs.find_map(|(commit, name)| commit.parse().ok().filter(|_| name == reference))
}

fn quoted(said: &str) -> String {
    let lines = said.lines().map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with("hint:"));
    let said = Vec::from_iter(lines).join(" ");
    clipped(&credentials::hidden_in(&said).unwrap_or(said), 300)
}

impl Remote for Git {
    fn url(&self) -> Result<String> {
        let url = output(git(&self.top).args(["remote", "get-url", "--push", &self.place.remote]))?;
        let Some((scheme, rest)) = url.trim().split_once("://") else {
            return Ok(url.trim().to_owned());
        };
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        Ok(format!(
            "{scheme}://{}{path}",
            host.rsplit('@').next().unwrap_or(host)
        ))
    }

    fn fetch(&self) -> Result<Option<CommitId>, Trouble> {
        let wanted = format!("+{}:{FETCHED}", self.place.reference());
        let options = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        let fetched = self.over_the_network(&[&[&options[..], &[REMOTE, &wanted]].concat()])?;
        if fetched.exit_code == Some(0) {
            let tip = output(local(&self.repository).args(["rev-parse", FETCHED]));
            return Ok(Some(
                tip.map_err(|error| self.discard(error.message))?.parse()?,
            ));
        }
        match self.tip_there()? {
            None => Ok(None),
            Some(_) if fetched.output.contains("object") => {
                Err(Obstacle::Away.with(self.discard(quoted(&fetched.output))))
            }
            Some(_) => Err(self.away(&fetched.output)),
        }
    }

    fn history(&self, tip: &CommitId, after: Option<&CommitId>) -> Result<Option<Vec<CommitId>>> {
        let mut list = local(&self.repository);
        list.args([
            "rev-list",
            "--first-parent",
            "--reverse",
            "--parents",
            "--ignore-missing",
        ]);
        list.arg(tip.to_string())
            .args(after.map(|after| format!("^{after}")));
        let listed = output(&mut list).map_err(|error| self.discard(error.message))?;

        let first_parent = listed.lines().next().map(|line| line.split(' ').nth(1));
        if first_parent != Some(after.map(CommitId::to_string).as_deref()) {
            return Ok(None);
        }
        let commits = listed.lines().filter_map(|line| line.split(' ').next());
        commits.map(str::parse).collect::<Result<_>>().map(Some)
    }

    fn read(&self, commit: &CommitId, file: &str, most: usize) -> Result<Option<Vec<u8>>> {
        let mut blobs = self.blobs.borrow_mut();
        let blobs = match &mut *blobs {
            Some(blobs) => Ok(blobs),
            none => Blobs::of(&self.repository).map(|blobs| none.insert(blobs)),
        };
        let read = blobs.and_then(|blobs| blobs.read(&format!("{commit}:{file}"), most as u64));
        read.map_err(|cause| self.discard(cause))
    }

    fn push(
        &self,
        draft: &Draft,
        expected: Option<&CommitId>,
    ) -> Result<Option<CommitId>, Trouble> {
        let Ok(made) = self.commit(draft) else {
            // The parent is not in a repository that was made again, until the next fetch.
            return match output(local(&self.repository).args(["rev-parse", "--verify", FETCHED])) {
                Ok(_) => Err(self.discard("git could not make a commit").into()),
                Err(_) => Ok(None),
            };
        };
        let (made, reference) = (made.parse::<CommitId>()?, self.place.reference());
        let lease = expected.map(CommitId::to_string).unwrap_or_default();
        let lease = format!("--force-with-lease={reference}:{lease}");
        let moving = format!("{made}:{reference}");
        let args = ["push", "--quiet", "--no-verify", &lease, REMOTE, &moving];
        let pushed = self.over_the_network(&[&args, &["ls-remote", REMOTE, &reference]])?;
        let signs_of_a_race = ["(stale info)", "cannot lock ref"];
        if signs_of_a_race.iter().any(|it| pushed.output.contains(it)) {
            return Ok(None);
        }

        let there = match pushed.exit_code {
            Some(0) => tip_in(&pushed.output, &reference),
            _ => self.tip_there()?,
        };
        if there.as_ref() != expected {
            return Ok(there.filter(|there| *there == made));
        }
        let cause = match pushed.exit_code {
            Some(0) => "it accepted the push, and dropped it".into(),
            _ => quoted(&pushed.output),
        };
        Err(Obstacle::Refused.with(
            Code::DependencyError
                .because(format!("{} refuses {reference}: {cause}", self.place.remote))
                .fix("have that ref allowed, then run `cleo sync`; for a host that takes only branches, a person runs `cleo share --branch NAME`"),
        ))
    }
}

/// One `git cat-file` for all that an exchange reads.
struct Blobs {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    fn of(repository: &Path) -> io::Result<Self> {
        let mut reader = local(repository);
        reader.args(["cat-file", "--batch"]).stderr(Stdio::null());
        let mut child = reader
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, answers })
    }

    fn read(&mut self, name: &str, most: u64) -> io::Result<Option<Vec<u8>>> {
        let questions = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        questions.write_all(format!("{name}\n").as_bytes())?;
        let mut heading = String::new();
        self.answers.read_line(&mut heading)?;
        let size = match heading.trim_end().rsplit(' ').next() {
            Some("missing") => return Ok(None),
            size => size.and_then(|size| size.parse::<u64>().ok()),
        };
        let size = size.ok_or(io::ErrorKind::UnexpectedEof)?;

        let mut content = vec![0; if size <= most { size as usize } else { 0 }];
        self.answers.read_exact(&mut content)?;
        let rest = size - content.len() as u64 + 1;
        io::copy(&mut self.answers.by_ref().take(rest), &mut io::sink())?;
        Ok((size <= most).then_some(content))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
