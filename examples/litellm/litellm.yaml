model_list:
  - model_name: support
    litellm_params:
      model: openai/gpt-4o-mini
      api_base: os.environ/OPENAI_BASE_URL
litellm_settings:
  cache: true
  cache_params: {type: redis, ttl: 600}
general_settings:
  master_key: sk-example
