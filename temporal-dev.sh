#!/usr/bin/env bash
# Runs Temporal's dev server with Steward's settings, installing the pinned CLI first if there is none.
#
#   ./temporal-dev.sh [ARGUMENT...]   Arguments go to `temporal server start-dev` and override the defaults.
#                                     Histories are kept in memory unless one is --db-filename FILE.
#   ./temporal-dev.sh --print-cli     Only finds or installs the CLI, and prints its path.
#
# TEMPORAL_CLI names the program to use. TEMPORAL_DOWNLOAD_URL names a mirror of Temporal's download site.
set -euo pipefail

# The dev server cannot migrate its file, so the version moves only on purpose.
version=1.7.0
cache="${XDG_CACHE_HOME:-${HOME:-}/.cache}/repo-steward"
cached="$cache/temporal-$version/bin/temporal"

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# Each way to install leaves the program at $staging/$1/bin/temporal.
from_conda_forge() {
  have "$1" || return 1
  say "Installing Temporal CLI $version from conda-forge with $1. This happens once."
  "$1" create --yes --quiet --prefix "$staging/$1" --override-channels --channel conda-forge \
    "temporalio-cli=$version" >&2
}

from_download() {
  local site="${TEMPORAL_DOWNLOAD_URL:-https://temporal.download}" platform arch
  platform=$(uname -s | tr '[:upper:]' '[:lower:]')
  arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  say "Downloading Temporal CLI $version from $site. This happens once."
  mkdir -p "$staging/$1/bin" &&
    curl --fail --silent --show-error --location --connect-timeout 20 --speed-limit 1000 --speed-time 60 \
      --output "$staging/archive.tar.gz" "${site%/}/cli/archive/v$version?platform=$platform&arch=$arch" &&
    tar -xzf "$staging/archive.tar.gz" -C "$staging/$1/bin" temporal
}

# One rename of a program that has run, so nobody finds half a copy and concurrent installs do no harm.
publish() {
  "$staging/$1/bin/temporal" --version >/dev/null &&
    mkdir -p "${cached%/*}" &&
    mv -f "$staging/$1/bin/temporal" "$cached"
}

install_cli() (
  mkdir -p "$cache" && staging=$(mktemp -d "$cache/installing.XXXXXX") ||
    fail "Cannot write to $cache. Set XDG_CACHE_HOME to a writable directory, or TEMPORAL_CLI to the Temporal CLI."
  trap 'rm -rf "$staging"' EXIT
  trap 'exit 130' INT TERM
  from_conda_forge micromamba && publish micromamba && exit
  from_conda_forge conda && publish conda && exit
  from_download download && publish download && exit
  fail "Could not install Temporal CLI $version. Install it (https://docs.temporal.io/cli), then put it on PATH or name it in TEMPORAL_CLI."
)

if [[ -n ${TEMPORAL_CLI:-} ]]; then
  cli=$(command -v "$TEMPORAL_CLI") && [[ -f $cli && -x $cli ]] ||
    fail "TEMPORAL_CLI is $TEMPORAL_CLI, which is not a program. Correct it or unset it."
elif have temporal; then
  cli=$(command -v temporal)
else
  [[ -x $cached ]] || install_cli
  cli=$cached
fi

if [[ ${1:-} == --print-cli ]]; then
  printf '%s\n' "$cli"
  exit
fi

# The default poll limit adds about 50 ms to each workflow step, and priorities hold only within a partition.
export TEMPORAL_VERSION_CHECK_DISABLED=1
exec "$cli" server start-dev \
  --ip 127.0.0.1 \
  --sqlite-pragma journal_mode=WAL \
  --dynamic-config-value frontend.enableServerVersionCheck=false \
  --dynamic-config-value history.transferProcessorMaxPollRPS=1000 \
  --dynamic-config-value matching.numTaskqueueReadPartitions=1 \
  --dynamic-config-value matching.numTaskqueueWritePartitions=1 \
  "$@"
