name: Install cleo
description: Puts the cleo of this action's version on the PATH, for `cleo check` in a later step
runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/install-on-runner"
