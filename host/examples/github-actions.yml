# Runs a cycle on each repository in the list. Keep it in a repository of its own.
# GitHub stops the schedule of a public repository after 60 days without activity in it.
# Each instance's eeebot.yaml needs `integrate: {remote: origin}`. After `eeebot init`, push its state
# once, with `git push origin main eeebot/state`.
name: eeebot

on:
  schedule:
    - cron: "4 * * * *"
  workflow_dispatch:

permissions: {}

jobs:
  cycle:
    strategy:
      fail-fast: false
      matrix:
        repository: [OWNER/shop, OWNER/tools]
    concurrency: eeebot-${{ matrix.repository }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ matrix.repository }}
          token: ${{ secrets.EEEBOT_GIT_TOKEN }}
          fetch-depth: 0 # eeebot refuses to push from a shallow clone.
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install bubblewrap and eeebot
        env:
          # A repository variable, such as git+https://github.com/OWNER/eeebot@TAG
          EEEBOT_SOURCE: ${{ vars.EEEBOT_SOURCE }}
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          pip install "${EEEBOT_SOURCE:?Set the repository variable EEEBOT_SOURCE}"
      # Install what the project's tests need here, in a step that has no secrets.
      - name: Cycle
        env:
          EEEBOT_GATEWAY_URL: ${{ vars.EEEBOT_GATEWAY_URL }}
          EEEBOT_MODEL: ${{ vars.EEEBOT_MODEL }}
          EEEBOT_API_KEY: ${{ secrets.EEEBOT_API_KEY }}
          EEEBOT_GIT_TOKEN: ${{ secrets.EEEBOT_GIT_TOKEN }}
        run: eeebot cycle
