name: Release

on:
  push:
    tags: ["v*"]
  # A run by hand builds everything and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu, manylinux: "2_28" }
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl, manylinux: musllinux_1_2 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, manylinux: "2_28" }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.manylinux }}
          rust-toolchain: "1.95"
          args: --release --out wheels
      - name: Try the binary
        run: |
          binary=target/$TARGET/release/prefixlint
          "$binary" check fixtures/adoption/right
          [[ $GITHUB_REF_TYPE != tag || $("$binary" --version) == "prefixlint ${GITHUB_REF_NAME#v}" ]]
      - name: Pack it with its completions
        run: |
          name=prefixlint-$TARGET
          mkdir -p "$name/completions" dist
          cp "target/$TARGET/release/prefixlint" README.md LICENSE-* prefixlint.schema.json "$name"
          for shell in bash zsh fish powershell; do
            "$name/prefixlint" completions "$shell" >"$name/completions/prefixlint.$shell"
          done
          tar -czf "dist/$name.tar.gz" "$name"
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Create the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.whl *.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
