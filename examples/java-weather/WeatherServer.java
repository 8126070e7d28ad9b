import com.github.victools.jsonschema.generator.OptionPreset;
import com.github.victools.jsonschema.generator.SchemaGenerator;
import com.github.victools.jsonschema.generator.SchemaGeneratorConfigBuilder;
import com.github.victools.jsonschema.generator.SchemaVersion;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.json.McpJsonMapper;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.McpSyncServerExchange;
import io.modelcontextprotocol.server.transport.StdioServerTransportProvider;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import io.modelcontextprotocol.spec.McpSchema.ToolAnnotations;
import tools.jackson.databind.json.JsonMapper;

/** A weather server on the Java SDK. get_weather is sound; get_alert and get_wind drift on purpose. */
public final class WeatherServer {
    private static final McpJsonMapper MAPPER = McpJsonDefaults.getMapper();
    private static final SchemaGenerator SCHEMAS = new SchemaGenerator(
            new SchemaGeneratorConfigBuilder(SchemaVersion.DRAFT_2020_12, OptionPreset.PLAIN_JSON).build());
    private static final String PLACE = """
            {"type": "object", "properties": {"location": {"type": "string"}}, "required": ["location"]}""";

    record Weather(String location, double temperature, String conditions) {}

    record Alert(
            String headline,
            String advice) {}

    record Wind(double speed, String direction) {}

    private static CallToolResult getWeather(McpSyncServerExchange exchange, CallToolRequest request) {
        String location = (String) request.arguments().get("location");
        return CallToolResult.builder().structuredContent(new Weather(location, 12.5, "cloudy")).build();
    }

    private static CallToolResult getAlert(McpSyncServerExchange exchange, CallToolRequest request) {
        return CallToolResult.builder().structuredContent(new Alert("Heavy rain", null)).build();
    }

    private static CallToolResult getWind(McpSyncServerExchange exchange, CallToolRequest request) {
        Wind wind = new Wind(18, "SW");
        String json = JsonMapper.shared().writeValueAsString(wind);
        return CallToolResult.builder().addTextContent(json).structuredContent(json).build();
    }

    private static Tool tool(String name, String description, Class<?> output) {
        return Tool.builder(name, MAPPER, PLACE)
                .description(description)
                .outputSchema(MAPPER, SCHEMAS.generateSchema(output).toString())
                .annotations(ToolAnnotations.builder().readOnlyHint(true).build())
                .build();
    }

    public static void main(String[] args) {
        McpServer.sync(new StdioServerTransportProvider(MAPPER))
                .serverInfo("java-weather", "1.0.0")
                .toolCall(tool("get_weather", "The current weather in a city", Weather.class), WeatherServer::getWeather)
                .toolCall(tool("get_alert", "The gravest alert for a city", Alert.class), WeatherServer::getAlert)
                .toolCall(tool("get_wind", "The wind in a city, in km/h", Wind.class), WeatherServer::getWind)
                .build();
    }
}
