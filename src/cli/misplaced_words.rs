//! Advice for words on the wrong side of `--`.

use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, ErrorKind};

/// Flags of ours that a server is unlikely to have too.
const OUR_FLAGS: [&str; 6] = ["--sarif", "--junit", "--allow-writes", "--baseline", "--fail-on", "--min-coverage"];

/// Replaces clap's tip to put an unknown flag after `--`, which would hand it to the server.
pub fn advise(mut error: clap::Error) -> clap::Error {
    let (ErrorKind::UnknownArgument, Some(ContextValue::String(word))) =
        (error.kind(), error.get(ContextKind::InvalidArg))
    else {
        return error;
    };
    let takes_a_server = error.get(ContextKind::Usage).is_some_and(|usage| usage.to_string().contains("<COMMAND>"));
    let tip = match word {
        _ if word.starts_with('-') || !takes_a_server => None,
        _ if word.contains("://") => Some("a server's address goes after `--url`"),
        _ => Some("a server's command goes after `--`"),
    };
    match tip {
        Some(tip) => error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![StyledStr::from(tip)])),
        None => error.remove(ContextKind::Suggested),
    };
    error
}

pub fn warn_of_late_flags(command: &[String]) {
    for flag in OUR_FLAGS.iter().filter(|flag| command.iter().any(|word| word.split('=').next() == Some(flag))) {
        anstream::eprintln!("warning: `{flag}` goes to the server; if it is meant for mcpvouch, put it before `--`");
    }
}
