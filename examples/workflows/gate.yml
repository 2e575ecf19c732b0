# Use it in place of review.yml. It does all that too, and its check "review" is one to require before merging:
# red while a major or critical finding is open, or the review is incomplete.
# Its set-up installs the dependencies, so that findings can be proved with the project's tests.
name: Mino gate

on:
  pull_request:
  # A merge queue waits for required checks. Mino passes there at once.
  merge_group:
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]

permissions:
  # With "write", "/mino fix" commits the proved fixes. With "read", it answers with their patch.
  contents: read
  issues: read
  pull-requests: write
  # Shows the result of "/mino review" on the pull request.
  statuses: write

jobs:
  review:
    # A reply's job is a check on the pull request too. Under the same name, it would pass for the review.
    name: ${{ github.event.comment && 'comment' || 'review' }}
    # A reply on a fork's pull request gets no secrets, so the next run answers it.
    if: >-
      !github.event.comment ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/mino')) ||
      (github.event.comment.in_reply_to_id && github.event.comment.user.type != 'Bot' &&
      github.event.pull_request.head.repo.full_name == github.repository)
    # On the job, behind its "if", so that an unrelated comment cancels nothing.
    # A push cancels the review before it, "/mino review" waits its turn, and a question or a reply runs at once.
    concurrency:
      group: >-
        mino-${{ github.event.pull_request.number || github.event.issue.number || github.run_id }}-${{
        !(github.event.issue && startsWith(github.event.comment.body, '/mino review')) &&
        github.event.comment.id || 'review' }}
      cancel-in-progress: ${{ github.event_name == 'pull_request' }}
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
