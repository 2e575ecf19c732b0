# A check to require before merging: red while a major or critical finding is open, or the review is
# incomplete. Its set-up installs the dependencies, so that findings can be proved with the project's tests.
name: Mino gate

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  review:
    concurrency:
      group: mino-${{ github.event.pull_request.number }}-review
      cancel-in-progress: true
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # YOUR-ORG is a placeholder: name the account that holds your copy of Mino.
      - uses: YOUR-ORG/mino@main
        id: mino
        with:
          model: ${{ vars.MINO_MODEL }}
          api_key: ${{ secrets.MINO_API_KEY }}
          base_url: ${{ vars.MINO_BASE_URL }}
          # It runs in the sandbox, so install scripts never see the key.
          setup: npm ci
          fail_on: major
          max_tokens: 3000000
          exclude: |
            docs/**
            **/*.snap
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.mino.outputs.findings_file }}
        with:
          name: findings
          path: |
            ${{ steps.mino.outputs.findings_file }}
            ${{ steps.mino.outputs.sarif_file }}
