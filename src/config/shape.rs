//! Says what is wrong with a suite that does not fit the format, and where.
//!
//! serde only knows that it does not fit. The format's own JSON Schema finds the place.

use serde::Deserialize as _;
use serde_json::Value;

use super::format;
use super::yaml::At;
use crate::base::json::{self, pointer};
use crate::base::{Error, Result};
use crate::schema::shape::Shape;
use crate::schema::{Breach, Formats, Schema, Violation};

const NO_MODEL: &str = "mcpvouch uses no model";
const TOOLS_ONLY: &str = "mcpvouch runs tool tests only";
const CHANGES_VERDICT: &str = "ignoring it could change the verdict, so remove it, or keep this file for mcptest";
const NO_EFFECT: &str = "it does not change what mcptest checks in a default run, so it can be removed";

/// Keys that mcptest has and we lack, as the end of their pointer, with what to say of them.
const LACKING: &[(&[&str], &str)] = &[
    (
        &[
            "^/agents",
            "^/evals",
            "^/rubrics",
            "^/scorers",
            "^/providers",
            "^/budget",
            "^/faults",
            "^/scenarios",
            "^/calibration",
            "^/model_compat",
            "^/model_compatibility",
        ],
        NO_MODEL,
    ),
    (
        &[
            "^/resources",
            "^/prompts",
            "^/compliance",
            "^/conformance",
            "^/corpus",
            "^/security",
            "^/tool_quality",
            "^/compositions",
            "^/mock_server",
        ],
        TOOLS_ONLY,
    ),
    (
        &[
            "^/hooks",
            "^/fixtures",
            "/input_responder",
            "/input_responses",
            "/transform",
            "/derivedMetrics",
            "/inject_error",
            "/negative_path",
            "/fuzz",
            "/metamorphic",
            "/max_response_tokens",
            "/expect/snapshot",
            "/inconclusive",
            "/failure_policy",
            "/cassette",
            "/auth/web_bot_auth",
            "/auth/aws_sigv4",
            "/tls/mtls",
            "^/coverage/args",
            "^/coverage/error_paths",
            "^/coverage/transports",
            "^/stepwise",
            "^/setup",
            "^/teardown",
            "^/setup_per_test",
        ],
        CHANGES_VERDICT,
    ),
    (&["/cache", "/effects", "/server_version", "/hooks", "/p95_latency_ms"], NO_EFFECT),
    (
        &["^/server", "^/default_server"],
        "declare the server under `servers`; a test may leave it out if there is only one",
    ),
    (&["^/target_versions"], "pin a revision with the server's `protocol_version`"),
    (&["/auth/oauth"], "use `bearer_token_env` or `client_credentials`"),
];

pub fn read(value: &Value, root: At<'_>) -> Result<format::Suite> {
    if value.is_null() {
        return Err(root.error("the suite is empty").help("`mcpvouch init -- COMMAND` writes one to start from"));
    }
    // serde would also take a list for a struct's fields in order.
    let read =
        if value.is_object() { format::Suite::deserialize(value) } else { Err(serde::de::Error::custom("not a map")) };
    read.map_err(|error| explain(value, root).unwrap_or_else(|| root.error(error)))
}

fn explain(value: &Value, root: At<'_>) -> Option<Error> {
    let mut document = format::json_schema();
    // A matcher is read later, with messages of its own.
    document["$defs"]["Matcher"] = true.into();
    let schema = Schema::compile(&document, Formats::Annotate).ok()?;
    let violations = json::with_node(value, |value| schema.check(value))?.ok()?;
    // A misspelt key is also a missing one, and the misspelling says more.
    let first = violations.iter().min_by_key(|violation| {
        (violation.breach != Breach::ExtraKey, root.pointer(&violation.pointer).location().line)
    })?;
    Some(root.pointer(&first.pointer).blame(describe(&schema, first, value.pointer(&first.pointer))))
}

fn describe(schema: &Schema, violation: &Violation, found: Option<&Value>) -> Error {
    let at = violation.pointer.as_str();
    let key = pointer::last(at);
    let owner = match pointer::segments(at).rev().find(|segment| !pointer::is_index(segment)) {
        Some(name) if name == key => format!("`{name}`"),
        Some(name) => format!("an entry of `{name}`"),
        None => "the suite".into(),
    };
    match &violation.breach {
        Breach::ExtraKey => {
            let anchored = format!("^{at}");
            if let Some((_, why)) = LACKING.iter().find(|(ends, _)| ends.iter().any(|end| anchored.ends_with(end))) {
                return Error::new(format!("mcptest's `{key}` is not supported")).help(*why);
            }
            let graph = schema.graph();
            let shapes = graph
                .find(pointer::parent(violation.schema_pointer.as_str()))
                .and_then(|id| Shape::alternatives(graph, &[id]));
            Error::new(format!("unknown key `{key}`")).suggest(&key, shapes.iter().flatten().flat_map(Shape::keys))
        }
        Breach::MissingKey => Error::new(format!("the key `{key}` is missing")),
        breach => {
            let message = json::with_node(found.unwrap_or(&Value::Null), |found| violation.message(Some(found)))
                .unwrap_or_default();
            let wants_text = matches!(breach, Breach::Type(types) if types.contains(jsonschema::JsonType::String));
            let help = match (key.as_ref(), found) {
                ("command", _) => Some("write a list, such as `command: [node, server.js]`; no shell reads it"),
                ("skip", _) => Some("give the reason, such as `skip: needs a database`"),
                ("servers", _) => Some("`servers` is a map from a name to a server"),
                _ if pointer::parent(at) == "/variables" => Some("write `{value: ...}` or `{from_env: NAME}`"),
                (_, Some(Value::Number(_) | Value::Bool(_))) if wants_text => Some("put quotes around it"),
                (_, Some(Value::String(text))) if text.contains("${") => Some("a variable always gives a string"),
                _ => None,
            };
            Error {
                help: help.map(str::to_owned),
                ..Error::new(format!("{owner}: {}", message.replace(" or null,", ",")))
            }
        }
    }
}
