#!/usr/bin/env bash
# Fuzzes each named target, or all, starting from the project's fixtures. Needs `cargo install --locked cargo-fuzz`.
# FUZZ_SECONDS is the time for each. Inputs that fail are kept in fuzz/artifacts.
set -euo pipefail
cd "$(dirname "$0")/.."

cp Cargo.lock fuzz/ # the versions that the product is built with
python3 fuzz/seed.py
cargo fuzz build --sanitizer none --dev
status=0
for target in ${*:-$(cargo fuzz list)}; do
  cargo fuzz run --sanitizer none --dev "$target" -- \
    -max_total_time="${FUZZ_SECONDS:-300}" -max_len=8192 -timeout=30 -print_final_stats=1 || status=1
done
exit $status
