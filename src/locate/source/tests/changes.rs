//! The changed line behind a fault. Each case edits a sound server, with and without harmless edits beside.

use serde_json::{Value, json};

use super::super::{Context, Fault, Found, Leads, Query, Side, Step, find};
use super::{Repository, schema};
use crate::base::Line;
use crate::locate::Diff;

/// Replaces the first text with the second, in the one line that has it.
type Edit<'a> = (&'a str, &'a str);

struct Server {
    files: &'static [(&'static str, &'static str)],
    tools: &'static [&'static str],
    /// None of these may take a finding of the first tool.
    harmless: &'static [Edit<'static>],
    /// Its error message.
    said: &'static str,
    /// What its new finding is searched by. `None` for a finding that may be old.
    words: Option<&'static [&'static str]>,
}

fn sketch() -> Value {
    json!({"tasks": [{"title": "", "state": ""}], "count": 0})
}

impl Server {
    fn ask(&self, pointer: &str, fault: Fault, edits: Option<&[Edit<'_>]>) -> (Repository, Found) {
        let (repository, mut patch, mut applied) = (Repository::new(&[]), String::new(), 0);
        for (name, text) in self.files {
            patch += &format!("+++ {name}\n");
            let mut lines: Vec<String> = Vec::new();
            for line in text.lines() {
                let Some((old, new)) = edits.into_iter().flatten().find(|(old, _)| line.contains(old)) else {
                    lines.push(line.to_owned());
                    continue;
                };
                let edited = line.replace(old, new);
                let written: Vec<_> = edited.lines().filter(|line| !line.trim().is_empty()).collect();
                let added = written.iter().filter(|written| **written != line).count();
                let start = lines.len() + usize::from(added > 0) + usize::from(written.first() == Some(&line));
                patch += &format!("@@ -0 +{start},{added} @@\n");
                patch.extend((!written.contains(&line)).then(|| format!("<{line}\n")));
                lines.extend(written.into_iter().map(String::from));
                applied += 1;
            }
            repository.write(name, lines.join("\n") + "\n");
        }
        assert_eq!(applied, edits.map_or(0, <[_]>::len), "each edit fits one line: {edits:?}");
        let diff = edits.map(|_| Diff::parse(&patch, repository.0.path()));
        let step = |key: &str| if key == "0" { Step::Item } else { Step::Key(key.to_owned()) };
        let path: Vec<_> = pointer.split('/').skip(1).map(step).collect();
        let words: Vec<String> = self.words.into_iter().flatten().map(|word| word.to_string()).collect();
        let query = Query {
            tool: self.tools[0],
            side: Side::Output,
            path: &path,
            schema: Some(&schema(&sketch())),
            fault,
            said: self.said,
            leads: Leads { words: &words, come_first: !words.is_empty(), is_new: self.words.is_some() },
        };
        let context = Context { tools: self.tools, diff: diff.as_ref() };
        let found = find(&[repository.0.path().to_owned()], &[query], context).remove(0).expect("the tool is found");
        (repository, found)
    }

    fn changed(&self, pointer: &str, fault: Fault, edits: &[Edit<'_>]) -> Option<String> {
        let (_repository, found) = self.ask(pointer, fault, Some(edits));
        found.changed.map(text)
    }

    fn producer(&self, pointer: &str) -> Option<String> {
        let (_repository, found) = self.ask(pointer, Fault::Result, None);
        found.handler.map(text)
    }

    /// Each case is a pointer, the edit that breaks it, and a part of the line that must be blamed.
    fn blames(&self, cases: &[(&str, Edit<'_>, &str)]) {
        let mut wrong = Vec::new();
        for (pointer, edit, wanted) in cases {
            for beside in [&[], self.harmless] {
                let found = self.changed(pointer, Fault::Result, &[&[*edit], beside].concat());
                if !found.as_ref().is_some_and(|line| line.contains(wanted)) {
                    wrong.push(format!("{pointer} {edit:?} beside {} edits: {found:?}", beside.len()));
                }
            }
        }
        for pointer in ["", "/count", "/tasks", "/tasks/0/title", "/extra"] {
            for edit in self.harmless {
                let found = self.changed(pointer, Fault::Result, &[*edit]);
                wrong.extend(found.map(|line| format!("{pointer} is put on a harmless line: {line}")));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

fn text(line: Line) -> String {
    std::fs::read_to_string(line.file).unwrap().lines().nth(line.line - 1).unwrap().trim().to_owned()
}

const SCRIPT: Server = Server {
    said: "",
    words: None,
    tools: &["list_tasks", "count_tasks"],
    files: &[
        (
            "src/server.ts",
            r#"import { json, text } from "./reply.js";
import { store } from "./store.js";
const State = z.enum(["open", "done"]);
const Task = z.object({
  title: z.string(),
  state: State,
});
server.registerTool("list_tasks", {
  description: "Lists tasks",
  inputSchema: { count: z.number().max(9) },
  outputSchema: {
    tasks: z.array(Task),
    count: z.number().int(),
  },
}, async ({ board }) => {
  // Newest first.
  console.error("listing");
  const tasks = await store.load(board);
  const total = tasks.length;
  return json({ tasks, count: total });
});
server.registerTool("count_tasks", { outputSchema: { count: z.bigint() } }, async () => {
  return json({ count: store.size() });
});"#,
        ),
        (
            "src/reply.ts",
            r#"export function json(value: object) {
  return {
    content: [{ type: "text", text: JSON.stringify(value) }],
    structuredContent: value,
  };
}
export const text = (text: string) => ({ content: [{ type: "text", text }] });"#,
        ),
        (
            "src/store.ts",
            r#"class Store {
  async load(board: string) {
    const timeout = 30;
    const rows = await this.db.all(board, timeout);
    return rows.map((row) => ({
      title: row.name,
      state: row.closed ? "done" : "open",
    }));
  }
  size() {
    return this.db.length;
  }
}
export const store = new Store();"#,
        ),
        ("README.md", "Returns the tasks."),
    ],
    harmless: &[
        ("Lists tasks", "Lists tasks, with their count"),
        ("max(9)", "max(99)"),
        ("Newest first.", "Gives count, tasks and title."),
        (r#""listing""#, r#""listing", { count: 1, extra: 2 }"#),
        ("count: store.size()", "count: store.size(), extra: 1, tasks: null"),
        ("z.bigint()", "z.string()"),
        ("this.db.length", "this.db.count"),
        ("timeout = 30", "timeout = 60"),
        ("Returns the tasks.", "Returns `tasks` and `count`."),
    ],
};

#[test]
fn in_typescript() {
    let load = "  const tasks = await store.load(board);";
    SCRIPT.blames(&[
        ("/count", ("z.number().int()", "z.string()"), "count: z.string()"),
        ("/extra", ("count: total }", "count: total, extra: 1 }"), "count: total, extra"),
        ("/count", ("tasks, count: total", "tasks"), "json({ tasks })"),
        ("/count", ("= tasks.length", "= String(tasks.length)"), "String("),
        ("", (load, &format!("  if (!board) return text(\"not found\");\n{load}")), "not found"),
        ("", ("structuredContent: value,", ""), "};"),
        ("/tasks/0/title", ("row.name", "row.name ?? null"), "?? null"),
        ("/tasks/0/title", ("title: row.name,", ""), "state: row"),
        ("/tasks/0/id", ("title: row.name,", "title: row.name,\n      ...row,"), "...row"),
        ("/tasks/0/state", (r#"["open", "done"]"#, r#"["open"]"#), "z.enum"),
        ("/tasks/0/state", (r#"? "done""#, r#"? "closed""#), "row.closed"),
    ]);
    assert_eq!(SCRIPT.producer("/tasks/0/title").unwrap(), "title: row.name,");
    assert_eq!(SCRIPT.producer("/count").unwrap(), "return json({ tasks, count: total });");
}

#[test]
fn of_two_edits_that_feed_a_value_the_later_is_taken() {
    let edits = [("store.load(board)", "store.load(board.trim())"), ("= tasks.length", "= tasks.size")];
    assert!(SCRIPT.changed("/count", Fault::Result, &edits).unwrap().contains("tasks.size"));
}

#[test]
fn a_changed_declaration_comes_before_a_changed_handler() {
    let edits = [("count: total }", "count: total + 0 }"), ("z.number().int()", "z.string()")];
    assert_eq!(SCRIPT.changed("/count", Fault::Result, &edits).unwrap(), "count: z.string(),");
}

#[test]
fn a_reworded_declaration_comes_after_a_changed_handler() {
    let server = Server {
        files: &[(
            "server.ts",
            "server.registerTool('list_tasks', { outputSchema: {\n  tasks: z.array(Task),\n  count: z.number().describe('How many'), // all\n} }, () => json({ count: 1 }));",
        )],
        ..SCRIPT
    };
    let edits = [("How many", "The number of tasks"), ("count: 1", "count: null")];
    assert!(server.changed("/count", Fault::Result, &edits).unwrap().contains("count: null"));
    assert_eq!(server.changed("/count", Fault::Result, &[("// all", "// open ones")]), None);
}

#[test]
fn an_error_goes_to_the_one_edit_that_ran_or_to_the_one_that_its_message_names() {
    let edits = [(r#"row["name"]"#, r#"row["label"]"#), ("len(rows)", "len(list(rows))")];
    assert!(PYTHON.changed("", Fault::Error, &edits[..1]).unwrap().contains("label"));
    assert_eq!(PYTHON.changed("", Fault::Error, &edits), None);
    let quoting = Server { said: "Error executing tool list_tasks: 'label'", ..PYTHON };
    assert!(quoting.changed("", Fault::Error, &edits).unwrap().contains("label"));
    assert_eq!(PYTHON.changed("", Fault::Error, PYTHON.harmless), None);
}

#[test]
fn a_handler_does_not_make_a_fault_of_the_declaration() {
    assert_eq!(SCRIPT.changed("/count", Fault::Declaration, &[("count: total }", "count: 0 }")]), None);
}

const PYTHON: Server = Server {
    said: "",
    words: None,
    tools: &["list_tasks", "count_tasks"],
    files: &[
        (
            "app/server.py",
            r#"from . import store
from .models import Page, Task

@mcp.tool()
def list_tasks(board: str, limit: int = 9) -> Page:
    """Lists tasks."""
    logger.info("listing")
    rows = store.load(board)
    count = len(rows)
    return Page(
        tasks=[Task.from_row(row) for row in rows[:limit]],
        count=count,
    )

@mcp.tool()
def count_tasks() -> dict[str, int]:
    return {"count": store.size()}"#,
        ),
        (
            "app/models.py",
            r#"class Task(BaseModel):
    title: str
    state: str

    @classmethod
    def from_row(cls, row):
        return cls(
            title=row["name"],
            state=row["state"],
        )

    def label(self):
        return self.state.upper()

class Page(BaseModel):
    tasks: list[Task]
    count: int"#,
        ),
        ("app/store.py", "def load(board):\n    return db.all(board)\n\ndef size():\n    return db.length"),
    ],
    harmless: &[
        ("Lists tasks.", "Lists tasks, with their count."),
        ("limit: int = 9", "limit: int = 99"),
        (r#""listing""#, r#""listing", count=1, extra=2"#),
        ("store.size()}", r#"store.size(), "extra": 1}"#),
        ("self.state.upper()", "self.title.upper()"),
        ("db.length", "db.count"),
    ],
};

#[test]
fn in_python() {
    let count = "    count = len(rows)";
    PYTHON.blames(&[
        ("/count", ("count=count,", "count=count or None,"), "or None"),
        ("/count", ("len(rows)", "len(rows) / 2"), "/ 2"),
        ("/count", ("count: int", "count: str"), "count: str"),
        ("/tasks/0/title", (r#"row["name"]"#, r#"row.get("label")"#), "row.get"),
        ("", (count, &format!("    if not rows:\n        return \"none\"\n{count}")), "return \"none\""),
    ]);
    assert_eq!(PYTHON.producer("/count").unwrap(), "count=count,");
}

const GO: Server = Server {
    said: "",
    words: None,
    tools: &["list_tasks", "count_tasks"],
    files: &[
        (
            "main.go",
            r#"package main

import "example.com/app/internal/paging"

func main() {
	s.AddTool(mcp.NewTool("list_tasks", mcp.WithDescription("Lists"),
		mcp.WithOutputSchema[paging.Page]()), list)
	s.AddTool(mcp.NewTool("count_tasks"), count)
}

func list(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	log.Printf("listing")
	rows, err := load(ctx)
	if err != nil {
		return mcp.NewToolResultError("no store"), nil
	}
	page := paging.Of(rows)
	return mcp.NewToolResultStructuredOnly(page), nil
}

func other() {}

func count(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultStructuredOnly(map[string]any{"count": 1}), nil
}"#,
        ),
        (
            "internal/paging/page.go",
            r#"package paging

type Task struct {
	Name  string `json:"title"`
	State string `json:"state"`
}

type Page struct {
	Tasks []Task `json:"tasks"`
	Total int    `json:"count"`
}

func Of(rows []Row) Page {
	if len(rows) == 0 {
		return Page{Tasks: []Task{}}
	}
	tasks := make([]Task, 0)
	for _, row := range rows {
		tasks = append(tasks, Task{Name: row.Name})
	}
	return Page{Tasks: tasks, Total: len(rows)}
}

func Unused() Page {
	return Page{Total: 0}
}"#,
        ),
    ],
    harmless: &[
        (r#""Lists""#, r#""Lists tasks""#),
        (r#""listing""#, r#""listing %d", request.Count"#),
        ("no store", "cannot count the tasks"),
        (r#""count": 1"#, r#""count": "1", "extra": 1"#),
        ("Page{Total: 0}", "Page{Total: 1, Tasks: nil}"),
    ],
};

#[test]
fn in_go() {
    GO.blames(&[
        ("/tasks", ("Tasks: []Task{}", "Tasks: nil"), "Page{Tasks: nil}"),
        ("/tasks", ("Page{Tasks: []Task{}}", "Page{}"), "Page{}"),
        ("/tasks", ("tasks := make([]Task, 0)", "var tasks []Task"), "var tasks"),
        ("/count", (r#"json:"count""#, r#"json:"count,string""#), "count,string"),
        ("/count", ("]()), list)", "]()), other)"), "other)"),
        ("/count", ("Total: len(rows)", "Total: -1"), "Total: -1"),
        ("", ("NewToolResultStructuredOnly(page)", "NewToolResultText(page.String())"), "NewToolResultText"),
    ]);
}

const DISPATCH: Server = Server {
    said: "",
    words: None,
    tools: &["list_tasks", "count_tasks"],
    files: &[(
        "index.js",
        r#"const TOOLS = [
  { name: "list_tasks", inputSchema: {}, outputSchema: { type: "object", properties: {
    tasks: { type: "array" },
    count: { type: "integer" },
  } } },
  { name: "count_tasks", inputSchema: {} },
];
server.setRequestHandler(CallToolRequestSchema, async (request) => {
  let result;
  switch (request.params.name) {
    case "count_tasks":
      result = { count: 1 };
      break;
    case "list_tasks":
      result = { tasks: all(), count: 2 };
      break;
  }
  return { content: [], structuredContent: result };
});"#,
    )],
    harmless: &[("count: 1", "count: null, extra: 1")],
};

#[test]
fn in_a_handler_that_all_tools_share() {
    DISPATCH.blames(&[
        ("/count", ("count: 2", "count: '2'"), "'2'"),
        ("/extra", ("structuredContent: result", "structuredContent: { ...result, extra: 1 }"), "...result"),
        ("", (", structuredContent: result", ""), "content: []"),
    ]);
}

const RUST: Server = Server {
    said: "",
    words: None,
    tools: &["list_tasks", "count_tasks"],
    files: &[(
        "src/main.rs",
        r#"struct Page {
    tasks: Vec<Task>,
    count: f64,
}
impl Board {
    #[tool(description = "Lists")]
    fn list_tasks(&self) -> Json<Page> {
        let count = self.share();
        Json(Page { tasks: self.all(), count })
    }
    #[tool]
    fn count_tasks(&self) -> Json<Count> {
        Json(Count { count: 1 })
    }
    fn share(&self) -> f64 {
        self.done / self.total.max(1.0)
    }
}"#,
    )],
    harmless: &[("count: 1", "count: 2"), ("Lists", "Lists tasks")],
};

const JAVA: Server = Server {
    said: "",
    words: None,
    tools: &["list_tasks", "count_tasks"],
    files: &[(
        "src/Board.java",
        r#"class Board {
    record Page(List<Task> tasks, int count) {}

    @Tool(name = "list_tasks", description = "Lists")
    public Page list() {
        List<Task> found = load();
        return new Page(found, size);
    }

    @Tool(name = "count_tasks")
    public Map<String, Object> count() {
        return Map.of("count", 1);
    }
}"#,
    )],
    harmless: &[(r#""count", 1"#, r#""count", 2"#), ("Lists", "Lists tasks")],
};

#[test]
fn in_rust_and_java() {
    RUST.blames(&[("/count", (".max(1.0)", ""), "self.done / self.total")]);
    JAVA.blames(&[
        ("/tasks", ("Page(found,", "Page(null,"), "Page(null"),
        ("/tasks", ("= load()", "= null"), "= null"),
    ]);
}

const WRAPPER: Server = Server {
    said: "",
    words: Some(&[]),
    tools: &["list_tasks", "count_tasks"],
    files: &[
        (
            "src/server.ts",
            r#"import { call } from "./api.js";
server.registerTool("list_tasks", {
  description: "Lists tasks",
  inputSchema: { pageSize: z.number() },
}, async ({ board, pageSize, done }) => {
  // Newest first.
  console.error("listing");
  const query = new URLSearchParams();
  query.set("per_page", String(pageSize ?? 20));
  if (done) query.set("state", "closed");
  const rows = await call("GET", `/boards/${board}/tasks?${query}`);
  const left = rows.total - rows.items.length;
  return text(`Tasks not shown: ${left}\n` + views[format](rows));
});
server.registerTool("count_tasks", {}, async () => {
  return text(await call("HEAD", "/all"));
});"#,
        ),
        (
            "src/api.ts",
            r#"export async function call(method: string, path: string) {
  const timeout = 30;
  return fetch(BASE + path, { method, timeout });
}"#,
        ),
        (
            "src/views.ts",
            r#"/**
 * Shows a row.
 */
views.short = (row) => ({
  dueAt: row.due,
  owner: row.user.login,
  done: row.closed,
});
views.sql = `
  SELECT title, weight
  FROM tasks
`;"#,
        ),
    ],
    harmless: &[
        ("Lists tasks", "Lists tasks by state, per_page at a time, with their owner"),
        ("Newest first.", "Gives per_page, dueAt and POST."),
        (r#""listing""#, r#""listing", { per_page: 50, owner: 1 }"#),
        ("Shows a row.", "Shows the owner of a row."),
        ("import { call }", "import { call, owner }"),
        (r#""/all""#, r#""/tasks?per_page=50&state=closed""#),
    ],
};

#[test]
fn a_new_finding_goes_to_the_line_that_has_or_had_its_words() {
    let cases: [(&[&str], Edit<'_>, &str); 12] = [
        (&["per_page", "limit"], ("\"per_page\"", "\"limit\""), "query.set(\"limit\""),
        (&["state"], (r#"if (done) query.set("state", "closed");"#, ""), "const rows"),
        (&["per_page", "20", "50"], ("?? 20", "?? 50"), "?? 50"),
        (&["tasks", "cards", "boards"], ("}/tasks?", "}/cards?"), "/cards?"),
        (&["/boards/7/tasks"], ("/boards/", "/board/"), "/board/"),
        (&["GET", "POST"], ("\"GET\"", "\"POST\""), "\"POST\""),
        (&["Tasks not shown: 4"], ("not shown", "hidden"), "hidden"),
        (&["due_at"], ("dueAt:", "deadline:"), "deadline"),
        (&["dueAt", "due_at"], ("dueAt:", "due_at:"), "due_at"),
        (&["owner"], ("row.user.login", "row.user.name"), "row.user.name"),
        (&["owner"], ("owner: row.user.login,", ""), "done: row.closed"),
        (&["weight"], ("title, weight", "title"), "SELECT title"),
    ];
    for (words, edit, wanted) in cases {
        let server = Server { words: Some(words), ..WRAPPER };
        for beside in [&[], server.harmless, &[("timeout = 30", "timeout = 60")]] {
            let found = server.changed("", Fault::Somewhere, &[&[edit], beside].concat());
            assert!(found.as_ref().is_some_and(|line| line.contains(wanted)), "{edit:?}, {beside:?}: {found:?}");
        }
    }
}

#[test]
fn where_no_word_matches_a_new_finding_goes_to_the_only_hunk() {
    let server = Server { words: Some(&["nowhere"]), ..WRAPPER };
    let found = |edits: &[Edit<'_>]| server.changed("", Fault::Somewhere, edits);
    let (in_handler, in_callee, elsewhere) =
        (("if (done)", "if (!done)"), ("= 30", "= 0"), ("row.closed", "!row.closed"));
    assert!(found(&[&[in_handler, elsewhere], server.harmless].concat()).unwrap().contains("!done"));
    assert!(found(&[in_handler, in_callee]).unwrap().contains("!done"));
    assert!(found(&[in_callee, elsewhere]).unwrap().contains("= 0"));
    assert!(found(&[&[elsewhere], server.harmless].concat()).unwrap().contains("!row.closed"));
    assert_eq!(found(&[elsewhere, ("row.due", "row.at")]), None);
    assert_eq!(found(&server.harmless[..5]), None);
    assert_eq!(Server { words: None, ..WRAPPER }.changed("/count", Fault::Result, &[elsewhere]), None);
}

#[test]
fn a_line_is_said_to_produce_a_key_only_if_that_is_certain() {
    let producer = |pointer, body: &str| {
        let source = format!(
            "server.registerTool('list_tasks', {{ outputSchema: {{\n  tasks: z.array(Task),\n  count: z.number(),\n}} }}, async () => {{\n{body}\n}});"
        );
        Server { files: Vec::leak(vec![("server.ts", &*source.leak())]), ..SCRIPT }.producer(pointer)
    };
    let envelope =
        "const page = await load();\nreturn {\ncontent: [{ type: 'text', text: 'ok' }],\nstructuredContent: page };";
    for pointer in ["/tasks/0/type", "/text", "/content", "/content/0/type"] {
        assert_eq!(producer(pointer, envelope), None, "{pointer}");
    }
    assert_eq!(producer("/count", "await audit({ count: 1 });\nreturn json(await load());"), None);
    assert_eq!(producer("/count", "if (a) return json({ count: 0 });\nreturn json({ count: b });"), None);
    assert_eq!(producer("/tasks/0/title", "return json({ title: 'All', tasks: await load(), count });"), None);
    let nested = "return { structuredContent: {\ntitle: 'All',\ntasks: [{\ntitle: row.name,\nstate }] } };";
    assert_eq!(producer("/tasks/0/title", nested).unwrap(), "title: row.name,");
}
