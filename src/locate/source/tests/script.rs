use super::*;

#[test]
fn a_zod_shape_outranks_interfaces_values_and_other_tools() {
    let server = r#"
interface Weather {
  temperature: number;
  sky: string;
}
const quote = /['"{]/g, note = `${items.map((item) => `{${item}`)}`
server.registerTool("forecast", {
  outputSchema: {
    temperature: z.number().min(1),
    sky: z.string(),
  },
}, forecast)
server.registerTool(
  "weather",
  {
    inputSchema: { temperature: z.string(), sky: z.string() },
    outputSchema: {
      temperature: z.number().min(2),
      sky: z.string(),
    },
  },
  async (): Promise<Weather> => ({ structuredContent: { temperature: 3, sky: "grey" } }),
)
"#;
    let repository = Repository::new(&[("server.ts", server)]);
    let sketch = json!({"temperature": 0, "sky": 0});
    assert_eq!(
        repository.output("weather", "/temperature", &sketch),
        "field server.ts: temperature: z.number().min(2),"
    );
    assert!(repository.input("weather", "/temperature", &sketch).contains("inputSchema"));
    assert_eq!(repository.output("weather", "/wind", &sketch), r#"tool server.ts: "weather","#);
}

#[test]
fn imports_extensions_and_spreads_are_followed() {
    let tool = r#"
import { Result as Listed } from "../schemas/rooms.js";
export class RoomsTool extends Base {
  name = "rooms";
  outputSchema = Listed.shape;
}
"#;
    let schemas = |mark: &str| {
        format!(
            "const Thing = z.object({{\n  id: z.string(), // {mark}\n}});
const paging = {{\n  next: z.string(), // {mark}\n}};
export const Result = z.object({{
  ...paging,
  items: z.array(Thing.extend({{\n    type: z.string(), // {mark}\n  }})),
}});"
        )
    };
    let repository = Repository::new(&[
        ("src/tools/rooms.ts", tool),
        ("src/schemas/guests.ts", &schemas("guests")),
        ("src/schemas/rooms.ts", &schemas("rooms")),
    ]);
    let sketch = json!({"next": 0, "items": [{"id": 0, "type": 0}]});
    for (pointer, key) in [("/next", "next"), ("/items/0/id", "id"), ("/items/0/type", "type")] {
        assert_eq!(
            repository.output("rooms", pointer, &sketch),
            format!("field src/schemas/rooms.ts: {key}: z.string(), // rooms")
        );
    }
}

#[test]
fn fields_may_be_named_like_keywords() {
    let server = r#"
const tools = [
  { name: "other", outputSchema: { type: "object", properties: { type: { type: "number" } } } },
  {
    name: "feature",
    outputSchema: {
      type: "object",
      properties: {
        type: { type: "string" },
        properties: { // the field
          type: "object",
          properties: {
            input: { type: "boolean" },
          },
        },
      },
    },
  },
];
"#;
    let sketch = json!({"type": 0, "properties": {"input": 0}});
    let at = |pointer| Repository::new(&[("a.mjs", server)]).output("feature", pointer, &sketch);
    assert_eq!(at("/type"), r#"field a.mjs: type: { type: "string" },"#);
    assert_eq!(at("/properties"), "field a.mjs: properties: { // the field");
    assert_eq!(at("/properties/input"), r#"field a.mjs: input: { type: "boolean" },"#);
}

#[test]
fn a_returned_value_and_the_input_are_not_the_output() {
    let server = r#"
server.registerTool("echo", {
  inputSchema: { a: z.string(), b: z.string(), c: z.string() },
  outputSchema: fromPackage,
}, ({ a, b, c }) => ({ structuredContent: { a: a, b: b, c: c } }));
"#;
    assert_eq!(
        Repository::new(&[("a.js", server)]).output("echo", "/a", &json!({"a": 0, "b": 0, "c": 0})),
        r#"tool a.js: server.registerTool("echo", {"#
    );
}

#[test]
fn clients_prompts_and_comments_do_not_define_a_tool() {
    let client = r#"
// server.registerTool("weather", {})
await client.callTool({ name: "weather", arguments: {} });
await callTool("weather", {});
server.registerPrompt("weather", { description: "Asks" });
server.registerTool("weather_now", {});
const server = new McpServer({ name: "weather", version: "1" });
"#;
    assert_eq!(Repository::new(&[("a.ts", client)]).output("weather", "", &json!({})), NOTHING);
}

#[test]
fn a_name_from_an_enum_leads_to_the_registration() {
    let tool = r#"
import { Names } from "./names";
export const list = {
  name: Names.List,
  outputSchema: z.object({ total: z.number() }),
};
"#;
    let repository = Repository::new(&[
        ("names.ts", "export enum Names {\n  Get = 'get-room',\n  List = 'list-rooms',\n}"),
        ("list.ts", tool),
    ]);
    let sketch = json!({"total": 0});
    assert_eq!(repository.output("list-rooms", "", &sketch), "tool list.ts: name: Names.List,");
    assert!(repository.output("list-rooms", "/total", &sketch).starts_with("field list.ts"));
    assert_eq!(repository.output("get-room", "/total", &sketch), NOTHING);
}

#[test]
fn the_registered_shape_outranks_the_one_that_types_the_handler() {
    let server = r#"
const CopyArgsSchema = z.object({ path: z.string().min(1) });
const SharedArgs = { depth: Checks.depth() };
server.registerTool("copy", {
  inputSchema: { path: z.string(), ...SharedArgs },
}, async (args: z.infer<typeof CopyArgsSchema>) => copy(args));
"#;
    let sketch = json!({"path": 0, "depth": 0});
    let at = |pointer| Repository::new(&[("a.ts", server)]).input("copy", pointer, &sketch);
    assert!(at("/path").contains("inputSchema"));
    assert!(at("/depth").contains("Checks.depth()"));
}
