//! A suite: the servers, the tests and the policy, from a file with its imports or from the command line alone.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::flags::{Flags, Purpose};
use super::format::{self, RestartPolicy};
use super::imports;
use super::isolation::Isolation;
use super::options::Options;
use super::policy::{self, FindRule};
use super::server::{self, Server};
use super::test::{self, Test};
use super::variables::{VariableOptions, Variables};
use super::yaml::{self, At};
use crate::base::{Error, Result};
use crate::model::{Endpoint, Policy};

/// Looked for in the working directory, in this order.
pub const DEFAULT_FILES: [&str; 4] = ["mcpvouch.yml", "mcpvouch.yaml", "mcptest.yaml", "mcptest.yml"];
/// The name of a server that the command line gives.
pub const UNNAMED_SERVER: &str = "server";

#[derive(Default)]
pub struct Suite {
    /// `None` if no file applies.
    pub path: Option<PathBuf>,
    pub servers: Vec<Server>,
    pub tests: Vec<Test>,
    pub policy: Policy,
    pub restart_policy: RestartPolicy,
    pub isolation: Isolation,
    /// Of what its files say, however they are saved.
    pub digest: u32,
}

/// A server that is known to be fully described.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// Its place among the suite's servers.
    pub index: usize,
    pub server: &'a Server,
    pub endpoint: &'a Endpoint,
}

/// Each file as it is written, after those that it imports.
type Files = Vec<(format::Suite, yaml::File)>;

impl Suite {
    /// The suite that the flags name or imply, and the options that its files give.
    pub(super) fn find(flags: &Flags, find_rule: FindRule) -> Result<(Self, Options)> {
        let default = DEFAULT_FILES.into_iter().map(Path::new).find(|path| path.exists());
        let is_named = flags.server.names_a_server();
        let files = match (flags.config.as_deref(), default, flags.purpose) {
            (_, _, Purpose::Init) if is_named => Files::new(),
            (_, _, Purpose::Init) => return Err(no_server("init")),
            (Some(path), ..) | (None, Some(path), Purpose::Run) => imports::read_all(path)?,
            (None, None, Purpose::Run) => {
                return Err(Error::new(format!("there is no {} here", DEFAULT_FILES[0])).help(
                    "name a suite with `--config FILE`, write one with `mcpvouch init -- COMMAND`, or use \
                     `mcpvouch check -- COMMAND`, which needs none",
                ));
            }
            (None, Some(path), _) if !is_named => imports::read_all(path)?,
            (None, Some(path), _) if DEFAULT_FILES[..2].iter().any(|own| path == *own) => {
                imports::read_unless_it_has_servers(path)?
            }
            (None, ..) if is_named => Files::new(),
            (None, ..) => return Err(no_server("check")),
        };
        Self::build(files, flags, find_rule)
    }

    /// Only what decides how findings count, which needs no variable that a server does.
    pub fn load_policy(path: &Path, find_rule: FindRule) -> Result<Policy> {
        let files = imports::read_all(path)?;
        let is_suite = files.last().is_some_and(|(root, _)| !root.is_host_list);
        let mut variables = Variables::new(&VariableOptions::default(), is_suite)?;
        variables.invents_secrets = true;
        Ok(variables_and_policy(&files, variables, find_rule)?.1)
    }

