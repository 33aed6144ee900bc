name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    # Debian's chromium is an ordinary program, whereas Ubuntu's is a snap.
    container: debian:bookworm
    timeout-minutes: 45
    steps:
      - name: Install git, so that the checkout is a clone
        run: apt-get update -qq && apt-get install -y -qq git ca-certificates
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Lint, build the book, and run the tests and every notebook
        run: |
          git config --global --add safe.directory '*'
          .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: book
          path: build/book
