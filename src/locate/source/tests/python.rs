use super::*;

const MODELS: &str = r#"
class Base(BaseModel):
    """Shared.

    ok: not a field
    """

    ok: bool = True

class Guest(Base):
    name: str  # guest

@dataclass
class Room:
    name: str  # room
    bed_count: int = Field(
        default=1,
        serialization_alias="beds",
    )

    def describe(self, name: str) -> str:
        bed_count: float = 0
        return name

class Rooms(Base):
    model_config = ConfigDict(alias_generator=to_camel)
    all_rooms: list["Room"]

    @computed_field
    @property
    def total(self) -> int:
        return 0

Stay = TypedDict("Stay", {
    "from": str,
})
"#;

const SERVER: &str = r#"
from .models import Guest, Room, Rooms, Stay

@mcp.tool()
async def list_rooms(
    ctx: Context,
    name: str | None = None,
) -> Rooms:
    return Rooms(all_rooms=[Room(name=name)])

@mcp.tool(name="guests")
def find_guests() -> list[Guest]:
    return []

def stay() -> Stay: ...

mcp.add_tool(stay)
"#;

fn hotel() -> Repository {
    Repository::new(&[("hotel/models.py", MODELS), ("hotel/server.py", SERVER)])
}

#[test]
fn aliases_bases_and_computed_fields_are_found() {
    let sketch = json!({"ok": 0, "allRooms": [{"name": 0, "beds": 0}], "total": 0});
    for (pointer, line) in [
        ("/ok", "ok: bool = True"),
        ("/allRooms", r#"all_rooms: list["Room"]"#),
        ("/allRooms/0/name", "name: str  # room"),
        ("/allRooms/0/beds", "bed_count: int = Field("),
        ("/total", "def total(self) -> int:"),
    ] {
        assert_eq!(hotel().output("list_rooms", pointer, &sketch), format!("field hotel/models.py: {line}"));
    }
}

#[test]
fn the_wrapper_of_the_sdk_is_passed_through() {
    let sketch = json!({"result": [{"ok": 0, "name": 0}]});
    assert!(hotel().output("guests", "/result/0/name", &sketch).ends_with("# guest"));
    assert_eq!(hotel().output("guests", "/result", &sketch), r#"tool hotel/server.py: @mcp.tool(name="guests")"#);
}

#[test]
fn parameters_are_the_input_only() {
    let sketch = json!({"name": 0});
    assert_eq!(hotel().input("list_rooms", "/name", &sketch), "field hotel/server.py: name: str | None = None,");
    assert_eq!(hotel().output("list_rooms", "", &sketch), "tool hotel/server.py: async def list_rooms(");
}

#[test]
fn a_function_that_is_registered_later_is_the_tool() {
    assert_eq!(hotel().output("stay", "/from", &json!({"from": 0})), r#"field hotel/models.py: "from": str,"#);
}

#[test]
fn a_renamed_function_is_not_a_tool_of_its_own_name() {
    assert_eq!(hotel().output("find_guests", "", &json!({})), NOTHING);
}

#[test]
fn a_low_level_list_keeps_its_tools_apart() {
    let server = r#"
@server.list_tools()
async def list_tools():
    return [
        Tool(name="add", outputSchema={"type": "object", "properties": {"n": {"type": "integer"}}}),
        Tool(
            name="halve",
            outputSchema={"type": "object", "properties": {"n": {"type": "number"}}},
        ),
    ]
"#;
    let repository = Repository::new(&[("server.py", server)]);
    assert!(repository.output("add", "/n", &json!({"n": 0})).contains("integer"));
    assert!(repository.output("halve", "/n", &json!({"n": 0})).contains("number"));
}

#[test]
fn a_function_in_a_folder_of_tools_may_be_registered_from_a_list() {
    let source = "def list_teams():\n    return get('/teams')\n";
    let ask = |file| Repository::new(&[(file, source)]).output("list_teams", "", &json!({}));
    assert_eq!(ask("app/tools/teams.py"), "tool app/tools/teams.py: def list_teams():");
    assert_eq!(ask("app/client/teams.py"), NOTHING);
}
