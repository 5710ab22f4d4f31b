# shellcheck shell=bash
# Probes real software through the official SDKs: a LiteLLM proxy with Redis, and GPTCache.
source tests/external/support/tools.sh

python_tools probe 'litellm[proxy]==1.108.22' openai==3.77.0 anthropic==2.25.0 \
  gptcache==0.1.44 faiss-cpu==1.16.1 sqlalchemy==2.1.10

# Debian's packages are unpacked, not installed, so that no service is started.
if ! command -v redis-server >/dev/null; then
  redis=$TOOLS/redis
  if [[ ! -e $redis/usr/bin/redis-server ]]; then
    mkdir -p "$redis"
    (cd "$redis" && apt-get download redis-server redis-tools libjemalloc2 liblzf1)
    for package in "$redis"/*.deb; do dpkg-deb --extract "$package" "$redis"; done
  fi
  libraries=("$redis"/usr/lib/*-linux-*)
  export PATH=$redis/usr/bin:$PATH LD_LIBRARY_PATH=${libraries[0]}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi
REDIS_PORT=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export REDIS_PORT

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# LiteLLM imports from two folders up, which must not be the shared temporary folder.
work=$scratch/examples
mkdir "$work"
cp -r examples/litellm examples/gptcache tests/external/probe/sdks.py "$work"

# expect CONFIG STATUS...: the six probes end with these statuses, in the order of the report.
expect() {
  local config=$1 found
  shift
  "$PREFIXLINT" probe --config "$work/$config" >"$work/report" || [[ $? == 1 ]]
  cat "$work/report"
  found=$(grep -oE '^(pass|fail|skipped)\b' "$work/report" | xargs)
  [[ $found == "$*" ]] || { echo "$config: expected $*, found $found" >&2 && return 1; }
}

# The SDKs are checked once; the hook fails after that, which ends the run early.
echo 'probe: {ask: [sh, -c, "test ! -e sdks-worked && python sdks.py"], timeout: 2m}' >"$work/sdks.yaml"
"$PREFIXLINT" probe --config "$work/sdks.yaml" >"$work/report" 2>&1 || true
[[ -e $work/sdks-worked ]] || { cat "$work/report" >&2 && exit 1; }

expect litellm/prefixlint.yaml fail pass pass pass fail fail
expect litellm/by-tenant.yaml pass pass pass pass fail fail
expect gptcache/prefixlint.yaml pass skipped skipped fail pass fail
