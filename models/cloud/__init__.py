"""Language models behind an OpenAI-compatible or Anthropic server."""
