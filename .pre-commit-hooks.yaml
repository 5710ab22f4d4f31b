# Any text file can be a partial, a helper or the config, so the hook gets them all. It runs once,
# as each run analyses the whole project.
- id: prefixlint
  name: prefixlint
  description: Lint the layout of LLM prompts and audit their cache breakpoints
  entry: prefixlint check --changed
  # pre-commit's Rust support ignores Cargo.lock, while the wheel is built with it.
  language: python
  types: [text]
  require_serial: true

- id: prefixlint-system
  name: prefixlint
  description: The same, with the prefixlint that is already on the PATH
  entry: prefixlint check --changed
  language: system
  types: [text]
  require_serial: true
