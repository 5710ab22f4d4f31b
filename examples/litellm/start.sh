# Starts a Redis that keeps nothing, and the proxy in front of it, both on loopback.
export REDIS_HOST=127.0.0.1 REDIS_PORT=${REDIS_PORT:-6390}
# LiteLLM would otherwise download these tables.
export LITELLM_LOCAL_MODEL_COST_MAP=True LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True
export LITELLM_LOCAL_AUTOROUTER_PRESETS=True LITELLM_LOCAL_BLOG_POSTS=True
export LITELLM_LOCAL_POLICY_TEMPLATES=True

redis-server --bind "$REDIS_HOST" --port "$REDIS_PORT" --save '' &
exec litellm --config litellm.yaml --host 127.0.0.1 --port "$PROBE_APP_PORT"
