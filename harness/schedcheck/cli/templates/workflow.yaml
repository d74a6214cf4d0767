# Move this to .github/workflows/, and set the repository variable SCHEDCHECK_SOURCE to
# what pip should install: git+URL@COMMIT, or the path of a wheel.
name: schedcheck
on: [push, pull_request]
permissions:
  contents: read
jobs:
  schedcheck:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/schedcheck
          key: schedcheck-1.34
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.SCHEDCHECK_SOURCE }}
      # Build or install the scheduler here.
      - run: |
          schedcheck run --scheduler @SUBJECT@ --backend local --k8s 1.34 -n 2 --junitxml out/junit.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: schedcheck
          path: out
