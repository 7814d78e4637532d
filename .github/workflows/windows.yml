# Builds torchwick's wheel for Windows on Linux, and tests it on Windows with the runner's MinGW.
name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - run: PATH=$RUNNER_TEMP/bin:$PATH scripts/windows-wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-windows
          path: dist/*.whl
          if-no-files-found: error

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        torch: ["2.10", "2.16"]
    runs-on: windows-2025
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: wheel-windows
          path: dist
      - run: python -m pip install dist/*.whl "torch==${{ matrix.torch }}.*" numpy pytest pytest-xdist hypothesis setuptools
      - run: python -m pytest tests/test_on_windows.py
        env:
          CXX: g++
