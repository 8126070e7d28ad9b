//! Usage: floor TOOLS CALLS COMMAND...
//!
//! The least that a client does: it sends each request, reads the reply and does not even parse it.

use std::error::Error;
use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Command, Stdio};

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"floor","version":"1"}}}"#;
const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
const LIST: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [tools, calls, program, rest @ ..] = &arguments[..] else { return Err("too few arguments".into()) };
    let (tools, calls): (usize, usize) = (tools.parse()?, calls.parse()?);
    let mut server = Command::new(program).args(rest).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut stdin, stdout) = server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
    let (mut stdout, mut reply) = (BufReader::with_capacity(1 << 16, stdout), Vec::new());
    let call = |index: usize| {
        let params = format!(r#"{{"name":"tool_{}","arguments":{{}}}}"#, index % tools);
        format!(r#"{{"jsonrpc":"2.0","id":{},"method":"tools/call","params":{params}}}"#, index + 2)
    };
    for request in [INITIALIZE.to_owned(), format!("{INITIALIZED}\n{LIST}")].into_iter().chain((0..calls).map(call)) {
        stdin.write_all((request + "\n").as_bytes())?;
        reply.clear();
        if stdout.read_until(b'\n', &mut reply)? == 0 {
            return Err("the server has ended".into());
        }
    }
    drop(stdin);
    server.wait()?;
    Ok(())
}
