# Each folder in tests/fixtures/scenarios is a small project, with a check.sh that edits it and says what must hold.
#
# In its files, @PROSE:N@ stands for N sentences of about 24 tokens, and a name that ends in .in loses that ending.
# SCENARIOS narrows the run, as in SCENARIOS='flow/*'.
failed=0
for check in $PWD/tests/fixtures/scenarios/${SCENARIOS:-*/*}/check.sh; do
  folder=$(mktemp -d)
  cp -r "${check%/*}/." "$folder"
  if ! said=$(cd "$folder" && bash -euc 'source "$0"; prepare; source "$1"' "$OLDPWD/tests/external/support/scenario.sh" "$check" 2>&1); then
    echo "${check%/*}: $said" >&2
    failed=1
  fi
  rm -rf "$folder"
done
exit "$failed"
