//! The language and the SDK of a server, from its source, its command or the style of what it sends.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::source::read;
use crate::base::json;
use crate::model::Language::{self, CSharp, FastMcp, Go, GoSdk, Java, McpGo, Python, Rust, TypeScript};
use crate::model::Launch;
use crate::schema::walk;

const MANIFESTS: [&str; 3] = ["go.mod", "pyproject.toml", "requirements.txt"];

/// How a file imports or requires each SDK. `Python` is the official one.
static IMPORTS: LazyLock<[(Language, Regex); 4]> = LazyLock::new(|| {
    [
        (McpGo, r#"github\.com/mark3labs/mcp-go(/[\w/]+"| v\S+\s*$)"#),
        (GoSdk, r#"github\.com/modelcontextprotocol/go-sdk(/[\w/]+"| v\S+\s*$)"#),
        (FastMcp, r#"^\s*((from|import) )?fastmcp\b|["']fastmcp[\[<>=~ "']"#),
        (Python, r"^from mcp\.server\S* import .*\b(FastMCP|MCPServer|Server)\b"),
    ]
    .map(|(sdk, pattern)| (sdk, json::byte_regex(&format!("(?m-u){pattern}"))))
});

/// What is known of one server as a whole.
pub struct Clues<'a> {
    language: Option<Language>,
    /// Its source, or else the script that starts it, or else a name in its folder.
    file: PathBuf,
    is_run_by_fastmcp: bool,
    root: &'a Path,
    sdks: HashMap<PathBuf, Option<Language>>,
}

impl<'a> Clues<'a> {
    pub fn new<'b>(launch: Option<&Launch>, mut found: impl Iterator<Item = &'b Path>, root: &'a Path) -> Self {
        let command = launch.map_or(&[][..], |launch| &launch.command);
        let cwd = launch.and_then(|launch| launch.cwd.as_deref()).unwrap_or(Path::new("."));
        let cwd = dunce::canonicalize(cwd).unwrap_or_default();
        let script = || command.iter().map(|word| cwd.join(word)).find(|file| of_file(file).is_some());
        let source = found.find(|file| of_file(file).is_some());
        Self {
            language: source.and_then(of_file).or_else(|| of_command(command)),
            file: source.map(Path::to_owned).or_else(script).unwrap_or_else(|| cwd.join(MANIFESTS[0])),
            is_run_by_fastmcp: command.windows(2).any(|words| words[0].ends_with("fastmcp") && words[1] == "run"),
            root,
            sdks: HashMap::new(),
        }
    }

    /// For one finding, with its source file, its tool's schema and what the server said.
    pub fn language(&mut self, file: Option<&Path>, schema: Option<&Value>, said: Option<String>) -> Option<Language> {
        if schema.is_some_and(|schema| schema.get("x-fastmcp-wrap-result").is_some()) {
            return Some(FastMcp);
        }
        if said.is_some_and(|said| said.starts_with("validating tool output: ")) {
            return Some(GoSdk);
        }
        let file = file.filter(|file| of_file(file).is_some());
        let language = file.and_then(of_file).or(self.language).or_else(|| of_schema(schema?))?;
        let file = file.unwrap_or(&self.file);
        let sdk = self.sdks.entry(file.to_owned()).or_insert_with(|| sdk(file, language, self.root));
        Some(
            sdk.or(self.is_run_by_fastmcp.then_some(FastMcp))
                .filter(|sdk| sdk.without_sdk() == language)
                .unwrap_or(language),
        )
    }
}

/// The one that the file imports, or else that the nearest manifest requires. Two at once tell nothing.
fn sdk(file: &Path, language: Language, root: &Path) -> Option<Language> {
    let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    let manifests = folders.flat_map(|folder| MANIFESTS.map(|name| folder.join(name)));
    let named = |text: Vec<u8>| {
        let own = IMPORTS.iter().filter(|(sdk, import)| sdk.without_sdk() == language && import.is_match(&text));
        own.map(|(sdk, _)| *sdk).collect::<Vec<_>>()
    };
    let texts =
        [file.to_owned()].into_iter().chain(manifests).filter(|file| file.is_file()).filter_map(|file| read(&file));
    match texts.map(named).find(|sdks| !sdks.is_empty())?[..] {
        [sdk] => Some(sdk),
        _ => None,
    }
}

fn of_file(file: &Path) -> Option<Language> {
    match file.extension()?.to_str()? {
        "go" => Some(Go),
        "ts" | "mts" | "cts" | "tsx" | "js" | "mjs" | "cjs" => Some(TypeScript),
        "py" => Some(Python),
        "java" | "kt" | "jar" => Some(Java),
        "rs" => Some(Rust),
        "cs" | "csproj" | "dll" => Some(CSharp),
        _ => None,
    }
}

fn of_command(command: &[String]) -> Option<Language> {
    let program = Path::new(command.first()?).file_stem()?.to_str()?;
    match program.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') {
        "go" => Some(Go),
        "node" | "npx" | "npm" | "pnpm" | "yarn" | "bun" | "bunx" | "deno" | "tsx" => Some(TypeScript),
        "python" | "py" | "uv" | "uvx" | "pipx" | "poetry" | "fastmcp" => Some(Python),
        "java" | "mvn" | "mvnw" | "gradle" | "gradlew" | "jbang" => Some(Java),
        "cargo" => Some(Rust),
        "dotnet" => Some(CSharp),
        _ => command.iter().find_map(|word| of_file(Path::new(word))),
    }
}

/// Only marks that one generator alone leaves.
fn of_schema(schema: &Value) -> Option<Language> {
    let of_subschema = |(at, keywords): (String, &serde_json::Map<String, Value>)| {
        let text = |keyword| keywords.get(keyword).and_then(Value::as_str).unwrap_or_default();
        let key = crate::base::json::pointer::last(&at);
        match () {
            () if keywords.get("type").is_some_and(|types| types[0] == "null" && types[1] == "array") => Some(Go),
            () if text("format").starts_with("uint") => Some(Rust),
            // pydantic gives each field its own name as a title.
            () if !key.is_empty()
                && at.contains("/properties/")
                && text("title").to_lowercase() == key.replace('_', " ").to_lowercase() =>
            {
                Some(Python)
            }
            () if text("$schema").contains("draft-07")
                && keywords.get("additionalProperties").is_some_and(|open| open == false) =>
            {
                Some(TypeScript)
            }
            () => None,
        }
    };
    walk::subschemas(schema).into_iter().find_map(of_subschema)
}
