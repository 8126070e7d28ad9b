//! Enters into the outcome what a run has learned of a server apart from its calls.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use rmcp::model::ProtocolVersion;

use super::{Collector, Origin, Usage, since};
use crate::base::{Data, Line};
use crate::config::Server;
use crate::contract::Baseline;
use crate::model::{
    Catalog, Declaration, Handshake, HeldTo, Hindrance, ListRemainder, LoggedSecrets, Noise, Obstacle, ServerRecord,
    Stray, Tool, ToolRecord, Unchecked, Unreachable,
};
use crate::rules::Subject;

use crate::schema::coverage::Reached;

/// What was learned of a server apart from the calls.
#[derive(Default)]
pub struct ServerInfo {
    pub version: Option<ProtocolVersion>,
    pub handshake: Option<Handshake>,
    /// Its first list, if it ever gave one.
    pub first_listed: Option<Catalog>,
    /// Every declaration that it made, in order. A tool that changed is here twice.
    pub declared: Vec<Arc<Tool>>,
    pub unreachable: Vec<Unreachable>,
    pub remainder: ListRemainder,
    pub noise: Option<Noise>,
    /// One of each kind, in the order of the kinds.
    strays: Vec<Stray>,
    logged_secrets: LoggedSecrets,
}

impl ServerInfo {
    /// Adds what another connection to the same server has learned.
    pub fn absorb(&mut self, other: Self) {
        let known: HashSet<(&str, &Declaration)> =
            self.declared.iter().map(|tool| (tool.name.as_str(), &tool.declaration)).collect();
        let new: Vec<_> = other
            .declared
            .into_iter()
            .filter(|tool| known.is_empty() || !known.contains(&(tool.name.as_str(), &tool.declaration)))
            .collect();
        self.declared.extend(new);
        if self.first_listed.is_none() {
            (self.unreachable, self.remainder) = (other.unreachable, other.remainder);
        }
        self.version = self.version.take().or(other.version);
        self.first_listed = self.first_listed.take().or(other.first_listed);
        self.noise = self.noise.take().or(other.noise);
        self.handshake = self.handshake.take().or(other.handshake);
        self.add_strays(other.strays);
        self.add_logged_secrets(other.logged_secrets);
    }

    pub fn add_logged_secrets(&mut self, secrets: LoggedSecrets) {
        for (variable, line) in secrets {
            self.logged_secrets.entry(variable).or_insert(line);
        }
    }

    pub fn add_strays(&mut self, strays: Vec<Stray>) {
        self.strays.extend(strays);
        self.strays.sort_by_key(|stray| stray.kind);
        self.strays.dedup_by_key(|stray| stray.kind);
    }
}

/// The test to which findings about a tool's declaration go.
pub struct Caller<'a> {
    pub test: &'a str,
    pub location: Option<&'a Line>,
    /// The test falls to this shard.
    pub is_ours: bool,
}

/// All that a run has done with one server, for [`Collector::enter`].
pub struct ServerRun<'a> {
    pub server: &'a Server,
    pub info: ServerInfo,
    pub usages: Vec<Usage>,
    pub callers: HashMap<&'a str, Caller<'a>>,
    /// This shard reports what is found of the server outside any test.
    pub is_ours: bool,
    /// Why a tool was not called, by its name.
    pub unchecked: HashMap<&'a str, Unchecked>,
}

impl Collector {
    /// `servers` is how many the run has.
    pub fn enter(&mut self, server_run: &ServerRun<'_>, baseline: Option<&Baseline>, servers: usize) {
        let ServerRun { server, info, .. } = server_run;
        let of_server = Origin::of_server(server);
        for (index, tool) in info.declared.iter().enumerate() {
            let caller = server_run.callers.get(tool.name.as_str());
            if caller.map_or(server_run.is_ours, |caller| caller.is_ours) {
                let (test, location) = (
                    caller.map(|caller| caller.test),
                    caller.and_then(|caller| caller.location).or(of_server.location),
                );
                self.judge(
                    Origin { tool: Some(&tool.name), test, location, ..of_server },
                    Subject::Declaration(tool, &info.declared[..index]),
                );
            }
        }
        if server_run.is_ours {
            if let (Some(baseline), Some(listed)) = (baseline, &info.first_listed) {
                self.judge_changes(&baseline.against_live(&server.name, servers, listed));
            }
            if let Some(handshake) = &info.handshake {
                self.judge(of_server, Subject::Handshake(handshake, !info.declared.is_empty()));
            }
            for entry in &info.unreachable {
                self.judge(of_server, Subject::Unreachable(entry));
            }
            self.judge(of_server, Subject::List(&info.remainder));
            for tool in &info.remainder.left_out {
                self.judge(Origin { tool: Some(&tool.name), ..of_server }, Subject::LeftOut(tool));
            }
        }
        for stray in &info.strays {
            self.judge(of_server, Subject::Stray(stray));
        }
        self.judge(of_server, Subject::LoggedSecrets(&info.logged_secrets));
        if let Some(noise) = &info.noise {
            self.judge(of_server, Subject::Noise(noise));
        }
        self.outcome.servers.push(ServerRecord {
            name: (&server.name).into(),
            protocol: info.version.as_ref().map(|version| version.as_str().into()),
            location: server.location.clone(),
        });

        let mut latest: IndexMap<&str, (&Arc<Tool>, Vec<&Usage>)> =
            info.declared.iter().map(|tool| (tool.name.as_str(), (tool, Vec::new()))).collect();
        for usage in &server_run.usages {
            if let Some((_, usages)) = latest.get_mut(usage.tool.name.as_str()) {
                usages.push(usage);
            }
        }
        for (name, (tool, usages)) in latest {
            let observed =
                baseline.and_then(|baseline| baseline.tools_of(&server.name, servers)?.get(name)?.observed.as_ref());
            let record = tool_record(server, tool, &usages, server_run.unchecked.get(name).copied());
            self.outcome.tools.push(since::compare(record, observed, tool, &usages));
            self.declarations.insert((server.name.clone(), name.to_owned()), tool.declaration.clone());
        }
    }

