# Sourced by the other scripts: goes to the checkout, makes .venv, and puts it on the PATH.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the Debian packages that are missing. Elsewhere it only names them.
need_packages() {
  if ! command -v dpkg-query > /dev/null; then
    echo "This needs your system's equivalents of these Debian packages: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2> /dev/null) == *" installed" ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "${missing[@]}" > /dev/null
}

need_packages g++ libssl-dev
if [[ ! -x .venv/bin/uv ]]; then
  python3 -c 'import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' \
    2> /dev/null || need_packages python3-dev python3-venv
  python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check uv
fi
export VIRTUAL_ENV=$PWD/.venv PATH=$PWD/.venv/bin:$PATH
