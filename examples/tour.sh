#!/usr/bin/env bash
# examples/tour.sh [ADR_FOLDER]
# Builds cleo and walks the whole loop in a scratch repository, on a copy of the folder or on a
# small log of its own. At a terminal you are the person; without one, a throw-away key signs.
# CLEO names a binary to use instead of building one.
set -euo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
log=${1:-$project/examples/decisions}
if [ ! -d "$log" ]; then
  echo "error: there is no folder $log" >&2
  exit 2
fi

"$project/scripts/need" git:git ssh-keygen:openssh-client
if [ -z "${CLEO:-}" ]; then
  "$project/scripts/need" cc:gcc
  echo "Building cleo; the first time takes a few minutes."
  cargo build --locked --manifest-path "$project/Cargo.toml" --bin cleo
  CLEO=${CARGO_TARGET_DIR:-$project/target}/debug/cleo
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/repo/docs"
cp -RL "$log" "$scratch/repo/docs/adr"
chmod -R u+w "$scratch/repo"
cd "$scratch/repo"
export CLEO_HOME=$scratch/home
unset CLEO_DATABASE_URL CLEO_FORMAT CLEO_SESSION

say() { printf '\n\n== %s\n' "$*"; }
commit() { git add --all && git -c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false commit --quiet --no-verify -m "$1"; }
last() { "$CLEO" "$@" --limit 100000 --quiet | tail -n 1; }

# run EXIT_CODE ARGUMENTS...: shows a command, runs it, and stops the tour unless it ends so.
run() {
  local expected=$1 code=0 word
  shift
  printf '\n%s$ cleo' "${CLEO_AGENT:-person} "
  for word in "$@"; do
    if [[ $word =~ ^[[:alnum:]./=_,-]+$ ]]; then printf ' %s' "$word"; else printf " '%s'" "$word"; fi
  done
  echo
  "$CLEO" "$@" 2>&1 || code=$?
  [ "$code" -eq 0 ] || echo "[exit $code]"
  if [ "$code" -ne "$expected" ]; then
    echo "The tour stops here: it expected exit $expected." >&2
    exit 1
  fi
}
agent() { CLEO_AGENT=agent run "$@"; }
person() { run "$@" ${signing[@]+"${signing[@]}"}; }

signing=()
founding=()
if [ ! -t 0 ] || [ -n "${CLEO_AGENT:-}${CLAUDECODE:-}${CODEX_THREAD_ID:-}${CURSOR_AGENT:-}${GEMINI_CLI:-}" ]; then
  echo "No person is at a terminal, so the throw-away key \"demo\" signs in one's place."
  ssh-keygen -q -t ed25519 -N '' -C demo -f ../demo
  signing=(--key ../demo)
  founding=(--approver demo=../demo.pub)
fi

say "1. Read the log that is there. No file in it changes."
git init --quiet
run 0 init ${founding[@]+"${founding[@]}"}
run 0 adr list --limit 8
old=$(last adr list --status accepted)
if [ -z "$old" ]; then
  echo "No file in this log says that it is accepted, so a person accepts one."
  old=$(last adr list --status proposed)
  person 0 adr accept "$old"
else
  say "2. What only a file calls accepted opens no gate, until a person ratifies it."
  agent 80 spec add "Roll-out" --decision "$old" --content "The change MUST be reversible."
  person 0 adr ratify --all
fi

say "3. An agent builds a specification and tasks on $old."
agent 0 spec add "Roll-out" --decision "$old" --content "The change MUST be reversible."
agent 0 spec activate SPEC-001
agent 0 decompose SPEC-001 "Prepare the roll-out" "Switch over" --in-order
agent 0 claim

say "4. New facts: research, a consensus, and a proposal to replace $old."
echo "Running costs have doubled." >costs.md
agent 0 add "Revisit $old" --type epic
agent 0 research add --epic T004 --title "Running costs" --file costs.md --finding "They have doubled"
agent 0 consensus add T004 "What do we do about the costs?" \
  --vote "agent:Use a managed service:0.9:Cheaper at our size" \
  --vote "reviewer:Use a managed service:0.7:Less to run" \
  --vote "sceptic:Change nothing:0.4:Moving has its own cost"
agent 0 adr new "Use a managed service" --context "Running costs have doubled." \
  --option "Use a managed service" --option "Change nothing" --decision "We move to a managed service." \
  --rationale "It is cheaper at our size." --consequences "We depend on one more supplier."
agent 65 adr propose --epic T004
new=$(last adr list)

say "5. The agent cannot approve. The person sees what will pause, and does."
agent 65 adr supersede "$old" --by "$new"
person 0 adr supersede "$old" --by "$new"

say "6. Work on the old decision is refused with 18, and a fresh task is no way round."
agent 18 "done" T002
agent 0 add "The same work, renamed" --parent T001
agent 18 start T005
run 0 status T001

say "7. The person reconciles, and the work goes on under $new."
person 0 reconcile "$old" --drop T005 --keep-all
agent 0 "done" T002
agent 0 "done" T003
commit "Replace $old"

say "8. Governed work: cleo runs the checks itself, and a later edit makes the evidence stale."
agent 0 add "Write the runbook" --parent T001 --governed --size s --check "written=grep -q rollback runbook.md"
agent 0 claim T006
echo "To undo it, run the rollback." >runbook.md
agent 65 verify T006
echo "One more line, after the checks ran." >>runbook.md
person 93 approve T006
agent 65 verify T006
person 0 approve T006

say "9. An abort writes three records: the ledger entry, the decision action, the transition."
agent 0 add "Move the archive"
agent 0 abort T007 --reason "Nobody knows its format"
run 0 journal T007

say "10. A small run. Each task gets an agent, here a shell line, and a worktree; the first try of T009 crashes."
commit "Write the runbook"
agent 0 add "Announce the change" --type epic
agent 0 add "Write to the team" --parent T008
agent 0 add "Write to the customers" --parent T008
agent 0 add "Update the site" --parent T008 --depends T009,T010 --check "letters=test -f T009.txt -a -f T010.txt"
# shellcheck disable=SC2016
run 0 run T008 --jobs 2 --agent-command 'test "$CLEO_TASK/$CLEO_TRY" != T009/1 && echo done >"$CLEO_TASK.txt"'

say "11. The person shares the project through the git remote. A second clone needs no set-up."
git init --quiet --bare ../remote.git
git remote add origin ../remote.git
agent 0 add "Switch the backups" --parent T001
person 0 share
commit "Share the project"
git push --quiet --no-verify origin HEAD:refs/heads/main
git clone --quiet --branch main ../remote.git ../colleague
CLEO_AGENT=colleague run 0 -C ../colleague claim T012
agent 35 claim T012

say "12. A decision that ends in one clone stops the work in the other, and one reconciliation frees it."
agent 0 adr new "Run it ourselves" --context "The supplier is closing." \
  --option "Run it ourselves" --option "Find another" --decision "We run it ourselves." \
  --rationale "No other supplier will do." --consequences "We have more to run."
agent 65 adr propose
person 0 adr supersede "$new" --by "$(last adr list)"
CLEO_AGENT=colleague run 18 -C ../colleague "done" T012
person 0 reconcile "$new" --keep-all
CLEO_AGENT=colleague run 0 -C ../colleague "done" T012

say "13. Both stores verify."
run 0 sync
run 0 audit verify
run 0 -C ../colleague audit verify
