//! Clones of one bare remote, and ways for that remote to misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::World;

pub const TOKEN_HEADER: &str = "Authorization: Basic c2hhcmVk";

impl World {
    /// A clone with a remote that has nothing yet.
    pub fn lead(lists_an_approver: bool) -> Self {
        let lead = World::before_init().with_sqlite();
        let remote = lead.remote().root;
        let remote = remote.to_str().unwrap();
        lead.git(&["init", "--quiet", "--bare", "--initial-branch=main", remote]);
        lead.git(&["remote", "add", "origin", remote]);
        if lists_an_approver {
            return lead.founded();
        }
        lead.cleo(&["init"]).succeeds();
        lead
    }

    pub fn remote(&self) -> Self {
        self.at(self.outside("remote.git"))
    }

    pub fn push_as_it_is(&self) {
        self.commit();
        self.git(&["push", "--quiet", "origin", "HEAD"]);
    }

    pub fn pull(&self) {
        self.git(&[
            "pull",
            "--quiet",
            "--no-rebase",
            "--no-edit",
            "origin",
            "main",
        ]);
    }

    /// Nothing of cleo has run in it.
    pub fn fresh_clone(&self, name: &str) -> Self {
        let (remote, clone) = (self.remote().root, self.at(self.outside(name)));
        self.git(&[
            "clone",
            "--quiet",
            remote.to_str().unwrap(),
            clone.root.to_str().unwrap(),
        ]);
        clone
    }

    /// By a signature where there is an approver, else by typing.
    pub fn rule(&self, args: &[&str], typed: &str) {
        match self.root.join(".cleo/allowed_signers").exists() {
            true => self.cleo(args).signed().succeeds(),
            false => self.cleo(args).typing(typed).succeeds(),
        };
    }

    pub fn script(&self, path: &Path, lines: &str) {
        self.write(path.to_str().unwrap(), format!("#!/bin/sh\n{lines}\n"));
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The remote over HTTP on loopback, for whoever sends [`TOKEN_HEADER`].
    pub fn serve_remote(&self) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/remote.git", listener.local_addr().unwrap());
        self.remote().git(&["config", "http.receivepack", "true"]);
        let root = self.outside("");
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let root = root.clone();
                std::thread::spawn(move || answer(stream, root));
            }
        });
        url
    }
}

fn answer(mut stream: TcpStream, root: PathBuf) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let header = |name: &str| {
        head.iter()
            .find_map(|it| it.strip_prefix(name))
            .unwrap_or("")
    };
    let mut body = vec![0; header("Content-Length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    if !head.iter().any(|line| line == TOKEN_HEADER) {
        let refusal = "HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic\r\n\r\n";
        return stream.write_all(refusal.as_bytes()).ok();
    }

    let mut words = head.first()?.split(' ');
    let (method, target) = (words.next()?, words.next()?);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut backend = Command::new("git");
    backend
        .arg("http-backend")
        .env_clear()
        .env("GIT_PROJECT_ROOT", root);
    backend.env("PATH", std::env::var_os("PATH")?).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REQUEST_METHOD", method),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", header("Content-Type: ")),
        ("HTTP_CONTENT_ENCODING", header("Content-Encoding: ")),
    ]);
    let mut child = backend
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .ok()?;
    child.stdin.take()?.write_all(&body).ok();
    let output = child.wait_with_output().ok()?;
    stream
        .write_all(&[b"HTTP/1.0 200 OK\r\n", &output.stdout[..]].concat())
        .ok()
}
