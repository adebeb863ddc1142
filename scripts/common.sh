# Shared by the scripts beside it. Leaves the shell in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# install_packages REASON PACKAGE...
install_packages() {
    echo "$1, so installing: ${*:2}" >&2
    local sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}"
}

install_pocl() {
    install_packages "$1" ocl-icd-libopencl1 pocl-opencl-icd
}

# python_environment FOLDER PACKAGE...
python_environment() {
    python3 -c 'import ensurepip' 2>/dev/null || install_packages "The tests and linters need Python" python3-venv
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# standard_library TARGET
# Sets `build_std` to cargo's flag for it, if any. conda-forge has few targets' libraries, but has the source.
standard_library() {
    build_std=
    [ -d "$(rustc --print target-libdir --target "$1")" ] && return
    command -v micromamba >/dev/null || { rustup target add "$1" && return; }
    local version prefix
    version=$(rustc --version | cut -d' ' -f2)
    prefix=$PWD/target/wine/source-$version
    export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$prefix/lib/rustlib/src/rust/library
    [ -d "$__CARGO_TESTS_ONLY_SRC_ROOT" ] ||
        micromamba create --quiet --yes --no-deps --prefix "$prefix" -c conda-forge "rust-src=$version"
    build_std=-Zbuild-std
}

command -v cc >/dev/null || install_packages "Rust needs a C compiler and linker" build-essential
