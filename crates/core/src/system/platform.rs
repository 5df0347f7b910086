//! What differs between Unix and Windows.

pub use own::*;

#[cfg(unix)]
mod own {
    use std::fs;
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
    use std::path::Path;

    use process_wrap::std::ChildWrapper;
    /// A session of its own has no controlling terminal, so it cannot answer for a person.
    pub use process_wrap::std::ProcessSession as OwnGroup;
    use rustix::process::{Pid, Signal, kill_process};

    pub fn is_executable(path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o100 != 0)
    }

    pub fn make_executable(path: &Path) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755))
    }

    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(path)
    }

    pub fn ask_to_end(group: &dyn ChildWrapper) {
        let _ = group.signal(Signal::TERM.as_raw());
    }

    /// So that neither closing the terminal nor interrupting its next command ends this process.
    pub fn leave_terminal() {
        let _ = rustix::process::setsid();
    }

    /// Ends the processes that have this entry in their environment. Only Linux shows those.
    pub fn kill_marked(entry: &str) {
        for name in crate::system::files::names_in(Path::new("/proc")) {
            let Some(pid) = name.parse().ok().and_then(Pid::from_raw) else {
                continue;
            };
            let environment = fs::read(format!("/proc/{name}/environ")).unwrap_or_default();
            if environment
                .split(|byte| *byte == 0)
                .any(|own| own == entry.as_bytes())
            {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
    }
}

/// Files have no modes here, there is no polite signal, and only the shell itself is ended.
#[cfg(windows)]
mod own {
    use std::io;
    use std::path::Path;

    use process_wrap::std::{ChildWrapper, CommandWrapper};

    #[derive(Debug)]
    pub struct OwnGroup;

    impl CommandWrapper for OwnGroup {}

    pub fn is_executable(path: &Path) -> bool {
        path.is_file()
    }

    pub fn make_executable(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        std::fs::create_dir_all(path)
    }

    pub fn ask_to_end(_: &dyn ChildWrapper) {}

    pub fn leave_terminal() {}

    pub fn kill_marked(_: &str) {}
}
