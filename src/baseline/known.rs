//! The warnings that a server had when its baseline was made, and what was within reach then.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::Text;
use crate::base::json::pointer;
use crate::model::{Finding, Side};

#[derive(Clone, Default, PartialEq)]
pub struct Known {
    pub conditions: Conditions,
    pub warnings: BTreeSet<Warning>,
    /// The tools on which some calls or changed replies were left untried.
    pub untried: BTreeSet<String>,
}

/// What decides which warnings a run can find. It is a part of the baseline's format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conditions {
    pub mcpvouch: String,
    /// A digest of the files.
    pub upstream: String,
    /// A digest of the settings.
    pub explore: String,
    pub closed_sandbox: bool,
}

/// It leaves out the message, which may hold a count or a length. It is a part of the baseline's format.
#[serde_with::skip_serializing_none]
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warning {
    pub tool: Option<String>,
    pub rule: String,
    kind: Option<String>,
    at: Option<String>,
    /// The API's reply that brings it on.
    reply: Option<String>,
}

impl Warning {
    pub fn of(finding: &Finding) -> Self {
        let about = &finding.about;
        let side = if about.side == Side::Input { "input " } else { "" };
        let at = about.pointer.as_ref().or(about.schema_pointer.as_ref());
        // A recording's path holds ids, which are others when the calls are.
        let reply = finding.evidence.upstream.as_ref().map(|reply| reply.change.to_string());
        Self {
            tool: about.tool.as_ref().map(Text::to_string),
            rule: finding.rule.clone(),
            kind: finding.kind.clone(),
            at: at.map(|at| format!("{side}{}", pointer::generalised(&at.to_string()))),
            reply,
        }
    }
}
