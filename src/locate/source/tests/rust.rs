use super::*;

fn hotel() -> Repository {
    let server = r##"
use crate::model::Rooms;

#[tool_router]
impl Hotel {
    fn brace<'a>(&'a self) -> (char, &'a str) { ('{', r#"" {"#) }

    #[tool(description = "Lists rooms")]
    async fn list_rooms(&self, Parameters(query): Parameters<Filter>) -> Result<Json<Rooms>, Error> {
        todo!()
    }
}

#[derive(Deserialize)]
struct Filter {
    next_page: u32,
}

#[cfg(test)]
mod tests {
    #[tool]
    fn only_in_tests() {}
}
"##;
    let model = r#"
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rooms {
    pub(crate) by_wing: HashMap<String, Room>,
    #[serde(flatten)]
    pub paging: Paging,
}

pub struct Paging {
    pub next_page: Option<u32>,
}

pub struct Room {
    #[serde(default, rename = "type")]
    pub kind: String,
    #[serde(rename = "kind")]
    pub style: Style,
    pub r#ref: String,
}

pub enum Style {
    Plain,
    Suite {
        lounges: u8,
    },
}
"#;
    Repository::new(&[("src/server.rs", server), ("src/model.rs", model)])
}

#[test]
fn serde_attributes_are_applied() {
    let sketch = json!({"byWing": {"*": {"type": 0, "kind": {"lounges": 0}, "ref": 0}}, "nextPage": 0});
    for (pointer, line) in [
        ("/byWing", "pub(crate) by_wing: HashMap<String, Room>,"),
        ("/nextPage", "pub next_page: Option<u32>,"),
        ("/byWing/east/type", "pub kind: String,"),
        ("/byWing/east/kind", "pub style: Style,"),
        ("/byWing/east/ref", "pub r#ref: String,"),
        ("/byWing/east/kind/lounges", "lounges: u8,"),
    ] {
        assert_eq!(hotel().output("list_rooms", pointer, &sketch), format!("field src/model.rs: {line}"));
    }
}

#[test]
fn the_parameter_type_is_the_input() {
    assert_eq!(
        hotel().input("list_rooms", "/next_page", &json!({"next_page": 0})),
        "field src/server.rs: next_page: u32,"
    );
}

#[test]
fn a_test_module_is_skipped() {
    assert_eq!(hotel().output("only_in_tests", "", &json!({})), NOTHING);
}

#[test]
fn a_trait_s_getter_names_the_tool() {
    let tool = |name: &str| {
        format!(
            "struct Out {{\n    n: u8, // {name}\n}}
impl Handler for Thing {{
    fn name(&self) -> &str {{\n        \"{name}\"\n    }}
    fn output_schema(&self) -> Schema {{\n        schema_for!(Out)\n    }}
}}"
        )
    };
    let repository = Repository::new(&[("a.rs", &tool("one")), ("b.rs", &tool("two"))]);
    assert_eq!(repository.output("two", "/n", &json!({"n": 0})), "field b.rs: n: u8, // two");
}

#[test]
fn a_builder_names_the_tool() {
    let code = "struct Out {\n    n: u8,\n}\nfn build() -> Tool {\n    ToolBuilder::new(\"count\").output_schema(of::<Out>()).build()\n}";
    let repository = Repository::new(&[("a.rs", code)]);
    assert_eq!(repository.output("count", "/n", &json!({"n": 0})), "field a.rs: n: u8,");
}
