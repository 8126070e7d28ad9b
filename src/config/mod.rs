//! YAML to a typed suite with positions. Whatever is wrong with it shows before a server starts.

pub mod changed_reply;
mod format;
mod host_list;
mod imports;
mod jsonc;
mod policy;
mod select;
mod server;
mod server_flags;
mod shape;
mod test;
mod variables;
pub mod write;
pub mod yaml;

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;

use crate::base::{Error, Result};
use crate::model::{Endpoint, Policy};
use format::Parallel;
use policy::FindRule;
use variables::Variables;
use yaml::At;

pub use format::{RestartPolicy, json_schema};
pub use select::{Filter, Selection};
pub use server::Server;
pub use server_flags::ServerFlags;
pub use test::{Need, Test};
pub use variables::VariableFlags;

/// Looked for in the working directory, in this order.
pub const DEFAULT_FILES: [&str; 4] = ["mcpvouch.yml", "mcpvouch.yaml", "mcptest.yaml", "mcptest.yml"];
/// The name of a server that the command line gives.
pub const UNNAMED_SERVER: &str = "server";

#[derive(Default)]
pub struct Suite {
    /// `None` if the command line describes the server.
    pub path: Option<PathBuf>,
    pub servers: Vec<Server>,
    pub tests: Vec<Test>,
    pub policy: Policy,
    pub timeout: Option<Duration>,
    /// 0 means one for each processor.
    pub parallel: Option<usize>,
    pub restart_policy: RestartPolicy,
    /// Of what its files say, however they are saved.
    pub digest: u32,
}

/// What the command line adds to a suite.
#[derive(Clone, Copy)]
pub struct Flags<'a> {
    pub server: &'a ServerFlags,
    pub variables: &'a VariableFlags,
    /// The words after `--`.
    pub trailing: &'a [String],
}

pub fn default_file() -> Option<PathBuf> {
    DEFAULT_FILES.into_iter().map(PathBuf::from).find(|path| path.exists())
}

impl Suite {
    /// A suite with no tests, for the server that the flags describe.
    pub fn from_flags(flags: Flags<'_>) -> Result<Self> {
        flags.server.check_names(&[UNNAMED_SERVER])?;
        let mut written = format::Server::default();
        flags.server.apply(&mut written, flags.trailing)?;
        let builder = server::Builder {
            variables: &Variables::new(flags.variables, false)?,
            flags: flags.server,
            default_auth: None,
        };
        Ok(Self { servers: vec![builder.server(UNNAMED_SERVER, &written, At::NOWHERE)?], ..Self::default() })
    }

    /// Only what decides how findings count, which needs no variable that a server does.
    pub fn load_policy(path: &Path, find_rule: FindRule) -> Result<Policy> {
        let files = imports::read_all(path)?;
        Ok(variables_and_policy(&files, &VariableFlags::default(), find_rule)?.1)
    }

    pub fn load(path: &Path, flags: Flags<'_>, find_rule: FindRule) -> Result<Self> {
        let files = imports::read_all(path)?;
        let (variables, policy) = variables_and_policy(&files, flags.variables, find_rule)?;
        let (mut written, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let root = files.last().ok_or_else(|| Error::new("no suite was read"))?;
        let digest = files.iter().fold(0, |digest: u32, file| digest.rotate_left(1) ^ file.digest);
        let mut suite = Self { path: Some(root.path.clone()), policy, digest, ..Self::default() };

        // Servers of one name and single settings: the later file wins, so the importing one does.
        let (mut servers, mut auth, mut defaults) = (IndexMap::new(), None, None);
        for (part, file) in written.iter_mut().zip(&files) {
            let at = file.root();
            servers.extend(
                part.servers
                    .take()
                    .into_iter()
                    .flatten()
                    .map(|(name, server)| (name.clone(), (server, at.key("servers").key(&name)))),
            );
            auth = part.auth.take().map(|auth| (auth, at.key("auth"))).or(auth);
            defaults = part.default_test.take().map(|defaults| (defaults, at.key("defaultTest"))).or(defaults);
            suite.take_settings(part);
        }
        if servers.is_empty() {
            return Err(root
                .root()
                .error("the suite declares no server")
                .help("add `servers: {NAME: {command: [...]}}`"));
        }
        flags.server.check_names(&servers.keys().map(String::as_str).collect::<Vec<_>>())?;
        let selected = servers.iter().filter(|(name, (server, _))| flags.server.selects(name, server)).count();
        if selected == 0 {
            return Err(root
                .root()
                .key("servers")
                .error("every server is disabled")
                .help("`--server NAME` takes one all the same"));
        }
        if selected > 1 && (flags.server.singles_out_a_server() || !flags.trailing.is_empty()) {
            return Err(Error::new("a URL, command or header on the command line needs a suite with one server")
                .help("choose one with `--server NAME`, or use a variable in the suite and set it with `--var`"));
        }
        let builder = server::Builder {
            variables: &variables,
            flags: flags.server,
            default_auth: auth.as_ref().map(|(auth, at)| (auth, *at)),
        };
        for (name, (server, at)) in &mut servers {
            if flags.server.selects(name, server) {
                flags.server.apply(server, flags.trailing)?;
            }
            suite.servers.push(builder.server(name, server, *at)?);
        }

        let mut builder = test::Builder::new(&variables, &suite.servers, defaults)?;
        for (part, file) in written.into_iter().zip(&files) {
            let at = file.root().key("tools");
            part.tools
                .into_iter()
                .flatten()
                .enumerate()
                .try_for_each(|(index, test)| builder.add(test, at.index(index)))?;
        }
        suite.tests = builder.tests;
        Ok(suite)
    }

    /// The selected servers with their places in `servers`, once each is known to be fully described.
    pub fn endpoints(&self) -> Result<Vec<(usize, &Server, &Endpoint)>> {
        let selected = self.servers.iter().enumerate().filter(|(_, server)| server.is_selected);
        selected.map(|(index, server)| Ok((index, server, server.endpoint.as_ref().map_err(Clone::clone)?))).collect()
    }

    fn take_settings(&mut self, written: &format::Suite) {
        let timeout = written.performance.and_then(|performance| performance.default_timeout_ms);
        self.timeout = timeout.map(|limit| Duration::from_millis(limit.get())).or(self.timeout);
        if let Some(options) = written.run_options {
            self.restart_policy = options.restart_policy;
            self.parallel = options.parallel.map(|parallel| match parallel {
                Parallel::Count(count) => count,
                Parallel::Switch(false) => 1,
                Parallel::Switch(true) | Parallel::Auto(_) => 0,
            });
        }
    }
}

fn variables_and_policy(
    files: &[(format::Suite, yaml::File)],
    flags: &VariableFlags,
    find_rule: FindRule,
) -> Result<(Variables, Policy)> {
    let is_suite = files.last().is_some_and(|(root, _)| !root.is_host_list);
    let (mut variables, mut policy) = (Variables::new(flags, is_suite)?, Policy::default());
    for (part, file) in files {
        for (name, variable) in part.variables.iter().flatten() {
            variables.declare(name, variable, file.root().key("variables").key(name))?;
        }
    }
    files.iter().try_for_each(|(part, file)| policy::add(&mut policy, part, &variables, find_rule, file.root()))?;
    Ok((variables, policy))
}
