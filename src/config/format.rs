//! A suite as it is written. The doc comments here become the descriptions in the JSON Schema.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::Error;
use crate::expect::Matcher;
use crate::model::{FailOn, Floors, RuleSetting, ToolFilter};

/// A mcpvouch suite.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Suite {
    /// The servers, by name.
    #[schemars(with = "Option<BTreeMap<String, Server>>")]
    pub servers: Option<IndexMap<String, Server>>,
    /// The tests, in the order in which they run.
    pub tools: Option<Vec<Test>>,
    /// Whether `run` also makes generated calls, and how every command chooses them.
    pub explore: Option<Explore>,
    /// A folder of calls, or a snapshot file, to compare the tools with. It is relative to this file.
    pub baseline: Option<String>,
    /// Let mcpvouch answer every HTTP request of the servers that it starts. `--record` does not obey it.
    pub offline: Option<bool>,
    /// Whether an offline server runs in a sandbox. The default is `auto`, and `on` implies `offline`.
    pub sandbox: Option<SandboxMode>,
    /// The lowest level that fails the run. The default is `error`.
    pub fail_on: Option<FailOn>,
    /// Values for `${NAME}`. The environment overrides them.
    pub variables: Option<BTreeMap<String, Variable>>,
    /// Suites to read first, relative to this file.
    pub imports: Option<Vec<String>>,
    /// For each URL server that has no `auth` of its own.
    pub auth: Option<Auth>,
    #[serde(rename = "defaultTest")]
    pub default_test: Option<DefaultTest>,
    pub performance: Option<Performance>,
    pub run_options: Option<RunOptions>,
    pub coverage: Option<Floors>,
    /// A level, or `off`, by rule ID.
    pub rules: Option<BTreeMap<String, RuleSetting>>,
    /// Findings that are known and accepted.
    pub ignore: Option<Vec<Ignore>>,
    /// It was made from a host's server list.
    #[serde(skip)]
    pub is_host_list: bool,
    /// The names of what that host would ask its user for.
    #[serde(skip)]
    pub inputs: Vec<String>,
}

