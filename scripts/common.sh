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

command -v cc >/dev/null || install_packages "Rust needs a C compiler and linker" build-essential
