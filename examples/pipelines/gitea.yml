# Reviews every pull request on Gitea or Forgejo, and answers replies to its findings.
# Under Settings, Actions, add the secret MINO_API_KEY, and the variables MINO_MODEL and,
# except for OpenAI or Anthropic, MINO_BASE_URL.
name: Mino

on:
  pull_request:
    types: [opened, synchronize, reopened]
  issue_comment:
    types: [created]

jobs:
  review:
    # A fork's push gets no secrets. A comment from someone with write access has it reviewed.
    if: >-
      (github.event_name == 'pull_request' && github.event.pull_request.head.repo.id == github.event.repository.id) ||
      (github.event.issue.pull_request && github.event.issue.state == 'open')
    runs-on: ubuntu-latest
    # The image needs the project's toolchain too, for findings to be proved.
    container: node:24
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Mino
        # YOUR-ORG is a placeholder: name the place that holds your copy of Mino.
        run: |
          git init --quiet /opt/mino && cd /opt/mino
          git fetch --quiet --depth 1 https://github.com/YOUR-ORG/mino.git main
          git checkout --quiet FETCH_HEAD
          bash scripts/install-bubblewrap.sh && node scripts/setup.js
      # Add --fail-on major to hold the merge until such findings are fixed.
      - run: node /opt/mino/dist/cli.js review --post
        env:
          GITEA_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          MINO_MODEL: ${{ vars.MINO_MODEL }}
          MINO_API_KEY: ${{ secrets.MINO_API_KEY }}
          MINO_BASE_URL: ${{ vars.MINO_BASE_URL }}
