#!/usr/bin/env bats
# contest as its users get it: the Debian package and the tarball on a bare system, and a clone.
# "make test-package" runs this. It takes root, debootstrap, lintian, clang, a Debian mirror (MIRROR,
# if not debootstrap's own) and some minutes. BARE_SYSTEM may name a debootstrapped tree to copy.
# "make test-readme" runs the tests of the README's two commands, which take as long as those do.
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/../e2e/helpers.bash"

TOP=$(realpath "$BATS_TEST_DIRNAME/../..")
VERSION=$("$TOP/scripts/packaging/version")
PACKAGES_IN=${PACKAGES_IN:-$TOP/build}
DEB=$PACKAGES_IN/contest_${VERSION}_$(dpkg --print-architecture).deb

# No contest is put on PATH: each test must use the one that it installs.
setup() {
	WORK=$(mktemp -d "${TMPDIR:-/var/tmp}/contest-test-XXXXXX")
	chmod 755 "$WORK"
	ROOT=$WORK/root
	unset CONTEST MAKEFLAGS MAKELEVEL
	cd "$WORK" || return
}

teardown() {
	cd /
	rm -rf --one-file-system "$WORK"
}

# bare_system [RELEASE]: makes ROOT, with nothing but apt and the essential packages.
bare_system() {
	local suite=${1:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}
	local bare=${BARE_SYSTEM:-$BATS_FILE_TMPDIR/$suite}
	need_root
	if [ ! -d "$bare" ]; then
		command -v debootstrap >/dev/null || skip "needs debootstrap"
		debootstrap --variant=minbase "$suite" "$bare.new" ${MIRROR:+"$MIRROR"}
		mv "$bare.new" "$bare"
	fi
	cp -a "$bare" "$ROOT"
	# It reaches the mirror as this machine does.
	cp /etc/hosts /etc/resolv.conf "$ROOT/etc"
	apt-config dump --no-empty Acquire::http Acquire::Check-Date Acquire::Check-Valid-Until \
		>"$ROOT/etc/apt/apt.conf.d/host"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$ROOT/usr/sbin/policy-rc.d"
}

# inside COMMAND...: in ROOT, with mounts that end with the command. With DEVICES set, it has this
# machine's /dev and /sys, for loop devices, FUSE and cgroups. It is no chroot, since the kernel
# allows no user namespace in one.
inside() {
	unshare --mount sh -ec 'mount --bind "$0" "$0"
		mount -t proc proc "$0/proc"
		mount -t sysfs -o ro sysfs "$0/sys"
		mount -t tmpfs tmpfs "$0/dev/shm"
		[ -z "${DEVICES-}" ] || { mount --rbind /dev "$0/dev"; mount --rbind /sys "$0/sys"; }
		cd "$0"
		pivot_root . .
		umount -l .
		exec env -i -C /var/tmp PATH=/usr/bin:/usr/sbin DEBIAN_FRONTEND=noninteractive "$@"' \
		"$ROOT" "$@"
}

as_nobody_inside() {
	inside setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/var/tmp "$@"
}

# does_its_work COMMAND...: the main job, a guest and the shipped plans, with that as contest.
does_its_work() {
	local plan options
	equal "$("$@" --version)" "contest $VERSION"
	contains "$("$@" run --format csv --set compile.scale=0.05 -n 1 no_load)" ",compile,no_load,1,"
	contains "$("$@" run --format csv --guest uml --fs ext4 --set compile.scale=0.02 -n 1 -j 2 no_load)" \
		",ext4,compile,no_load,1,"
	contains "$("$@" run --format csv --guest uml --disk hdd --command true -n 1)" "modelled disk"
	for plan in "$TOP"/plans/*.ini; do
		options=(--plan "$(basename "$plan" .ini)" --guest uml --remake --dry-run)
		# Its tmpfs does not fit in a guest's usual memory.
		[[ $plan != */fileops.ini ]] || options+=(--memory 1G)
		contains "$("$@" run "${options[@]}")" "Steps ("
	done
	contains "$("$@" run --format csv --plan postmark --without vary --guest uml -n 1 \
		--set postmark.transactions=100 --remake)" ",btrfs,postmark,no_load,1,"
}

# in_new_debian SCRIPT: runs it in a clone on a bare Debian 13. Both of its outputs are in OUT.
in_new_debian() {
	[ -e "$TOP/.git" ] || skip "needs a git checkout"
	bare_system trixie
	git clone -q "file://$TOP" "$ROOT/var/tmp/contest"
	DEVICES=yes exits 0 "" inside env -C contest HOME=/root sh -c "$1 2>&1" 3>&-
}

# bats test_tags=readme
@test "on a bare Debian 13, the quickstart leaves nothing out" {
	in_new_debian scripts/quickstart
	for words in "Going on with" "Using no" "Leaving out" "in place of Linux"; do
		lacks "$OUT" "$words"
	done
	for words in "on a model of an IDE disk of 2002" "Job: kernel" ext3 reiserfs jfs xfs; do
		contains "$OUT" "$words"
	done
}

# bats test_tags=readme
@test "on a bare Debian 13, scripts/test passes" {
	in_new_debian scripts/test
	contains "$OUT" " passed, 0 failed"
}

@test "lintian has no error or warning" {
	command -v lintian >/dev/null || skip "needs lintian"
	lintian --fail-on error,warning "$DEB"
	contains "$(dpkg-deb --contents "$DEB")" /changelog.md
}

@test "the package runs with its dependencies alone, and does all with what it recommends" {
	bare_system
	cp "$DEB" "$ROOT/tmp/contest.deb"
	inside apt-get update -qq
	inside apt-get install -y -qq --no-install-recommends /tmp/contest.deb >/dev/null
	contains "$(as_nobody_inside contest run --job postmark -n 1 --format csv)" ",postmark,no_load,1,"
	exits 2 "install the package make" as_nobody_inside contest run
	exits 2 "usage: contest-batch" as_nobody_inside contest-batch

	# Its own recommendations, and not theirs in turn.
	inside apt-get satisfy -y -qq --no-install-recommends "$(dpkg-deb --field "$DEB" Recommends)" \
		>/dev/null
	does_its_work as_nobody_inside contest
	contains "$(as_nobody_inside contest run --format csv --job kernel -n 1 \
		--set kernel.target=init/version.o no_load)" ",kernel,no_load,1,"

	inside dpkg --purge contest
	equal "$(find "$ROOT/usr" -name 'contest*')" ""
}

@test "on a bare system, the tarball builds after scripts/deps, without a warning" {
	bare_system
	tar -xf "$PACKAGES_IN/contest-$VERSION.tar.gz" -C "$ROOT/var/tmp"
	inside "contest-$VERSION/scripts/deps" build
	exits 0 "" inside make -s -j"$(nproc)" -C "contest-$VERSION" all install
	equal "$ERR" ""
	[ -s "$ROOT/usr/local/share/man/man1/contest.1" ]
	contains "$(as_nobody_inside /usr/local/bin/contest run --format csv --set compile.scale=0.05 \
		-n 1 no_load)" ",compile,no_load,1,"
}

@test "built by clang and installed from a clone, it works when the clone is gone" {
	[ -e "$TOP/.git" ] || skip "needs a git checkout"
	command -v clang >/dev/null || skip "needs clang"
	git clone -q "file://$TOP" clone
	make -s -j"$(nproc)" -C clone install PREFIX="$WORK/prefix" CC=clang CFLAGS='-O2 -Werror'
	equal "$(git -C clone status --porcelain)" ""
	rm -rf clone
	mkdir elsewhere
	cd elsewhere
	does_its_work "$WORK/prefix/bin/contest"
}
