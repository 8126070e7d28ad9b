use super::*;

#[test]
fn records_classes_and_jackson_renames_are_read() {
    let service = r#"
public class Hotel implements Open, Closeable {
    @McpTool(name = "list-rooms", description = "Lists rooms")
    public Rooms listRooms(
            @McpToolParam(description = "The wing") String wing) throws IOException, Full {
        return null;
    }
}
"#;
    let rooms = r#"
public record Rooms(
    @JsonProperty("all_rooms") List<Room> rooms,
    Map<String, Integer> wing) {
}
"#;
    let room = r#"
public class Room extends Thing {
    private static final String SIZE = "size";
    @JsonProperty(value = "sq_m", required = true)
    private int size = 0;
    public int getSize() {
        return size;
    }
    private boolean free;
}
"#;
    let repository = Repository::new(&[
        ("src/main/java/Hotel.java", service),
        ("src/main/java/Rooms.java", rooms),
        ("src/main/java/Room.java", room),
        ("src/main/java/Thing.java", "class Thing {\n  long id;\n}"),
        ("src/main/java/Guest.java", "class Guest {\n  String id;\n}"),
    ]);
    let sketch = json!({"all_rooms": [{"id": 0, "sq_m": 0, "free": 0}], "wing": 0});
    for (pointer, line) in [
        ("/all_rooms", r#"Rooms.java: @JsonProperty("all_rooms") List<Room> rooms,"#),
        ("/wing", "Rooms.java: Map<String, Integer> wing) {"),
        ("/all_rooms/0/sq_m", "Room.java: private int size = 0;"),
        ("/all_rooms/0/free", "Room.java: private boolean free;"),
        ("/all_rooms/0/id", "Thing.java: long id;"),
    ] {
        assert_eq!(repository.output("list-rooms", pointer, &sketch), format!("field src/main/java/{line}"));
    }
    assert!(repository.input("list-rooms", "/wing", &json!({"wing": 0})).contains("@McpToolParam"));
}

#[test]
fn a_builder_with_a_text_block_is_read() {
    let server = r#"
class Server {
    static final String NAME = "ping";
    static final String PONG = """
        {"type": "object", "properties": {
          "millis": {"type": "integer"}
        }}
        """;
    Tool tool() {
        return Tool.builder()
            .name(NAME)
            .outputSchema(mapper, PONG)
            .build();
    }
}
"#;
    let at = |pointer| Repository::new(&[("Server.java", server)]).output("ping", pointer, &json!({"millis": 0}));
    assert_eq!(at("/millis"), r#"field Server.java: "millis": {"type": "integer"}"#);
    assert_eq!(at(""), "tool Server.java: .name(NAME)");
}

#[test]
fn csharp_properties_are_read() {
    let tools = r#"
public class Tools
{
    [McpServerTool, Description("Reads")]
    public static Reading GetReading(string city)
    {
        return new Reading();
    }
}
public class Reading
{
    public double WindSpeed { get; set; }
    [JsonPropertyName("temp")]
    public double Celsius { get; set; } = 0;
}
"#;
    let sketch = json!({"windSpeed": 0, "temp": 0});
    let at = |pointer| Repository::new(&[("Tools.cs", tools)]).output("get_reading", pointer, &sketch);
    assert!(at("/windSpeed").contains("double WindSpeed"));
    assert!(at("/temp").contains("double Celsius"));
}

#[test]
fn a_helper_s_schema_outranks_a_nearer_type_with_other_fields() {
    let server = r#"
class Server {
    static final String PLACE = """
        {"properties": {"city": {"type": "string"}}}""";
    record Reading(String city, double celsius, String sky) {}
    static Tool tool(String name, Class<?> output) {
        return Tool.builder(name, PLACE).outputSchema(generate(output)).build();
    }
    void register() {
        server.add(tool("read", Reading.class));
    }
}
"#;
    let repository = Repository::new(&[("Server.java", server)]);
    assert!(repository.input("read", "/city", &json!({"city": 0})).contains("properties"));
    let sketch = json!({"city": 0, "celsius": 0, "sky": 0});
    assert!(repository.output("read", "/city", &sketch).contains("record Reading"));
}
