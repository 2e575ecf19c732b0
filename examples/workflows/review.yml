# Reviews every pull request, and answers "/mino" comments and replies under its findings.
name: Mino

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]

permissions:
  # With "write", "/mino fix" commits the proved fixes. With "read", it answers with their patch.
  contents: read
  issues: read
  pull-requests: write

jobs:
  review:
    # A reply's job is a check on the pull request too. Under the same name, it would pass for the review.
    name: ${{ github.event.comment && 'comment' || 'review' }}
    # A reply on a fork's pull request gets no secrets, so the next run answers it.
    if: >-
      (github.event_name == 'pull_request' && !github.event.pull_request.draft) ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/mino')) ||
      (github.event.comment.in_reply_to_id && github.event.comment.user.type != 'Bot' &&
      github.event.pull_request.head.repo.full_name == github.repository)
    # On the job, behind its "if", so that an unrelated comment cancels nothing.
    # A push cancels the review before it, "/mino review" waits its turn, and a question or a reply runs at once.
    concurrency:
      group: >-
        mino-${{ github.event.pull_request.number || github.event.issue.number }}-${{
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
        with:
          model: ${{ vars.MINO_MODEL }}
          api_key: ${{ secrets.MINO_API_KEY }}
          # Leave this variable unset for OpenAI.
          base_url: ${{ vars.MINO_BASE_URL }}
