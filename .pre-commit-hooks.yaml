- id: cleo-check
  name: cleo check
  description: Checks the staged change against the decisions that govern it
  entry: cleo check
  # The installed cleo, because a second version could upgrade the store past the first.
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
