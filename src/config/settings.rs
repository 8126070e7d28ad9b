//! All that a run goes by. The flags are laid over the file here, and nowhere else.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use globset::Glob;

use super::flags::{Flags, Purpose};
use super::format::Vary;
use super::options::ExploreOptions;
use super::policy::FindRule;
use super::server::Server;
use super::suite::Suite;
use crate::base::{self, Error, Line, Result, secrets};

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const CALLS_PER_TOOL: usize = 25;
/// A baseline is made seldom, and chooses among these.
const CALLS_PER_TOOL_FOR_A_BASELINE: usize = 150;

pub struct Settings {
    pub suite: Suite,
    /// `None` if the run makes no generated call.
    pub explore: Option<ExploreSettings>,
    /// The suite asks for generated calls, and a flag has left them out.
    pub skips_exploration: bool,
    /// How the calls of a baseline folder are chosen, and which of them may be made.
    pub baseline_calls: ExploreSettings,
    pub baseline: Option<PathBuf>,
    /// How many connections to a server may be open at once. `None` if the user has not said.
    pub lanes: Option<usize>,
    /// The HAR file to write.
    pub record: Option<PathBuf>,
    pub ca_bundle: Option<PathBuf>,
    /// An offline server gets an empty `HOME`, unless its `env` sets one.
    pub empties_home: bool,
    /// The limit of a call, by server.
    timeouts: Vec<Duration>,
    /// An advised command repeats these, since it reads the same file.
    pub(super) flags: Flags,
}

pub struct ExploreSettings {
    /// The tools to call though they are not marked read-only.
    pub allow: Vec<Glob>,
    pub allow_writes: bool,
    pub args: Vec<(String, String)>,
    pub args_line: Option<Line>,
    pub seed: u64,
    pub calls_per_tool: usize,
    pub max_time: Option<Duration>,
    pub vary: Vary,
    /// What the tools return is to be kept as samples.
    pub is_observing: bool,
    /// The calls are for a verdict, and not for a file to write.
    pub is_gate: bool,
}

impl Settings {
    pub fn load(flags: Flags, find_rule: FindRule) -> Result<Self> {
        let (mut suite, mut of_file) = Suite::find(&flags, find_rule)?;
        // The file's leave was given for runs against a stand-in, and a recording is made against the real API.
        if flags.server.record.is_some() {
            (of_file.explore.allow, of_file.explore.allow_writes) = (None, None);
        }
        // That tests may run at once says nothing of generated calls alone.
        if flags.purpose != Purpose::Run {
            of_file.parallel = None;
        }
        let file_explores = of_file.explores == Some(true);
        let options = flags.options.clone().over(of_file);
        suite.policy.fail_on = options.fail_on.unwrap_or(suite.policy.fail_on);
        suite.policy.coverage.schema = options.min_coverage.or(suite.policy.coverage.schema);

        let explores = match flags.purpose {
            Purpose::Run => options.explores.unwrap_or(false),
            Purpose::Snapshot { observes } => observes,
            Purpose::Check | Purpose::Init | Purpose::Infer => true,
        };
        let has_folder = suite.isolation.has_baseline_folder;
        if !explores && !has_folder && flags.options.explore != ExploreOptions::default() {
            return Err(Error::new("a flag is about generated calls, and this run makes none")
                .help("pass `--explore`, or put `explore: true` in the suite"));
        }
        let timeout = |server: &Server| flags.options.timeout.or(server.timeout).or(options.timeout);
        Ok(Self {
            timeouts: suite.servers.iter().map(|server| timeout(server).unwrap_or(CALL_TIMEOUT)).collect(),
            suite,
            baseline_calls: ExploreSettings {
                calls_per_tool: options.explore.max_calls.map_or(CALLS_PER_TOOL_FOR_A_BASELINE, NonZeroUsize::get),
                vary: Vary::None,
                ..ExploreSettings::new(options.explore.clone(), flags.purpose)
            },
            explore: explores.then(|| ExploreSettings::new(options.explore, flags.purpose)),
            skips_exploration: file_explores && !explores,
            baseline: options.baseline,
            lanes: options.parallel.map(base::flags::lanes),
            record: flags.server.record.clone(),
            ca_bundle: flags.server.ca_bundle.as_ref().map(PathBuf::from),
            empties_home: has_folder || flags.purpose == Purpose::Init,
            flags,
        })
    }

    /// Whether the run has a baseline of calls.
    pub fn has_baseline_folder(&self) -> bool {
        self.suite.isolation.has_baseline_folder
    }

    /// Those with which `snapshot` reaches the same servers.
    pub fn for_snapshot(&self, observes: bool, find_rule: FindRule) -> Result<Self> {
        let mut flags =
            Flags { purpose: Purpose::Snapshot { observes }, config: self.suite.path.clone(), ..self.flags.clone() };
        if !observes {
            flags.options.explore = ExploreOptions::default();
        }
        Self::load(flags, find_rule)
    }

    /// The limit of a call to the server with this index, where its test sets none.
    pub fn timeout(&self, server: usize) -> Duration {
        self.timeouts[server]
    }
}

impl ExploreSettings {
    fn new(options: ExploreOptions, purpose: Purpose) -> Self {
        for (name, value) in &options.args {
            secrets::add_named(name, value);
        }
        let is_gate = matches!(purpose, Purpose::Run | Purpose::Check);
        Self {
            allow: options.allow.unwrap_or_default(),
            allow_writes: options.allow_writes.unwrap_or(false),
            args: options.args,
            args_line: options.args_line,
            seed: options.seed.unwrap_or(0),
            calls_per_tool: options.max_calls.map_or(CALLS_PER_TOOL, NonZeroUsize::get),
            max_time: options.max_time,
            // A changed reply would put made-up keys and types into what the other commands write.
            vary: if is_gate { options.vary.unwrap_or_default() } else { Vary::None },
            is_gate,
            is_observing: matches!(purpose, Purpose::Infer | Purpose::Snapshot { .. }),
        }
    }
}
