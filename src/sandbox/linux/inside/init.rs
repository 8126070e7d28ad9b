//! The second stage is process 1. It sets up the files and the network, and the sandbox lasts as long as it does.

use std::io;
use std::os::fd::OwnedFd;

use nix::sys::signal::{SigSet, Signal};
use rustix::net::{AddressFamily, SocketFlags, SocketType};
use rustix::process::WaitOptions;

use super::handover;
use crate::sandbox::platform::channel::{Channel, exactly};
use crate::sandbox::platform::orders::{self, Layout, SocketWanted};
use crate::sandbox::platform::step::{Result, Step as _};
use crate::sandbox::platform::{files, network};
use crate::sandbox::types::OwnFile;

pub fn run(control: Channel) -> io::Result<()> {
    let (layout, descriptors) = control.receive::<Layout>()?;
    let [lifeline] = exactly(descriptors).map_err(io::Error::other)?;
    let mut own_files = Vec::new();
    for path in &layout.own_files {
        own_files.push(OwnFile { path: path.into(), content: control.receive_bytes()?.0 });
    }
    let outcome = set_up(&layout, &own_files);
    if outcome.is_err() {
        return control.answer(outcome);
    }
    handover::step_back()?;
    control.answer(outcome)?;
    drop(control);
    std::thread::Builder::new().spawn(reap_orphans)?;
    make_sockets(&Channel(lifeline.into()))
}

fn set_up(layout: &Layout, own_files: &[OwnFile]) -> Result<Vec<OwnedFd>> {
    let network = network::set_up(&layout.own_ports)?;
    let (changes, store) = files::set_up(layout, own_files)?;
    orders::stage(orders::PARENT).spawn().step("execute a program in the sandbox")?;
    Ok(vec![network.queries.into(), network.connections.into(), changes, store])
}

fn reap_orphans() {
    let child_ended = SigSet::from(Signal::SIGCHLD);
    loop {
        while let Ok(Some(_)) = rustix::process::wait(WaitOptions::NOHANG) {}
        let _ = child_ended.wait();
    }
}

/// Returns when mcpvouch lets go of the lifeline, or is killed.
fn make_sockets(lifeline: &Channel) -> io::Result<()> {
    while let Ok((SocketWanted { is_ipv6 }, _)) = lifeline.receive() {
        let family = if is_ipv6 { AddressFamily::INET6 } else { AddressFamily::INET };
        let socket = rustix::net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None);
        lifeline.answer(socket.map(|socket| vec![socket]).step("make a socket"))?;
    }
    Ok(())
}
