"""What the traced apps share: their tools, and the files in which each leaves its messages and its spans."""

import json
from pathlib import Path

from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

exporter, provider = InMemorySpanExporter(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))


def get_order(order_id: str) -> str:
    """Shows one order."""
    return json.dumps({"order_id": order_id, "total": 40})


def refund(order_id: str, amount: int) -> str:
    """Refunds part of an order."""
    return json.dumps({"order_id": order_id, "refunded": amount})


def save(messages):
    folder = Path(__file__).parent
    (folder / "messages.json").write_text(json.dumps(messages))
    (folder / "spans.json").write_text(MessageToJson(encode_spans(exporter.get_finished_spans())))