    /// Adds a result to the coverage of a tool whose server has been entered.
    pub fn count_result(&mut self, server: &str, Usage { tool, reached, .. }: &Usage) {
        let mut records = self.outcome.tools.iter_mut();
        let record = records.find(|record| record.server.raw() == server && record.name.raw() == tool.name);
        let (Some(record), Some(reached), Some(schema)) = (record, reached, tool.output()) else { return };
        record.results += 1;
        for (part, now) in record.coverage.iter_mut().zip(reached.parts(schema)) {
            part.reached |= now.reached && now.schema_pointer == part.schema_pointer;
        }
    }
}

fn tool_record(server: &Server, tool: &Arc<Tool>, usages: &[&Usage], unchecked: Option<Unchecked>) -> ToolRecord {
    let results = usages.iter().filter(|usage| usage.reached.is_some()).count();
    let successes = usages.iter().filter(|usage| usage.is_success).count();
    let mut unanswered = if successes == 0 { usages.iter().find_map(|usage| usage.unanswered.clone()) } else { None };
    let mut reached = Reached::default();
    for usage in usages {
        let is_of_this_schema = Arc::ptr_eq(&usage.tool, tool) || usage.tool.declaration == tool.declaration;
        if let Some(more) = &usage.reached
            && is_of_this_schema
        {
            reached.absorb(more);
        }
    }
    let is_invalid = tool.held_to == HeldTo::Declared && tool.output().is_none() && tool.past_limit().is_none();
    let errors = || usages.iter().filter(|usage| usage.error.is_some());
    let refusal = errors().find(|usage| usage.is_described && successes + results == 0);
    let has_own_result = results > 0 || usages.iter().any(|usage| usage.is_success && usage.hindrance.is_none());
    let hindrance = if has_own_result { None } else { usages.iter().find_map(|usage| usage.hindrance.as_ref()) };
    let unchecked = if is_invalid {
        Some(Unchecked::InvalidSchema)
    } else if let Some(hindrance) = hindrance {
        unanswered = Some(hindrance.target().to_owned());
        Some(if matches!(hindrance, Hindrance::NoFile(_)) { Unchecked::NoFile } else { Unchecked::RefusedConnection })
    } else if successes == 0 && usages.iter().any(|usage| usage.lacks_secret) {
        Some(Unchecked::NeedsSecret)
    } else if refusal.is_some() {
        Some(Unchecked::RefusedReply)
    } else {
        unchecked
    };
    let lacks_results = if tool.held_to == HeldTo::Nothing { successes == 0 } else { results == 0 };
    let failed = if lacks_results { refusal.or(errors().next()) } else { refusal };
    let (sandboxed, outside): (Vec<&Usage>, Vec<&Usage>) = usages.iter().partition(|usage| usage.is_sandboxed);
    // What the server lacks shows where it has all that the user gave it.
    let telling = if outside.is_empty() && hindrance.is_none() { &sandboxed } else { &outside };
    let always_fails = telling.iter().all(|usage| usage.error.is_some());
    let obstacle =
        if always_fails { telling.iter().find_map(|usage| Obstacle::of(usage.error.as_ref()?)) } else { None };
    let open_maps = match tool.output() {
        Some(schema) if !tool.says_little() => schema.open_maps().into_iter().map(Into::into).collect(),
        _ => Vec::new(),
    };
    ToolRecord {
        server: (&server.name).into(),
        name: (&tool.name).into(),
        held_to: tool.held_to,
        called: !usages.is_empty(),
        results,
        successes,
        is_sandboxed: !sandboxed.is_empty() && !outside.iter().any(|usage| usage.is_success),
        unanswered: Data::new(unanswered),
        unchecked,
        first_error: Data::new(failed.and_then(|usage| usage.error.clone())),
        first_arguments: Data::new(failed.and_then(|usage| usage.refused.clone())),
        obstacle,
        coverage: tool.output().map(|schema| reached.parts(schema)).unwrap_or_default(),
        changes: 0,
        untried_changes: 0,
        says_little: tool.says_little(),
        open_maps,
        observed: None,
        guard: None,
    }
}
