//! Writes text so that a POSIX shell takes it for text.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// One word, quoted if it needs to be.
pub fn word(text: impl AsRef<OsStr>) -> String {
    let bytes = text.as_ref().as_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+./,:@%".contains(byte);
    // Only in an option can `=` be neither an assignment nor zsh's search for a program.
    if !bytes.is_empty() && bytes.iter().all(|byte| is_plain(byte) || (*byte == b'=' && bytes[0] == b'-')) {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let mut quoted = String::from("'");
    for chunk in bytes.utf8_chunks() {
        quoted += &chunk.valid().replace('\'', r"'\''");
        quoted.extend(chunk.invalid().iter().map(|byte| format!(r#"'"$(printf '\{byte:o}')"'"#)));
    }
    quoted + "'"
}

/// A path as one word, in which a leading `~` is the home folder and a leading dash is no option.
pub fn path(text: &str) -> String {
    match text.strip_prefix("~/") {
        Some(rest) => format!("~/{}", word(rest)),
        None if text == "~" => text.to_owned(),
        None if text.starts_with('-') => word(format!("./{text}")),
        None => word(text),
    }
}

/// A script as one word on one line, for a shell in which `$wg_nl` is a newline.
pub fn line(script: &str) -> String {
    word(script).replace('\n', r#"'"$wg_nl"'"#) + "\n"
}

/// A command for the user's terminal that runs `script` on `host`, in a login shell.
pub fn in_terminal(host: &str, script: &str) -> String {
    let mut in_quotes = String::new();
    for letter in script.chars() {
        if matches!(letter, '"' | '$' | '`' | '\\') {
            in_quotes.push('\\');
        }
        in_quotes.push(letter);
    }
    format!("ssh -t {} {}", word(host), word(format!("bash -lc \"{in_quotes}\"")))
}
