//! Joins the outcomes of a run's shards into that of the whole run.

use indexmap::IndexMap;

use super::Collector;
use crate::base::{Data, Error, Result};
use crate::model::{Finding, Outcome, Shard, ToolRecord};
use crate::rules::Property;

/// Each outcome comes with the name of its file.
pub fn merge(mut shards: Vec<(String, Outcome)>) -> Result<Collector> {
    check_set(&shards)?;
    shards.sort_by_key(|(_, outcome)| outcome.shard.map(|shard| shard.index));
    let mut shards = shards.into_iter().map(|(_, outcome)| outcome);
    let mut whole = shards.next().ok_or_else(|| Error::new("no report to merge"))?;
    whole.shard = None;
    let by_name = |tool: ToolRecord| ((tool.server.clone(), tool.name.clone()), tool);
    let mut tools: IndexMap<_, _> = whole.tools.drain(..).map(by_name).collect();
    for shard in shards {
        whole.scope.is_partial |= shard.scope.is_partial;
        whole.scope.ran_out_of_time |= shard.scope.ran_out_of_time;
        whole.ignored += shard.ignored;
        // What failed a shard fails the whole.
        whole.policy.fail_on = whole.policy.fail_on.max(shard.policy.fail_on);
        let (floors, theirs) = (&mut whole.policy.coverage, shard.policy.coverage);
        for (floor, theirs) in [(&mut floors.schema, theirs.schema), (&mut floors.tools, theirs.tools)] {
            *floor = floor.iter().copied().chain(theirs).reduce(f64::max);
        }
        for (entry, theirs) in whole.policy.ignore.iter_mut().zip(&shard.policy.ignore) {
            entry.matched += theirs.matched;
        }
        whole.tests.extend(shard.tests);
        add_findings(&mut whole.findings, shard.findings);
        add_findings(&mut whole.ignored_findings, shard.ignored_findings);
        for (server, theirs) in whole.servers.iter_mut().zip(shard.servers) {
            server.protocol = server.protocol.take().or(theirs.protocol);
        }
        for (name, theirs) in shard.tools.into_iter().map(by_name) {
            tools.entry(name).and_modify(|tool| absorb(tool, &theirs)).or_insert(theirs);
        }
    }
    whole.tools = tools.into_values().collect();
    Ok(Collector { outcome: whole, ..Collector::default() })
}

/// Each shard that starts a server hears its noise and its stray replies, or sees it fail to start. One tells of it.
fn add_findings(all: &mut Vec<Finding>, of_shard: Vec<Finding>) {
    for finding in of_shard {
        let is_by_kind = finding.has(Property::OncePerServerAndKind);
        let is_of_server = finding.about.test.is_none() && (is_by_kind || finding.has(Property::OncePerServer));
        let is_same = |known: &Finding| {
            known.about.test.is_none()
                && (&known.rule, &known.about.server) == (&finding.rule, &finding.about.server)
                && (!is_by_kind || known.kind == finding.kind)
        };
        if !is_of_server || !all.iter().any(is_same) {
            all.push(finding);
        }
    }
}

fn absorb(tool: &mut ToolRecord, theirs: &ToolRecord) {
    let either = |ours: &Data, theirs: &Data| Data::new(ours.shown().or(theirs.shown()));
    let has_real_result = |tool: &ToolRecord| tool.successes > 0 && !tool.is_sandboxed;
    tool.is_sandboxed =
        (tool.is_sandboxed || theirs.is_sandboxed) && !has_real_result(tool) && !has_real_result(theirs);
    tool.called |= theirs.called;
    tool.guard = tool.guard.max(theirs.guard);
    tool.results += theirs.results;
    tool.successes += theirs.successes;
    let is_open = tool.successes == 0 || tool.is_hindered() || theirs.is_hindered();
    tool.unanswered = if is_open { either(&tool.unanswered, &theirs.unanswered) } else { Data::default() };
    tool.changes += theirs.changes;
    tool.untried_changes += theirs.untried_changes;
    tool.unchecked = tool.unchecked.or(theirs.unchecked);
    if tool.results == 0 {
        tool.first_error = either(&tool.first_error, &theirs.first_error);
        tool.first_arguments = either(&tool.first_arguments, &theirs.first_arguments);
        tool.obstacle = tool.obstacle.or(theirs.obstacle);
    } else {
        (tool.first_error, tool.first_arguments, tool.obstacle) = Default::default();
    }
    if let Some((since, theirs)) = tool.observed.as_mut().zip(theirs.observed.as_ref()) {
        since.results += theirs.results;
        since.compared += theirs.compared;
        since.prose += theirs.prose;
        since.errors += theirs.errors;
        since.refused_field = since.refused_field.take().or(theirs.refused_field.clone());
    }
    for (part, theirs) in tool.coverage.iter_mut().zip(&theirs.coverage) {
        part.reached |= theirs.reached && part.schema_pointer == theirs.schema_pointer;
    }
}

fn check_set(reports: &[(String, Outcome)]) -> Result<()> {
    let mut shards = Vec::new();
    for (file, outcome) in reports {
        let shard = outcome.shard.ok_or_else(|| {
            Error::new(format!("{file} is not the report of a shard")).help("write each with `--shard I/N --json FILE`")
        })?;
        for (other_file, other, their_outcome) in &shards {
            let (other, their_outcome): (&Shard, &&Outcome) = (other, their_outcome);
            // A shard whose server never listed its tools cannot know the tests of a `check`.
            let both_know_the_tests = outcome.complete && their_outcome.complete;
            let same_tests = (other.tests, other.run) == (shard.tests, shard.run) || !both_know_the_tests;
            if other.count != shard.count || their_outcome.command != outcome.command || !same_tests {
                return Err(Error::new(format!("{other_file} and {file} are shards of different runs"))
                    .help("every shard needs the same suite, filters and N"));
            }
            if other.index == shard.index {
                return Err(Error::new(format!(
                    "shard {}/{} is repeated: {other_file} and {file}",
                    shard.index, shard.count
                )));
            }
        }
        shards.push((file, shard, outcome));
    }
    let count = shards.first().map_or(0, |(_, shard, _)| shard.count);
    match (1..=count).find(|index| shards.iter().all(|(_, shard, _)| shard.index != *index)) {
        Some(index) => Err(Error::new(format!("shard {index}/{count} is missing"))
            .help("without it, the merged report would pass tests that nobody ran")),
        None => Ok(()),
    }
}
