#!/usr/bin/env bash
# Puts the programs that `npm run test:infra` runs into .cache/checkers, unless they are on the PATH.
# Needs micromamba or conda, and for promtool, which conda-forge lacks, Debian's or Ubuntu's apt.
set -euo pipefail
prefix=$(cd "$(dirname "$0")/.." && pwd)/.cache/checkers
PATH=$prefix/bin:$PATH

if ! command -v actionlint || ! command -v docker-compose || ! command -v helm; then
  if ! conda=$(command -v micromamba || command -v "${CONDA_EXE:-conda}"); then
    echo "Install actionlint, docker-compose and helm, or micromamba so that this script can." >&2
    exit 1
  fi
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    actionlint docker-compose kubernetes-helm
fi

if ! command -v promtool; then
  # Unpacked and not installed, since installing the package would start a server.
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch"
  if ((EUID == 0)); then apt-get -qq update; else sudo apt-get -qq update; fi
  if apt-cache show promtool 2>/dev/null | grep . >/dev/null; then package=promtool; else package=prometheus; fi
  apt-get -qq download "$package"
  dpkg-deb --extract ./*.deb .
  mkdir -p "$prefix/bin"
  mv usr/bin/promtool "$prefix/bin"
fi
