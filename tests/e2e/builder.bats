#!/usr/bin/env bats
# The kernels that contest builds, from the tiny tree of kernel_tree.bash. tests/kernels builds real ones.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/kernel_tree.bash
source "$BATS_TEST_DIRNAME/kernel_tree.bash"

SMALL=(-n 1 --memory 64M --fs tmpfs --command true)

# make_unbootable_tree TREE: its kernel ends at once, so a run takes only the time of the build.
make_unbootable_tree() {
	make_kernel_tree "$1"
	echo false >"$1/engine"
	commit_all "$1" "Boot nothing"
}

# builds OPTION...: the run must get as far as the boot.
builds() {
	exits 1 "booting" contest run "${SMALL[@]}" --out "$(mktemp -u "$WORK/XXXXXX")" "$@"
}

copy() {
	echo "$XDG_CACHE_HOME"/contest/source-*/linux
}

compiled() {
	sed -n 's/^  CC *//p' "$(copy)/../log" | sort | xargs
}

state_of() {
	find "$1" -printf '%p %s %T@ %C@\n' | sort
}

@test "a revision and the working tree are built and booted, and the tree is only read" {
	need_uml
	local tree="a b:c@d" before head
	make_kernel_tree "$tree"
	head=$(git -C "$tree" rev-parse HEAD)
	echo planted=1 >"$tree/cmdline"
	touch "$tree/.config" "$tree/first.o" "$tree/first.c"
	before=$(state_of "$tree")
	set -- --guest "uml:$tree@HEAD@{0}" --guest "uml:$tree@." --guest-args "mine=7" "${VIRTUAL_GUEST[@]:2}" \
		-n 1 --size 16M --command 'echo "<3>$(grep -Eo "(mine|planted)=." /proc/cmdline | xargs)" >/dev/kmsg'

	contains "$(contest run --dry-run "$@")" "building the kernel takes about"
	equal "$(ls -A "$XDG_CACHE_HOME")" ""
	measure "$@"
	equal "$(header '.kernels[] | [.label, .commit, .commit_subject, .guest_args] | join("/")')" \
		"6.1.0-rc1-g${head::12}/$head/Start a tree/mine=7
6.1.0-rc1-g${head::12}-dirty/$head-dirty/uncommitted changes/mine=7"
	equal "$(samples .kernel_log | grep -o 'mine.*' | sort | xargs)" "mine=7 planted=0 mine=7 planted=1"
	equal "$(header .plan.clock)" virtual
	equal "$(state_of "$tree")" "$before"
	lacks "$(contest run --dry-run "$@")" building
}

# bats test_tags=sanitized
@test "only what differs is copied and compiled, and the same files are never built twice" {
	need_uml
	make_unbootable_tree tree
	builds --guest uml:tree@HEAD
	equal "$(compiled)" "first.o second.o"

	echo 'int changed;' >tree/second.c
	echo 'int third;' >tree/third.c
	echo notes >tree/notes.txt
	builds --guest uml:tree@.
	equal "$(compiled)" "second.o third.o"
	[ ! -e "$(copy)/notes.txt" ]
	echo 'int more;' >>tree/third.c
	rm tree/first.c
	builds --guest uml:tree@.
	equal "$(compiled)" third.o
	[ ! -e "$(copy)/first.c" ]

	git -C tree checkout -q .
	git -C tree clean -qf
	commit_all tree "Change nothing"
	builds --guest uml:tree@HEAD
	lacks "$ERR" building
	echo changed=1 >tree/cmdline
	builds --guest uml:tree@.
	equal "$(compiled) $(cd "$(copy)" && echo *.c)" "first.o second.o first.c second.c"
}

# bats test_tags=sanitized
@test "a failed build shows the first error, and an option that did not take effect is named" {
	need_uml
	need_programs mkfs.btrfs mkfs.reiserfs
	make_unbootable_tree tree
	echo 'int broken = missing;' >tree/second.c
	exits 1 "| second.c:1:14: error: 'missing' undeclared" contest run "${SMALL[@]}" --guest uml:tree@.
	set -- contest run -n 1 --command true --guest uml:tree@HEAD
	exits 1 "CONFIG_REISERFS_FS=y did not take effect: this source has no such option" "$@" --fs reiserfs
	exits 1 "CONFIG_BTRFS_FS=y did not take effect; it depends on PAGE_SIZE" "$@" --fs btrfs
	printf '\xef\xbb\xbfCONFIG_MINE=y # why\r\n\r\n# CONFIG_UNIX is not set\r\n' >fragment
	exits 1 "CONFIG_UNIX=n did not take effect" "$@" --guest-config fragment

	echo CONFIG_PSI >>tree/unmet
	git -C tree checkout -q second.c
	builds --guest uml:tree@.
	contains "$ERR" "is built without PSI"

	printf '%s\n' '# Linux/um 6.1.0 Kernel Configuration' CONFIG_{UML=y,REISERFS_FS=y,IOSCHED_BFQ=m} >whole
	builds --guest uml:tree@HEAD --guest-config whole
	equal "$(grep -E 'BFQ|HOSTFS|MEMCG' "$(copy)"/contest-objects-uml/.config | xargs)" \
		"CONFIG_IOSCHED_BFQ=m CONFIG_HOSTFS=y CONFIG_IOSCHED_BFQ=y"
}

