# Shows the findings as code scanning alerts, and posts no comment.
name: Mino code scanning

on: pull_request

permissions:
  actions: read
  contents: read
  issues: read
  pull-requests: read
  security-events: write

concurrency:
  group: mino-scan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # The findings' lines are the head's, not the merge's, and the upload takes its commit from the checkout.
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      # YOUR-ORG is a placeholder: name the account that holds your copy of Mino.
      - uses: YOUR-ORG/mino@main
        id: mino
        with:
          model: ${{ vars.MINO_MODEL }}
          api_key: ${{ secrets.MINO_API_KEY }}
          base_url: ${{ vars.MINO_BASE_URL }}
          dry_run: true
      # Code scanning refuses a partial review, which SARIF calls an unsuccessful run.
      - uses: github/codeql-action/upload-sarif@v4
        if: steps.mino.outputs.status == 'completed'
        with:
          sarif_file: ${{ steps.mino.outputs.sarif_file }}
          category: mino
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
