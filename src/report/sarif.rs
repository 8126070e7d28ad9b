//! SARIF 2.1.0, as GitHub's code scanning reads it.

use std::collections::{BTreeMap, HashMap, HashSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_sarif::sarif;

use super::wording::{self, inline, some_of};
use crate::judge;
use crate::model::{Finding, Identity, Level, Location, Outcome, Role};
use crate::rules::{self, Rule, manual};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Not `primaryLocationLineHash`: the upload computes that, and warns of any other value.
const FINGERPRINT: &str = "mcpvouch/v2";

/// GitHub rejects a run with more.
const MAX_RESULTS: usize = 25_000;

pub fn render(outcome: &Outcome) -> String {
    let line = |finding: &Finding| (finding.rule.clone(), finding.locations.first().map(|at| at.line.clone()));
    let mut by_line: HashMap<_, Vec<&Finding>> = HashMap::new();
    outcome.findings.iter().for_each(|finding| by_line.entry(line(finding)).or_default().push(finding));
    let neighbours: HashMap<_, String> = (by_line.into_iter())
        .filter(|(_, findings)| findings.iter().any(|finding| wording::place(finding) != wording::place(findings[0])))
        .map(|(line, findings)| (line, inline(&some_of(findings.into_iter().map(wording::place), 25, ", "))))
        .collect();
    let kept: Option<HashSet<_>> = (outcome.findings.len() > MAX_RESULTS)
        .then(|| judge::by_rank(outcome).into_iter().take(MAX_RESULTS).map(std::ptr::from_ref).collect());
    let is_kept = |finding: &&Finding| kept.as_ref().is_none_or(|kept| kept.contains(&std::ptr::from_ref(*finding)));
    let results =
        outcome.findings.iter().filter(is_kept).map(|finding| result(finding, neighbours.get(&line(finding))));
    let driver = sarif::ToolComponent::builder()
        .name("mcpvouch")
        .semantic_version(env!("CARGO_PKG_VERSION"))
        .rules(rules::ALL.iter().map(|rule| descriptor(rule)).collect::<Vec<_>>())
        .build();
    let mut invocation =
        sarif::Invocation::builder().execution_successful(outcome.complete).exit_code(outcome.exit() as i64).build();
    let left_out = kept.as_ref().map(|_| {
        format!(
            "Left out past the limit of code scanning: {}. The JSON report holds all.",
            wording::count(outcome.findings.len() - MAX_RESULTS, "result")
        )
    });
    let notify =
        |text: String| sarif::Notification::builder().message(sarif::Message::builder().text(text).build()).build();
    let strength = wording::strength(outcome)
        .into_iter()
        .map(|text| sarif::Notification { level: Some("note".into()), ..notify(text) });
    let notifications: Vec<_> = left_out.map(notify).into_iter().chain(strength).collect();
    invocation.tool_execution_notifications = Some(notifications).filter(|all| !all.is_empty());
    let run = sarif::Run::builder()
        .tool(sarif::Tool::builder().driver(driver).build())
        .results(results.collect::<Vec<_>>())
        .invocations(vec![invocation])
        .build();
    crate::base::json::pretty(
        &sarif::Sarif::builder()
            .schema(sarif::SCHEMA_URL)
            .version(sarif::Version::V2_1_0.to_string())
            .runs(vec![run])
            .build(),
    )
}

fn descriptor(rule: &Rule) -> sarif::ReportingDescriptor {
    let plain = |text: &str| sarif::MultiformatMessageString::builder().text(text).build();
    let help = manual::help(rule);
    sarif::ReportingDescriptor::builder()
        .id(rule.id)
        .name(rule.name)
        .short_description(plain(rule.summary))
        .full_description(plain(rule.help.split("\n\n").next().unwrap_or_default()))
        .help(sarif::MultiformatMessageString::builder().text(&help).markdown(&help).build())
        .default_configuration(sarif::ReportingConfiguration::builder().level(rule.level.to_string()).build())
        .build()
}

/// GitHub may fold the results of one rule and line into one alert, so each names the `neighbours`.
fn result(finding: &Finding, neighbours: Option<&String>) -> sarif::Result {
    let text = wording::description(finding)
        + &neighbours.map(|places| format!("\nall on this line: {places}")).unwrap_or_default();
    // `[text](target)` is a link even in a plain message, and `{0}` a placeholder.
    let message =
        sarif::Message::builder().text(text.replace("](", "] (").replace('{', "{{").replace('}', "}}")).build();
    let Identity { server, tool, side, place, message: fault, .. } = finding.identity();
    let identity = format!("{}|{}|{side:?}|{place}|{fault}", server.unwrap_or_default(), tool.unwrap_or_default());
    let [server, tool, pointer] =
        [&finding.about.server, &finding.about.tool, &finding.about.pointer].map(wording::shown);
    let values = [finding.kind.clone(), finding.advice.cause.clone(), server, tool, pointer];
    let properties = ["kind", "cause", "server", "tool", "pointer"].into_iter().zip(values);
    let properties = properties.filter_map(|(key, value)| Some((key.to_owned(), value?.into())));
    let mut result = sarif::Result::builder()
        .rule_id(&finding.rule)
        .level(match finding.level {
            Level::Error => sarif::ResultLevel::Error,
            Level::Warning => sarif::ResultLevel::Warning,
            Level::Note => sarif::ResultLevel::Note,
        })
        .message(message)
        .locations(finding.locations.iter().take(1).map(location).collect::<Vec<_>>())
        .partial_fingerprints(BTreeMap::from([(FINGERPRINT.to_owned(), inline(&identity))]))
        .properties(sarif::PropertyBag::builder().additional_properties(properties.collect::<BTreeMap<_, _>>()).build())
        .build();
    result.rule_index = rules::ALL.iter().position(|rule| rule.id == finding.rule).map(|index| index as i64);
    let related = finding.locations.iter().zip(0..).skip(1).map(|(related, id)| {
        let label = match related.role {
            Role::Change => "The change that most likely made it.",
            Role::Declaration => "Where it is declared.",
            Role::Handler => "Where it gets its value.",
            _ if finding.about.test.is_some() => "The test that showed it.",
            _ => "Where it is declared or recorded.",
        };
        sarif::Location {
            id: Some(id),
            message: Some(sarif::Message::builder().text(label).build()),
            ..location(related)
        }
    });
    result.related_locations = Some(related.collect::<Vec<_>>()).filter(|related| !related.is_empty());
    result
}

fn location(Location { line: location, .. }: &Location) -> sarif::Location {
    let uri = url::Url::from_file_path(&location.file)
        .map_or_else(|()| utf8_percent_encode(&location.file, IN_PATH).to_string(), String::from);
    let physical = sarif::PhysicalLocation::builder()
        .artifact_location(sarif::ArtifactLocation::builder().uri(uri).build())
        .region(sarif::Region::builder().start_line(location.line as i64).build())
        .build();
    sarif::Location::builder().physical_location(physical).build()
}
