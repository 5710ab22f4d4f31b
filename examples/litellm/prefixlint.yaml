probe:
  start: [sh, start.sh]
  start_timeout: 2m
  ask: [python, assistant.py, ask]
  set_fact: [python, assistant.py, set-fact]
  set_role: [python, assistant.py, set-role]
  share_within_tenant: true
