name: matrix

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  versions:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      minors: ${{ steps.table.outputs.minors }}
    steps:
      - uses: actions/checkout@v4
      - id: table
        run: echo "minors=$(jq -c keys_unsorted kind-configs/node-images.json)" >>"$GITHUB_OUTPUT"

  catalogue:
    needs: versions
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        backend: [kind, local]
        k8s: ${{ fromJSON(needs.versions.outputs.minors) }}
    env:
      CELL: ${{ matrix.backend }}-${{ matrix.k8s }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install nox
      - name: Allow four nodes their inotify instances
        if: matrix.backend == 'kind'
        run: sudo sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288
      - run: nox -s "matrix($CELL)"
      - name: Upload JUnit, results, histories and logs
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: ${{ env.CELL }}
          path: out/matrix/${{ env.CELL }}

  table:
    needs: catalogue
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          path: out/matrix
      - run: pip install nox
      - run: nox -s table >>"$GITHUB_STEP_SUMMARY"
