# shellcheck shell=bash
# The workflows and the action are valid, and the action's own script does its job.
source tests/external/support/tools.sh
source tests/external/support/project.sh
python_tools schemas check-jsonschema==0.40.0
conda_tools actionlint actionlint shellcheck

actionlint .github/workflows/*.yml
awk '/^```/ { inside = ($0 == "```yaml workflow"); next } inside' docs/ci.md >"$SCRATCH/documented.yml"
actionlint "$SCRATCH/documented.yml"
expect 0 ok check-jsonschema --builtin-schema vendor.github-actions action.yml

# The script of the action's last step is the end of the file.
awk '/run: \|/ { script = ""; next } { script = script $0 "\n" } END { print script }' action.yml >"$SCRATCH/step.sh"
shellcheck --shell bash "$SCRATCH/step.sh"

sample right
sample wrong
cd "$SCRATCH" || exit
mkdir -p prefixlint/bin
ln -s "$PREFIXLINT" prefixlint/bin/prefixlint
action() { env RUNNER_TEMP=. INPUT_FAIL_ON=warning "$@" bash -eo pipefail step.sh; }

expect 0 "no problems" action INPUT_PATHS=right
expect 1 "file=wrong/prompts/_header.j2" action INPUT_PATHS=$'right\nwrong\n' INPUT_SARIF_FILE=log.json
expect 0 "" grep -q '"ruleId":"timestamp-in-prefix"' log.json
expect 2 "cannot read a b" action INPUT_PATHS="a b"
