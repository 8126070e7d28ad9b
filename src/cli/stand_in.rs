//! What every command that starts a server does about `--upstream` and `--record`.

use std::path::Path;

use super::target::Target;
use crate::base::{Result, secrets};
use crate::config::Suite;
use crate::report;
use crate::run::Stop;
use crate::upstream::Upstreams;

/// The flags that decide which calls are made, and how the API is reached.
const SWITCHES: [&str; 3] = ["--allow-writes", "--explore", "--observe"];
const WITH_A_VALUE: [&str; 7] = ["--allow", "--arg", "--seed", "--max-calls", "--var", "--env-file", "--ca-bundle"];

impl Target {
    /// Reads the files before `work`, and writes the recording after it.
    pub fn with_upstreams<T>(
        &self,
        suite: &Suite,
        config: Option<&Path>,
        work: impl FnOnce(&Upstreams) -> Result<T>,
    ) -> Result<T> {
        let upstreams =
            Upstreams::prepare(suite, &self.server, &|file| record_command(file) + &self.as_source(config))?;
        let done = work(&upstreams)?;
        for line in upstreams.finish(Stop::is_signalled())? {
            anstream::eprintln!("{}", report::inert(&secrets::mask(&line)));
        }
        Ok(done)
    }
}

/// This run's own command, with `--record` and without its reports, its filters and its server.
fn record_command(file: &Path) -> String {
    let given = super::arguments().unwrap_or_default();
    let given: Vec<_> =
        given.iter().skip(1).map(|word| word.to_string_lossy()).take_while(|word| word != "--").collect();
    let is_subcommand = |word: &str| <super::Command as clap::Subcommand>::has_subcommand(word);
    let here = std::env::current_dir().and_then(dunce::canonicalize).unwrap_or_default();
    let mut words = Vec::from_iter(given.iter().find(|word| is_subcommand(word)).cloned());
    words.extend(["--record".into(), file.strip_prefix(here).unwrap_or(file).to_string_lossy()]);
    for (index, word) in given.iter().enumerate() {
        let name = word.split('=').next().unwrap_or_default();
        let is_value = index > 0 && WITH_A_VALUE.contains(&&*given[index - 1]);
        words.extend((is_value || SWITCHES.contains(&name) || WITH_A_VALUE.contains(&name)).then(|| word.clone()));
    }
    let quoted = words.iter().map(|word| shlex::try_quote(&secrets::mask(word)).map(String::from).unwrap_or_default());
    quoted.fold("mcpvouch".to_owned(), |line, word| line + " " + &word)
}
