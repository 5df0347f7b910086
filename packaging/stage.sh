#!/usr/bin/env bash
# Sourced by the scripts that make packages, with the folder that is to hold them.
set -euo pipefail
project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
mkdir -p "$1"
out=$(cd "$1" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

manifest() { "$project/packaging/manifest" "$1"; }

# fill FOLDER FILE PATH: a package's folder, with the file as its program at that path.
fill() {
  mkdir -p "$stage/$1/bin"
  cp "$project"/{README.md,LICENSE-*} "$stage/$1"
  cp "$2" "$stage/$1/$3"
  chmod 755 "$stage/$1/$3"
}

# npm_pack NAME FIELD=VALUE...
npm_pack() (
  cd "$stage/$1"
  echo '{}' >package.json
  npm pkg set "name=$1" "version=$(manifest version)" "description=$(manifest description)" "license=$(manifest license)" "${@:2}"
  [ -z "$(manifest repository)" ] || npm pkg set repository.type=git "repository.url=git+$(manifest repository).git"
  npm pack --loglevel=warn --pack-destination "$out"
)
