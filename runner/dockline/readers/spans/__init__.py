"""OpenTelemetry spans: decoding them, joining them into sessions, and finding the conversation in them."""
