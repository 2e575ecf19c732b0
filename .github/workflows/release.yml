# Releases the version in package.json: to npm, and as the tags vX.Y.Z and vX, whose commit holds the
# Action's bundle. That commit is on no branch, so main never holds a bundle.
name: Release

on: workflow_dispatch

permissions:
  actions: read
  contents: write
  id-token: write

concurrency: release

jobs:
  release:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Require a green CI run of this commit
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          passed=$(gh run list --workflow ci.yml --commit "$GITHUB_SHA" --status success --json status --jq length)
          [ "$passed" -gt 0 ] || { echo "::error::CI has not passed on $GITHUB_SHA. Release when it has."; exit 1; }
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Require this version's changelog and frozen API
        run: |
          version=$(node -p 'require("./package.json").version')
          grep -qxF "## $version" CHANGELOG.md || { echo "::error::CHANGELOG.md has no section for $version."; exit 1; }
          npm run api:freeze
          [ -z "$(git status --porcelain test/package/released)" ] ||
            { echo "::error::The API of $version is not frozen. Run npm run api:freeze, and commit the result."; exit 1; }
      - name: Tag a commit that holds the bundle
        run: |
          version=$(node -p 'require("./package.json").version')
          git add --force dist/action.js
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Release $version"
          git tag "v$version"
          git tag --force "v${version%%.*}"
      # npm trusts this workflow by its OIDC token, so there is no npm secret.
      # It refuses the provenance unless the package names the repository that built it.
      - run: |
          npm pkg set repository.type=git repository.url="git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          npm publish --provenance --ignore-scripts
      - name: Push the tags
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=$(node -p 'require("./package.json").version')
          gh auth setup-git
          git push --atomic origin "refs/tags/v$version" "+refs/tags/v${version%%.*}"
          gh release create "v$version" --verify-tag --generate-notes
