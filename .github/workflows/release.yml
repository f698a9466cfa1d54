# For a tag such as v0.1.0: runs CI, then builds the binaries and the image, and publishes them.
# GitHub has never run it.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  binaries:
    needs: ci
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    # A binary that is built with an older C library runs on more systems.
    container: ${{ startsWith(matrix.runner, 'ubuntu') && 'amazonlinux:2023' || '' }}
    steps:
      - if: runner.os == 'Linux'
        run: |
          dnf install -y gcc gzip tar
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable build --release --locked
      - run: tar -czf "rollcall-$RUNNER_OS-$RUNNER_ARCH.tar.gz" LICENSE -C target/release rollcall
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: rollcall-*.tar.gz

  image:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker build --tag "$image" .
          docker push "$image"

  publish:
    needs: [binaries, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: "*"
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum rollcall-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes rollcall-*.tar.gz SHA256SUMS
