//! What a new recording keeps of the one that it replaces.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Map, Value};

/// The suite's test or the tool's generated calls that an entry belongs to. A new recording replaces each as a whole.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    OutsideCalls,
    Test(String),
    Tool(String),
}

/// What the run did with one server.
#[derive(Default)]
pub struct Visit {
    /// Whether or not they made a request.
    pub made: HashSet<Part>,
    /// Those with a call that got no reply.
    pub broken: HashSet<Part>,
}

pub struct Merge<'a> {
    /// By the name that the new entries have, which is `None` in a run of one server.
    pub visits: &'a HashMap<Option<String>, Visit>,
    /// That server's name.
    pub only_server: Option<&'a str>,
    /// All of the suite's.
    pub tests: &'a HashSet<String>,
}

pub struct Merged {
    pub entries: Vec<Value>,
    pub kept: usize,
    /// The servers whose new entries were dropped, since none of their calls succeeded.
    pub failed: BTreeSet<Option<String>>,
}

impl Part {
    pub fn of_call(tool: &str, test: Option<&str>) -> Self {
        match test {
            Some(test) => Self::Test(test.to_owned()),
            None => Self::Tool(tool.to_owned()),
        }
    }

    fn of(entry: &Value) -> Self {
        match entry["_call"]["tool"].as_str() {
            Some(tool) => Self::of_call(tool, entry["_call"]["test"].as_str()),
            None => Self::OutsideCalls,
        }
    }
}

impl Merge<'_> {
    pub fn apply(&self, earlier: Vec<Value>, new: Vec<Value>) -> Merged {
        // The server and the part of an entry, if this run made that part.
        let made = |entry: &Value| {
            let part = Part::of(entry);
            let visit =
                self.visits.iter().filter(|(server, visit)| self.is_of(entry, server) && visit.made.contains(&part));
            Some((visit.map(|(server, _)| server).min()?.clone(), part))
        };
        let mut fresh: HashMap<_, Vec<Value>> = HashMap::new();
        let good: HashSet<_> = earlier.iter().filter(|entry| has_worked(entry)).filter_map(made).collect();
        let mut failed = BTreeSet::new();
        for (server, _) in &good {
            failed.insert(server.clone());
        }
        failed.retain(|server| has_failed(&Vec::from_iter(new.iter().filter(|entry| self.is_of(entry, server)))));
        let stays = |key: &(Option<String>, Part)| {
            failed.contains(&key.0) || (self.visits[&key.0].broken.contains(&key.1) && good.contains(key))
        };
        let new: Vec<Value> = new.into_iter().filter(|entry| !made(entry).is_some_and(|key| stays(&key))).collect();
        let is_kept = |entry: &Value| match (made(entry), Part::of(entry)) {
            (Some(key), _) => stays(&key),
            (None, Part::Test(test)) => self.tests.is_empty() || self.tests.contains(&test) || !self.is_visited(entry),
            (None, _) => true,
        };
        let kept = earlier.iter().filter(|entry| is_kept(entry)).count();
        if kept == 0 {
            return Merged { entries: new, kept, failed };
        }
        // Each part stays where it was, so that the calls keep their order and the file's diff is small.
        let mut order = Vec::new();
        for entry in new {
            order.push(made(&entry));
            fresh.entry(made(&entry)).or_default().push(entry);
        }
        let mut entries = Vec::new();
        for entry in earlier {
            if is_kept(&entry) {
                entries.push(entry);
            } else {
                entries.extend(fresh.remove(&made(&entry)).unwrap_or_default());
            }
        }
        for key in order {
            entries.extend(fresh.remove(&key).unwrap_or_default());
        }
        Merged { entries, kept, failed }
    }

    fn is_of(&self, entry: &Value, server: &Option<String>) -> bool {
        entry["_server"].as_str().is_none_or(|its| Some(its) == server.as_deref().or(self.only_server))
    }

    fn is_visited(&self, entry: &Value) -> bool {
        self.visits.keys().any(|server| self.is_of(entry, server))
    }
}

fn has_worked(entry: &Value) -> bool {
    let response = &entry["response"];
    matches!(response["status"].as_u64(), Some(200..400))
        && entry["_call"]["succeeded"] != false
        && !response["content"]["text"].as_str().is_some_and(is_graphql_refusal)
}

/// GraphQL refuses a request, such as one with an expired key, with the status 200, `errors` and no `data`.
fn is_graphql_refusal(body: &str) -> bool {
    body.contains("\"errors\"")
        && serde_json::from_str::<Map<String, Value>>(body).is_ok_and(|members| {
            members.get("errors").is_some_and(|errors| errors[0]["message"].is_string())
                && members.iter().all(|(key, member)| key == "errors" || key == "extensions" || member.is_null())
        })
}

/// `entries` are one server's new ones. If it made calls, it is those that count.
fn has_failed(entries: &[&Value]) -> bool {
    let has_calls = entries.iter().any(|entry| entry.get("_call").is_some());
    !entries.iter().any(|entry| has_worked(entry) && entry.get("_call").is_some() == has_calls)
}
