# shellcheck shell=bash
# Sends the code that `plan` prints through each real SDK, and reads the markers off the wire.
source tests/external/support/sdks.sh
source tests/external/support/project.sh

python_loggers
python_sdks
python_tools plan 'pydantic-ai-slim[anthropic,bedrock,openai]==2.85.0' boto3==1.45.11 langchain-aws==1.10.6
node_tools plan-node @ai-sdk/amazon-bedrock@4.0.186 @aws-sdk/client-bedrock-runtime@3.1199.0 \
  @langchain/aws@1.4.5 @langchain/core@1.5.1 zod@4.6.7
node_sdks
export NODE_PATH=$NODE_PATH:$TOOLS/plan-node/node_modules

python tests/external/snippets/check.py "$SCRATCH"
