# The Debian 12 packages that ./dev needs, and how it installs them.
# shellcheck shell=bash disable=SC2034  # The lists are used by ./dev.

build_packages=(
  g++ cmake ninja-build ccache mold pkg-config tzdata
  libuv1-dev liblmdb-dev libflatbuffers-dev flatbuffers-compiler libxxhash-dev libspdlog-dev libfmt-dev
  libboost1.81-dev libboost-json1.81-dev libboost-url1.81-dev libcctz-dev libcli11-dev libtomlplusplus-dev
  libssl-dev libsodium-dev libcurl4-openssl-dev libzstd-dev libmariadb-dev
)
test_libraries=(libgtest-dev libgmock-dev libbenchmark-dev librapidcheck-dev)
test_programs=(python3 nodejs php-cli openssl)
bench_programs=(gnuplot-nox openssl python3)
lint_programs=(clang-format-19 clang-tidy-19 clang-tools-19 shellcheck)
toolchains=(ca-certificates python3 python3-venv openjdk-17-jdk-headless maven golang-go)
# MariaDB's core packages have its programs without its service.
interop_programs=(iproute2 util-linux mariadb-server-core mariadb-client-core)

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "dev: this is not Debian, so these packages or their like must be installed already: $*" >&2
    return
  fi

  local installed package missing=()
  installed=$(dpkg-query --show --showformat=' ${db:Status-Status}:${Package} ')
  for package in "$@"; do
    [[ $installed == *" installed:$package "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "dev: there is no sudo here; as root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "dev: installing ${missing[*]}" >&2
  # One unreachable source fails the update, though the others may have all that we need.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" </dev/null >&2
}
