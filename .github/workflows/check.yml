# NOT YET RUN: this workflow has been checked with actionlint, and has never run on GitHub.
name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep the line endings of the tests' sample files
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Check, with an SSH server for the tests
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Check
        if: runner.os != 'Linux'
        run: python bootstrap.py check --with-torch
