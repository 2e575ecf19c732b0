# Runs scripts/release.sh, which tags the version in package.json and can publish it. It is safe to run again.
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
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Require a green CI run of this commit
        run: |
          passed=$(gh run list --workflow ci.yml --commit "$GITHUB_SHA" --status success --json status --jq length)
          [ "$passed" -gt 0 ] || { echo "::error::CI has not passed on $GITHUB_SHA. Release when it has."; exit 1; }
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      # npm can trust this workflow only for a package that exists, so the first version needs a token.
      - name: Tag and publish
        env:
          PUBLISH: ${{ inputs.npm }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          NPM_CONFIG_PROVENANCE: ${{ github.event.repository.visibility == 'public' }}
        run: |
          gh auth setup-git
          registry=
          [ "$PUBLISH" != true ] || registry=$(npm config get registry)
          [ -z "$registry" ] || [ -z "$NPM_TOKEN" ] || echo "${registry#*:}:_authToken=\${NPM_TOKEN}" >> ~/.npmrc
          scripts/release.sh "$GITHUB_REPOSITORY" "$registry"
      - name: Announce the tag
        run: |
          tag=v$(node -p 'require("./package.json").version')
          gh release view "$tag" >/dev/null 2>&1 || gh release create "$tag" --verify-tag --generate-notes
