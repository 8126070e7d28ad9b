//! The stages between mcpvouch and the server. Each takes one order on its stdin, and answers there. All stay
//! in one process group with the server, so the signals that end it arrive as they do with no sandbox.

mod handover;
mod init;
mod outer;
mod parent;
mod privileges;

use std::process::ExitCode;

use super::channel::Channel;
use super::orders;

/// Runs the stage that the arguments name, if they name one. It must be called before any thread is started.
pub fn run_if_stage() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != orders::HIDDEN_COMMAND {
        return None;
    }
    let stage = match arguments.next()?.to_str()? {
        orders::OUTER => outer::run,
        orders::INIT => init::run,
        orders::PARENT => parent::run,
        _ => return None,
    };
    let ended = handover::close_inherited().and_then(|()| Channel::on_stdin()).and_then(stage);
    Some(if ended.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
