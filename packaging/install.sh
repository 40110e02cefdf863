#!/usr/bin/env bash
# Unpacks the package into a prefix.
set -euo pipefail

if [[ $# -ne 1 || -z "$1" || "$1" == -* ]]; then
  echo "usage: ./bazelw run //:install -- PREFIX" >&2
  exit 2
fi
archive="$PWD/${QPTR_ARCHIVE:?start this with ./bazelw run //:install}"
cd "$BUILD_WORKING_DIRECTORY"
mkdir -p "$1"
tar --extract --gzip --file "$archive" --directory "$1" --strip-components=1 --no-same-owner --touch
echo "Installed qptr in $(realpath "$1")"
