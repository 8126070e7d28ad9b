//! The files that make every resolver ask mcpvouch.

use std::path::Path;

use crate::sandbox::types::OwnFile;

pub fn resolver_files() -> Vec<OwnFile> {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let switch = std::fs::read_to_string("/etc/nsswitch.conf").unwrap_or_default();
    let other_lines: Vec<&str> = switch.lines().filter(|line| !line.trim_start().starts_with("hosts")).collect();
    let folder = Path::new("/etc").canonicalize().unwrap_or_else(|_| "/etc".into());
    let file = |name: &str, text: String| OwnFile { path: folder.join(name), content: text.into() };
    vec![
        file("resolv.conf", "nameserver 127.0.0.1\noptions ndots:0\n".to_owned()),
        file("hosts", format!("127.0.0.1 localhost\n::1 localhost ip6-localhost\n127.0.0.1 {host}\n")),
        file("nsswitch.conf", format!("{}\nhosts: files dns\n", other_lines.join("\n"))),
    ]
}