# bats test_tags=sanitized
@test "a build that is killed leaves no half object in the next, and runs take turns at building" {
	need_uml
	make_unbootable_tree tree
	mkdir bin
	printf '#!/bin/sh\n[ "$1" = -c ] && : >"$3" && : >%s/begun && sleep 9876\nPATH="%s" exec gcc "$@"\n' \
		"$PWD" "$PATH" >bin/gcc
	chmod +x bin/gcc
	builds --guest uml:tree@HEAD
	echo 'int changed;' >tree/second.c
	PATH=$PWD/bin:$PATH contest run "${SMALL[@]}" --guest uml:tree@. 2>/dev/null &
	local first=$!
	await test -e begun
	contains "$(contest clean --cache --dry-run)" "left $(dirname "$(copy)")"
	CONTEST_LOCK=$WORK/other contest run "${SMALL[@]}" --out second.jsonl --guest uml:tree@. 2>second &
	await grep -q building second
	kill -KILL "$first"
	exited 1 $!
	contains "$(<second)" booting
	contains "$(nm "$(copy)/contest-objects-uml/second.o")" changed
	equal "$(compiled)" second.o

	contest clean --cache
	[ ! -e "$XDG_CACHE_HOME/contest" ]
}

# bats test_tags=sanitized
@test "tarballs are built, also where the package is missing, and the cache keeps three sources" {
	need_uml
	make_unbootable_tree linux
	touch linux/.config
	for version in 1 2 3 4; do
		echo "int v$version;" >linux/first.c
		tar czf "v$version.tar.gz" linux
		builds --guest "uml:v$version.tar.gz"
	done
	equal "$(copy | wc -w)" 3
	tar cf other.tar linux/cmdline
	exits 1 "holds no kernel tree" contest run "${SMALL[@]}" --guest uml:other.tar

	mkdir bin
	ln -s "$WORK/contest" /usr/bin/{make,gcc,cc,flex,bison,bc} bin
	contains "$(env PATH="$PWD/bin" contest run --dry-run --guest uml no_load \
		--job kernel --set kernel.source=v1.tar.gz 2>&1)" \
		"User-Mode Linux is not installed, so the guest is built from v1.tar.gz"
}

# bats test_tags=sanitized
@test "root reads another user's tree as that user" {
	need_uml
	need_root
	make_unbootable_tree tree
	echo '*.c filter=who' >tree/.git/info/attributes
	git -C tree config filter.who.clean "id -u >$PWD/uid; cat"
	echo 'int tsrif;' >tree/first.c
	chown -R 65534:65534 tree
	builds --guest uml:tree@.
	equal "$(<uid) $(<"$(copy)/first.c")" "65534 int tsrif;"
}

# bats test_tags=sanitized
@test "what cannot be built is refused before anything is touched" {
	need_uml
	make_kernel_tree tree
	mkdir plain
	git init -q other
	commit_all other "No kernel"
	echo 'CONFIG_A = y' >spaced
	printf 'CONFIG_A=y\nPSI=y\n' >bare
	printf '# Linux/x86 6.1.0 Kernel Configuration\nCONFIG_X86_64=y\n' >x86
	refused 'has no commit "--all"' "${SMALL[@]}" --guest uml:tree@--all
	refused "not a git repository" "${SMALL[@]}" --guest uml:plain@HEAD
	refused "is no kernel tree" "${SMALL[@]}" --guest uml:other@HEAD
	refused "add @REV or @." "${SMALL[@]}" --guest uml:tree
	refused "spaced:1: Kconfig would pass over" "${SMALL[@]}" --guest uml:tree@. --guest-config spaced
	refused 'pass over "PSI=y"' "${SMALL[@]}" --guest uml:tree@. --guest-config bare
	refused "without CONFIG_UML" "${SMALL[@]}" --guest uml:tree@. --guest-config x86
	refused "--guest-config needs a kernel to build" "${SMALL[@]}" --guest uml --guest-config x86
	refused "--guest-args needs --guest" --command true --guest-args quiet
	refused "plain ASCII" "${SMALL[@]}" --guest uml --guest-args "a -- b"
	XDG_CACHE_HOME="$WORK/a b" refused "Kbuild cannot work in" "${SMALL[@]}" --guest uml:tree@.
	equal "$(ls -A "$XDG_CACHE_HOME")" ""
}

# bats test_tags=sanitized
@test "a kernel that does not boot is told which option it lacks" {
	need_uml
	cat >linux <<-'EOF'
		#!/bin/sh
		[ "$1" != --showconfig ] || { linux.uml "$1" | grep -v BINFMT_ELF=; exit; }
		[ "$1" = --version ] && exec linux.uml "$1"
	EOF
	chmod +x linux
	exits 1 "the kernel lacks CONFIG_BINFMT_ELF=y" contest run "${SMALL[@]}" --guest uml:linux
	contains "$(contest doctor linux | xargs -0 | tr -s ' \n' ' ')" "the kernel lacks CONFIG_BINFMT_ELF=y"
}
