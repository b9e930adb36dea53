# shellcheck shell=bash
# Sourced by the scripts that need Debian or Ubuntu packages.

log_step() { printf '==> %s\n' "$*" >&2; }

# Installs the named packages that are missing. Uses sudo unless the caller is root.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    log_step "This is not Debian or Ubuntu. Assuming that equivalents of these packages are installed: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      log_step "sudo is not available. Ask an administrator to run: apt-get install ${missing[*]}"
      return 1
    fi
    log_step "Using sudo to install packages, and for nothing else."
    as_root=(sudo)
  fi
  log_step "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
