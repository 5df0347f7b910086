name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, npm: linux-x64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, npm: linux-arm64 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, npm: darwin-x64 }
          - { runner: macos-15, target: aarch64-apple-darwin, npm: darwin-arm64 }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc, npm: win32-x64 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Check that the binary will name this release
        if: github.ref_type == 'tag'
        run: |
          named="$(packaging/manifest repository) v$(packaging/manifest version)"
          actual="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY $GITHUB_REF_NAME"
          if [ "$named" != "$actual" ]; then
            echo "::error::set repository and version in Cargo.toml: it says '$named', and this is '$actual'"
            exit 1
          fi
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup default 1.95
      - run: python -m pip install maturin==1.17.2
      # A static binary runs anywhere, so its wheel also serves systems with an old glibc.
      - name: Prepare a static build
        if: endsWith(matrix.target, '-musl')
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          {
            echo "CC_${TARGET//-/_}=musl-gcc"
            # Outlined atomics call getauxval, which can fail to link against musl.
            echo "CFLAGS_aarch64_unknown_linux_musl=-mno-outline-atomics"
            echo "WHEEL_TAGS=manylinux2014 musllinux_1_1"
          } >>"$GITHUB_ENV"
      - name: Build the binary and its wheel
        run: |
          read -ra tags <<<"${WHEEL_TAGS:-pypi}"
          maturin build --release --target "$TARGET" --out dist --compatibility "${tags[@]}"
      - name: Pack the same binary as an archive and for npm
        env:
          BINARY: target/${{ matrix.target }}/release/cleo${{ runner.os == 'Windows' && '.exe' || '' }}
          NPM_PLATFORM: ${{ matrix.npm }}
        run: packaging/pack "$BINARY" "$TARGET" dist "$NPM_PLATFORM"
      - run: packaging/try dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  # A platform on which the tour fails is left out, and holds up no other.
  draft:
    needs: build
    if: ${{ !cancelled() && github.ref_type == 'tag' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: platforms
      # One after the other, because several platforms bring npm's launcher under one name.
      - run: mkdir dist && for platform in platforms/*; do cp "$platform"/* dist; done
      - run: packaging/launcher dist
      - working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum cleo* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
