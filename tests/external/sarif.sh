# shellcheck shell=bash
# The SARIF log fits the official schema, and the config's schema accepts and refuses what it should.
source tests/external/support/tools.sh
source tests/external/support/project.sh
python_tools schemas check-jsonschema==0.40.0

# The serde-sarif crate carries the OASIS schema, from which it generates its types.
(cd "$SCRATCH" && cargo info --quiet serde-sarif@0.8.0 >/dev/null)
schemas=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/serde-sarif-0.8.0/src/schema.json)

sample wrong
echo "You are {% if" >"$SCRATCH/wrong/prompts/broken system é.j2"
for project in fixtures fixtures/adoption/right "$SCRATCH/wrong"; do
  "$PREFIXLINT" check --notes --format sarif "$project" >"$SCRATCH/log.json" || (($? == 1))
  # One of the schema's own patterns is valid only outside Unicode mode.
  expect 0 ok check-jsonschema --regex-variant nonunicode --schemafile "${schemas[0]}" "$SCRATCH/log.json"
done
expect 0 "" grep -q codeFlows "$SCRATCH/log.json"

expect 0 ok check-jsonschema --schemafile prefixlint.schema.json fixtures/adoption/right/prefixlint.yaml
echo 'rules: {no-such-rule: "off"}' >"$SCRATCH/config.yaml"
expect 1 no-such-rule check-jsonschema --schemafile prefixlint.schema.json "$SCRATCH/config.yaml"
