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
awk '/^```/ { inside = ($0 == "```yaml gitlab"); next } inside' docs/diff.md >"$SCRATCH/gitlab.yml"
expect 0 ok check-jsonschema --builtin-schema vendor.gitlab-ci "$SCRATCH/gitlab.yml"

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

# The job summary, with a new value that no rule warns of.
export GITHUB_STEP_SUMMARY=$SCRATCH/summary.md
mkdir change
cp step.sh change
cd change || exit
git init -q
{ echo "You sell tickets."; seq -f "Rule %g: answer in plain words." 300; echo "{# prefixlint: breakpoint #}"; } >system.j2
git add system.j2
git -c user.name=test -c user.email=test@example.com commit -q -m start
sed -i '1s/$/ {{ sla }}/' system.j2
review() { action RUNNER_TEMP=.. INPUT_PATHS=. "$@"; }

expect 0 "no problems" review INPUT_BASE=HEAD
expect 0 "" grep -q "1 prompt changed" "$GITHUB_STEP_SUMMARY"
expect 1 "the job summary says why" review INPUT_BASE=HEAD INPUT_FAIL_ON_DIFF=true
expect 1 "the job summary says why" review INPUT_BASE=HEAD INPUT_FAIL_ON_INCREASE=5
expect 0 "no problems" review INPUT_BASE=absent
expect 0 "" grep -q "^    error: .absent. names no commit" "$GITHUB_STEP_SUMMARY"
