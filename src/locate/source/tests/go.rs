use super::*;

const TYPES: &str = r#"package hotel

type Guest struct {
	ID   string   `json:"id"` // guest
	Tags []string `json:"tags"` // guest
}

type Paging struct {
	Next string `json:"next,omitempty"`
}

type Room struct {
	ID     string   `json:"id"` // room
	Tags   []string `json:"tags"` // room
	Secret string   `json:"-"`
	Floor  int
}

type (
	RoomList struct {
		*Paging
		Rooms  []Room          `json:"rooms"`
		ByWing map[string]Room `json:"by_wing"`
		Stats  struct {
			Free int `json:"free"`
		} `json:"stats"`
	}
)
"#;

fn rooms() -> Value {
    let room = json!({"id": 0, "tags": [0], "Floor": 0});
    json!({"next": 0, "rooms": [room], "by_wing": {"*": room}, "stats": {"free": 0}})
}

fn mcp_go() -> Repository {
    let main = r#"package main

func main() {
	s.AddTool(mcp.NewTool("get_guest",
		mcp.WithString("id", mcp.Required()), // guest
		mcp.WithOutputSchema[hotel.Guest](),
	), getGuest)
	s.AddTool(mcp.NewTool("list_rooms",
		mcp.WithDescription("Lists rooms"),
		mcp.WithString("id"), // rooms
		mcp.WithOutputSchema[hotel.RoomList](),
	), listRooms)
}
"#;
    Repository::new(&[("main.go", main), ("hotel/types.go", TYPES)])
}

#[test]
fn a_tag_is_found_in_the_type_of_that_tool() {
    let repository = mcp_go();
    assert_eq!(
        repository.output("list_rooms", "/rooms/0/tags", &rooms()),
        r#"field hotel/types.go: Tags   []string `json:"tags"` // room"#
    );
    assert_eq!(
        repository.output("get_guest", "/tags/0", &json!({"id": 0, "tags": [0]})),
        r#"field hotel/types.go: Tags []string `json:"tags"` // guest"#
    );
}

#[test]
fn embedded_anonymous_and_untagged_fields_are_found() {
    let at = |pointer| mcp_go().output("list_rooms", pointer, &rooms());
    assert_eq!(at("/next"), r#"field hotel/types.go: Next string `json:"next,omitempty"`"#);
    assert_eq!(at("/stats/free"), r#"field hotel/types.go: Free int `json:"free"`"#);
    assert_eq!(at("/rooms/0/Floor"), "field hotel/types.go: Floor  int");
}

#[test]
fn an_undeclared_key_goes_to_the_nearest_declared_field() {
    let at = |pointer| mcp_go().output("list_rooms", pointer, &rooms());
    assert!(at("/rooms/0/Secret").contains(r#"json:"rooms""#));
    assert!(at("/by_wing/tags").contains(r#"json:"by_wing""#));
    assert!(at("/by_wing/east/id").ends_with("// room"));
    for pointer in ["/tags", ""] {
        assert_eq!(at(pointer), r#"tool main.go: s.AddTool(mcp.NewTool("list_rooms","#);
    }
}

#[test]
fn builder_options_declare_the_input() {
    assert_eq!(
        mcp_go().input("list_rooms", "/id", &json!({"id": 0})),
        r#"field main.go: mcp.WithString("id"), // rooms"#
    );
}

#[test]
fn the_handler_tells_twin_types_and_sides_apart() {
    let main = r#"package main

const renameTool = "rename"

var copyTool = &mcp.Tool{Name: "copy", Description: "Copies"}

func main() {
	mcp.AddTool(server, &mcp.Tool{Name: renameTool}, app.rename)
	mcp.AddTool(server, copyTool, duplicate)
}
"#;
    let handlers = r#"package main

type A struct {
	Path string `json:"path"` // a
}
type B struct {
	Path string `json:"path"` // b
}
type C struct {
	Path string `json:"path"` // c
}

func (a *App) rename(ctx context.Context, r *mcp.CallToolRequest, in A) (*mcp.CallToolResult, B, error) {
	return nil, B{Path: in.Path}, nil
}

func duplicate(ctx context.Context, r *mcp.CallToolRequest, in B) (*mcp.CallToolResult, C, error) {
	return nil, C{}, nil
}
"#;
    let repository = Repository::new(&[("main.go", main), ("handlers.go", handlers)]);
    let sketch = json!({"path": 0});
    assert!(repository.input("rename", "/path", &sketch).ends_with("// a"));
    assert!(repository.output("rename", "/path", &sketch).ends_with("// b"));
    assert!(repository.input("copy", "/path", &sketch).ends_with("// b"));
    assert!(repository.output("copy", "/path", &sketch).ends_with("// c"));
    assert!(repository.output("rename", "", &sketch).contains("Name: renameTool"));
}

#[test]
fn a_written_schema_outranks_the_struct_that_fills_it() {
    let main = r#"package main

type Reading struct {
	Celsius float64 `json:"celsius"`
}

const readingSchema = `{
  "type": "object",
  "properties": {
    "celsius": {"type": "number"}
  }
}`

func main() {
	mcp.AddTool(s, &mcp.Tool{Name: "read", OutputSchema: json.RawMessage(readingSchema)}, read)
}

func read(ctx context.Context, in any) (Reading, error) { return Reading{}, nil }
"#;
    assert_eq!(
        Repository::new(&[("main.go", main)]).output("read", "/celsius", &json!({"celsius": 0})),
        r#"field main.go: "celsius": {"type": "number"}"#
    );
}

#[test]
fn a_field_s_name_does_not_lead_to_a_type_of_that_name() {
    let main = r#"package main

type Span struct {
	From int `json:"from"`
}
type Dates struct {
	From string `json:"from"`
}
type Stay struct {
	Span Dates `json:"span"`
}

var stay = mcp.NewTool("stay", mcp.WithOutputSchema[Stay]())
"#;
    assert_eq!(
        Repository::new(&[("main.go", main)]).output("stay", "/span/from", &json!({"span": {"from": 0}})),
        r#"field main.go: From string `json:"from"`"#
    );
}

#[test]
fn a_table_of_schemas_is_joined_to_the_registration_by_a_constant() {
    let main = r#"package main

const keySize = "size"

var outputSchemas = map[Name]any{
	Stat: map[string]any{"type": "object", "properties": map[string]any{
		keySize: map[string]any{"type": "integer"},
	}},
}

type Sized struct {
	Size int `json:"size"`
}

func register() {
	mcp.AddTool(s, &mcp.Tool{Name: kit.fullName(Stat), OutputSchema: kit.schemaOf(Stat)},
		func(ctx context.Context, in Sized) (Sized, error) { return in, nil })
}
"#;
    let manifest = r#"{"tools": [{"name": "stat", "description": "Measures"}]}"#;
    let repository = Repository::new(&[
        ("main.go", main),
        ("manifest.json", manifest),
        ("names.go", "const (\n\tStat Name = \"stat\"\n)"),
    ]);
    let sketch = json!({"size": 0});
    assert!(repository.output("stat", "/size", &sketch).contains("keySize: map"));
    assert!(repository.input("stat", "/size", &sketch).contains("Size int"));
    assert!(repository.output("stat", "", &sketch).contains("fullName"));
}
