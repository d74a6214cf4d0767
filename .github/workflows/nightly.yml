name: nightly

on:
  schedule:
    - cron: "43 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  long-tests:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: flaws, session: flaws -- -n 3}
          - {name: regressions, session: regressions}
          - {name: slow, session: tests -- -m slow -n 3 --ignore=tests/flawed}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # some tests run earlier releases of refsched
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/prepare
      - run: echo "$PWD/.venv/bin" >>"$GITHUB_PATH"
      - run: nox -s ${{ matrix.session }}
