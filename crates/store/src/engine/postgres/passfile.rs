//! libpq's password file: lines of `host:port:database:user:password`, where `*` matches anything.

use std::path::Path;

/// The password of the first line that matches. A file that others may read is passed over.
pub fn password(file: &Path, wanted: [&str; 4]) -> Option<String> {
    let text = std::fs::read_to_string(file)
        .ok()
        .filter(|_| is_private(file))?;

    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.map(fields).find_map(|fields| {
        let mut pairs = fields.iter().zip(wanted);
        let matches = pairs.all(|(field, wanted)| field == "*" || field == wanted);
        fields.into_iter().nth(4).filter(|_| matches)
    })
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut signs = line.chars();
    while let Some(sign) = signs.next() {
        match sign {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(signs.next().unwrap_or(sign)),
            _ => field.push(sign),
        }
    }
    fields.push(field);
    fields
}

#[cfg(unix)]
fn is_private(file: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    file.metadata()
        .is_ok_and(|file| file.permissions().mode() & 0o077 == 0)
}

/// As libpq does, it trusts the folder that the file is in.
#[cfg(windows)]
fn is_private(_: &Path) -> bool {
    true
}
