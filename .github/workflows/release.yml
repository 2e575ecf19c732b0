# Releases the version in package.json as the tags vX.Y.Z and vX, whose commit holds the Action's bundle, and
# then to npm if asked. That commit is on no branch, so main never holds a bundle.
# Each step leaves out what is done already, so a release that failed can be run again.
name: Release

on:
  workflow_dispatch:
    inputs:
      npm:
        description: Publish to npm too. The first time, that takes the secret NPM_TOKEN.
        type: boolean
        default: false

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
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag=v$(node -p 'require("./package.json").version')
          if git show-ref --quiet --verify "refs/tags/$tag"; then
            [ "$(git rev-parse "refs/tags/$tag^")" = "$GITHUB_SHA" ] ||
              { echo "::error::$tag was released from another commit. Raise the version."; exit 1; }
          else
            git add --force dist/action.js
            git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
              commit --message "Release ${tag#v}"
            gh auth setup-git
            git push --atomic origin "HEAD:refs/tags/$tag" "+HEAD:refs/tags/${tag%%.*}"
          fi
          gh release view "$tag" >/dev/null 2>&1 || gh release create "$tag" --verify-tag --generate-notes
      # npm can trust this workflow only for a package that exists, so the first version needs a token.
      # Provenance needs a public repository, and a package that names it.
      - name: Publish to npm
        if: inputs.npm
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          PROVENANCE: ${{ github.event.repository.visibility == 'public' }}
        run: |
          package=$(node -p 'const { name, version } = require("./package.json"); name + "@" + version')
          if [ -n "$(npm view "$package" version 2>/dev/null)" ]; then echo "npm has $package already."; exit 0; fi
          registry=$(npm config get registry)
          [ -z "$NPM_TOKEN" ] || echo "${registry#*:}:_authToken=\${NPM_TOKEN}" >> ~/.npmrc
          npm pkg set repository.type=git repository.url="git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          npm publish --provenance="$PROVENANCE" --ignore-scripts
