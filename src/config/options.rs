//! The settings that a file and the command line can both give. `None` leaves one to the layer below.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use globset::Glob;
use serde_json::{Map, Value, json};

use super::format::{self, Explore, Parallel, Vary};
use super::variables::Variables;
use super::write;
use super::yaml::At;
use crate::base::{Line, Result};
use crate::model::FailOn;

#[derive(Clone, Default)]
pub struct Options {
    /// Whether `run` makes generated calls.
    pub explores: Option<bool>,
    pub explore: ExploreOptions,
    pub baseline: Option<PathBuf>,
    pub fail_on: Option<FailOn>,
    pub min_coverage: Option<f64>,
    /// The limit of each call.
    pub timeout: Option<Duration>,
    /// 0 means one lane for each processor.
    pub parallel: Option<usize>,
}

#[derive(Clone, Default, PartialEq)]
pub struct ExploreOptions {
    pub allow: Option<Vec<Glob>>,
    pub allow_writes: Option<bool>,
    /// Each name with its value, as JSON or as text. Of two values for one name the later holds.
    pub args: Vec<(String, String)>,
    /// Where a file gives `args`.
    pub args_line: Option<Line>,
    pub seed: Option<u64>,
    pub max_calls: Option<NonZeroUsize>,
    pub max_time: Option<Duration>,
    pub vary: Option<Vary>,
}

impl Options {
    /// What one file says. Its `fail_on` and its floors are a part of its policy.
    pub(super) fn of_file(written: &format::Suite, variables: &Variables, root: At<'_>) -> Result<Self> {
        let (explores, explore) = match &written.explore {
            None => (None, ExploreOptions::default()),
            Some(Explore::Switch(explores)) => (Some(*explores), ExploreOptions::default()),
            Some(Explore::With(keys)) => (Some(true), ExploreOptions::of_keys(keys, variables, root.key("explore"))?),
        };
        let baseline = written.baseline.as_ref().map(|path| variables.expand(path, root.key("baseline")));
        let timeout = written.performance.and_then(|performance| performance.default_timeout_ms);
        let parallel = written.run_options.and_then(|options| options.parallel);
        Ok(Self {
            explores,
            explore,
            baseline: baseline.transpose()?.map(|path| root.folder().join(path)),
            timeout: timeout.map(|limit| Duration::from_millis(limit.get())),
            parallel: parallel.map(|parallel| match parallel {
                Parallel::Count(count) => count,
                Parallel::Switch(false) => 1,
                Parallel::Switch(true) | Parallel::Auto(_) => 0,
            }),
            ..Self::default()
        })
    }

    /// The keys with which a file says what these flags do.
    pub fn written(&self) -> Value {
        let ExploreOptions { allow, allow_writes, args, seed, max_calls, max_time, vary, .. } = &self.explore;
        let allow = allow.as_ref().map(|globs| Value::from_iter(globs.iter().map(Glob::glob)));
        let args: Map<String, Value> = args.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
        let mut explore = json!({
            "allow": allow, "allow_writes": allow_writes, "args": Some(args).filter(|args| !args.is_empty()), "seed": seed,
            "max_calls": max_calls, "max_time": max_time.map(|limit| limit.as_secs_f64()), "vary": vary.map(Vary::name),
        });
        if let Some(keys) = explore.as_object_mut() {
            keys.retain(|_, value| !value.is_null());
        }
        let mut written = json!({"explore": if explore == json!({}) { true.into() } else { write::literal(&explore) }});
        if let Some(limit) = self.timeout {
            written["performance"] = json!({"default_timeout_ms": (limit.as_millis() as u64).max(1)});
        }
        written
    }

    pub(super) fn over(self, below: Self) -> Self {
        Self {
            explores: self.explores.or(below.explores),
            explore: self.explore.over(below.explore),
            baseline: self.baseline.or(below.baseline),
            fail_on: self.fail_on.or(below.fail_on),
            min_coverage: self.min_coverage.or(below.min_coverage),
            timeout: self.timeout.or(below.timeout),
            parallel: self.parallel.or(below.parallel),
        }
    }
}

impl ExploreOptions {
    fn of_keys(written: &format::ExploreKeys, variables: &Variables, at: At<'_>) -> Result<Self> {
        let mut globs = Vec::new();
        for (index, glob) in written.allow.iter().flatten().enumerate() {
            let at = at.key("allow").index(index);
            globs.push(Glob::new(&variables.expand(glob, at)?).map_err(|error| at.error(error))?);
        }
        let mut args = Vec::new();
        for (name, value) in written.args.iter().flatten() {
            let (at, mut value) = (at.key("args").key(name), value.clone());
            if !variables.expand_value(&mut value, at)?.is_empty() {
                return Err(at.error("a capture cannot stand in `explore`"));
            }
            args.push((name.clone(), if let Value::String(text) = value { text } else { value.to_string() }));
        }
        Ok(Self {
            allow: written.allow.is_some().then_some(globs),
            allow_writes: written.allow_writes,
            args_line: (!args.is_empty()).then(|| at.key("args").location()),
            args,
            seed: written.seed,
            max_calls: written.max_calls,
            max_time: variables.span(written.max_time.as_ref(), at.key("max_time"))?,
            vary: written.vary,
        })
    }

    fn over(self, mut below: Self) -> Self {
        below.args.retain(|(name, _)| self.args.iter().all(|(own, _)| own != name));
        Self {
            allow: self.allow.or(below.allow),
            allow_writes: self.allow_writes.or(below.allow_writes),
            // With a flag among them, a fault need not be the file's.
            args_line: if self.args.is_empty() { below.args_line } else { self.args_line },
            args: [below.args, self.args].concat(),
            seed: self.seed.or(below.seed),
            max_calls: self.max_calls.or(below.max_calls),
            max_time: self.max_time.or(below.max_time),
            vary: self.vary.or(below.vary),
        }
    }
}
