//! Tries the whole set-up, since a system may refuse any step of it.

use std::net::{Ipv4Addr, SocketAddr};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::net::sockopt::{Timeout, set_socket_timeout};

use super::network;
use super::start::{Parts, Start, Started, is_root};
use super::step::{Result, Step as _};

const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const UNUSED_PORT: u16 = 9;
const PATIENCE: Duration = Duration::from_secs(2);

pub fn probe() -> Result {
    let mut outer = None;
    let spawn = |mut command: Command| {
        outer = Some(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        Ok(())
    };
    let parts = Parts { program: None, own_files: &network::resolver_files(), own_ports: &[], namespaces: &[] };
    let outcome = Start::make(&parts, spawn).and_then(catches_connections);
    if let Some(mut outer) = outer {
        if outcome.is_err() {
            let _ = outer.kill();
        }
        // The kernel takes a while to clear the namespaces away, and the run need not wait for that.
        std::thread::spawn(move || outer.wait());
    }
    outcome.map_err(with_likely_cause)
}

fn catches_connections(started: Started<()>) -> Result {
    const ACTION: &str = "catch a connection in the sandbox";
    let socket = started.start.socket(false)?;
    set_socket_timeout(&socket, Timeout::Send, Some(PATIENCE)).step(ACTION)?;
    rustix::net::connect(&socket, &SocketAddr::from((Ipv4Addr::LOCALHOST, UNUSED_PORT))).step(ACTION)
}

fn with_likely_cause(reason: String) -> String {
    let is_restricted = std::fs::read_to_string(APPARMOR_SWITCH).is_ok_and(|value| value.trim() == "1");
    if is_restricted && !is_root() {
        return format!("{reason}; AppArmor restricts user namespaces (kernel.apparmor_restrict_unprivileged_userns)");
    }
    reason
}
