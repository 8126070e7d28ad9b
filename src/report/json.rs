//! The JSON report, version 1. Its types are its own, so that the engine's can change. It only gains fields.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::summary::Summary;
use crate::base::{Data, Line, Result, Text, files, json};
use crate::model::{
    self, About, Advice, Command, Evidence, FailOn, Floors, Guard, HeldTo, Level, Novelty, Obstacle, Outcome, Role,
    RuleSetting, Side, Status, Unchecked, Version, Wildcard,
};
use crate::schema::coverage::{self, PartKind};

const VERSION: u64 = 1;
const MAX_BYTES: usize = 1 << 30;

pub fn render(outcome: &Outcome) -> String {
    let Outcome { command, complete, tests, findings, ignored_findings, servers, tools, policy, scope, shard, .. } =
        outcome.clone();
    let model::Policy { fail_on, rules, ignore, coverage, today } = policy;
    json::pretty(&Report {
        version: VERSION,
        command,
        complete,
        exhaustive: outcome.is_exhaustive(),
        summary: Summary::of(outcome),
        tests: each(tests),
        findings: each(findings),
        ignored: each(ignored_findings),
        servers: each(servers),
        tools: each(tools),
        policy: Policy { fail_on, rules, ignore: each(ignore), coverage, today },
        scope: scope.into(),
        shard: shard.map(Into::into),
    })
}

pub fn read(path: &Path) -> Result<Outcome> {
    let report: Report = files::parse_versioned(path, &files::read_text(path, MAX_BYTES)?, "report", VERSION)?;
    let Policy { fail_on, rules, ignore, coverage, today } = report.policy;
    Ok(Outcome {
        command: report.command,
        complete: report.complete,
        tests: each(report.tests),
        findings: each(report.findings),
        ignored: report.summary.ignored,
        ignored_findings: each(report.ignored),
        servers: each(report.servers),
        tools: each(report.tools),
        policy: model::Policy { fail_on, rules, ignore: each(ignore), coverage, today },
        scope: report.scope.into(),
        shard: report.shard.map(Into::into),
        baseline: None,
    })
}

fn each<T: Into<U>, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(Into::into).collect()
}

