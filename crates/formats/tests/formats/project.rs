//! A scratch project made of given files.

use std::fs;

use tempfile::TempDir;

pub fn with_files(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().expect("a scratch folder");
    for (file, text) in files {
        let path = root.path().join(file);
        fs::create_dir_all(path.parent().expect("a parent")).expect("its folder");
        fs::write(path, text).expect("the file");
    }
    root
}
