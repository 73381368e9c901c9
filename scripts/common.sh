# shellcheck shell=bash disable=SC2034 # The scripts use its variables.
# What the scripts share. Source it: it sets $root and leaves the current folder alone.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
tools=${XDG_CACHE_HOME:-$HOME/.cache}/ringtap-tools
ruff_version=0.16.9

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints the comment at the top of the running script.
usage() {
	sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# missing_packages PURPOSE...
missing_packages() {
	local purpose package command
	while read -r purpose package command; do
		[[ -n $package && " $* " == *" $purpose "* ]] || continue
		[[ -n $command ]] && command -v "$command" >/dev/null && continue
		dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null |
			grep -x installed >/dev/null || echo "$package"
	done <"$root/scripts/packages.txt" | sort -u
}

# install_packages PURPOSE...: installs what packages.txt lists for them and the machine lacks.
install_packages() {
	local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)

	if ! command -v apt-get >/dev/null; then
		say "no apt here: assuming that the equivalents of scripts/packages.txt are installed"
		return
	fi
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	if ((EUID != 0)); then
		command -v sudo >/dev/null ||
			die "packages are missing and so is sudo; as root, run: apt-get install ${missing[*]}"
		apt=(sudo "${apt[@]}")
	fi
	say "installing ${missing[*]}"
	"${apt[@]}" update </dev/null >&2 || say "some package lists are stale; trying with them"
	"${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
	local folder=$1 generator=()
	shift
	[[ -f $folder/CMakeCache.txt ]] || generator=(-G Ninja)
	cmake -S "$root" -B "$folder" "${generator[@]}" --log-level=WARNING \
		-DCMAKE_BUILD_TYPE=RelWithDebInfo -DRINGTAP_SANITIZE= "$@" >/dev/null
}

# compile FOLDER [CMAKE_BUILD_OPTION...]: prints warnings and errors, and none of the steps.
compile() {
	NINJA_STATUS='[step] ' cmake --build "$@" | sed -uE '/^(\[step\] |ninja: no work to do)/d'
}

# Runs a command. The sanitizers of GCC 12 and clang 14 crash at random where vm.mmap_rnd_bits is
# above 28, so there it runs at fixed addresses.
without_randomisation() {
	if (($(cat /proc/sys/vm/mmap_rnd_bits 2>/dev/null || echo 32) > 28)) &&
		setarch -R true 2>/dev/null; then
		setarch -R "$@"
	else
		"$@"
	fi
}

# Whether Debian's default keeps this user from profiling anything.
may_not_profile() {
	((EUID != 0 && $(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null || echo 0) >= 3))
}

explain_paranoid() {
	may_not_profile || return 0
	say "kernel.perf_event_paranoid is 3 or more, as is Debian's default, so only root may profile"
	say "run this again with sudo, or let users profile their own programs until the next boot:"
	say "    sudo sysctl kernel.perf_event_paranoid=2"
}
