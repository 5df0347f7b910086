#!/usr/bin/env bash
# Sourced by the benchmarks. Sets CLEO, scripts and scratch, and defines what they share.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export scripts=$PWD/scripts

scripts/need /usr/bin/time:time git:git hyperfine:hyperfine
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

# project NAME [FLAG...]: makes an empty project, and goes there.
project() {
  git init --quiet "$scratch/$1"
  cd "$scratch/$1" || exit
  "$CLEO" init "${@:2}" >/dev/null
}

# generate KIND COUNT [NAME=VALUE...]: see bench-project.awk.
generate() {
  local setting settings=()
  for setting in "kind=$1" "count=$2" "${@:3}"; do settings+=(-v "$setting"); done
  awk "${settings[@]}" -f "$scripts/bench-project.awk"
}

# realistic TASKS [DONE]: a project with 1,000 decisions, in which the older 60% of the tasks are done.
realistic() {
  project "realistic-$1-${2:-}"
  mkdir -p docs/adr
  generate decisions 1000 forbid=1
  "$CLEO" adr sync >/dev/null
  generate tasks "$1" "done=${2:-0.6}" | "$CLEO" batch >/dev/null
}

# side_by_side ROUNDS RUNS ONE OTHER: prints how many times as long ONE takes as OTHER, and the two times in ms.
# That is the median of short rounds, so that a noisy moment hits both alike.
# THROUGH names a shell for commands that need one; hyperfine takes its start off the times.
side_by_side() {
  for _ in $(seq "$1"); do
    hyperfine --shell "${THROUGH:-none}" --warmup 1 --runs "$2" --export-csv "$scratch/round.csv" -n one "$3" -n other "$4" >/dev/null 2>&1
    awk -F, '{ ms[$1] = 1000 * $2 } END { print ms["one"] / ms["other"], ms["one"], ms["other"] }' "$scratch/round.csv"
  done | sort -n | sed -n "$((($1 + 1) / 2))p"
}

# measure NAME SIZE COMMAND...: notes one run's time and memory.
measure() {
  /usr/bin/time --format "$1|$2|%e|%M" --append --output "$scratch/times" "${@:3}" >/dev/null
}

# growth SIZE: prints what was measured at that size, and then at ten times it.
growth() {
  echo "| Work | $1 tasks | $(($1 * 10)) tasks | Ratio | Memory |"
  echo '|---|---|---|---|---|'
  awk -F'|' '$1 in first { printf "| %s | %.2f s | %.1f s | %.1f | %d MB |\n", $1, first[$1], $3, $3 / first[$1], $4 / 1024 }
    { first[$1] = $3 }' "$scratch/times"
}
