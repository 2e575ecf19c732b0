#!/usr/bin/env bash
# Releases HEAD as the version in package.json: scripts/release.sh OWNER[/NAME] [REGISTRY]
# It pushes the tags vX.Y.Z and vX to origin, and then publishes the package if REGISTRY, a URL, is given.
# Their commit names the owner and holds the Action's bundle. It is on no branch, so main never holds a bundle.
# What is done already is left out, so a release that failed can be run again.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() { echo "$1" >&2 && exit 1; }

repo=${1:-} registry=${2:-} server=${GITHUB_SERVER_URL:-https://github.com}
[[ $repo == */* ]] || repo=$repo/mino
[[ $repo =~ ^[A-Za-z0-9][A-Za-z0-9_-]*/[A-Za-z0-9._-]+$ && $registry =~ ^(https?://.+)?$ ]] ||
  fail "Usage: scripts/release.sh OWNER[/NAME] [REGISTRY], where REGISTRY is a URL."
[[ -z $(git status --porcelain --untracked-files=no) ]] || fail "Commit your changes first: only HEAD is released."
read -r name version < <(node -p 'const { name, version } = require("./package.json"); `${name} ${version}`')
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "$version is not X.Y.Z, and would move the tag that users follow."
grep -qxF "## $version" CHANGELOG.md || fail "CHANGELOG.md has no section for $version."

tag=v$version start=HEAD
tagged=$(git ls-remote origin "refs/tags/$tag")
if [[ $tagged ]]; then
  git fetch --quiet origin "refs/tags/$tag"
  start=$(git rev-parse FETCH_HEAD)
  [[ $(git rev-parse "$start^") == "$(git rev-parse HEAD)" ]] || fail "$tag was released from another commit. Raise the version."
  if [[ ! $registry || $(npm view "$name@$version" version --registry "$registry" 2>/dev/null) ]]; then
    echo "$tag is released already." && exit
  fi
fi

# A tree of its own keeps this checkout as it is, and keeps whatever is not committed out of the release.
checkout=$PWD tree=$(mktemp -d)
git worktree add --quiet --detach "$tree" "$start"
trap 'git -C "$checkout" worktree remove --force "$tree"' EXIT
cd "$tree"

[[ $tagged ]] || node scripts/name-owner.js "$server" "$repo"
node scripts/setup.js --declarations

if [[ ! $tagged ]]; then
  node scripts/api/freeze.js
  [[ -z $(git status --porcelain test/package/released) ]] ||
    fail "The API of $version is not frozen. Run npm run api:freeze, and commit the result."
  git add --force dist/action.js
  git -c user.name=Mino -c user.email=mino@localhost commit --quiet --all --message "Release $version"
  git push --quiet --atomic origin "HEAD:refs/tags/$tag" "+HEAD:refs/tags/${tag%%.*}"
  echo "Pushed $tag. A workflow can use $repo@$tag."
fi

if [[ $registry ]]; then npm publish --ignore-scripts --registry "$registry"; fi
