// A weather server on mcp-go. get_weather is sound; list_alerts and get_readings drift on purpose.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

type WeatherRequest struct {
	Location string `json:"location" jsonschema:"The name of a city"`
	Units    string `json:"units,omitempty" jsonschema:"celsius (the default) or fahrenheit"`
}

type Weather struct {
	Location    string  `json:"location"`
	Temperature float64 `json:"temperature"`
	Conditions  string  `json:"conditions"`
}

func getWeather(_ context.Context, _ mcp.CallToolRequest, args WeatherRequest) (*mcp.CallToolResult, error) {
	weather := Weather{Location: args.Location, Temperature: 12.5, Conditions: "cloudy"}
	switch args.Units {
	case "", "celsius":
	case "fahrenheit":
		weather.Temperature = weather.Temperature*9/5 + 32
	default:
		return mcp.NewToolResultErrorf("unknown units %q: use celsius or fahrenheit", args.Units), nil
	}
	text := fmt.Sprintf("%s: %s, %g degrees", weather.Location, weather.Conditions, weather.Temperature)
	return mcp.NewToolResultStructured(weather, text), nil
}

type Place struct {
	Location string `json:"location" jsonschema:"The name of a city"`
}

type AlertList struct {
	Alerts []string `json:"alerts"`
}

// A generated schema would allow null for a slice. This one is written out, as it must be to
// hold a constraint such as maxItems.
const alertListSchema = `{
	"type": "object",
	"properties": {"alerts": {"type": "array", "items": {"type": "string"}, "maxItems": 10}},
	"required": ["alerts"]
}`

func listAlerts(_ context.Context, _ mcp.CallToolRequest, args Place) (*mcp.CallToolResult, error) {
	var alerts []string
	if args.Location == "Bergen" {
		alerts = append(alerts, "heavy rain")
	}
	return mcp.NewToolResultStructured(AlertList{Alerts: alerts}, fmt.Sprintf("%d alerts", len(alerts))), nil
}

type Station struct {
	Readings map[string]float64 `json:"readings"`
}

var sensors = map[string]map[string]float64{"Bergen": {"humidity": 0.93, "pressure": 998}}

func getReadings(_ context.Context, _ mcp.CallToolRequest, args Place) (*mcp.CallToolResult, error) {
	readings := sensors[args.Location]
	return mcp.NewToolResultStructured(Station{Readings: readings}, fmt.Sprintf("%d readings", len(readings))), nil
}

func main() {
	port := flag.Int("http", 0, "serve Streamable HTTP on this `port` of 127.0.0.1, not stdio")
	flag.Parse()

	weather := server.NewMCPServer("go-weather", "1.0.0")
	weather.AddTool(mcp.NewTool("get_weather",
		mcp.WithDescription("The current weather in a city"),
		mcp.WithReadOnlyHintAnnotation(true),
		mcp.WithInputSchema[WeatherRequest](),
		mcp.WithOutputSchema[Weather](),
	), mcp.NewTypedToolHandler(getWeather))
	weather.AddTool(mcp.NewTool("list_alerts",
		mcp.WithDescription("The weather alerts for a city"),
		mcp.WithReadOnlyHintAnnotation(true),
		mcp.WithInputSchema[Place](),
		mcp.WithRawOutputSchema(json.RawMessage(alertListSchema)),
	), mcp.NewTypedToolHandler(listAlerts))
	weather.AddTool(mcp.NewTool("get_readings",
		mcp.WithDescription("The latest value of each sensor in a city"),
		mcp.WithReadOnlyHintAnnotation(true),
		mcp.WithInputSchema[Place](),
		mcp.WithOutputSchema[Station](),
	), mcp.NewTypedToolHandler(getReadings))

	if *port != 0 {
		log.Fatal(server.NewStreamableHTTPServer(weather).Start(fmt.Sprintf("127.0.0.1:%d", *port)))
	}
	if err := server.ServeStdio(weather); err != nil {
		log.Fatal(err)
	}
}
