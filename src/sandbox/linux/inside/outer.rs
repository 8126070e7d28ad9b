//! The first stage makes the namespaces. Only its children are in the new one for processes.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;

use nix::sched::{CloneFlags, setns, unshare};

use super::{handover, privileges};
use crate::sandbox::platform::channel::Channel;
use crate::sandbox::platform::files;
use crate::sandbox::platform::orders::{self, Entry};
use crate::sandbox::platform::step::{Result, Step as _};

pub fn run(control: Channel) -> io::Result<()> {
    let (entry, kept) = control.receive::<Entry>()?;
    let started = enter(&entry, kept)
        .and_then(|namespaces| Ok((namespaces, orders::stage(orders::INIT).spawn().step("start the sandbox")?)));
    let (namespaces, mut init) = match started {
        Ok(started) => started,
        Err(reason) => return control.answer(Err(reason)),
    };
    handover::step_back()?;
    control.answer(Ok(namespaces))?;
    drop(control);
    init.wait().map(drop)
}

/// Returns the namespaces by which a later start finds the store.
fn enter(entry: &Entry, mut namespaces: Vec<OwnedFd>) -> Result<Vec<OwnedFd>> {
    if namespaces.is_empty() {
        namespaces = make_store(entry)?;
    } else {
        for namespace in &namespaces {
            setns(namespace, CloneFlags::empty()).step("join the namespaces of the first start")?;
        }
    }
    let own = CloneFlags::CLONE_NEWNS
        | CloneFlags::CLONE_NEWNET
        | CloneFlags::CLONE_NEWPID
        | CloneFlags::CLONE_NEWIPC
        | CloneFlags::CLONE_NEWUTS;
    unshare(own).step("make namespaces")?;
    if !entry.is_root {
        privileges::pass_on().step("pass on capabilities")?;
    }
    Ok(namespaces)
}

fn make_store(entry: &Entry) -> Result<Vec<OwnedFd>> {
    let current = |kind: &str| File::open(format!("/proc/self/ns/{kind}")).step("open a namespace");
    let mut namespaces = Vec::new();
    if !entry.is_root {
        privileges::enter_user_namespace()?;
        namespaces.push(current("user")?.into());
    }
    files::make_store()?;
    namespaces.push(current("mnt")?.into());
    Ok(namespaces)
}
