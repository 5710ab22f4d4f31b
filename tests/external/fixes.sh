# shellcheck shell=bash
# Fixed templates give the same lines in the real engines, and fixed programs run and keep one order.
# Generated programs and templates are run before and after; FIX_SEED picks others.
# To try the fixes on a copy of any folder: FIX_FOLDER=path tests/external/run.sh fixes
source tests/external/support/tools.sh
source tests/external/support/project.sh
python_tools engines jinja2==3.1.6 pyyaml==6.0.3 django==5.2.20 python-liquid==2.3.6
node_tools handlebars handlebars@4.7.8

python tests/external/fixes/compare.py "$PREFIXLINT" "${FIX_FOLDER:-fixtures/fixes/before}"
[[ -z ${FIX_FOLDER:-} ]] || exit 0

conda_tools go go-nocgo
export GOCACHE=$TOOLS/go-cache PYTHONDONTWRITEBYTECODE=1
python tests/external/fixes/sorts.py "$PREFIXLINT" "${FIX_SEED:-1}" 300
python tests/external/fixes/moves.py "$PREFIXLINT" "${FIX_SEED:-1}" 100

cp -R fixtures/fixes/before "$SCRATCH/fixed"
cd "$SCRATCH/fixed/code" || exit
expect 0 "Fixed" "$PREFIXLINT" check --fix .
rustc --edition 2021 -D warnings -o "$SCRATCH/rust" skills.rs
go build -o "$SCRATCH/go" skills.go
[[ -z $(gofmt -l skills.go) ]]
for program in "python skills.py" "node skills.mjs" "$SCRATCH/go" "$SCRATCH/rust"; do
  first=$($program)
  for _ in 1 2 3 4 5 6 7 8; do
    [[ $($program) == "$first" ]] || { echo "$program changes its order" >&2 && exit 1; }
  done
done
