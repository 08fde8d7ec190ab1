# shellcheck shell=bash
# The providers' own SDKs, which the recipes in docs/providers.md are compared with.
need_python openai anthropic google-genai openrouter
