//! Calls whose arguments are known beforehand: those of a recording, and those of the suite's tests.

use std::collections::VecDeque;

use serde_json::Value;

use super::context::ExploreContext;
use crate::config::{Selection, Test};
use crate::expect::template::{self, Captured};
use crate::run::executor::Phase;

#[derive(Clone, Copy)]
pub struct KnownCall<'a> {
    pub phase: Phase,
    pub tool: &'a str,
    arguments: &'a Value,
    /// It may capture values for later calls, and need those of earlier ones.
    pub test: Option<&'a Test>,
}

impl<'a> KnownCall<'a> {
    /// In the order in which they were recorded.
    pub fn recorded(context: &ExploreContext<'a>) -> VecDeque<Self> {
        let calls = context.upstream().into_iter().flat_map(|upstream| upstream.recorded_calls());
        calls.map(|(tool, arguments)| Self { phase: Phase::Recording, tool, arguments, test: None }).collect()
    }

    /// The tests that expect a result. If a `selection` of them has run, no other is taken.
    pub fn starting_points(context: &ExploreContext<'a>, selection: Option<&Selection>) -> VecDeque<Self> {
        let all = &context.plan.suite.tests;
        let tests: Vec<&Test> = match selection {
            Some(selection) => selection.to_run().map(|index| &all[index]).collect(),
            None => all.iter().collect(),
        };
        let is_of_use = |test: &&Test| {
            test.server == context.target.index && test.skip.is_none() && !test.expectation.wants_error()
        };
        let known = |test: &'a Test| Self {
            phase: Phase::StartingPoints,
            tool: &test.tool,
            arguments: &test.arguments,
            test: Some(test),
        };
        tests.into_iter().filter(is_of_use).map(known).collect()
    }

    /// `None` if it needs a value that no earlier call has captured.
    pub fn arguments(&self, captured: &Captured) -> Option<Value> {
        match self.test {
            Some(test) if test.needs.iter().any(|need| !captured.contains_key(&need.name)) => None,
            Some(test) if test.arguments_have_captures => Some(template::fill(self.arguments, captured)),
            _ => Some(self.arguments.clone()),
        }
    }
}
