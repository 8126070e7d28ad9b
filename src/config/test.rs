//! From a test as it is written to one that can run.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::changed_reply;
use super::format::{self, Expect, HeaderExpectation, HeaderMatcher};
use super::server::{Server, header_name};
use super::variables::Variables;
use super::yaml::At;
use crate::base::{Line, Result, suggestion};
use crate::expect::{Assertion, Capture, Expectation, HeaderCheck, Item, Matcher, template};
use crate::model::{ReplyEdit, ToolFilter};

pub struct Test {
    pub name: String,
    /// An index into the suite's servers.
    pub server: usize,
    pub tool: String,
    /// An object.
    pub arguments: Value,
    pub arguments_have_captures: bool,
    pub expectation: Expectation,
    /// What the `upstream` key changes.
    pub changes: Vec<ReplyEdit>,
    pub needs: Vec<Need>,
    pub tags: Vec<String>,
    pub timeout: Option<Duration>,
    pub retries: Option<u32>,
    pub skip: Option<String>,
    pub only: bool,
    pub location: Line,
}

/// A capture that a test uses, and the index of the last test before it that makes it.
pub struct Need {
    pub name: String,
    pub from: usize,
}

/// Builds the tests in their order.
pub struct Builder<'a> {
    variables: &'a Variables,
    servers: &'a [Server],
    default_items: Vec<Item>,
    default_threshold: Option<f64>,
    names: HashMap<String, usize>,
    capturers: HashMap<String, usize>,
    needs: Vec<Need>,
    pub tests: Vec<Test>,
}

