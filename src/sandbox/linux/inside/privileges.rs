//! The capabilities that the set-up needs, and that the server must not have.

use std::{fs, io};

use nix::sched::{CloneFlags, unshare};
use rustix::io::Errno;
use rustix::process::{DumpableBehavior, Resource, Rlimit, getegid, geteuid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use crate::sandbox::platform::step::{Result, Step as _};

/// What a server that runs as root keeps. None of it reaches past the sandbox's own files, processes and ports.
const KEPT_BY_ROOT: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::NET_BIND_SERVICE);
/// At this limit, and no other, the kernel hands no core dump to the machine's crash reporter.
const NO_CORE_DUMP: Rlimit = Rlimit { current: Some(1), maximum: Some(1) };

/// The user keeps their IDs there.
pub fn enter_user_namespace() -> Result {
    const MAP: &str = "map the user into a user namespace";
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(CloneFlags::CLONE_NEWUSER).step("make a user namespace")?;
    fs::write("/proc/self/setgroups", "deny").step(MAP)?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1")).step(MAP)?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1")).step(MAP)
}

/// Any user but root loses their capabilities by executing a program, unless those are ambient.
pub fn pass_on() -> io::Result<()> {
    let held = thread::capabilities(None)?;
    thread::set_capabilities(None, CapabilitySets { inheritable: held.permitted, ..held })?;
    for capability in each(held.permitted) {
        thread::configure_capability_in_ambient_set(capability, true)?;
    }
    Ok(())
}

pub fn give_up() -> io::Result<()> {
    let held = thread::capabilities(None)?.permitted;
    let kept = if geteuid().is_root() { held & KEPT_BY_ROOT } else { CapabilitySet::empty() };
    for capability in each(CapabilitySet::from_bits_retain(!kept.bits())) {
        match thread::remove_capability_from_bounding_set(capability) {
            // The kernel has no capability of that number.
            Ok(()) | Err(Errno::INVAL) => {}
            Err(error) => return Err(error.into()),
        }
    }
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    thread::set_capabilities(None, sets)?;
    thread::set_no_new_privs(true)?;
    let _ = rustix::process::setrlimit(Resource::Core, NO_CORE_DUMP);
    // That closes this process's folder in /proc to the server.
    Ok(rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

fn each(set: CapabilitySet) -> impl Iterator<Item = CapabilitySet> {
    (0..u64::BITS).map(|bit| CapabilitySet::from_bits_retain(1 << bit)).filter(move |one| set.contains(*one))
}
