# Benchmarks of main each night, and a gate for pull requests. docs/pull-requests.md explains it.
# Copy this file and benchmarks-comment.yml to .github/workflows/.
#
# Timings need a quiet machine that stays the same, so the runner is your own, with perf and perfledger installed.
# GitHub gives a fork no secrets, so put a token of the scope try in the runner's file .env, as PERFLEDGER_TOKEN.
# A pull request runs its author's code there: require approval for forks, and wipe the runner after each job.
name: Benchmarks

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
  pull_request:

permissions:
  contents: read

concurrency:
  group: benchmarks-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  SERVER: https://perf.example.org
  MACHINE: aarch64

defaults:
  run:
    shell: bash

jobs:
  nightly:
    if: github.event_name != 'pull_request'
    runs-on: [self-hosted, linux, ARM64]
    # It holds the secret PERFLEDGER_TOKEN, of the scope submit. Limit it to your protected branches.
    environment: nightly
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The history places the commit, and gives the subjects of those since the last night.
          persist-credentials: false
      # Yours. It builds, and leaves a report and the recordings in results/.
      - run: ./record-benchmarks cycles,instructions results
      # A night without a new commit adds samples to the last one.
      - name: Submit
        env:
          PERFLEDGER_TOKEN: ${{ secrets.PERFLEDGER_TOKEN }}
        run: >
          perfledger submit --machine "$MACHINE" --branch "$GITHUB_REF_NAME" --order "$GITHUB_SHA" --merge append
          --wait --markdown "$SERVER" results >>"$GITHUB_STEP_SUMMARY"

  pull-request:
    if: github.event_name == 'pull_request'
    runs-on: [self-hosted, linux, ARM64]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The history finds the night that the patch is based on.
          persist-credentials: false
      - run: ./record-benchmarks cycles,instructions results
      # It fails the job for a regression, and if it could not judge. HEAD merges the patch into HEAD^.
      - name: Judge
        env:
          NUMBER: ${{ github.event.pull_request.number }}
        run: >
          perfledger submit --machine "$MACHINE" --branch "$GITHUB_BASE_REF" --try "pr-$NUMBER" --against HEAD^
          --wait --markdown --fail-on-regression "$SERVER" results
          | tee "$RUNNER_TEMP/comment.md" >>"$GITHUB_STEP_SUMMARY"
      # This job may not write to the pull request, so benchmarks-comment.yml does.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: comment
          path: ${{ runner.temp }}/comment.md
          overwrite: true
