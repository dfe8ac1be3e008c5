name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  unit:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.10", "3.14"]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The tests of upgrades deploy earlier releases.
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: scripts/test -m 'not live'

  live:
    # The lab needs root on a whole machine, so this job runs in no container.
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The tests of upgrades deploy earlier releases.
      - uses: mamba-org/setup-micromamba@v2
      - name: Remove Docker's containerd, which conflicts with the lab's, and trust Debian's archive
        run: |
          sudo apt-get remove -y containerd.io
          sudo apt-get install -y debian-archive-keyring
      - run: sudo env "PATH=$PATH" LAB_DEBIAN_MIRROR="$MIRROR" scripts/test -m 'live and not soak'
        env:
          MIRROR: ${{ vars.DEBIAN_MIRROR }}
