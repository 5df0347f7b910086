//! Keeping the server's password out of text that cleo did not write, but shows or stores.

use cleo_store::ServerAddress;

pub(crate) const URL_VARIABLE: &str = "CLEO_DATABASE_URL";
const MASK: &str = "[hidden]";

/// For the output of a child process, which may print the environment that it inherited.
pub(crate) fn without_passwords(text: String) -> String {
    let url = std::env::var(URL_VARIABLE).unwrap_or_default();
    let address = url.parse::<ServerAddress>().ok();
    let passwords = [
        address.and_then(|address| address.password().map(String::from)),
        std::env::var("PGPASSWORD").ok(),
    ];
    let passwords = passwords.into_iter().flatten();
    passwords
        .filter(|password| !password.is_empty())
        .fold(with_address_hidden(text, &url), |text, password| {
            text.replace(&password, MASK)
        })
}

/// For a complaint that quotes `word`, which may be a server's address in the wrong place.
pub fn with_address_hidden(text: String, word: &str) -> String {
    let Some(url) = word.find("postgres").map(|start| &word[start..]) else {
        return text;
    };
    match url.parse::<ServerAddress>() {
        Ok(address) => text.replace(url, &address.to_string()),
        Err(_) if url.contains("://") => text.replace(url, MASK),
        Err(_) => text,
    }
}
