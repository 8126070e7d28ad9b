//! What a test expects of a reply beyond the tool's own schema.

mod matcher;
mod target;
pub mod template;

use std::borrow::Cow;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName};
use serde_json::Value;

use crate::base::Line;
use crate::base::json::{self, Finder, Node, pointer};
use matcher::{Inline, Misfit, TOO_COSTLY};
use template::Captured;

pub use matcher::Matcher;
pub use target::{Resolved, Target};

#[derive(Clone, Default)]
pub struct Expectation {
    pub items: Vec<Item>,
    /// The share of the items' weight that must hold. Without it, all of them must.
    pub threshold: Option<f64>,
    pub max_duration: Option<(Duration, Line)>,
    pub headers: Vec<HeaderCheck>,
    pub captures: Vec<Capture>,
}

/// One assertion, or an `assert-set` that counts as one.
#[derive(Clone)]
pub struct Item {
    pub assertions: Vec<Assertion>,
    pub threshold: Option<f64>,
    pub weight: f64,
    pub name: Option<String>,
}

#[derive(Clone)]
pub struct Assertion {
    pub target: Target,
    /// The matcher as the suite has it.
    pub written: Value,
    /// `None` until the captures in it are known.
    pub matcher: Option<Matcher>,
    /// The author's `name` and `message`.
    pub label: Option<String>,
    pub weight: f64,
    pub location: Line,
}

#[derive(Clone)]
pub struct HeaderCheck {
    pub name: HeaderName,
    /// Applied to the header's text, or to null if it is absent.
    pub matcher: Matcher,
    pub wording: String,
    pub location: Line,
}

#[derive(Clone)]
pub struct Capture {
    pub name: String,
    pub target: Target,
    pub location: Line,
}

/// What a test sees of a call.
pub struct Observed<'a> {
    /// The result, or for a JSON-RPC error the message that holds it.
    pub result: Node<'a>,
    pub headers: &'a HeaderMap,
    pub duration: Duration,
    pub captured: &'a Captured,
}

/// An expectation that does not hold.
pub struct Unmet {
    pub kind: &'static str,
    pub message: String,
    pub pointer: Option<String>,
    pub schema_pointer: Option<String>,
    pub declared: Option<String>,
    pub actual: Option<String>,
    pub location: Line,
}

impl Unmet {
    fn new(kind: &'static str, message: String, location: &Line) -> Self {
        Self {
            kind,
            message,
            pointer: None,
            schema_pointer: None,
            declared: None,
            actual: None,
            location: location.clone(),
        }
    }
}

impl Expectation {
    fn assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.items.iter().flat_map(|item| &item.assertions)
    }

    /// Whether an assertion looks at the result's member `key`.
    pub fn looks_at(&self, key: &str) -> bool {
        self.assertions().any(|assertion| assertion.target.starts_with(key))
    }

    /// Whether an assertion or a capture can see this member of a result.
    pub fn may_read(&self, key: &str) -> bool {
        let captured = self.captures.iter().map(|capture| &capture.target);
        self.assertions().map(|assertion| &assertion.target).chain(captured).any(|target| target.may_lead_into(key))
    }

    /// Whether a test can pass though an assertion does not hold.
    pub fn has_threshold(&self) -> bool {
        self.threshold.is_some() || self.items.iter().any(|item| item.threshold.is_some())
    }

    /// Whether some assertion on an error could not hold for a success.
    pub fn wants_error(&self) -> bool {
        let successes = [serde_json::json!({}), serde_json::json!({"isError": false})];
        let holds_for = |assertion: &Assertion, success| {
            json::with_node(success, |result| assertion.unmet(result, &Captured::new()).is_empty())
        };
        let is_on_error =
            |assertion: &&Assertion| assertion.target.starts_with("isError") || assertion.target.starts_with("error");
        self.assertions()
            .filter(is_on_error)
            .any(|assertion| successes.iter().all(|success| holds_for(assertion, success) == Some(false)))
    }

    /// Whether some assertion says that the reply is no error.
    pub fn forbids_error(&self) -> bool {
        let holds = |assertion: &Assertion, result| {
            json::with_node(&result, |result| assertion.unmet(result, &Captured::new()).is_empty()) == Some(true)
        };
        let forbids = |assertion: &&Assertion| {
            holds(assertion, serde_json::json!({"isError": false}))
                && !holds(assertion, serde_json::json!({"isError": true}))
        };
        self.assertions()
            .filter(|assertion| assertion.target.starts_with("isError"))
            .any(|assertion| forbids(&assertion))
    }

    /// The assertions that could not have failed on a value of the kind that they met, each with what to do.
    pub fn blind_spots<'a>(
        &'a self,
        result: Node<'a>,
    ) -> impl Iterator<Item = (&'a Assertion, Node<'a>, &'static str)> {
        self.assertions().filter_map(move |assertion| {
            let matcher = assertion.matcher.as_ref().filter(|matcher| !matches!(matcher, Matcher::Exact(_)))?;
            let Resolved::Node(found) = assertion.target.resolve(result) else { return None };
            Some((assertion, found, matcher.blind_spot(found, false)?))
        })
    }

    pub fn unmet(&self, observed: &Observed<'_>) -> Vec<Unmet> {
        let of_item = |item: &Item| {
            let verdicts = item
                .assertions
                .iter()
                .map(|assertion| (assertion.weight, assertion.unmet(observed.result, observed.captured)));
            let group = item.name.as_ref().map_or("the assert-set".into(), |name| format!("the assert-set `{name}`"));
            (item.weight, weigh(verdicts, item.threshold, &group))
        };
        let mut unmet = weigh(self.items.iter().map(of_item), self.threshold, "the test");
        if let Some((limit, location)) = self.max_duration.as_ref().filter(|(limit, _)| observed.duration > *limit) {
            let actual = Some(format!("{} ms", observed.duration.as_millis()));
            unmet.push(Unmet {
                actual,
                ..Unmet::new("duration", format!("the call took longer than {} ms", limit.as_millis()), location)
            });
        }
        unmet.extend(self.headers.iter().filter_map(|check| check.unmet(observed.headers)));
        for capture in
            self.captures.iter().filter(|capture| matches!(capture.target.resolve(observed.result), Resolved::Nothing))
        {
            let message = format!("nothing to capture as `{}`: the reply has no `{}`", capture.name, capture.target);
            unmet
                .push(Unmet { pointer: capture.target.pointer(), ..Unmet::new("capture", message, &capture.location) });
        }
        unmet
    }

    pub fn capture(&self, result: Node<'_>) -> Captured {
        self.captures
            .iter()
            .filter_map(|capture| Some((capture.name.clone(), capture.target.resolve(result).to_value()?)))
            .collect()
    }
}

