# shellcheck shell=bash
# Replays logs that LiteLLM, LangSmith, OpenInference and an OpenTelemetry instrumentation wrote.
source tests/external/support/sdks.sh

python_loggers

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python tests/external/replay/producers.py "$work"
