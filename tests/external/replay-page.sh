# shellcheck shell=bash
# Checks the HTML report of `replay` in Debian's Chromium, and leaves screenshots under $TOOLS.
source tests/external/support/tools.sh

python_tools replay-page playwright==1.66.1
if ! command -v chromium >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi

mkdir -p "$TOOLS/replay-screenshots"
python tests/external/replay/page.py "$TOOLS/replay-screenshots"
