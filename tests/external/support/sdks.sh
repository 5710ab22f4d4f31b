# shellcheck shell=bash
# Environments with providers' SDKs and frameworks, which several checks share.
source tests/external/support/tools.sh

python_sdks() {
  python_tools record anthropic==2.25.0 openai==3.77.0 google-genai==3.12.0 \
    langchain==1.7.1 langchain-anthropic==1.9.3 langchain-openai==1.8.11
}

node_sdks() {
  node_tools record-node @anthropic-ai/sdk@1.25.0 openai@6.49.0 zod@4.6.7 \
    ai@6.0.347 @ai-sdk/anthropic@3.0.146 @ai-sdk/openai@3.0.141 \
    @langchain/core@1.5.1 @langchain/anthropic@1.6.6 @langchain/openai@1.5.8
}

python_loggers() {
  python_tools replay-producers litellm==1.115.1 opentelemetry-sdk==1.46.2 \
    openai==3.77.0 opentelemetry-util-genai==0.4b0 \
    opentelemetry-exporter-otlp-proto-common==1.46.2 opentelemetry-instrumentation-openai-v2==2.4b0 \
    anthropic==2.25.0 langsmith==0.18.5 openinference-instrumentation-anthropic==3.1.0
}
