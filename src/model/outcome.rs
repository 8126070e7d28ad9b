//! The records of a whole run.

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::policy::Policy;
use super::record::{Coverage, ServerRecord, Shard, TestRecord, ToolRecord};
use super::tool::HeldTo;
use crate::base::Exit;

#[derive(Clone, Default)]
pub struct Outcome {
    pub command: Command,
    /// Every call got a reply.
    pub complete: bool,
    pub tests: Vec<TestRecord>,
    pub findings: Vec<Finding>,
    /// How many findings the ignore entries have accepted.
    pub ignored: usize,
    /// Those of them that the cap has kept. They bear on no verdict, and so lie apart from `findings`.
    pub ignored_findings: Vec<Finding>,
    pub servers: Vec<ServerRecord>,
    pub tools: Vec<ToolRecord>,
    pub policy: Policy,
    pub scope: Scope,
    pub shard: Option<Shard>,
    /// The baseline folder, if the run has one.
    pub baseline: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    #[default]
    Run,
    Check,
    Diff,
}

/// What the run was in a position to find.
#[derive(Clone, Copy, Default)]
pub struct Scope {
    /// Tests were filtered out, or gave nothing to check.
    pub is_partial: bool,
    /// `--max-time` left generated calls unmade.
    pub ran_out_of_time: bool,
    pub has_baseline: bool,
    /// The ignore entries were written for this kind of run.
    pub owns_ignores: bool,
}

impl Outcome {
    /// It is complete, nothing was filtered out, and no selected test went unchecked.
    pub fn is_exhaustive(&self) -> bool {
        self.complete && !self.scope.is_partial && !self.scope.ran_out_of_time && self.shard.is_none()
    }

    pub fn coverage(&self) -> Coverage {
        Coverage::of(&self.tools)
    }

    /// The tools whose results there is something to check against.
    pub fn checkable_tools(&self) -> impl Iterator<Item = &ToolRecord> {
        self.tools.iter().filter(|tool| tool.held_to != HeldTo::Nothing)
    }

    pub fn exit(&self) -> Exit {
        if !self.complete {
            Exit::Incomplete
        } else if self
            .findings
            .iter()
            .any(|finding| self.policy.fail_on.is_reached_by(finding.level) && !finding.is_known())
        {
            Exit::Findings
        } else {
            Exit::Success
        }
    }
}
