#!/usr/bin/env bash
# Prints the path of the Gitea that the tests and the demo run, and installs it first if need be.
# STEWARD_TEST_GITEA names a program to use in its place.
set -euo pipefail

version=1.25.5
cache="${XDG_CACHE_HOME:-$HOME/.cache}/repo-steward"
program="${STEWARD_TEST_GITEA:-$cache/gitea-$version/bin/gitea}"

# Each way leaves the program at $staging/$1/bin/gitea.
from_conda_forge() {
  command -v "$1" >/dev/null &&
    "$1" create --yes --quiet --no-deps --prefix "$staging/$1" --override-channels --channel conda-forge "gitea=$version"
}

from_makers() {
  local name
  name="gitea-$version-linux-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')"
  mkdir -p "$staging/$1/bin" && cd "$staging/$1" &&
    curl --fail --silent --show-error --location --connect-timeout 20 --remote-name-all \
      "https://dl.gitea.com/gitea/$version/$name"{,.sha256} &&
    sha256sum --check "$name.sha256" && install "$name" bin/gitea
}

# One rename of a program that has run, so that installs side by side do no harm.
install_by() {
  ("$1" "$2") && "$staging/$2/bin/gitea" --version && mkdir -p "${program%/*}" && mv -f "$staging/$2/bin/gitea" "$program"
}

if [[ ! -x $program && -z ${STEWARD_TEST_GITEA:-} ]]; then
  echo "Installing Gitea $version. This happens once."
  mkdir -p "$cache"
  staging=$(mktemp -d "$cache/installing.XXXXXX")
  trap 'rm -rf "$staging"' EXIT
  install_by from_conda_forge micromamba || install_by from_conda_forge conda || install_by from_makers download || true
fi >&2

if [[ ! -x $program ]]; then
  echo "There is no Gitea at $program. Install Gitea $version, and give its path in STEWARD_TEST_GITEA." >&2
  exit 1
fi
printf '%s\n' "$program"