    fn build(files: Files, flags: &Flags, find_rule: FindRule) -> Result<(Self, Options)> {
        let has_own_servers = files.iter().any(|(part, _)| part.has_servers() && !part.is_host_list);
        let isolation = Isolation::of(&files, flags)?;
        let mut variables = Variables::new(&flags.variables, has_own_servers)?;
        let mut written_servers = files.iter().flat_map(|(part, _)| part.servers.iter().flatten());
        let covers_all = has_own_servers && written_servers.all(|(_, server)| isolation.covers(server, &flags.server));
        variables.invents_secrets = isolation.is_offline || covers_all;
        let (mut variables, policy) = variables_and_policy(&files, variables, find_rule)?;
        for name in files.iter().flat_map(|(part, _)| &part.inputs) {
            variables.keep_from_servers(name);
        }
        let (mut written, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let root = files.last().map_or(At::NOWHERE, yaml::File::root);
        let digest = files.iter().fold(0, |digest: u32, file| digest.rotate_left(1) ^ file.digest);
        let mut suite =
            Self { path: files.last().map(|file| file.path.clone()), policy, isolation, digest, ..Self::default() };

        // Servers of one name and single settings: the later file wins, so the importing one does.
        let (mut servers, mut auth, mut defaults, mut options) = (IndexMap::new(), None, None, Options::default());
        for (part, file) in written.iter_mut().zip(&files) {
            let at = file.root();
            for (name, server) in part.servers.take().into_iter().flatten() {
                let at = at.key("servers").key(&name);
                servers.insert(name, (server, at));
            }
            auth = part.auth.take().map(|auth| (auth, at.key("auth"))).or(auth);
            defaults = part.default_test.take().map(|defaults| (defaults, at.key("defaultTest"))).or(defaults);
            options = Options::of_file(part, &variables, at)?.over(options);
            suite.restart_policy = part.run_options.map_or(suite.restart_policy, |options| options.restart_policy);
        }
        if servers.is_empty() {
            if !flags.server.names_a_server() {
                return Err(root
                    .error("the suite declares no server")
                    .help("add `servers: {NAME: {command: [...]}}`, or put the server's command after `--`"));
            }
            servers.insert(UNNAMED_SERVER.to_owned(), (format::Server::default(), At::NOWHERE));
        }
        flags.server.check_names(&servers.keys().map(String::as_str).collect::<Vec<_>>())?;
        let selected = servers.iter().filter(|(name, (server, _))| flags.server.selects(name, server)).count();
        if selected == 0 {
            return Err(root
                .key("servers")
                .error("every server is disabled")
                .help("`--server NAME` takes one all the same"));
        }
        if selected > 1 && flags.server.singles_out_a_server() {
            return Err(Error::new("a URL, command or header on the command line needs a suite with one server")
                .help("choose one with `--server NAME`, or use a variable in the suite and set it with `--var`"));
        }
        let builder = server::Builder {
            isolation,
            variables: &variables,
            flags: &flags.server,
            default_auth: auth.as_ref().map(|(auth, at)| (auth, *at)),
        };
        for (name, (server, at)) in &mut servers {
            if flags.server.selects(name, server) {
                flags.server.apply(server)?;
            }
            suite.servers.push(builder.server(name, server, *at)?);
        }
        suite.contain_unusable_entries();

        let mut builder = test::Builder::new(&variables, &suite.servers, defaults)?;
        for (part, file) in written.into_iter().zip(&files) {
            let at = file.root().key("tools");
            for (index, test) in part.tools.into_iter().flatten().enumerate() {
                builder.add(test, at.index(index))?;
            }
        }
        suite.tests = builder.tests;
        Ok((suite, options))
    }

    /// A host starts the rest of its list. With nothing else to check, the fault stays an error of the file.
    fn contain_unusable_entries(&mut self) {
        if !self.servers.iter().any(|server| server.is_selected && server.endpoint.is_ok()) {
            return;
        }
        for server in self.servers.iter_mut().filter(|server| server.is_listed) {
            if let Err(fault) = &server.endpoint {
                server.endpoint = Ok(Endpoint::unusable(fault.clone()));
            }
        }
    }

    pub fn target(&self, index: usize) -> Result<Target<'_>> {
        let server = &self.servers[index];
        Ok(Target { index, server, endpoint: server.endpoint.as_ref().map_err(Clone::clone)? })
    }

    /// The selected servers.
    pub fn targets(&self) -> Result<Vec<Target<'_>>> {
        (0..self.servers.len())
            .filter(|index| self.servers[*index].is_selected)
            .map(|index| self.target(index))
            .collect()
    }
}

fn no_server(subcommand: &str) -> Error {
    Error::new("no server is named").help(format!(
        "put its command after `--`, as in `mcpvouch {subcommand} -- npx my-server`, or give `--url URL`"
    ))
}

fn variables_and_policy(files: &Files, mut variables: Variables, find_rule: FindRule) -> Result<(Variables, Policy)> {
    let mut policy = Policy::default();
    for (part, file) in files {
        for (name, variable) in part.variables.iter().flatten() {
            variables.declare(name, variable, file.root().key("variables").key(name))?;
        }
    }
    for (part, file) in files {
        policy::add(&mut policy, part, &variables, find_rule, file.root())?;
    }
    Ok((variables, policy))
}
