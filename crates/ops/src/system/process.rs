//! Runs a shell line for a bounded time, with bounded output, and leaves nothing of it running.

use std::io::{self, Read};
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use cleo_model::Span;
use process_wrap::std::{CommandWrap, ProcessSession};

const KEPT_FROM_START: usize = 2 << 10;
const KEPT_FROM_END: usize = 6 << 10;
const FLOOD_BYTES: u64 = 256 << 20;
const POLL: Duration = Duration::from_millis(3);

/// Runs `$1`. Its standard input is a pipe from cleo: should cleo be interrupted or killed,
/// the pipe closes and the whole process group goes too.
const ON_A_LIFELINE: &str = r#"exec 3<&0 </dev/null
( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & )
exec sh -c "$1" 3<&-"#;

#[derive(Default)]
pub struct Finished {
    pub exit_code: Option<i32>,
    /// Why it did not run to its end.
    pub fault: Option<String>,
    pub output: String,
}

pub fn run(line: &str, folder: &Path, env: &[(&str, String)], limit: Span) -> Finished {
    supervise(line, folder, env, limit).unwrap_or_else(|cause| Finished {
        exit_code: None,
        fault: Some(format!("could not start in {}: {cause}", folder.display())),
        output: String::new(),
    })
}

fn supervise(
    line: &str,
    folder: &Path,
    env: &[(&str, String)],
    limit: Span,
) -> io::Result<Finished> {
    let (pipe, to_stdout) = io::pipe()?;
    let to_stderr = to_stdout.try_clone()?;
    // A session of its own has no controlling terminal, so it cannot answer for a person.
    let mut child = CommandWrap::with_new("sh", |command| {
        command
            .args(["-c", ON_A_LIFELINE, "sh", line])
            .current_dir(folder);
        command
            .envs(env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(to_stdout)
            .stderr(to_stderr);
    })
    .wrap(ProcessSession)
    .spawn()?;

    let capture = Arc::new(Mutex::new(Capture::default()));
    let drained = drain(pipe, Arc::clone(&capture));
    let captured = || capture.lock().unwrap_or_else(PoisonError::into_inner);

    let deadline = Instant::now() + limit.duration();
    let (exit_code, fault) = loop {
        if let Some(status) = child.try_wait()? {
            break (status.code(), None);
        }
        if Instant::now() >= deadline {
            break (None, Some(format!("timed out after {limit}")));
        }
        if captured().total > FLOOD_BYTES {
            break (
                None,
                Some(format!(
                    "was stopped after {} MiB of output",
                    FLOOD_BYTES >> 20
                )),
            );
        }
        std::thread::sleep(POLL);
    };

    // The group may be gone already.
    let _ = child.start_kill();
    let _ = child.wait();
    // A daemon that left the group may hold the pipe open for ever.
    let _ = drained.recv_timeout(Duration::from_millis(500));
    let output = crate::project::without_passwords(captured().text());
    Ok(Finished {
        exit_code,
        fault,
        output,
    })
}

/// The receiver wakes when the pipe has closed.
fn drain(mut pipe: io::PipeReader, capture: Arc<Mutex<Capture>>) -> mpsc::Receiver<()> {
    let (closed, drained) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            capture
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .add(&buffer[..length]);
        }
        drop(closed);
    });
    drained
}

#[derive(Default)]
struct Capture {
    start: Vec<u8>,
    end: Vec<u8>,
    total: u64,
}

impl Capture {
    fn add(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (start, rest) = bytes.split_at(bytes.len().min(KEPT_FROM_START - self.start.len()));
        self.start.extend(start);
        self.end.extend(rest);
        self.end
            .drain(..self.end.len().saturating_sub(KEPT_FROM_END));
    }

    fn text(&self) -> String {
        let gap = match self.total - (self.start.len() + self.end.len()) as u64 {
            0 => String::new(),
            left_out => format!("\n[{left_out} bytes left out]\n"),
        };
        String::from_utf8_lossy(&[&self.start, gap.as_bytes(), &self.end].concat()).into_owned()
    }
}
