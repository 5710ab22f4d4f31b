# shellcheck shell=bash
# Replays logs that LiteLLM, LangSmith, OpenInference and an OpenTelemetry instrumentation wrote.
source tests/external/support/tools.sh

python_tools replay-producers litellm==1.115.1 opentelemetry-sdk==1.46.2 \
  openai==3.77.0 opentelemetry-util-genai==0.4b0 \
  opentelemetry-exporter-otlp-proto-common==1.46.2 opentelemetry-instrumentation-openai-v2==2.4b0 \
  anthropic==2.25.0 langsmith==0.18.5 openinference-instrumentation-anthropic==3.1.0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python tests/external/replay/producers.py "$work"
