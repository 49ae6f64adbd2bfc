# shellcheck shell=bash
# Installs what the tests need beyond Rust, if it is missing. Source it from the repository's root.

export ASKFIRST_TEST_TOOLS="${ASKFIRST_TEST_TOOLS:-$PWD/target/test-tools}"

# need DEBIAN_PACKAGE HOMEBREW_PACKAGE CHECK...: installs the package unless CHECK succeeds.
need() {
  local debian=$1 homebrew=$2 sudo=()
  shift 2
  "$@" >/dev/null 2>&1 && return
  echo "Installing $debian" >&2
  if command -v apt-get >/dev/null; then
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    [ -n "${apt_is_updated:-}" ] || "${sudo[@]}" apt-get update -qq
    apt_is_updated=1
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "$debian" >/dev/null
  elif command -v brew >/dev/null; then
    brew install "$homebrew"
  fi
  "$@" >/dev/null 2>&1 || { echo "Install $debian, then run this again." >&2; exit 1; }
}

# Prints the directory of PostgreSQL's server programs, which Debian keeps off the PATH.
postgres_programs() {
  local initdb
  initdb=$(command -v initdb || printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
  [ -x "$initdb" ] && dirname "$initdb"
}

has_chromium() {
  command -v "${ASKFIRST_TEST_CHROMIUM:-chromium}" || command -v chromium-browser ||
    command -v google-chrome
}

has_firefox() { command -v firefox-esr || command -v firefox; }

# Debian keeps it off the PATH of everyone but root.
has_nginx() { command -v nginx || command -v /usr/sbin/nginx; }

# is_current FILE DIRECTORY: whether DIRECTORY was installed from FILE as it is now.
is_current() { cmp -s "$1" "$2/.installed"; }

need postgresql postgresql postgres_programs
need pgbouncer pgbouncer env PATH="$PATH:/usr/sbin" pgbouncer --version
need openssl openssl command -v openssl
need chromium chromium has_chromium
need firefox-esr firefox has_firefox
need python3-venv python python3 -c 'import ensurepip'
need npm node command -v npm
need curl curl command -v curl
need tmux tmux command -v tmux
need nginx nginx has_nginx
need procps procps command -v ps
need perl perl command -v shasum
need systemd systemd command -v systemd-analyze

if ! is_current tests/outside/requirements.txt "$ASKFIRST_TEST_TOOLS/venv"; then
  python3 -m venv "$ASKFIRST_TEST_TOOLS/venv"
  "$ASKFIRST_TEST_TOOLS/venv/bin/pip" install --quiet --disable-pip-version-check \
    -r tests/outside/requirements.txt
  cp tests/outside/requirements.txt "$ASKFIRST_TEST_TOOLS/venv/.installed"
fi

if ! is_current tests/outside/package.json "$ASKFIRST_TEST_TOOLS/node"; then
  mkdir -p "$ASKFIRST_TEST_TOOLS/node"
  cp tests/outside/package.json "$ASKFIRST_TEST_TOOLS/node/"
  npm install --prefix "$ASKFIRST_TEST_TOOLS/node" --ignore-scripts --no-audit --no-fund --loglevel=error
  cp tests/outside/package.json "$ASKFIRST_TEST_TOOLS/node/.installed"
fi

ASKFIRST_TEST_POSTGRES_BIN=$(postgres_programs)
export ASKFIRST_TEST_POSTGRES_BIN
export PATH="$ASKFIRST_TEST_TOOLS/venv/bin:$ASKFIRST_TEST_TOOLS/node/node_modules/.bin:$ASKFIRST_TEST_POSTGRES_BIN:$PATH"
