//! A process's output, of which only a bounded part is kept.

use std::fs::File;
use std::io::{PipeReader, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

const KEPT_FROM_START: usize = 2 << 10;
const KEPT_FROM_END: usize = 6 << 10;
const LOGGED_BYTES: u64 = 8 << 20;

pub(super) struct Capture {
    kept: Arc<Mutex<Kept>>,
    /// Wakes when the pipe has closed.
    drained: mpsc::Receiver<()>,
}

#[derive(Default)]
struct Kept {
    start: Vec<u8>,
    end: Vec<u8>,
    total: u64,
    log: Option<File>,
}

fn locked(kept: &Mutex<Kept>) -> MutexGuard<'_, Kept> {
    kept.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Capture {
    pub fn of(mut pipe: PipeReader, log: Option<File>) -> Self {
        let kept = Arc::new(Mutex::new(Kept {
            log,
            ..Kept::default()
        }));
        let (closed, drained) = mpsc::channel();
        let filling = Arc::clone(&kept);
        std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                locked(&filling).add(&buffer[..length]);
            }
            drop(closed);
        });
        Self { kept, drained }
    }

    pub fn total(&self) -> u64 {
        locked(&self.kept).total
    }

    /// The start and the end of the output. A log that was cut gets the end too.
    pub fn finish(self) -> String {
        // A daemon that left the group may hold the pipe open for ever.
        let _ = self.drained.recv_timeout(Duration::from_millis(500));
        let mut kept = locked(&self.kept);
        let gap = |left_out: u64| match left_out {
            0 => String::new(),
            left_out => format!("\n[{left_out} bytes left out]\n"),
        };

        let unlogged = kept.total.saturating_sub(LOGGED_BYTES);
        if let Some(mut log) = kept.log.take() {
            let end = &kept.end[kept.end.len().saturating_sub(unlogged as usize)..];
            let _ = log.write_all(&[gap(unlogged - end.len() as u64).as_bytes(), end].concat());
        }
        let gap = gap(kept.total - (kept.start.len() + kept.end.len()) as u64);
        String::from_utf8_lossy(&[&kept.start, gap.as_bytes(), &kept.end].concat()).into_owned()
    }
}

impl Kept {
    fn add(&mut self, bytes: &[u8]) {
        let room = LOGGED_BYTES.saturating_sub(self.total) as usize;
        if let Some(log) = &mut self.log {
            // A full disk must not stall the process on its pipe.
            let _ = log.write_all(&bytes[..bytes.len().min(room)]);
        }
        self.total += bytes.len() as u64;
        let (start, rest) = bytes.split_at(bytes.len().min(KEPT_FROM_START - self.start.len()));
        self.start.extend(start);
        self.end.extend(rest);
        self.end
            .drain(..self.end.len().saturating_sub(KEPT_FROM_END));
    }
}
