# Settings and helpers that the lab's scripts share. Sourced, not run.
set -euo pipefail

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
ENGINE=${LAB_ENGINE:-${XDG_CACHE_HOME:-$HOME/.cache}/ray-lab-engine}
LAB=${LAB_HOME:-/var/cache/ray-lab}
RUN=$LAB/run
NETNS=ray-lab

say() { echo "lab: $*" >&2; }
fail() { say "$*"; exit 1; }
usage() { awk 'NR > 1 && !/^#/ {exit} NR > 1 {print substr($0, 3)}' "$0" >&2; exit 2; }
inside() { nsenter --net=/run/netns/$NETNS "$@"; }

start() { # name, command...: a background process inside the sealed network
  local name=$1; shift
  setsid nsenter --net=/run/netns/$NETNS "$@" >"$RUN/$name.log" 2>&1 </dev/null &
  echo $! >"$RUN/$name.pid"
}

stop() { # name, program: a process id left by an earlier boot may belong to something else by now
  local pid; pid=$(cat "$RUN/$1.pid" 2>/dev/null) || return 0
  if grep -qsa "$2.*$RUN" "/proc/$pid/cmdline"; then kill -9 "$pid"; fi
}

await() { # command...: repeats it for up to two minutes
  for _ in $(seq 480); do "$@" >/dev/null 2>&1 && return; sleep .25; done
  fail "gave up waiting for '$*'; the logs are in $RUN"
}

quietly() { # description, command...: shows the command's output only if it fails
  local log began=$SECONDS; log=$(mktemp)
  say "$1"; shift
  "$@" >"$log" 2>&1 &
  local pid=$!
  while kill -0 $pid 2>/dev/null; do
    sleep 1
    (( (SECONDS - began) % 60 )) || say "  still working, $(( (SECONDS - began) / 60 )) min"
  done
  wait $pid || { tail -n 30 "$log" >&2; fail "'$*' failed; its whole output is in $log"; }
  rm "$log"
}

conda_install() { # prefix, packages...
  local prefix=$1 tool; shift
  tool=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "installing $* needs micromamba, mamba or conda on the PATH"
  quietly "installing $* from conda-forge" "$tool" create -qy -p "$prefix" --override-channels -c conda-forge "$@"
}
