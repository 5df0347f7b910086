//! Throw-away PostgreSQL servers from `scripts/postgres`, and a relay that cuts a connection.

use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{World, on_server};

pub struct Server {
    pub folder: PathBuf,
    owned: Option<tempfile::TempDir>,
}

impl Server {
    /// The one that `scripts/test` has started for all tests.
    pub fn shared() -> Self {
        let url = std::env::var("CLEO_TEST_DATABASE_URL").expect("scripts/test starts the server");
        let (_, rest) = url.split_once("host=").unwrap();
        Self {
            folder: rest.split('&').next().unwrap().into(),
            owned: None,
        }
    }

    /// For a test that stops or reconfigures it.
    pub fn own(settings: &[&str]) -> Self {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let server = Self {
            folder: folder.path().to_owned(),
            owned: Some(folder),
        };
        server.script("start", settings);
        server
    }

    pub fn script(&self, verb: &str, settings: &[&str]) -> String {
        let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/postgres"))
            .arg(verb)
            .arg(&self.folder)
            .args(settings)
            .output()
            .unwrap();
        assert!(output.status.success(), "{verb}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn file(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    pub fn port(&self) -> String {
        fs::read_to_string(self.file("port")).unwrap().trim().into()
    }

    pub fn password(&self) -> String {
        let password = fs::read_to_string(self.file("password")).unwrap();
        password.trim().into()
    }

    pub fn socket_url(&self, user: &str, database: &str) -> String {
        let (folder, port) = (self.folder.display(), self.port());
        format!("postgres://{user}@/{database}?host={folder}&port={port}")
    }

    /// Over TCP, with the password.
    pub fn url(&self, host: &str, parameters: &str) -> String {
        let (password, port) = (self.password(), self.port());
        format!("postgres://cleo:{password}@{host}:{port}/cleo?{parameters}")
    }

    #[track_caller]
    pub fn as_administrator(&self, statements: &str) -> Vec<String> {
        on_server(&self.socket_url("postgres", "cleo"), statements).unwrap()
    }

    pub fn world(&self) -> World {
        let mut world = World::before_init();
        world.server = Some(self.socket_url("cleo", "cleo"));
        world.founded()
    }

    /// An address whose first connection to send `marker` is cut. Later ones are left alone.
    pub fn url_cut(&self, cut: Cut, marker: &'static str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = listener.local_addr().unwrap();
        let server = format!("127.0.0.1:{}", self.port());
        let is_armed = Arc::new(AtomicBool::new(true));
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, is_armed) = (TcpStream::connect(&server).unwrap(), is_armed.clone());
                std::thread::spawn(move || pass_on(client, server, cut, marker, &is_armed));
            }
        });
        let password = self.password();
        format!("postgres://cleo:{password}@{relay}/cleo?sslmode=disable")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.owned.is_some() {
            self.script("stop", &[]);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    /// The server never gets the marked statement.
    Before,
    /// The server gets it, but its answer is lost.
    After,
    /// The server never gets it, and the client hears nothing more.
    Hang,
}

fn pass_on(
    mut client: TcpStream,
    mut server: TcpStream,
    cut: Cut,
    marker: &str,
    is_armed: &AtomicBool,
) -> std::io::Result<()> {
    let is_cut = Arc::new(AtomicBool::new(false));
    let answers = std::thread::spawn({
        let (mut server, mut client) = (server.try_clone()?, client.try_clone()?);
        let is_cut = is_cut.clone();
        move || {
            let mut bytes = [0; 1 << 14];
            while let Ok(count @ 1..) = server.read(&mut bytes) {
                if !is_cut.load(Ordering::SeqCst) {
                    let _ = client.write_all(&bytes[..count]);
                }
            }
        }
    });
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;

    let mut bytes = vec![0; 1 << 20];
    while let Ok(count @ 1..) = client.read(&mut bytes) {
        let mut windows = bytes[..count].windows(marker.len());
        let found = windows.position(|window| window == marker.as_bytes());
        let Some(at) = found.filter(|_| is_armed.swap(false, Ordering::SeqCst)) else {
            server.write_all(&bytes[..count])?;
            continue;
        };
        is_cut.store(true, Ordering::SeqCst);
        server.write_all(&bytes[..if cut == Cut::After { count } else { at }])?;
        if cut == Cut::Hang {
            std::io::copy(&mut client, &mut std::io::sink())?;
        }
        break;
    }
    // The client learns of the cut only once the server has dealt with all that it got.
    server.shutdown(Shutdown::Write)?;
    answers.join().unwrap();
    client.shutdown(Shutdown::Both)
}
