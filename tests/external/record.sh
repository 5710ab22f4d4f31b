# shellcheck shell=bash
# Records the real SDKs, against the stand-in and through a TLS server on loopback.
source tests/external/support/tools.sh
source tests/external/support/project.sh

python_tools record anthropic==2.25.0 openai==3.77.0 google-genai==3.12.0 \
  langchain==1.7.1 langchain-anthropic==1.9.3 langchain-openai==1.8.11
node_tools record-node @anthropic-ai/sdk@1.25.0 openai@6.49.0 zod@4.6.7 \
  ai@6.0.347 @ai-sdk/anthropic@3.0.146 @ai-sdk/openai@3.0.141 \
  @langchain/core@1.5.1 @langchain/anthropic@1.6.6 @langchain/openai@1.5.8

cp tests/external/record/* "$SCRATCH"
cd "$SCRATCH" || exit
key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
for authority in trusted other; do
  openssl req -x509 "${key[@]}" -subj "/CN=$authority" -keyout $authority.key -out $authority.pem 2>/dev/null
done
openssl req -x509 "${key[@]}" -subj /CN=localhost -keyout server.key -out server.pem \
  -CA trusted.pem -CAkey trusted.key -addext basicConstraints=CA:FALSE \
  -addext subjectAltName=IP:127.0.0.1 2>/dev/null

python check.py
