#!/usr/bin/env bats
# What "make install" and "make dist" deliver. The checks that build are in tests/package.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

TOP=$(realpath "$BATS_TEST_DIRNAME/../..")

# With the program under test as the one that is built.
make_top() {
	env -u MAKEFLAGS make -s -C "$TOP" BUILD="$WORK" -o "$WORK/contest" "$@"
}

# offers LINE: what Tab puts in place of the last word, which readline starts after "=" or ":".
offers() {
	bash -c 'source "$0"; compopt() { [ "$2" = nospace ] || echo "<$2>"; }
		COMP_LINE=$1 COMP_POINT=${#1}
		_contest "${1%% *}" "${1##*[ =:]}"
		printf "%s\n" "${COMPREPLY[@]}"' "$TOP/scripts/packaging/completion.bash" "$1" |
		grep . | LC_ALL=C sort | paste -sd ' '
}

@test "uninstall removes what install put under a DESTDIR with spaces, and no more" {
	local stage="$PWD/it's a stage" root
	root=$stage/opt/my\ tools
	mkdir -p "$root/bin" "$root/share/contest/plans"
	touch "$root/bin/contest-other" "$root/share/contest/plans/mine.ini"
	umask 077
	make_top install DESTDIR="$stage" PREFIX='/opt/my tools'
	cmp "$WORK/contest" "$root/bin/contest"
	cmp "$TOP/scripts/packaging/completion.bash" "$root/share/bash-completion/completions/contest"
	[ -s "$root/share/man/man1/contest-batch.1" ]
	grep -qF '(../../contest/plans/scan.ini)' "$root/share/doc/contest/batches.md"
	local link links=0
	while read -r link; do
		[ -e "$root/share/doc/contest/$link" ] || fail "the manual links to $link"
		links=$((links + 1))
	done < <(grep -ohE '\]\([^)#]+' "$root"/share/doc/contest/{README,*}.md | cut -c3- | grep -v "^https://")
	[ $links -ge 30 ]
	equal "$(find "$root" -xtype l -o ! -perm -044)" ""
	run -1 grep -rE '(^|[ `])scripts/(batch|bisect|fetch-kernel|shard-)' "$root/share"

	make_top uninstall DESTDIR="$stage" PREFIX='/opt/my tools'
	equal "$(cd "$root" && find . ! -type d -o -name '*contest' | LC_ALL=C sort | xargs)" \
		"./bin/contest-other ./share/contest ./share/contest/plans/mine.ini"
}

@test "installed off PATH, the program finds its plans, and the scripts the program" {
	# shellcheck disable=SC2088 # as a shell that does not expand it there
	HOME=$PWD make_top install PREFIX='~/a prefix'
	local bin="$PWD/a prefix/bin"
	mv "$WORK/contest" "$WORK/aside"
	unset CONTEST
	exits 0 "The samples are in night" "$bin/contest-batch" -o night -f csv postmark -- \
		--without fs --without vary --set postmark.transactions=50 -n 1
	contains "$OUT" ",postmark,no_load,1,"
	exits 2 "usage: contest-shard-ssh " "$bin/contest-shard-ssh"
	exits 2 "usage: contest-shard-slurm " "$bin/contest-shard-slurm"
	exits 128 "git bisect run contest-bisect " "$bin/contest-bisect"
	exits 2 "contest-fetch-kernel DIRECTORY" "$bin/contest-fetch-kernel"
	exits 2 "; contest-fetch-kernel gets" "$bin/contest" run --guest qemu

	mkdir build scripts
	cp "$bin/contest" build
	touch scripts/fetch-kernel
	exits 2 "; scripts/fetch-kernel gets" build/contest run --guest qemu
}

@test "the man page has an entry for every option, parameter, plan and script" {
	need_programs groff
	make_top man
	exits 0 "" groff -man -ww -Tascii -P-cbou -rLL=400n "$WORK/contest.1"
	equal "$ERR" ""
	contains "$OUT" "$(contest --version)"
	local command page
	page=$(sed -E 's/^ +//' <<<"$OUT")
	{
		for command in run report compare ab history list doctor clean -r; do
			contest "$command" --help |
				sed -En 's/^Usage: (.*[^ ]) *$/\1/p; s/^  ((-., )?-[^ ]+( [^ a-z][^ ]*)?).*/\1/p'
		done
		contest list | sed -En 's/^    ([^ ]+=.*)/\1/p'
		basename -s .ini "$TOP"/plans/*.ini
		printf 'contest-%s\n' batch bisect fetch-kernel shard-slurm shard-ssh wc-scan
	} >wanted
	[ "$(wc -l <wanted)" -ge 120 ]
	equal "$(awk 'NR == FNR { wanted[$0]; next }
		{ for (name in wanted) if (index($0 " ", name " ") == 1) delete wanted[name] }
		END { for (name in wanted) print name }' wanted - <<<"$page")" ""
	contains "$page" $'\n--fs TYPE[,TYPE...][:MOUNTOPTS]\na fresh filesystem'
}

@test "completion offers the program's own names" {
	mkdir bin
	mkdir -p share/contest
	cp "$WORK/contest" bin
	cp -r "$TOP/plans" share/contest
	touch four.ini four.txt
	equal "$(offers 'contest ')" "ab clean compare doctor history list report run"
	equal "$(offers 'contest --v')" --version
	equal "$(offers 'contest run --unt')" "--until --until-on"
	equal "$(offers 'contest clean -')" "--cache --dry-run --help"
	equal "$(offers 'contest run --wipe io')" "io_load io_other"
	equal "$(offers 'contest -k name -r xt')" xtar_load
	equal "$(offers 'contest run --job c')" "command commit compile"
	equal "$(offers 'contest run --job=k')" kernel
	equal "$(offers 'contest run --fs xfs,re')" xfs,reiserfs
	equal "$(offers 'contest run --mkfs=b')" btrfs=
	equal "$(offers 'contest run --set io_load.s')" "io_load.size= io_load.sync="
	equal "$(offers 'contest run --cache ')" "drop evict remount warm"
	equal "$(offers 'contest run --until-on ')" "ratio stretch"
	equal "$(offers 'contest run --guest ')" "qemu: uml uml:"
	equal "$(offers 'contest report --format m')" "mail markdown"
	equal "$(offers 'contest compare --format ')" "csv html json mail markdown text"
	equal "$(offers 'contest report --columns time,+stretch_c')" time,+stretch_ci
	equal "$(offers 'contest report --show-loads -no')" -no_load
	equal "$(offers 'bin/contest run --plan fo')" "<default> four-filesystems four.ini"
	equal "$(offers 'contest run --guest qemu:')" "<default>"
	equal "$(offers 'contest run --set kernel.source=')" "<default>"
	equal "$(offers 'contest report ')" "<default>"
	equal "$(offers 'contest run --label a\ b --dir ')" "<dirnames>"
	equal "$(offers 'contest run -n ')" ""
	equal "$(echo ./*)" "./bin ./four.ini ./four.txt ./share"
}

@test "the tarball is named by the version, and gives the same tarball again without git" {
	local name
	name=$(contest --version | tr ' ' -)
	make_top dist
	tar -xf "$WORK/$name.tar.gz"
	equal "$(ls -A)" "$name"
	diff -r "$TOP/plans" "$name/plans"
	[ -x "$name/scripts/packaging/debian/rules" ]
	[ ! -e "$name/.git" ]
	[ ! -e "$name/build" ]
	contains "$(head -n 1 "$name/scripts/packaging/debian/changelog")" "(${name#*-})"
	chmod -R g+w "$name"
	touch "$name/Makefile"
	(umask 077 && TZ=Asia/Tokyo env -u MAKEFLAGS make -s -C "$name" dist)
	cmp "$WORK/$name.tar.gz" "$name/build/$name.tar.gz"
}

@test "make, and scripts/deps away from Debian, name what is missing or too old" {
	mkdir old bin
	sed 's/^Version:.*/Version: 2.10/' "$(pkg-config --path jansson)" >old/jansson.pc
	PKG_CONFIG_PATH=$PWD/old exits 2 "needs jansson 2.11 or later" env -u MAKEFLAGS make -s -C "$TOP" libraries
	contains "$ERR" "found 2.10"
	lacks "$ERR" hwloc

	ln -s "$(type -P pkg-config)" "$(type -P make)" bin
	exits 1 "needs glib-2.0 2.68 or later" env PATH="$PWD/bin" PKG_CONFIG_LIBDIR="$PWD/old" "$TOP/scripts/deps" build
	contains "$ERR" "the program gcc is missing"
	lacks "$ERR" "program make"
	exits 1 "the program flex is missing" env PATH="$PWD/bin" "$TOP/scripts/deps" kernel
	exits 0 "" env PATH="$PWD/bin" "$TOP/scripts/deps" --print build
	contains "$OUT" "# On Fedora (these names were not tried)"
	[[ $OUT == *"sudo dnf install gcc "*" jansson-devel "*"sudo pacman -S --needed gcc "*" gmime3 "* ]]
	contains "$OUT" "find elsewhere what Debian calls libcsv-dev libcgroup-dev"
}

# A release in bin/, whose apt offers all but $UNOFFERED, and installs nothing.
pretend_release() {
	mkdir bin
	ln -s "$(type -P grep)" "$(type -P sed)" "$(type -P env)" bin
	printf '#!/bin/sh\necho 0\n' >bin/id
	printf '#!/bin/sh\necho installed\n' >bin/dpkg-query
	# shellcheck disable=SC2016
	{
		printf '#!/bin/sh\n%s\n' '[ "$1" != indextargets ] || echo "$LISTS"' >bin/apt-get
		printf '#!/bin/sh\n%s\n' '[ "$2" = "$UNOFFERED" ] || echo "Candidate: 1"' >bin/apt-cache
	}
	chmod +x bin/{id,dpkg-query,apt-get,apt-cache}
	export LISTS=Packages
}

@test "scripts/deps fails while a program is missing, and prints only what can be installed" {
	local deps=(env PATH="$PWD/bin" "$TOP/scripts/deps")
	pretend_release
	exits 1 "flex is still missing" "${deps[@]}" kernel
	UNOFFERED=bison exits 1 "does not offer bison" "${deps[@]}" kernel
	equal "$(UNOFFERED=bison "${deps[@]}" --print kernel)" \
		"sudo apt-get update && sudo apt-get install --no-install-recommends flex bc xz-utils"
	contains "$(LISTS='' "${deps[@]}" --print uml)" " '?exact-name(user-mode-linux)'"

	ln -s "$(type -P true)" bin/kmod
	ln -s "$(type -P true)" bin/git
	UNOFFERED=user-mode-linux exits 0 "does not offer user-mode-linux" "${deps[@]}" uml
}
