# shellcheck shell=bash
# What the scripts share. Sourcing it sets $root (the checkout) and $build (the build folder).
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$(realpath -m "${BREAKEVEN_BUILD:-$root/build}")
python=$root/.venv/bin/python

say() {
    printf '== %s\n' "$*" >&2
}

fail() {
    printf '%s: %s\n' "${0##*/}" "$1" >&2
    exit "${2:-1}"
}

list_gpus() {
    nvidia-smi --list-gpus 2>/dev/null | grep '^GPU'
}

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

apt_get() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

# Installs those of the named Debian packages that are missing.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        say "No apt-get here; assuming that you have the equivalents of: $*"
        return
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    # One unreachable third-party source fails the update, and need not stop the install.
    apt_get update || true
    apt_get install -y --no-install-recommends "${missing[@]}" ||
        fail "cannot install packages; as root, run: apt-get install ${missing[*]}"
}

# Gives $python the packages in a requirements file.
need_python_packages() {
    need_packages python3-venv
    "$python" -c 'import pip' 2>/dev/null || /usr/bin/python3 -m venv --clear "$root/.venv"
    "$python" -m pip install --quiet --disable-pip-version-check --requirement "$1"
}

# For $build. The arguments go to CMake.
configure_project() {
    need_packages build-essential cmake ninja-build pkg-config libjansson-dev libopenblas-dev \
        librandom123-dev libhdf5-dev
    # CMake refuses a cache that was made in another place.
    grep -qsxF "CMAKE_CACHEFILE_DIR:INTERNAL=$build" "$build/CMakeCache.txt" ||
        rm -f "$build/CMakeCache.txt"
    say "Building in $build"
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$build" "$@"
}

build_project() {
    configure_project "$@"
    cmake --build "$build" --parallel "$(nproc)"
}
