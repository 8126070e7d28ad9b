//! Small repositories, searched through `find`.

mod changes;
mod data;
mod files;
mod go;
mod java;
mod python;
mod rust;
mod script;
mod ways;

use std::fs;

use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::{Context, Fault, Leads, Precision, Query, Side, Step, find};

const NOTHING: &str = "nothing";

struct Repository(TempDir);

impl Repository {
    fn new(files: &[(&str, &str)]) -> Self {
        let repository = Self(TempDir::new().unwrap());
        for (name, text) in files {
            repository.write(name, text);
        }
        repository
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn output(&self, tool: &str, pointer: &str, sketch: &Value) -> String {
        self.ask(&[""], tool, Side::Output, pointer, Some(&schema(sketch)))
    }

    fn input(&self, tool: &str, pointer: &str, sketch: &Value) -> String {
        self.ask(&[""], tool, Side::Input, pointer, Some(&schema(sketch)))
    }

    /// The answer as `field FILE: TEXT` or `tool FILE: TEXT`, with the text of the line.
    fn ask(&self, roots: &[&str], tool: &str, side: Side, pointer: &str, schema: Option<&Value>) -> String {
        let step = |key: &str| {
            if key == "0" { Step::Item } else { Step::Key(key.to_owned()) }
        };
        let path: Vec<_> = pointer.split('/').skip(1).map(step).collect();
        let roots: Vec<_> = roots.iter().map(|root| self.0.path().join(root)).collect();
        let Some(found) = find(
            &roots,
            &[Query { tool, side, path: &path, schema, fault: Fault::Result, said: "", leads: Leads::default() }],
            Context::default(),
        )
        .remove(0) else {
            return NOTHING.to_owned();
        };
        let bytes = fs::read(&found.file).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let line = text.lines().nth(found.line - 1).unwrap().trim();
        let file = found.file.strip_prefix(self.0.path()).unwrap().to_str().unwrap().replace('\\', "/");
        match found.precision {
            Precision::Field => format!("field {file}: {line}"),
            Precision::Tool => format!("tool {file}: {line}"),
            Precision::Change => format!("change {file}: {line}"),
        }
    }
}

/// The schema of a value that looks like the sketch. The key `*` makes an object a map.
fn schema(sketch: &Value) -> Value {
    match sketch {
        Value::Array(items) => json!({"type": "array", "items": schema(&items[0])}),
        Value::Object(map) if map.contains_key("*") => {
            json!({"additionalProperties": schema(&map["*"])})
        }
        Value::Object(map) => {
            let properties: Map<_, _> = map.iter().map(|(key, value)| (key.clone(), schema(value))).collect();
            json!({"type": "object", "properties": properties})
        }
        _ => json!({}),
    }
}
