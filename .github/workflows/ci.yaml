name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The lab needs Debian's packages, and makes namespaces of its own.
    container:
      image: node:20-bookworm
      options: --privileged --volume /tmp
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test starts from the last release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
