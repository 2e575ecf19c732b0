# Runs a task of your own every week, and opens an issue with the answer.
name: Mino docs check

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read
  issues: write

jobs:
  check:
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
          agent: explorer
          prompt: List each statement in README.md that the code contradicts, with the file and line.
      # The answer is a model's text. It travels in the environment, never as part of the script, and is
      # indented, so that GitHub shows it as code.
      - env:
          ANSWER: ${{ steps.mino.outputs.text }}
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: printf '%s\n' "$ANSWER" | tr -d '\r' | sed 's/^/    /' | gh issue create --title "README check" --body-file -
