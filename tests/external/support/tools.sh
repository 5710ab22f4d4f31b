# shellcheck shell=bash
# Installs other programs under $TOOLS, once for each list of packages.

export TOOLS=${TOOLS:-${CARGO_TARGET_DIR:-$PWD/target}/external}
mkdir -p "$TOOLS"

# python_tools NAME PACKAGE...: puts a virtual environment with these packages first on the PATH.
python_tools() {
  local folder=$TOOLS/$1
  shift
  if [[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]]; then
    python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
    echo "$*" >"$folder/packages"
  fi
  export PATH=$folder/bin:$PATH
}

# node_tools NAME PACKAGE...: installs these packages, and points NODE_PATH at them.
node_tools() {
  local folder=$TOOLS/$1
  shift
  if [[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]]; then
    mkdir -p "$folder"
    npm install --silent --ignore-scripts --prefix "$folder" "$@"
    echo "$*" >"$folder/packages"
  fi
  export NODE_PATH=$folder/node_modules
}

# conda_tools NAME PACKAGE...: puts an environment with these conda-forge packages first on the PATH.
conda_tools() {
  local folder=$TOOLS/$1 conda
  shift
  if [[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]]; then
    conda=$(command -v micromamba || command -v conda) || { echo "install micromamba or conda" >&2 && exit 1; }
    "$conda" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
    echo "$*" >"$folder/packages"
  fi
  export PATH=$folder/bin:$PATH
}
