# Only the Linux bundle has ever been built and run. This workflow has been linted, never run.
name: Bundles

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows-latest, program: dist/hccr-desktop/hccr.exe }
          - { system: macos-latest, program: dist/HCCR Desktop.app/Contents/MacOS/hccr }
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: python installer/build.py
      - name: Read a character with the bundle
        env:
          PROGRAM: ${{ matrix.program }}
        run: |
          "$PROGRAM" recognize tests/fixtures/yong.heic | grep 永
      - uses: actions/upload-artifact@v4
        with:
          name: hccr-desktop-${{ runner.os }}
          path: dist/*.zip
          if-no-files-found: error
