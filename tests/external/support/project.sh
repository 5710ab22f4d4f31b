# shellcheck shell=bash
# A scratch folder, and repositories to try prefixlint in as its users would.

SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.com
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.com

# commit_folder FOLDER: makes it a repository with one commit.
commit_folder() {
  git -C "$1" init --quiet --initial-branch main
  git -C "$1" add --all
  git -C "$1" commit --quiet --message "Start"
}

# sample right|wrong: makes $SCRATCH/right or $SCRATCH/wrong, a repository with that layout.
sample() {
  cp -R "fixtures/adoption/$1" "$SCRATCH/$1"
  commit_folder "$SCRATCH/$1"
}

# expect CODE TEXT COMMAND...: the command exits with this code, and its output holds this text.
expect() {
  local code=0 output
  output=$("${@:3}" 2>&1) || code=$?
  if [[ $code != "$1" || $output != *"$2"* ]]; then
    printf '%s\n\n%s gave exit code %s; expected %s and "%s"\n' "$output" "${*:3}" "$code" "$1" "$2" >&2
    return 1
  fi
}
