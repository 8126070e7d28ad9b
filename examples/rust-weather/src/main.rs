//! A weather server on rmcp. `get_weather` is sound; the other two tools drift as rmcp servers do.

use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::{ServerHandler, ServiceExt as _, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

#[derive(Deserialize, JsonSchema)]
struct Place {
    /// A city, such as "Oslo".
    location: String,
}

#[derive(Serialize, JsonSchema)]
struct Weather {
    location: String,
    temperature: f64,
    conditions: String,
}

#[derive(Serialize, JsonSchema)]
struct Average {
    // The mean of no readings is NaN, which serde_json sends as null.
    mean: f64,
}

#[derive(Serialize, JsonSchema)]
struct Station {
    // schemars cannot see what the function writes, and declares an integer.
    #[serde(serialize_with = "as_text")]
    id: u64,
}

fn as_text<S: Serializer>(id: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}

struct Server;

#[tool_router]
impl Server {
    #[tool(description = "The weather now.", annotations(read_only_hint = true))]
    fn get_weather(Parameters(place): Parameters<Place>) -> Json<Weather> {
        Json(Weather { location: place.location, temperature: 11.5, conditions: "cloudy".into() })
    }

    #[tool(description = "The mean of today's readings.", annotations(read_only_hint = true))]
    fn get_average(Parameters(place): Parameters<Place>) -> Json<Average> {
        let readings: &[f64] = if place.location == "Oslo" { &[9.0, 14.0] } else { &[] };
        let mean = readings.iter().sum::<f64>() / readings.len() as f64;
        Json(Average { mean })
    }

    #[tool(description = "The nearest station.", annotations(read_only_hint = true))]
    fn get_station() -> Json<Station> {
        Json(Station { id: 18700 })
    }
}

#[tool_handler]
impl ServerHandler for Server {}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Server.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
