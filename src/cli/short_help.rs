//! Keeps `-h` to the flags that most users need. `--help` has them all.

use clap::{Arg, Command};

const COMMON: [&str; 11] =
    ["config", "accept", "arg", "allow", "url", "upstream", "record", "connect", "var", "changed-since", "verbose"];
const OF_SUBCOMMANDS: [&str; 5] = ["check", "run", "init", "infer", "snapshot"];
/// What these commands are for.
const OWN: [(&str, &str); 4] =
    [("init", "output"), ("infer", "output"), ("snapshot", "output"), ("snapshot", "observe")];

pub fn apply(mut command: Command) -> Command {
    for name in OF_SUBCOMMANDS {
        let hide_if_rare = |flag: Arg| {
            let is_rare = flag.get_long().is_some_and(|long| !COMMON.contains(&long) && !OWN.contains(&(name, long)));
            flag.hide_short_help(is_rare)
        };
        command = command.mut_subcommand(name, |subcommand| subcommand.mut_args(hide_if_rare));
    }
    command
}
