//! The line that a finding lands on, and the language of its fix.

use serde_json::json;

use crate::support::*;

const GO: &str = r#"package main

type Other struct {
	Rooms []string `json:"rooms"`
}

type Listing struct {
	Total int      `json:"total"`
	Rooms []string `json:"rooms"`
}

func main() {
	s.AddTool(mcp.NewTool("list_rooms", mcp.WithOutputSchema[Listing]()), list)
}
"#;

fn hotel(result: serde_json::Value) -> Project {
    let schema = object(json!({"total": {"type": "integer"}, "rooms": {"type": "array"}}));
    Project::calling(
        json!({"tools": [{"name": "list_rooms", "annotations": {"readOnlyHint": true}, "outputSchema": schema, "result": result}]}),
    )
}

/// The script is a declaration of the tool too, and is no part of the server's source.
fn without_script(project: Project) -> Project {
    project.write(".git/HEAD", "");
    project.write(".gitignore", "*.json\n");
    project
}

#[test]
fn a_finding_lands_on_the_field_with_a_fix_in_its_language() {
    let project = without_script(hotel(result(json!({"total": 0, "rooms": null}))));
    project.write("server/main.go", GO);
    let run = project.run("run");
    assert_eq!(run.says("make([]T, 0)").lines(), ["server/main.go:9"]);
    assert_eq!(run.findings()[0]["related"], json!({"file": "mcpvouch.yml", "line": 5}));
}

#[test]
fn a_rename_in_a_shared_type_is_one_problem_on_the_new_name_s_line() {
    let tools = |key: &str| {
        let schema = object(json!({"owner": object(json!({key: {"type": "string"}}))}));
        let tools = ["a", "b"].map(|name| tool(name, schema.clone(), json!({"owner": {key: ""}})));
        json!({"tools": tools})
    };
    let project = without_script(Project::calling(tools("name")));
    project.run("snapshot --output tools.json").exits(0);
    project.script(tools("title"));
    let source = "const User = z.object({\n  title: z.string(),\n});\nconst Out = z.object({\n  owner: User,\n});\n\
        server.registerTool('a', { outputSchema: Out }, a);\nserver.registerTool('b', { outputSchema: Out }, b);\n";
    project.write("server.ts", source);
    let run = project.run("run --baseline tools.json");
    assert_eq!(run.exits(1).says("also: b /owner/name").lines(), ["server.ts:2", "server.ts:2"]);
}

#[test]
fn a_finding_about_the_whole_result_lands_on_the_tool() {
    let project = without_script(hotel(json!({"content": []})));
    project.write("main.go", GO);
    assert_eq!(project.run("run").lines(), ["main.go:13"]);
}

#[test]
fn source_chooses_between_two_servers_of_one_repository() {
    let project = without_script(hotel(result(json!({"total": 0, "rooms": null}))));
    project.write("one/main.go", GO);
    project.write("two/main.go", GO);
    assert_eq!(project.run("run").lines(), ["mcpvouch.yml:5"]);
    assert_eq!(
        project.suite(&format!("    source: two\n{}", calls(&["list_rooms"]))).run("run").lines(),
        ["two/main.go:9"]
    );
}

#[test]
fn with_no_suite_and_no_source_it_lands_on_the_workflow_or_the_readme() {
    let project = without_script(hotel(json!({"content": []})));
    project.write("Readme.rst", "Hotel\n");
    assert_eq!(project.run("check -- FIXTURE").lines(), ["Readme.rst:1"]);
    project.write(".github/workflows/ci.yml", "steps:\n  - uses: OWNER/mcpvouch@v1\n");
    let project = project.env("GITHUB_WORKFLOW_REF", "owner/hotel/.github/workflows/ci.yml@refs/heads/main");
    assert_eq!(project.run("check -- FIXTURE").lines(), [".github/workflows/ci.yml:2"]);
}

#[test]
fn the_schema_s_style_tells_the_language_where_nothing_else_does() {
    run_value(object(json!({"user_name": {"title": "User Name", "type": "string"}})), json!({"user_name": null}))
        .says("`T | None`");
}

#[test]
fn a_fix_names_only_the_functions_of_the_server_s_own_sdk() {
    let (mcp_go, official) = ("github.com/mark3labs/mcp-go", "github.com/modelcontextprotocol/go-sdk");
    let python = "@mcp.tool\ndef list_rooms(): ...\n";
    for (source, import, manifest, wanted) in [
        ("main.go", format!("import \"{official}/mcp\""), format!("require {mcp_go} v1.0.0"), "With `mcp.AddTool`"),
        (
            "cmd/main.go",
            String::new(),
            format!("{official} v1.0.0\r\n{mcp_go} v1.0.0 // indirect"),
            "With `mcp.AddTool`",
        ),
        ("main.go", format!("import \"{mcp_go}/mcp\""), String::new(), "`NewToolResultStructured`"),
        ("main.go", String::new(), format!("{official} v1.0.0\n{mcp_go} v1.0.0"), "fix: Set `structuredContent` on"),
        ("app.py", "from fastmcp import FastMCP".into(), String::new(), "`ToolError`"),
        ("app/tools.py", String::new(), r#"dependencies = ["fastmcp>=2"]"#.into(), "`ToolError`"),
        ("app.py", "from mcp.server.fastmcp import FastMCP".into(), r#"dev = ["fastmcp"]"#.into(), "`CallToolResult`"),
    ] {
        let project = without_script(hotel(json!({"content": []})));
        let (code, name) = if source.ends_with(".go") { (GO, "go.mod") } else { (python, "pyproject.toml") };
        project.write(source, &format!("{import}\n{code}"));
        project.write(name, &manifest);
        project.run("run").says(wanted);
    }
    let wrapped = with(object(json!({"result": {"type": "string"}})), json!({"x-fastmcp-wrap-result": true}));
    run_value(wrapped, json!({"result": 1})).says("FastMCP does not check");
}
