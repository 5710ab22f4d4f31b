#!/usr/bin/env bash
# Runs the checks that need other programs: every other *.sh in this folder, or the named ones.
#
# A check starts in the repository's root, installs what it needs under $TOOLS, and finds the built
# binary in $PREFIXLINT. It may source support/tools.sh for helpers that install packages.
set -euo pipefail
cd "$(dirname "$0")/../.."

source tests/external/support/tools.sh
if [[ -z ${PREFIXLINT:-} ]]; then
  cargo build --quiet --locked
  export PREFIXLINT=${CARGO_TARGET_DIR:-$PWD/target}/debug/prefixlint
fi

checks=("$@")
if ((${#checks[@]} == 0)); then
  for script in tests/external/*.sh; do
    [[ $script == */run.sh ]] || checks+=("$(basename "$script")")
  done
fi

failed=()
for check in "${checks[@]}"; do
  check=${check%.sh}
  echo "== $check"
  bash -euo pipefail "tests/external/$check.sh" || failed+=("$check")
done

if ((${#failed[@]} > 0)); then
  echo "failed: ${failed[*]}" >&2
  exit 1
fi
echo "${#checks[@]} checks passed"
