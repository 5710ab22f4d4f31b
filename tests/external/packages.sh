# shellcheck shell=bash
# The wheel, `cargo install --git` and the pre-commit hook each give a program that works.
# They share one build folder. PROFILE=release tries the optimised build, which takes far longer.
source tests/external/support/tools.sh
source tests/external/support/project.sh
python_tools packages maturin==1.17.3 pre-commit==4.7.0

profile=${PROFILE:-dev}
export CARGO_TARGET_DIR=$TOOLS/build MATURIN_PEP517_ARGS="--profile $profile"
export PRE_COMMIT_HOME=$SCRATCH/hooks

# The files as they are now, so that changes are tried before they are committed.
source=$SCRATCH/source
mkdir "$source"
git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C "$source"
commit_folder "$source"
sample right
sample wrong
cd "$SCRATCH" || exit

does_the_job() {
  expect 1 timestamp-in-prefix "$1" check wrong
  expect 0 "no problems" "$1" check right
}

echo "wheel"
(cd "$source" && nice maturin build --quiet --profile "$profile" --out "$SCRATCH/wheels")
python3 -m venv clean
clean/bin/pip install --quiet --disable-pip-version-check --no-index wheels/*.whl
does_the_job clean/bin/prefixlint

echo "cargo install --git"
nice cargo install --quiet --locked --profile "$profile" --git "file://$source" --root installed prefixlint
does_the_job installed/bin/prefixlint

echo "pre-commit"
cd right || exit
cat >.pre-commit-config.yaml <<CONFIG
repos:
  - repo: file://$source
    rev: $(git -C "$source" rev-parse HEAD)
    hooks:
      - id: prefixlint
CONFIG
expect 0 "" nice pre-commit install --install-hooks
commit() { git add --all && git commit --message "Change"; }

echo "No prompt here." >NOTES.md
expect 0 Passed commit

cp ../wrong/prompts/_header.j2 prompts
expect 1 timestamp-in-prefix commit
echo "You are the booking assistant of a rail company." >prompts/_header.j2
expect 0 Passed commit

echo "variables: {network_name: request}" >prefixlint.yaml
expect 1 volatile-in-prefix commit
