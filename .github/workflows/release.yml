name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-26-intel, target: x86_64-apple-darwin }
          - { runner: macos-26, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Check the licences of what is bundled
        if: runner.os == 'Linux'
        run: scripts/third-party-licenses --check
      - run: mkdir dist
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: 2_28
          args: --release --locked --out dist
          # Built in the wheel's container, the binary needs glibc 2.28, and not the runner's newer one.
          before-script-linux: cargo install --locked --path . --root built
      - name: Build the binary
        if: runner.os != 'Linux'
        run: cargo install --locked --path . --root built
      - name: Try and pack the binary
        run: |
          built/bin/textjoin run --phi 0.8 --sample 128
          tar -czf dist/textjoin-${{ matrix.target }}.tar.gz README.md LICENSE-* THIRD-PARTY-LICENSES.txt -C built/bin .
      - name: Try the wheel
        run: |
          pip install dist/*.whl
          python -I -c "import textjoin; assert len(textjoin.join(['Tarn Foods', 'TARN FOODS', 'Orla'])) == 1"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
