//! The language of a server, from its source file, its command or the style of its schemas.

use std::path::Path;

use serde_json::Value;

use crate::model::Language::{self, CSharp, Go, Java, Python, Rust, TypeScript};
use crate::schema::walk;

pub fn of_file(file: &Path) -> Option<Language> {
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

pub fn of_command(command: &[String]) -> Option<Language> {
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
pub fn of_schema(schema: &Value) -> Option<Language> {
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
