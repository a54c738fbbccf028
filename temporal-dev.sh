#!/usr/bin/env bash
# Runs Temporal's dev server with Steward's settings, installing the pinned CLI first if need be.
#
#   ./temporal-dev.sh [ARGUMENT...]   Arguments go to `temporal server start-dev` and override the defaults.
#                                     Histories are kept in memory unless one is --db-filename FILE.
#   ./temporal-dev.sh --print-cli     Only finds or installs the CLI, and prints its path.
#
# TEMPORAL_CLI names the program to use. TEMPORAL_DOWNLOAD_URL names a mirror of Temporal's download site.
# A `temporal` on PATH can change with any upgrade, so it serves only where the pinned one cannot be installed.
set -euo pipefail

# The dev server cannot migrate its file, so the version moves only on purpose.
version=1.7.0
# The SHA-256 of each archive of that release. conda and micromamba check their own packages.
checksums="
linux_amd64 8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed
linux_arm64 f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3
darwin_amd64 a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c
darwin_arm64 88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda
"
cache="${XDG_CACHE_HOME:-${HOME:-}/.cache}/repo-steward"
cached="$cache/temporal-$version/bin/temporal"

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# What is installed or run here sees only the variables that match, and so none of Steward's secrets.
for_running='PATH|HOME|TMPDIR|TZ|GOGC|GOMAXPROCS|GOMEMLIMIT'
for_installing="$for_running|XDG_(CACHE|CONFIG)_HOME|(https?|all|no)_proxy|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)"
for_installing+='|(CURL|REQUESTS)_CA_BUNDLE|(CONDA|MAMBA)(RC|_ROOT_PREFIX|_PKGS_DIRS|_CHANNEL_ALIAS|_SSL_VERIFY)'
export_only() {
  local name
  for name in $(compgen -e); do [[ $name =~ ^($1)$ ]] || export -n "$name"; done
}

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
    is_released "${platform}_$arch" "$staging/archive.tar.gz" &&
    tar -xzf "$staging/archive.tar.gz" -C "$staging/$1/bin" temporal
}

is_released() {
  local sum
  sum=$(if have sha256sum; then sha256sum; else shasum -a 256; fi <"$2") || return 1
  [[ $checksums == *$'\n'"$1 ${sum%% *}"$'\n'* ]] && return
  say "The download is not Temporal CLI $version for $1: its SHA-256 is ${sum%% *}."
  return 1
}

# One rename of a program that has run, so nobody finds half a copy and concurrent installs do no harm.
publish() {
  (export_only "$for_running" && "$staging/$1/bin/temporal" --version >/dev/null) &&
    mkdir -p "${cached%/*}" &&
    mv -f "$staging/$1/bin/temporal" "$cached"
}

install_cli() (
  export_only "$for_installing"
  mkdir -p "$cache" && staging=$(mktemp -d "$cache/installing.XXXXXX") ||
    fail "Cannot write to $cache. Set XDG_CACHE_HOME to a writable directory, or TEMPORAL_CLI to the Temporal CLI."
  trap 'rm -rf "$staging"' EXIT
  trap 'exit 130' INT TERM
  from_conda_forge micromamba && publish micromamba && exit
  from_conda_forge conda && publish conda && exit
  from_download download && publish download && exit
  fail "Could not install Temporal CLI $version. Install it (https://docs.temporal.io/cli), then put it on PATH or name it in TEMPORAL_CLI."
)

# A machine without a way to install should not wait for the same time-outs at every start.
failed_today() {
  have temporal && [[ -f $cache/not-installed && $(<"$cache/not-installed") == "$(date +%F)" ]]
}

if [[ -n ${TEMPORAL_CLI:-} ]]; then
  cli=$(command -v "$TEMPORAL_CLI") && [[ -f $cli && -x $cli ]] ||
    fail "TEMPORAL_CLI is $TEMPORAL_CLI, which is not a program. Correct it or unset it."
elif [[ -x $cached ]] || { ! failed_today && install_cli; }; then
  cli=$cached
else
  cli=$(command -v temporal) || exit 1
  { date +%F >"$cache/not-installed"; } 2>/dev/null || true
  say "Using Temporal CLI $cli, since version $version could not be installed. To keep to it, set TEMPORAL_CLI."
fi

if [[ ${1:-} == --print-cli ]]; then
  printf '%s\n' "$cli"
  exit
fi

export_only "$for_running"
export TEMPORAL_VERSION_CHECK_DISABLED=1
# All its work passes through one SQLite connection, so further threads mostly look for work.
export GOMAXPROCS=${GOMAXPROCS:-1}

# The default poll limit adds about 50 ms to each workflow step, and priorities hold only within a partition.
# An eager activity is handed over with the answer to the workflow task that asks for it, which saves a write.
# Each cached run holds tens of kilobytes, also after it has ended, and by default thousands are kept.
# Each queue's 512 workers would take turns at one SQLite connection, growing and shrinking their stacks.
# An idle task queue writes down its position once a minute, which only spares a restart some reading.
exec "$cli" server start-dev \
  --ip 127.0.0.1 \
  --sqlite-pragma journal_mode=WAL \
  --dynamic-config-value frontend.enableServerVersionCheck=false \
  --dynamic-config-value system.enableActivityEagerExecution=true \
  --dynamic-config-value history.hostLevelCacheMaxSize=128 \
  --dynamic-config-value history.transferProcessorMaxPollRPS=1000 \
  --dynamic-config-value history.transferProcessorSchedulerWorkerCount=32 \
  --dynamic-config-value history.timerProcessorSchedulerWorkerCount=16 \
  --dynamic-config-value history.visibilityProcessorSchedulerWorkerCount=4 \
  --dynamic-config-value 'matching.updateAckInterval="4m"' \
  --dynamic-config-value matching.numTaskqueueReadPartitions=1 \
  --dynamic-config-value matching.numTaskqueueWritePartitions=1 \
  "$@"
