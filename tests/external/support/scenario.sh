# What a scenario's check.sh can use. "Loud" findings are warnings and errors.

prefixlint() { "$PREFIXLINT" "$@"; }

prepare() {
  rm check.sh
  find . -name '*.in' | while read -r name; do mv "$name" "${name%.in}"; done
  find . -type f -exec perl -pi -e 's/\@PROSE:(\d+)\@/join " ", map
    "Rule $_: when a customer asks about billing topic $_, check the account, quote the policy and answer briefly.", 1..$1/ge' {} +
  git init -q -b main
  git config user.name scenario
  git config user.email scenario@example.com
  git add -A
  git commit -qm start
}

fail() { echo "$*"; exit 1; }

# holds EXPRESSION COMMAND [ARGUMENT...]: a Python expression is true of the command's JSON report `r`, whose loud findings are `loud`.
holds() {
  local expression=$1
  shift
  { prefixlint "$1" --format json "${@:2}" || true; } | python3 -c '
import json, sys
r = json.loads(sys.stdin.read() or "null") or sys.exit("no report")
loud = [f for f in r.get("findings", []) if f.get("severity") != "note"]
def at(f, place): return any(place in (p["path"], "%s:%s" % (p["path"], p["line"])) for p in [f, *f["related"]])
eval(sys.argv[1]) or sys.exit("not so: %s; loud: %s" % (sys.argv[1], [(f.get("rule"), f.get("path"), f.get("line")) for f in loud]))
' "$expression"
}

# warns RULE [PATH[:LINE]]: `check` has a loud finding of that rule, and that place is on its trail.
warns() { holds "any(f['rule'] == '$1' and ('${2:-}' == '' or at(f, '${2:-}')) for f in loud)" check; }

# quiet [RULE]: `check` has no loud finding, or none of that rule.
quiet() { holds "not [f for f in loud if '${1:-}' in ('', f['rule'])]" check; }

# hides TEXT COMMAND [ARGUMENT...]: the command prints something, but not that text.
hides() {
  local printed
  printed=$(prefixlint "${@:2}" 2>&1 || true)
  [[ -n $printed && $printed != *"$1"* ]] || fail "it prints \"$1\", or nothing"
}
