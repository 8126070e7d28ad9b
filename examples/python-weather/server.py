"""A weather server on the Python SDK. get_weather is sound; get_wind and get_rainfall drift on purpose."""

import argparse
import math
import statistics

from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("python-weather")
READ_ONLY = ToolAnnotations(read_only_hint=True)


class Weather(BaseModel):
    location: str
    temperature: float
    conditions: str


@server.tool(annotations=READ_ONLY)
def get_weather(location: str) -> Weather:
    """The current weather in a city."""
    return Weather(location=location, temperature=12.5, conditions="cloudy")


class Wind(BaseModel):
    location: str
    wind_speed: float = Field(serialization_alias="windSpeed")


@server.tool(annotations=READ_ONLY)
def get_wind(location: str) -> Wind:
    """The wind in a city, in km/h."""
    return Wind(location=location, wind_speed=18)


class Rainfall(BaseModel):
    location: str
    daily_mean: float


RAIN_GAUGES: dict[str, list[float]] = {"Bergen": [11.0, 4.5, 8.5]}


@server.tool(annotations=READ_ONLY)
def get_rainfall(location: str) -> Rainfall:
    """The mean rainfall in a city, in mm a day."""
    days = RAIN_GAUGES.get(location)
    # The mean of nothing is NaN, as in numpy and pandas.
    return Rainfall(location=location, daily_mean=statistics.fmean(days) if days else math.nan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--http", type=int, metavar="PORT", help="serve Streamable HTTP on 127.0.0.1, not stdio")
    port: int | None = parser.parse_args().http
    if port is None:
        server.run()
    else:
        server.run("streamable-http", host="127.0.0.1", port=port)


if __name__ == "__main__":
    main()