impl<'a> Builder<'a> {
    pub fn new(
        variables: &'a Variables,
        servers: &'a [Server],
        defaults: Option<(format::DefaultTest, At<'_>)>,
    ) -> Result<Self> {
        let (names, capturers) = Default::default();
        let mut builder = Self {
            variables,
            servers,
            default_items: Vec::new(),
            default_threshold: None,
            names,
            capturers,
            needs: Vec::new(),
            tests: Vec::new(),
        };
        if let Some((defaults, at)) = defaults {
            builder.default_items = builder.items(defaults.expect.unwrap_or_default(), at.key("expect"))?;
            builder.default_threshold = threshold(defaults.threshold, at)?;
        }
        Ok(builder)
    }

    pub fn add(&mut self, written: format::Test, at: At<'_>) -> Result<()> {
        let text = |text: &str, key: &str| match self.variables.expand(text, at.key(key))? {
            blank if blank.trim().is_empty() => Err(at.key(key).error(format!("`{key}` is empty"))),
            text => Ok(text),
        };
        let (name, tool) = (text(&written.name, "name")?, text(&written.tool, "tool")?);
        let skip = written.skip.map(|reason| text(&reason, "skip")).transpose()?;
        let tags = written.tags.iter().flatten().map(|tag| text(tag, "tags")).collect::<Result<_>>()?;
        let server = self.server(written.server.map(|server| text(&server, "server")).transpose()?, at)?;
        let skip = skip.or_else(|| self.servers[server].tools.disables(&tool).then(|| ToolFilter::REASON.to_owned()));
        if let Some(first) = self.names.insert(name.clone(), self.tests.len()) {
            let help =
                format!("the first is on line {}; give each test a name of its own", self.tests[first].location.line);
            return Err(at.key("name").error(format!("two tests are named `{name}`")).help(help));
        }
        if written.only && std::env::var("CI").is_ok_and(|ci| ci == "true") {
            return Err(at
                .key("only")
                .error("`only` is refused when CI=true")
                .help("it would skip every other test; remove it"));
        }
        let mut arguments = Value::Object(written.args.unwrap_or_default());
        let arguments_have_captures = self.expand(&mut arguments, at.key("args"))?;
        crate::base::secrets::add_call(&arguments);
        let mut expectation = self.expectation(written.expect, &self.servers[server], at.key("expect"))?;
        expectation.threshold = threshold(written.threshold, at)?.or(self.default_threshold);
        for (name, target) in written.capture.into_iter().flatten() {
            let at = at.key("capture").key(&name);
            if !template::is_name(&name) {
                return Err(at.error(format!("`{name}` cannot name a capture")).help("use letters, digits and `_`"));
            }
            let target = self.variables.expand(&target, at)?.parse().map_err(|error| at.blame(error))?;
            self.capturers.insert(name.clone(), self.tests.len());
            expectation.captures.push(Capture { name, target, location: at.location() });
        }
        let changes = written.upstream.map(|reply| changed_reply::read(reply, self.variables, at.key("upstream")));
        self.tests.push(Test {
            changes: changes.transpose()?.unwrap_or_default(),
            name,
            server,
            tool,
            arguments,
            arguments_have_captures,
            expectation,
            needs: std::mem::take(&mut self.needs),
            tags,
            timeout: written.timeout_ms.map(|limit| Duration::from_millis(limit.get())),
            retries: written.retries,
            skip,
            only: written.only,
            location: at.location(),
        });
        Ok(())
    }

    fn server(&self, name: Option<String>, at: At<'_>) -> Result<usize> {
        let names = self.servers.iter().map(|server| server.name.as_str());
        match name {
            None if self.servers.len() == 1 => Ok(0),
            None => Err(at.error("the test must name its `server`, since there are several").suggest("", names)),
            Some(name) => names
                .clone()
                .position(|known| known == name)
                .ok_or_else(|| at.key("server").error(format!("unknown server `{name}`")).suggest(&name, names)),
        }
    }

    /// Fills in the variables, notes the captures, and says whether there are any.
    fn expand(&mut self, value: &mut Value, at: At<'_>) -> Result<bool> {
        let names = self.variables.expand_value(value, at)?;
        for name in &names {
            let unknown = || {
                let mut known: Vec<&str> = self.capturers.keys().map(String::as_str).collect();
                known.sort_unstable();
                let add =
                    || format!("add `capture: {{{name}: result.structuredContent.id}}` to the test that gives it");
                at.error(format!("no earlier test captures `{name}`")).help(suggestion(name, known).unwrap_or_else(add))
            };
            self.needs.push(Need { from: *self.capturers.get(name).ok_or_else(unknown)?, name: name.clone() });
        }
        Ok(!names.is_empty())
    }

    fn expectation(&mut self, written: Option<Expect>, server: &Server, at: At<'_>) -> Result<Expectation> {
        let mut expectation = Expectation::default();
        match written {
            None => {}
            Some(Expect::List(items)) => expectation.items = self.items(items, at)?,
            Some(Expect::Map(map)) => {
                expectation.items = self.items(map.assertions, at.key("assertions"))?;
                expectation.max_duration = map
                    .max_duration_ms
                    .map(|limit| (Duration::from_millis(limit), at.key("max_duration_ms").location()));
                for (name, wanted) in map.response_headers {
                    expectation.headers.push(self.header(
                        &name,
                        wanted,
                        server,
                        at.key("response_headers").key(&name),
                    )?);
                }
                for (index, name) in map.response_headers_absent.iter().enumerate() {
                    let absent = HeaderExpectation::Other(HeaderMatcher::Exists(false));
                    expectation.headers.push(self.header(
                        name,
                        absent,
                        server,
                        at.key("response_headers_absent").index(index),
                    )?);
                }
            }
        }
        expectation.items.extend(self.default_items.iter().cloned());
        Ok(expectation)
    }

    fn header(&self, name: &str, wanted: HeaderExpectation, server: &Server, at: At<'_>) -> Result<HeaderCheck> {
        if !server.is_remote {
            return Err(at.error(format!("the server `{}` has no URL, so its replies have no headers", server.name)));
        }
        let (mut matcher, wording) = match wanted {
            HeaderExpectation::Exact(text) => (json!({"exact": text}), format!("be `{text}`")),
            HeaderExpectation::Other(HeaderMatcher::Regex(pattern)) => {
                (json!({"regex": pattern}), format!("match `{pattern}`"))
            }
            HeaderExpectation::Other(HeaderMatcher::Contains(part)) => {
                (json!({"contains": part}), format!("contain `{part}`"))
            }
            HeaderExpectation::Other(HeaderMatcher::Exists(true)) => {
                (json!({"not": {"exact": null}}), "be present".into())
            }
            HeaderExpectation::Other(HeaderMatcher::Exists(false)) => (json!({"exact": null}), "be absent".into()),
            HeaderExpectation::Other(HeaderMatcher::Schema(schema)) => {
                (json!({"allOf": [{"regex": ""}, {"schema": schema}]}), "conform to its schema".into())
            }
        };
        if !self.variables.expand_value(&mut matcher, at)?.is_empty() {
            return Err(at.error("a capture cannot stand in `response_headers`"));
        }
        Ok(HeaderCheck {
            name: header_name(name, at)?,
            matcher: Matcher::read(&matcher).map_err(|error| at.blame(error))?,
            wording,
            location: at.location(),
        })
    }

    fn items(&mut self, written: Vec<format::Item>, at: At<'_>) -> Result<Vec<Item>> {
        written.into_iter().enumerate().map(|(index, item)| self.item(item, at.index(index))).collect()
    }

    fn item(&mut self, written: format::Item, at: At<'_>) -> Result<Item> {
        match written {
            format::Item::Assertion(assertion) => {
                let assertion = self.assertion(assertion, at)?;
                Ok(Item { weight: assertion.weight, assertions: vec![assertion], threshold: None, name: None })
            }
            format::Item::Set { set } if set.assertions.is_empty() => Err(at.error("the assert-set has no assertions")),
            format::Item::Set { set } => {
                let at = at.key("assert-set");
                let assertions = set
                    .assertions
                    .into_iter()
                    .enumerate()
                    .map(|(index, assertion)| self.assertion(assertion, at.key("assertions").index(index)));
                Ok(Item {
                    assertions: assertions.collect::<Result<_>>()?,
                    threshold: threshold(Some(set.threshold), at)?,
                    weight: weight(set.weight, at)?,
                    name: set.name,
                })
            }
        }
    }

    fn assertion(&mut self, mut written: format::Assertion, at: At<'_>) -> Result<Assertion> {
        let target = self
            .variables
            .expand(&written.target, at.key("target"))?
            .parse()
            .map_err(|error| at.key("target").blame(error))?;
        let has_captures = self.expand(&mut written.matcher, at.key("matcher"))?;
        let label = [written.name, written.message].into_iter().flatten().collect::<Vec<_>>().join(": ");
        // What a capture will be is not known yet, so only the matcher's name can be checked now.
        let matcher = if has_captures {
            Matcher::name_of(&written.matcher).map(|_| None)
        } else {
            Matcher::read(&written.matcher).map(Some)
        };
        Ok(Assertion {
            target,
            matcher: matcher.map_err(|error| at.key("matcher").blame(error))?,
            written: written.matcher,
            label: Some(self.variables.expand(&label, at)?).filter(|label| !label.is_empty()),
            weight: weight(written.weight, at)?,
            location: at.location(),
        })
    }
}

fn threshold(written: Option<f64>, at: At<'_>) -> Result<Option<f64>> {
    match written {
        Some(share) if !(0.0..=1.0).contains(&share) => {
            Err(at.key("threshold").error("`threshold` is a share, from 0 to 1"))
        }
        share => Ok(share),
    }
}

fn weight(written: Option<f64>, at: At<'_>) -> Result<f64> {
    Some(written.unwrap_or(1.0))
        .filter(|weight| *weight > 0.0)
        .ok_or_else(|| at.key("weight").error("`weight` must be above 0"))
}
