probe:
  start: [python, server.py]
  start_timeout: 2m
  ask:
    url: "http://127.0.0.1:{{port}}/"
    body: {tenant: "{{tenant}}", user: "{{user}}", question: "{{question}}"}
