"""An MCP server on stdio that knows nothing of Tooltrail: the OTEL_ variables tell it where to export."""

import os

from mcp.server import MCPServer
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

if os.environ["OTEL_EXPORTER_OTLP_PROTOCOL"] == "grpc":
    from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
else:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=50))
trace.set_tracer_provider(provider)
tracer = trace.get_tracer("inventory")
server = MCPServer("inventory")


@server.tool()
async def find_orders(email: str) -> str:
    statement = f"SELECT id FROM orders WHERE email = '{email}'"
    attributes = {"db.system.name": "sqlite", "db.query.text": statement, "customer": email}
    with tracer.start_as_current_span("SELECT orders", attributes=attributes):
        return "2 orders"


@server.tool()
async def cancel_order(email: str, password: str) -> str:
    with tracer.start_as_current_span("connect"):
        raise ConnectionError(f"postgres://app:{password}@db.example.com refused {email}")


server.run()
