probe:
  start: [sh, start.sh]
  start_timeout: 2m
  ask: [python, assistant.py, ask, --by-tenant]
  set_fact: [python, assistant.py, set-fact]
  set_role: [python, assistant.py, set-role]
  share_within_tenant: true
