//! Times the search in a generated repository, in which every file uses the same field names.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::Instant;

use serde_json::{Map, Value, json};

use mcpvouch::locate::source::{Context, Fault, Leads, Precision, Query, Side, Step, find};

const FILES: usize = 50_000;
const FILES_PER_FOLDER: usize = 50;
/// One file in this many registers a tool, whose type is in the next file.
const FILES_PER_TOOL: usize = 200;
const TYPES_PER_FILE: usize = 6;
const KEYS: [&str; 5] = ["id", "name", "status", "tags", "created"];
const EXTENSIONS: [&str; 3] = ["go", "ts", "py"];
const RUNS: usize = 5;

pub fn measure() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let bytes = generate(folder.path())?;
    println!("{FILES} files, {} MB", bytes / 1_000_000);
    let properties: Map<_, _> = KEYS.iter().map(|key| ((*key).to_owned(), json!({}))).collect();
    let schema: Value = json!({"type": "object", "properties": properties});
    let tools: Vec<_> = (0..FILES).step_by(FILES_PER_TOOL).map(|file| format!("get_thing_{file}")).collect();
    let paths = ["id", "tags"].map(|key| [Step::Key(key.to_owned())]);
    let queries: Vec<_> = tools
        .iter()
        .flat_map(|tool| {
            paths.iter().map(|path| Query {
                fault: Fault::Result,
                said: "",
                leads: Leads::default(),
                tool,
                side: Side::Output,
                path,
                schema: Some(&schema),
            })
        })
        .collect();
    for queries in [&queries[..1], &queries] {
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let start = Instant::now();
            let answers = find(&[folder.path().to_owned()], queries, Context::default());
            times.push(start.elapsed());
            if !answers.iter().all(|answer| answer.as_ref().is_some_and(|found| found.precision == Precision::Field)) {
                return Err("a field was not found".into());
            }
        }
        times.sort();
        let (median, slowest) = (times[RUNS / 2], times[RUNS - 1]);
        println!("queries: {}, median {median:.2?}, slowest {slowest:.2?}", queries.len());
    }
    Ok(())
}

/// Returns the number of bytes written.
fn generate(root: &Path) -> std::io::Result<usize> {
    let mut bytes = 0;
    for file in 0..FILES {
        let number = file / FILES_PER_FOLDER;
        let extension = EXTENSIONS[number % EXTENSIONS.len()];
        let folder = root.join(format!("group{}/package{number}", number / 30));
        let mut text = if file % FILES_PER_TOOL == 0 { registration(extension, file) } else { String::new() };
        text.extend((0..TYPES_PER_FILE).map(|index| declaration(extension, &format!("Thing{file}x{index}"))));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("file{file}.{extension}")), &text)?;
        bytes += text.len();
    }
    Ok(bytes)
}

fn registration(extension: &str, file: usize) -> String {
    let (tool, module, name) =
        (format!("get_thing_{file}"), format!("file{}", file + 1), format!("Thing{}x0", file + 1));
    match extension {
        "go" => {
            format!("var tool{file} = mcp.NewTool(\"{tool}\", mcp.WithOutputSchema[{name}]())\n")
        }
        "ts" => format!(
            "import {{ {name} }} from './{module}';\nserver.registerTool('{tool}', {{ outputSchema: {name} }}, load);\n"
        ),
        _ => format!("from .{module} import {name}\n@mcp.tool()\ndef {tool}() -> {name}:\n    return load()\n"),
    }
}

/// A type, and a function that stands for the code around it.
fn declaration(extension: &str, name: &str) -> String {
    let each = |line: fn(&str) -> String| KEYS.map(line).concat();
    match extension {
        "go" => format!(
            "type {name} struct {{\n{}}}\n\nfunc load{name}(ctx context.Context, row Row) error {{\n{}\treturn nil\n}}\n\n",
            each(|key| format!("\t{} string `json:\"{key}\"`\n", key.to_uppercase())),
            each(|key| format!(
                "\tif err := store.Check(ctx, row, \"{key}\"); err != nil {{\n\t\treturn fmt.Errorf(\"checking: %w\", err)\n\t}}\n"
            )),
        ),
        "ts" => format!(
            "export const {name} = z.object({{\n{}}});\n\nexport async function load{name}(row: Row) {{\n{}}}\n\n",
            each(|key| format!("  {key}: z.string().describe('What the record holds'),\n")),
            each(|key| format!("  const {key} = await store.check(row, '{key}', {{ retries: 3, strict: true }});\n")),
        ),
        _ => format!(
            "class {name}(BaseModel):\n{}\ndef load_{name}(row: Row) -> None:\n{}\n",
            each(|key| format!("    {key}: str = Field(description=\"What the record holds\")\n")),
            each(|key| format!("    {key} = store.check(row, \"{key}\", retries=3, strict=True)\n")),
        ),
    }
}
