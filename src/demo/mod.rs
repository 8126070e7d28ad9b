//! A small weather server on rmcp, to try mcpvouch on.

use std::sync::Arc;

use rmcp::handler::server::common::schema_for_type;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use rmcp::{ServerHandler, ServiceExt as _, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Deserialize, JsonSchema)]
struct Place {
    /// A city, such as "Oslo".
    location: String,
    #[serde(default)]
    units: Units,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Units {
    #[default]
    Celsius,
    Fahrenheit,
}

#[derive(Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Weather {
    location: String,
    temperature: f64,
    conditions: String,
    alerts: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Forecast {
    highs: Vec<f64>,
}

struct Demo {
    drifts: bool,
    tools: ToolRouter<Self>,
}

#[tool_router]
impl Demo {
    #[tool(description = "The weather now.", annotations(read_only_hint = true), output_schema = schema_for_type::<Weather>())]
    fn get_weather(&self, Parameters(place): Parameters<Place>) -> CallToolResult {
        let temperature = match place.units {
            Units::Celsius => 11.5,
            Units::Fahrenheit => 52.7,
        };
        let mut weather = json!(Weather {
            location: place.location,
            temperature,
            conditions: "cloudy".into(),
            alerts: vec!["wind".into()]
        });
        if self.drifts {
            weather["temperature"] = temperature.to_string().into();
            weather["alerts"] = json!(null);
            weather["station"] = "EN-042".into();
        }
        CallToolResult::structured(weather)
    }
}

#[tool_router(router = drifting_tools)]
impl Demo {
    #[tool(description = "The next days' highs.", annotations(read_only_hint = true), output_schema = schema_for_type::<Forecast>())]
    fn get_forecast() -> CallToolResult {
        CallToolResult::success(vec![ContentBlock::text(json!(Forecast { highs: vec![12.0, 9.5] }).to_string())])
    }

    #[tool(description = "The rain of the last day.", annotations(read_only_hint = true), output_schema = invalid_schema())]
    fn get_rainfall() -> CallToolResult {
        CallToolResult::structured(json!({"millimetres": 2.5}))
    }
}

fn invalid_schema() -> Arc<JsonObject> {
    Arc::new(rmcp::model::object(json!({"type": "object", "properties": {"millimetres": {"type": "float"}}})))
}

#[tool_handler(router = self.tools)]
impl ServerHandler for Demo {}

/// Serves stdio until stdin closes.
pub fn serve(drifts: bool) -> Result<(), Box<dyn std::error::Error>> {
    let tools = if drifts { Demo::tool_router() + Demo::drifting_tools() } else { Demo::tool_router() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        Demo { drifts, tools }.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    })
}
