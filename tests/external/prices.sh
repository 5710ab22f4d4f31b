# shellcheck shell=bash
# Checks the prices in rules/ against a second list.
source tests/external/support/tools.sh

python_tools prices genai-prices==0.4.2
python tests/external/prices/compare.py