impl Suite {
    pub fn has_servers(&self) -> bool {
        self.servers.as_ref().is_some_and(|servers| !servers.is_empty())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Explore {
    Switch(bool),
    With(ExploreKeys),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExploreKeys {
    /// Globs of the tools to call though they are not marked read-only. `--record` does not obey it.
    pub allow: Option<Vec<String>>,
    /// Call every tool, with invented arguments. `--record` does not obey it.
    pub allow_writes: Option<bool>,
    /// The value of each argument of this name, or of `TOOL.NAME` or `OUTER.NAME`.
    pub args: Option<Map<String, Value>>,
    /// Another seed gives other values, in another order.
    pub seed: Option<u64>,
    /// The most calls of one tool. The default is 25.
    pub max_calls: Option<std::num::NonZeroUsize>,
    /// No call is made after this time.
    pub max_time: Option<Span>,
    /// Which changed replies of the API to try: `none`, `likely` or `all`.
    pub vary: Option<Vary>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Vary {
    None,
    #[default]
    Likely,
    All,
}

impl Vary {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Likely => "likely",
            Self::All => "all",
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SandboxMode {
    #[default]
    Auto,
    On,
    Off,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    /// The program and its arguments. No shell reads them.
    pub command: Option<Vec<String>>,
    /// The folder to start it in, relative to the working directory. `${CONFIG_DIR}` is the suite's.
    pub cwd: Option<String>,
    /// Added to the environment that it inherits.
    pub env: Option<BTreeMap<String, String>>,
    /// An HTTP endpoint. With `command`, that is started first.
    pub url: Option<String>,
    pub headers: Option<BTreeMap<String, Header>>,
    pub auth: Option<Auth>,
    /// A URL or path that must answer with a success before the first request.
    pub wait_for_ready: Option<String>,
    pub http: Option<Http>,
    /// The only protocol revision to speak, such as 2025-11-25.
    pub protocol_version: Option<String>,
    /// The time to start and shake hands. The default is 120s.
    pub startup_timeout: Option<Span>,
    /// Where the server's source is, relative to the suite.
    pub source: Option<Paths>,
    /// OpenAPI or HAR files that answer the server's HTTP requests, relative to the suite.
    pub upstream: Option<Paths>,
    /// The services that it may really reach when it is offline, each as `HOST:PORT`.
    pub connect: Option<Paths>,
    /// Only a host's list has this and the next two.
    #[serde(skip)]
    pub env_file: Option<String>,
    #[serde(skip)]
    pub is_disabled: bool,
    #[serde(skip)]
    pub listed: Option<Listed>,
}

/// What an entry of a host's list says beyond a suite's keys.
#[derive(Clone, Default)]
pub struct Listed {
    /// Why it cannot be used.
    pub fault: Option<Error>,
    pub tools: ToolFilter,
    /// The variable for each header that is sent only if that is set.
    pub optional_headers: BTreeMap<String, String>,
}

/// Text such as `500ms`, `30s` or `2m`, or a number of seconds.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Span {
    Text(String),
    Seconds(f64),
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Paths {
    One(String),
    Several(Vec<String>),
}

impl Paths {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Several(paths) => paths,
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Header {
    Text(String),
    FromEnvironment { env: String },
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Auth {
    /// The variable that holds a bearer token.
    pub bearer_token_env: Option<String>,
    pub client_credentials: Option<ClientCredentials>,
}

/// The OAuth client credentials grant. The token endpoint is discovered from the server.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClientCredentials {
    pub client_id: String,
    /// The variable that holds the client's secret.
    pub client_secret_env: String,
    #[serde(default)]
    pub scopes: Vec<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    /// The limit of each call to this server.
    pub timeout: Option<Span>,
    pub connect_timeout: Option<Span>,
    pub max_redirects: Option<usize>,
    pub user_agent_override: Option<String>,
    pub tls: Tls,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tls {
    pub insecure_skip_verify: bool,
    /// A PEM file of roots to trust beside the system's.
    pub ca_bundle_path: Option<String>,
    /// `"1.2"` or `"1.3"`.
    pub min_version: Option<String>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    pub value: Option<Scalar>,
    /// The environment variable to take the value from.
    pub from_env: Option<String>,
    /// For when `from_env` is unset.
    pub default: Option<Scalar>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Scalar {
    Text(String),
    Number(serde_json::Number),
    Truth(bool),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Test {
    /// Unique in the suite.
    pub name: String,
    /// May be left out if there is only one.
    pub server: Option<String>,
    pub tool: String,
    pub args: Option<Map<String, Value>>,
    pub expect: Option<Expect>,
    /// Targets by name, for `${capture:NAME}` in later tests.
    pub capture: Option<BTreeMap<String, String>>,
    pub tags: Option<Vec<String>>,
    pub timeout_ms: Option<std::num::NonZeroU64>,
    /// How often to repeat the call after an error reply or none. Drift is never retried.
    pub retries: Option<u32>,
    /// The reason not to run it.
    pub skip: Option<String>,
    /// Skips every test that is not so marked.
    #[serde(default)]
    pub only: bool,
    /// The share of the assertions' weight that must hold, from 0 to 1.
    pub threshold: Option<f64>,
    pub upstream: Option<ChangedReply>,
}

/// Changes what the server's `upstream` files answer to one request, for this test.
#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangedReply {
    /// The method and the path, such as `GET /users/{id}`.
    pub request: String,
    /// A failure to answer with, from 400 to 599.
    pub status: Option<u16>,
    /// Values by their JSON Pointers in the body, in which `*` stands for every item.
    pub set: Option<Map<String, Value>>,
    /// The JSON Pointers of the keys to leave out.
    pub remove: Option<Vec<String>>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Expect {
    List(Vec<Item>),
    Map(Box<ExpectMap>),
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExpectMap {
    pub assertions: Vec<Item>,
    pub max_duration_ms: Option<u64>,
    pub response_headers: BTreeMap<String, HeaderExpectation>,
    pub response_headers_absent: Vec<String>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum HeaderExpectation {
    Exact(String),
    Other(HeaderMatcher),
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HeaderMatcher {
    Regex(String),
    Contains(String),
    Exists(bool),
    Schema(Map<String, Value>),
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Item {
    Assertion(Assertion),
    Set {
        #[serde(rename = "assert-set")]
        set: AssertSet,
    },
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    /// A path such as `result.structuredContent.items[0].id`.
    pub target: String,
    #[schemars(with = "Matcher")]
    pub matcher: Value,
    /// Shown when the assertion fails.
    pub message: Option<String>,
    pub name: Option<String>,
    pub weight: Option<f64>,
}

/// Assertions that count as one, which holds if enough of their weight does.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AssertSet {
    pub threshold: f64,
    pub assertions: Vec<Assertion>,
    pub name: Option<String>,
    pub weight: Option<f64>,
}

/// Applies to every test.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DefaultTest {
    /// Appended to each test's own.
    pub expect: Option<Vec<Item>>,
    pub threshold: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Performance {
    /// The limit of each call. The default is 60000.
    pub default_timeout_ms: Option<std::num::NonZeroU64>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunOptions {
    /// How many tests may run at once. The default is one.
    pub parallel: Option<Parallel>,
    pub restart_policy: RestartPolicy,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Parallel {
    Count(usize),
    Switch(bool),
    Auto(Auto),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Auto {
    Auto,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum RestartPolicy {
    #[default]
    #[serde(rename = "per_run")]
    Run,
    #[serde(rename = "per_file")]
    File,
    #[serde(rename = "per_test")]
    Test,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    /// A rule ID, such as SCHEMA-006.
    pub rule: String,
    pub server: Option<String>,
    /// A tool's name, in which `*` stands for any text.
    pub tool: Option<String>,
    /// A JSON Pointer, in which `*` stands for text within a segment and `**` for any segments.
    pub pointer: Option<String>,
    /// Why the finding is accepted.
    pub reason: String,
    /// The last day on which the entry applies, as YYYY-MM-DD in UTC.
    pub until: Option<String>,
}

pub fn json_schema() -> Value {
    schemars::schema_for!(Suite).to_value()
}
