#!/usr/bin/env bash
# The GitHub Action: checks the checkout, plans it against the base, and writes the job summary.
# It runs in the repository's root, and action.yml describes its inputs.
set -eo pipefail

path=./${INPUT_PATH:?the input "path" is empty}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; git worktree prune' EXIT
settings=(${INPUT_CONFIG:+"--config=$PWD/$INPUT_CONFIG"})

status=0
# A later step still runs, and the gravest exit code is the job's.
attempt() { "$@" || status=$(($? > status ? $? : status)); }

# Usage: transformed ROOT [SETTING...]
transformed() {
  if [[ $INPUT_RENDER ]]; then
    (cd "$1/$path" && confroll run "${@:2}" -- bash -eo pipefail -c "$INPUT_RENDER")
  else
    confroll "${@:2}" "$1/$path"
  fi
}

# What the base deploys, by its own config file. If it has none yet, this change adopts confroll.
deployed() {
  local root=$scratch/base
  if [[ ! -e $root/$path ]]; then
    return
  elif [[ ! $INPUT_CONFIG || -e $root/$INPUT_CONFIG ]]; then
    transformed "$root" --quiet ${INPUT_CONFIG:+"--config=$root/$INPUT_CONFIG"}
  elif [[ $INPUT_RENDER ]]; then
    (cd "$root/$path" && env -u CONFROLL_KEY bash -eo pipefail -c "$INPUT_RENDER")
  else
    old=$root/$path
  fi
}

# Only files of the repository have lines to annotate, so a render comes by stdin.
if [[ $INPUT_RENDER ]]; then
  new=- as_is=--as-is
else
  new=$path as_is=--old-as-is
fi

# shellcheck disable=SC2329 # `attempt` calls it.
check() { confroll check "${settings[@]}" "$@" "$new" <"$scratch/new.yaml"; }

# shellcheck disable=SC2329
plan() {
  confroll plan "${settings[@]}" "$as_is" --allow-empty ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"} \
    "$@" "$old" "$new" <"$scratch/new.yaml"
}

# With `check: true` in the config file, an error finding leaves no render.
attempt transformed . "${settings[@]}" >"$scratch/new.yaml"
if [[ $status == 0 || ($status == 1 && ! $INPUT_RENDER) ]]; then
  has_render=$((status == 0))
  attempt check --format github
  attempt check --format markdown >>"$GITHUB_STEP_SUMMARY"
fi

# The first push of a branch has a base of zeros.
if ((has_render)) && [[ $INPUT_BASE == *[!0]* ]]; then
  if ! base=$(git rev-parse --quiet --verify --end-of-options "$INPUT_BASE^{commit}"); then
    git fetch --quiet --no-tags --depth 1 --end-of-options origin "$INPUT_BASE"
    base=FETCH_HEAD
  fi
  git worktree add --quiet --detach "$scratch/base" "$base"
  old=$scratch/old.yaml
  deployed >"$scratch/old.yaml"
  attempt plan --format github
  attempt plan --format markdown >>"$GITHUB_STEP_SUMMARY"
fi
exit "$status"
