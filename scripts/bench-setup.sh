#!/usr/bin/env bash
# Sourced by the benchmarks. Sets CLEO, scripts and scratch, and defines `project`.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export scripts=$PWD/scripts

scripts/need /usr/bin/time:time git:git
if [ -z "${CLEO:-}" ]; then
  cargo build --release --locked --quiet
  CLEO=${CARGO_TARGET_DIR:-$PWD/target}/release/cleo
fi

# Not under /tmp, which may be memory, where a sync costs nothing.
mkdir -p target
scratch=$(mktemp -d "$PWD/target/bench.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
export CLEO_HOME=$scratch/home
unset CLEO_DATABASE_URL CLEO_FORMAT

# project NAME: makes an empty project, and goes there.
project() {
  git init --quiet "$scratch/$1"
  cd "$scratch/$1" || exit
  "$CLEO" init >/dev/null
}
