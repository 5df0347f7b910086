- id: cleo-check
  name: cleo check
  description: Checks the staged change against the decisions that govern it
  # With --from-ref, as in CI, nothing is staged.
  entry: sh -c 'cleo check ${PRE_COMMIT_FROM_REF:+--base "$PRE_COMMIT_FROM_REF"}'
  # The installed cleo, because a second version could upgrade the store past the first.
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
- id: cleo-check-all
  name: cleo check --all
  description: Checks every file against the rules that govern it
  entry: cleo check --all
  language: system
  pass_filenames: false
  always_run: true
  stages: [manual]
  minimum_pre_commit_version: "3.2.0"