/// What is unmet among `verdicts`, or nothing if enough of their weight holds.
fn weigh(verdicts: impl Iterator<Item = (f64, Vec<Unmet>)>, threshold: Option<f64>, group: &str) -> Vec<Unmet> {
    let (mut held, mut total, mut all) = (0.0, 0.0, Vec::new());
    for (weight, unmet) in verdicts {
        held += if unmet.is_empty() { weight } else { 0.0 };
        total += weight;
        all.extend(unmet);
    }
    let Some(threshold) = threshold else { return all };
    // Weights such as 0.1 do not add up exactly.
    all.retain(|_| held / total < threshold - 1e-9);
    all.iter_mut()
        .for_each(|unmet| unmet.message += &format!(" ({group} scores {:.2} and needs {threshold})", held / total));
    all
}

impl Assertion {
    fn unmet(&self, result: Node<'_>, captured: &Captured) -> Vec<Unmet> {
        let filled = || Matcher::read(&template::fill(&self.written, captured)).map(Cow::Owned);
        let Ok(matcher) = self.matcher.as_ref().map_or_else(filled, |matcher| Ok(Cow::Borrowed(matcher))) else {
            return vec![self.failure("the captured value does not make a valid matcher", None)];
        };
        let mut unmet = match self.target.resolve(result) {
            Resolved::Node(found) => self.judge(&matcher, found),
            other => json::with_node(&other.to_value().unwrap_or_default(), |found| self.judge(&matcher, found))
                .unwrap_or_default(),
        };
        if !unmet.is_empty() && matches!(self.target.resolve(result), Resolved::Nothing) {
            let advice = if self.target.starts_with("isError") && self.written["exact"] == false {
                "; for no error, write `{not: {exact: true}}`"
            } else {
                ""
            };
            unmet = vec![self.failure(&format!("the reply has nothing there, which counts as null{advice}"), None)];
        }
        unmet
    }

    fn judge(&self, matcher: &Matcher, found: Node<'_>) -> Vec<Unmet> {
        let Matcher::Schema(Inline(schema)) = matcher else {
            let name = Matcher::name_of(&self.written).unwrap_or_default();
            return match matcher.holds(found) {
                Ok(true) => Vec::new(),
                Ok(false) => vec![self.failure(&format!("`{name}` does not hold"), Some(found))],
                Err(Misfit(reason)) => vec![self.failure(reason, Some(found))],
            };
        };
        let Ok(violations) = schema.check(found) else { return vec![self.failure(TOO_COSTLY.0, None)] };
        let mut finder = Finder::new(found);
        let describe = |violation: crate::schema::Violation| {
            let value = finder.at(&violation.pointer);
            let own_pointer = self.target.pointer().map(|base| base + &violation.pointer);
            let place = if own_pointer.is_some() {
                String::new()
            } else {
                format!(" at {}", pointer::shown(&violation.pointer))
            };
            Unmet {
                kind: "schema",
                pointer: own_pointer,
                schema_pointer: Some(violation.schema_pointer.to_string()),
                declared: violation.declared(schema),
                ..self.failure(&(violation.message(value) + &place), value)
            }
        };
        violations.into_iter().map(describe).collect()
    }

    fn failure(&self, what: &str, found: Option<Node<'_>>) -> Unmet {
        let label = self.label.as_ref().map(|label| format!("{label}: ")).unwrap_or_default();
        Unmet {
            pointer: self.target.pointer(),
            declared: Some(json::brief(&self.written)),
            actual: found.map(Node::brief),
            ..Unmet::new("assertion", format!("{label}`{}`: {what}", self.target), &self.location)
        }
    }
}

impl HeaderCheck {
    fn unmet(&self, headers: &HeaderMap) -> Option<Unmet> {
        let values: Vec<_> =
            headers.get_all(&self.name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        let found = Value::from((!values.is_empty()).then(|| values.join(", ")));
        let holds = json::with_node(&found, |found| self.matcher.holds(found)) == Some(Ok(true));
        let actual = Some(if found.is_null() { "(absent)".into() } else { json::brief(&found) });
        (!holds).then(|| Unmet {
            actual,
            ..Unmet::new("header", format!("the response header `{}` must {}", self.name, self.wording), &self.location)
        })
    }
}
