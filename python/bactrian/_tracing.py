"""Joins a run to the caller's OpenTelemetry trace, without depending on that package."""

import sys


def current_traceparent() -> str | None:
    trace = sys.modules.get("opentelemetry.trace")
    span = trace.get_current_span().get_span_context() if trace else None
    if not span or not span.is_valid:
        return None
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}"