/// Declares stored types. One that names a record of the engine has the same fields so far, and converts both ways.
macro_rules! stored {
    ($($name:ident $(= $record:path)? => $fields:tt)*) => {$(stored!(@one $name $($record)?; $fields);)*};
    (@one $name:ident; {$($(#[$attribute:meta])* $field:ident: $type:ty),*}) => {
        #[serde_with::skip_serializing_none]
        #[derive(Serialize, Deserialize)]
        struct $name {$($(#[$attribute])* $field: $type),*}
    };
    (@one $name:ident $record:path; {$($field:ident: $type:ty),*}) => {
        stored!(@one $name; {$($field: $type),*});
        impl From<$record> for $name {
            fn from(record: $record) -> Self { Self {$($field: record.$field),*} }
        }
        impl From<$name> for $record {
            fn from(stored: $name) -> Self { Self {$($field: stored.$field),*} }
        }
    };
}

stored! {
    Report => {
        version: u64, command: Command, complete: bool, exhaustive: bool, summary: Summary, tests: Vec<Test>,
        findings: Vec<Finding>, #[serde(default)] ignored: Vec<Finding>, servers: Vec<Server>, tools: Vec<Tool>,
        policy: Policy, scope: Scope, shard: Option<Shard>
    }
    Test = model::TestRecord => {
        index: usize, name: Text, server: Text, tool: Text, status: Status, reason: Option<Text>, calls: Option<usize>,
        flaky: Option<bool>, duration_ms: u64, location: Option<Line>
    }
    Finding => {
        rule: String, level: Level, kind: Option<String>, cause: Option<String>, server: Option<Text>, tool: Option<Text>,
        test: Option<Text>, side: Option<Side>, pointer: Option<Text>, schema_pointer: Option<Text>, message: Text,
        declared: Option<Text>, previous: Option<Text>, witness: Option<Witness>, actual: Option<String>, arguments: Option<String>,
        detail: Option<String>, reproduce: Option<String>, fix: Option<Text>, problem: Option<Text>,
        upstream: Option<model::UpstreamEvidence>, omitted: Option<usize>, location: Option<Line>, related: Option<Line>,
        #[serde(default)] locations: Vec<Location>, reason: Option<Text>, request: Option<String>, kept: Option<String>,
        known: Option<bool>, new: Option<bool>
    }
    Location => { role: Role, file: String, line: usize }
    Witness => { value: Value, allowed_by: Version }

    Server = model::ServerRecord => { name: Text, protocol: Option<Text>, location: Option<Line> }
    Tool => {
        server: Text, name: Text, typed: bool, called: bool, results: usize, #[serde(default)] successes: usize,
        #[serde(default)] sandboxed: bool,
        unanswered: Option<String>, changes: Option<usize>, untried_changes: Option<usize>, unchecked: Option<Unchecked>,
        first_error: Option<String>, first_arguments: Option<String>, obstacle: Option<Obstacle>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] coverage: Vec<Part>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")] loose: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] open_maps: Vec<Text>, observed: Option<Observed>,
        guarded: Option<Guard>
    }
    Observed = model::SinceObserved => {
        has_shape: bool, had_prose: bool, results: usize, compared: usize, prose: usize, errors: usize, refused_field: Option<Text>
    }
    Part = coverage::Part => { kind: PartKind, pointer: Text, schema_pointer: Text, branch: Option<Text>, reached: bool }
    Policy => { fail_on: FailOn, rules: BTreeMap<String, RuleSetting>, ignore: Vec<Ignore>, coverage: Floors, today: Date }
    Ignore = model::Ignore => {
        rule: String, server: Option<Text>, tool: Option<Wildcard<false>>, pointer: Option<Wildcard<true>>, reason: Text,
        until: Option<Date>, location: Line, matched: usize
    }
    Scope = model::Scope => { is_partial: bool, ran_out_of_time: bool, has_baseline: bool, owns_ignores: bool }
    Shard = model::Shard => { index: usize, count: usize, tests: usize, run: u32 }
}

impl From<model::Finding> for Finding {
    fn from(finding: model::Finding) -> Self {
        let [location, related] = [finding.locations.first(), finding.origin()].map(|at| at.map(|at| at.line.clone()));
        let model::Finding {
            rule,
            level,
            kind,
            message,
            about,
            evidence,
            advice,
            locations,
            search_words: _,
            may_be_data: _,
            problem,
            omitted,
            ignore_reason,
            novelty,
        } = finding;
        let locations = locations
            .into_iter()
            .map(|model::Location { role, line: Line { file, line }, .. }| Location { role, file, line })
            .collect();
        let [arguments, actual, detail, reproduce] =
            [&evidence.arguments, &evidence.actual, &evidence.detail, &evidence.reproduce].map(Data::shown);
        let witness =
            evidence.witness.map(|model::Witness { value, allowed_by }| Witness { value: value.to_json(), allowed_by });
        let About { server, tool, test, side, pointer, schema_pointer } = about;
        let (declared, previous, Advice { cause, fix, .. }) = (evidence.declared, evidence.previous, advice);
        Self {
            rule,
            level,
            kind,
            cause,
            server,
            tool,
            test,
            side: Some(side).filter(|side| *side == Side::Input),
            pointer,
            schema_pointer,
            message,
            declared,
            previous,
            witness,
            actual,
            arguments,
            detail,
            reproduce,
            fix,
            problem,
            upstream: evidence.upstream,
            omitted,
            location,
            related,
            locations,
            reason: ignore_reason,
            request: evidence.request.shown(),
            kept: evidence.kept.shown(),
            known: (novelty == Some(Novelty::Known)).then_some(true),
            new: (novelty == Some(Novelty::New)).then_some(true),
        }
    }
}

impl From<Finding> for model::Finding {
    fn from(stored: Finding) -> Self {
        let Finding { rule, level, kind, message, problem, omitted, cause, fix, declared, previous, .. } = stored;
        let Finding { server, tool, test, side, pointer, schema_pointer, .. } = stored;
        let first = if stored.related.is_some() { Role::Declaration } else { Role::Suite };
        let mut locations: Vec<_> =
            stored.locations.into_iter().map(|Location { role, file, line }| role.at(Line { file, line })).collect();
        // A report of the first release has no roles.
        if locations.is_empty() {
            let lines = [(stored.location, first), (stored.related, Role::Suite)];
            locations.extend(lines.into_iter().filter_map(|(line, role)| Some(role.at(line?))));
        }
        let witness = stored
            .witness
            .map(|Witness { value, allowed_by }| model::Witness { value: value.to_string().into(), allowed_by });
        let [arguments, actual, detail, reproduce] =
            [stored.arguments, stored.actual, stored.detail, stored.reproduce].map(Data::new);
        let about = About { server, tool, test, side: side.unwrap_or_default(), pointer, schema_pointer };
        let evidence = Evidence {
            declared,
            previous,
            witness,
            kept: Data::new(stored.kept),
            request: Data::new(stored.request),
            actual,
            arguments,
            detail,
            reproduce,
            upstream: stored.upstream.map(|reply| model::UpstreamEvidence::new(reply.request.raw(), reply.change)),
        };
        let advice = Advice { cause, fix, worded: &[] };
        Self {
            rule,
            level,
            kind,
            message,
            about,
            evidence,
            advice,
            locations,
            search_words: Vec::new(),
            may_be_data: false,
            problem,
            omitted,
            ignore_reason: stored.reason,
            novelty: stored.known.map(|_| Novelty::Known).or(stored.new.map(|_| Novelty::New)),
        }
    }
}

impl From<model::ToolRecord> for Tool {
    fn from(record: model::ToolRecord) -> Self {
        Self {
            server: record.server,
            name: record.name,
            typed: record.held_to == HeldTo::Declared,
            called: record.called,
            results: record.results,
            successes: record.successes,
            sandboxed: record.is_sandboxed,
            unanswered: record.unanswered.shown(),
            changes: (record.changes > 0).then_some(record.changes),
            untried_changes: (record.untried_changes > 0).then_some(record.untried_changes),
            unchecked: record.unchecked,
            first_error: record.first_error.shown(),
            first_arguments: record.first_arguments.shown(),
            obstacle: record.obstacle,
            coverage: each(record.coverage),
            loose: record.says_little && record.held_to == HeldTo::Declared,
            open_maps: record.open_maps,
            observed: record.observed.map(Into::into),
            guarded: record.guard,
        }
    }
}

impl From<Tool> for model::ToolRecord {
    fn from(stored: Tool) -> Self {
        Self {
            server: stored.server,
            name: stored.name,
            held_to: if stored.typed { HeldTo::Declared } else { HeldTo::Nothing },
            called: stored.called,
            results: stored.results,
            successes: stored.successes,
            is_sandboxed: stored.sandboxed,
            unanswered: Data::new(stored.unanswered),
            changes: stored.changes.unwrap_or(0),
            untried_changes: stored.untried_changes.unwrap_or(0),
            unchecked: stored.unchecked,
            first_error: Data::new(stored.first_error),
            first_arguments: Data::new(stored.first_arguments),
            obstacle: stored.obstacle,
            coverage: each(stored.coverage),
            says_little: stored.loose || !stored.typed,
            open_maps: stored.open_maps,
            observed: stored.observed.map(Into::into),
            guard: stored.guarded,
        }
    }
}
