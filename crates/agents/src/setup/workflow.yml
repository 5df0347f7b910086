name: cleo
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The check reads the base branch and every commit since.
      - name: Install cleo
        env:
          CLEO_INSTALL: ${{ vars.CLEO_INSTALL }}
        run: eval "${CLEO_INSTALL:?set this repository variable, or this line, to the command that installs cleo}"
