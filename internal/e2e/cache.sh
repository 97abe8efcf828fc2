# Sourced by the scripts that fill the lab's cache, which is $NODEMARK_E2E_CACHE or
# /var/tmp/nodemark-e2e-$UID. It makes that directory, and sets $cache to it.

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

cache=${NODEMARK_E2E_CACHE:-/var/tmp/nodemark-e2e-$UID}
[[ $cache == /* ]] || die "NODEMARK_E2E_CACHE must be an absolute path, not $cache"

# The sandbox runs the programs as another user when the tests run as root.
umask 022
mkdir -p "$cache"

# The default name is predictable and the tests execute what they find under it.
# The first stat sees a symbolic link itself, the second what it points to.
[[ $(stat -c %u "$cache") == "$UID" && $(stat -L -c %u "$cache") == "$UID" ]] ||
	die "$cache belongs to another user; set NODEMARK_E2E_CACHE to a directory of your own"
chmod go+rx "$cache"
