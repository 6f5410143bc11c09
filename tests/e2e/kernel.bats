#!/usr/bin/env bats
# The kernel and compile jobs.
# bats file_tags=unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# A tree with Kbuild's interface and none of its bulk. It writes what it is asked to "calls".
small_tree() {
	mkdir linux
	touch linux/Kconfig
	cat >linux/Makefile <<-EOF
		note = echo \$@ \$(EXTRA) >>$PWD/calls
		mrproper: ; rm .config; \$(note)
		tinyconfig: ; test ! -e .config; echo CONFIG_TINY=y >\$(O)/.config; \$(note)
		olddefconfig: ; cp \$(O)/.config $PWD/config.seen; \$(note)
		prepare: ; touch \$(O)/prepared; \$(note)
		vmlinux: ; test -e \$(O)/prepared; mkdir \$(O)/built; \$(note)
	EOF
}

# The same with a folder to compile, whose commands are saved as Kbuild saves them.
compiling_tree() {
	small_tree
	mkdir linux/lib linux/include linux/unused
	echo '#define N 1' >linux/include/n.h
	ln -s include linux/headers
	touch linux/include/unused.h linux/unused/file
	printf '#include "n.h"\nint f(void) { return N; }\n' | tee linux/lib/b.c >linux/lib/a.c
	cat >>linux/Makefile <<-'EOF'
		CC = gcc
		compile = $(CC) -I$(CURDIR)/headers -c -o $@ $(CURDIR)/$<
		.PHONY: lib/ empty/
		lib/: lib/a.o lib/b.o
		empty/: ;
		%.o: %.c ; $(note); cd $(O) && mkdir -p lib && $(compile) && \
		printf '%s\n' 'cmd_$@ := $(compile)' 'source_$@ := $<' >lib/.$(@F).cmd
	EOF
	SMALL=(-n 1 --job kernel --set kernel.source=linux --set kernel.target=lib/ no_load)
}

# compiler SCRIPT: makes "own-gcc", which runs the script after each call of gcc that succeeds.
compiler() {
	printf '#!/bin/sh\ngcc "$@" || exit\n%s\n' "$1" >"$WORK/own-gcc"
	chmod +x "$WORK/own-gcc"
}

# How often the small tree has been configured.
configured() {
	grep -c '^tinyconfig' calls
}

@test "the distribution's kernel: the needed files give the objects that Kbuild makes of all" {
	need_kernel_source
	# For each object: whether Kbuild is the caller, whether the tree is whole, where, its sum.
	compiler 'for word; do [ "$last" != -o ] || made=$word; last=$word; done
		case $made in init/*.o | lib/*.o)
			[ -e ../../kept/linux/MAINTAINERS ] && tree=whole || tree=cut
			echo "${KBUILD_CFLAGS:+kbuild}-$tree $PWD $made $(md5sum <$made)" >>'"$PWD"'/calls
		esac'
	mkdir target
	MAKEFLAGS='-n -j1' measure -n 2 --dir target --job kernel --set 'kernel.args=CC=own-gcc HOSTCFLAGS=-O0' \
		--set 'kernel.target=init/version.o lib/math/' no_load
	equal "$(cell no_load runs)" 2
	objects=$(awk '$1 == "kbuild-whole" { print $3, $4 }' calls | sort)
	contains "$objects" init/version.o
	contains "$objects" lib/math/gcd.o
	equal "$(awk -v in_target="^$PWD/target/" '$1 == "-cut" && $2 ~ in_target { print $3, $4 }' calls |
		sort)" "$(sed p <<<"$objects")"
	between 300 1000 "$(header .plan.job.tree.entries)"
	contains "$(header '.kernels[0].compiler')" gcc
}

# bats test_tags=sanitized
@test "only the files that are read are placed, in order, and the results say so" {
	need_kernel_tools
	compiling_tree
	compiler "[ \$1 = --version ] || (cd ../../kept/linux && find . -mindepth 1 | sort >$PWD/placed)"
	measure "${SMALL[@]}" --warmup 0 -j1 --set kernel.args=CC=own-gcc ctar_load --set ctar_load.size=1M
	equal "$(xargs <placed)" "./headers ./include ./include/n.h ./lib ./lib/a.c ./lib/b.c"
	equal "$(tar -tf "$XDG_CACHE_HOME"/contest/*.tar | xargs)" "configured/ configured/compile.mk \
configured/lib/ linux/ linux/headers linux/include/ linux/include/n.h linux/lib/ linux/lib/a.c linux/lib/b.c"
	# Kbuild itself has no part in a sample.
	equal "$(cut -d' ' -f1 calls | sort | xargs)" "lib/a.o lib/b.o prepare tinyconfig"
	contains "$(contest report --details out.jsonl)" tree=needed
	contains "$(contest run --dry-run "${SMALL[@]}" xtar_load)" "xtar_load  tree=generated"
	exits 1 "compiles nothing" measure "${SMALL[@]}" --set kernel.target=empty/
}

@test "the large drivers are unpacked only for a target that may need them" {
	need_kernel_tools
	compiling_tree
	mkdir -p linux/drivers/gpu
	touch linux/drivers/gpu/{Kconfig,large.h}
	printf 'prepare: look\nlook: ; ls drivers/gpu >%s/seen\ndrivers/: lib/\n' "$PWD" >>linux/Makefile
	tar -czf linux.tgz linux
	for source in linux linux.tgz; do
		measure "${SMALL[@]}" --set kernel.source=$source
		equal "$(xargs <seen)" Kconfig
		measure "${SMALL[@]}" --set kernel.source=$source --set kernel.target=drivers/
		equal "$(xargs <seen)" "Kconfig large.h"
	done
}

@test "other goals are built by Kbuild, from the files that it was seen to read" {
	need_kernel_tools
	compiling_tree
	echo "image: ; cat include/n.h; find . -type f | sort >$PWD/placed" >>linux/Makefile
	measure "${SMALL[@]}" -n 2 --set 'kernel.target=image vmlinux'
	equal "$(xargs <placed)" "./Makefile ./include/n.h"
	equal "$(xargs <calls)" "tinyconfig prepare vmlinux tinyconfig prepare vmlinux tinyconfig prepare vmlinux vmlinux"
}

@test "headers that Kbuild only looks for are kept, and a tree that lacks a file is not cached" {
	need_kernel_tools
	compiling_tree
	mkdir -p linux/include/asm-generic linux/arch/include/asm
	touch linux/include/asm-generic/{Kbuild,a.h} linux/arch/include/asm/{Kbuild,b.h}
	cat >>linux/Makefile <<-'EOF'
		include include/asm-generic/Kbuild arch/include/asm/Kbuild
		wrappers: include/asm-generic/a.h arch/include/asm/b.h ;
		other: unused/file ;
	EOF
	exits 1 "kernel.tree=full does without this step" measure "${SMALL[@]}" --set kernel.target=other
	equal "$(find "$XDG_CACHE_HOME" -name '*.tar')" ""
	measure "${SMALL[@]}" --set kernel.target=wrappers
	equal "$(cell no_load runs)" 1
}

@test "a damaged entry of the cache is made again, as is one whose named files have changed" {
	need_kernel_tools
	compiling_tree
	echo CONFIG_A=y >seed
	set -- "${SMALL[@]}" --set 'kernel.args=KCONFIG_ALLCONFIG=~/seed'
	export HOME=$PWD
	measure "$@"
	equal "$(header .plan.job.params.args)" "KCONFIG_ALLCONFIG=$PWD/seed"
	entry=$(echo "$XDG_CACHE_HOME"/contest/*.tar)
	sed -i 's/return N;/return 0;/' "$entry"
	measure "$@"
	equal "$(configured)" 2
	# Between two members, where tar sees nothing wrong.
	truncate -s 512 "$entry"
	measure "$@"
	measure "$@"
	equal "$(configured)" 3
	echo CONFIG_A=n >seed
	measure "$@"
	equal "$(configured)" 4
}

# bats test_tags=sanitized
@test "the cache serves the same build, and no other" {
	need_kernel_tools
	compiling_tree
	cold=$(contest run --dry-run "${SMALL[@]}" | grep -e ' kernel  ' -e ' needs .* of ' | sed 's/(.*//')
	[ ! -e "$XDG_CACHE_HOME/contest" ]
	[ ! -e calls ]
	exits 0 "configuring the kernel" contest run "${SMALL[@]}"
	exits 0 "no_load" contest run "${SMALL[@]}" --out linux/results.jsonl
	lacks "$ERR" unpacking
	equal "$(configured)" 1
	equal "$(contest run --dry-run "${SMALL[@]}" | grep -e ' kernel  ' -e ' needs .* of ' | sed 's/(.*//')" "$cold"
	# An edit that keeps the file's size and time.
	touch -r linux/include/n.h before
	echo '#define N 2' >linux/include/n.h
	touch -r before linux/include/n.h
	measure "${SMALL[@]}"
	equal "$(configured)" 2
	measure "${SMALL[@]}" --set kernel.target=lib/a.o
	equal "$(configured)" 3
	compiler true
	measure "${SMALL[@]}" --set kernel.args=CC=own-gcc
	equal "$(configured)" 4
	compiler '[ $1 != --version ] || echo newer'
	measure "${SMALL[@]}" --set kernel.args=CC=own-gcc
	equal "$(configured)" 5
	truncate -s 700 "$XDG_CACHE_HOME"/contest/*.tar
	measure "${SMALL[@]}"
	equal "$(configured)" 6
	for value in y n; do
		echo "CONFIG_A=$value" >my.config
		measure "${SMALL[@]}" --set kernel.config=my.config
		equal "$(cat config.seen)" "CONFIG_A=$value"
	done
}

@test "a run is resumed with or without the cache, but not with other files" {
	need_kernel_tools
	compiling_tree
	measure "${SMALL[@]}" -n 2
	head -n 2 out.jsonl | tee cold.jsonl changed.jsonl >warm.jsonl
	contest run "${SMALL[@]}" -n 2 --resume --out warm.jsonl
	contest clean --cache
	contest run "${SMALL[@]}" -n 2 --resume --out cold.jsonl
	equal "$(configured)" 2
	equal "$(cat warm.jsonl cold.jsonl | grep -c '"record":"sample"')" 4
	echo 'int g;' >>linux/lib/a.c
	exits 2 "the files that the kernel job reads have changed" contest run "${SMALL[@]}" -n 2 --resume --out changed.jsonl
}

@test "two runs fill the cache at once, and a killed one leaves nothing in it" {
	need_kernel_tools
	compiling_tree
	compiler "[ \$1 = --version ] || { touch $PWD/began.\$(echo \$PWD | cksum | tr ' ' .)
		until [ -e $PWD/go ] || [ ! -d $PWD ]; do sleep 0.05; done; }"
	set -- "${SMALL[@]}" --quiet --set kernel.args=CC=own-gcc
	begun() { [ "$(find . -maxdepth 1 -name 'began.*' | wc -l)" -eq "$1" ]; }
	for run in 0 1 2; do
		CONTEST_LOCK=$WORK$run contest run "$@" --out "$run.jsonl" 3>&- &
		pids[run]=$!
	done
	await begun 3
	kill -KILL "${pids[0]}"
	[ ! -e "$XDG_CACHE_HOME/contest" ]
	touch go
	wait "${pids[1]}"
	wait "${pids[2]}"
	measure "$@"
	equal "$(configured)" 3
	equal "$(find "$XDG_CACHE_HOME/contest" -mindepth 1 ! -name durations.json | wc -l)" 1
}

@test "clean removes a half-made entry, and with --cache the whole ones" {
	need_kernel_tools
	compiling_tree
	compiler "[ \$1 = --version ] || echo \$PWD >>$PWD/places"
	measure "${SMALL[@]}" --set kernel.args=CC=own-gcc
	cd "$XDG_CACHE_HOME/contest"
	entry=$(echo "$PWD"/*.tar)
	# A directory with the name of a run that has ended.
	draft=$(grep -om1 '\.contest-[^/]*' "$WORK/run/places")
	mkdir "$draft"
	touch "$draft/half.tar" notes
	cd "$WORK/run"
	contains "$(contest clean)" "$draft"
	contains "$(contest clean --cache --dry-run)" "would remove $entry"
	equal "$(find "$XDG_CACHE_HOME/contest" -mindepth 1 ! -name durations.json -printf '%f\n' | sort | xargs)" "notes ${entry##*/}"
	contains "$(contest clean --cache)" "removed $entry"
	equal "$(ls -A "$XDG_CACHE_HOME/contest")" notes
}

@test "a full cache drops the entry that was used longest ago" {
	need_kernel_tools
	compiling_tree
	mkdir "$XDG_CACHE_HOME/contest"
	touch "$XDG_CACHE_HOME"/contest/tree-00000000000000{10..25}.tar
	touch -d yesterday "$XDG_CACHE_HOME/contest/tree-0000000000000017.tar"
	measure "${SMALL[@]}"
	equal "$(find "$XDG_CACHE_HOME/contest" -name '*.tar' | wc -l)" 16
	[ ! -e "$XDG_CACHE_HOME/contest/tree-0000000000000017.tar" ]
}

@test "a cache that cannot be written does not stop the run" {
	need_kernel_tools
	compiling_tree
	touch "$XDG_CACHE_HOME/contest"
	exits 0 "not cached for the next run" measure "${SMALL[@]}"
	equal "$(cell no_load runs)" 1
}

@test "root leaves nothing in the cache folder of the user who called sudo" {
	need_kernel_tools
	need_root
	compiling_tree
	mkdir -p theirs/.cache own
	chown 65534 theirs
	XDG_CACHE_HOME=$PWD/theirs/.cache HOME=$PWD/own measure "${SMALL[@]}"
	equal "$(ls -A theirs/.cache)" ""
	contains "$(ls own/.cache/contest)" .tar
}

@test "an ordinary user finds the files, elsewhere if Kbuild cannot work in the workdir" {
	need_kernel_tools
	compiling_tree
	mkdir -m 777 'a b' target
	chmod 777 "$XDG_CACHE_HOME"
	exits 0 "configuring" as_user contest run "${SMALL[@]}" --workdir 'a b' --dir target
	contains "$(ls "$XDG_CACHE_HOME/contest")" .tar
}

# bats test_tags=sanitized
@test "a full tree is configured once, is never changed, and is what the tar loads copy" {
	need_kernel_tools
	small_tree
	echo CONFIG_OLD=y >linux/.config
	before=$(find linux -printf '%p %s %T@\n')
	measure -n 2 --no-retakes --warmup 0 --job kernel --set kernel.source=linux --set kernel.args=EXTRA=x \
		--set kernel.tree=full ctar_load xtar_load --set xtar_load.size=1M
	equal "$(uniq -c calls | xargs)" "1 mrproper x 1 tinyconfig x 1 prepare x 6 vmlinux x"
	equal "$(find linux -printf '%p %s %T@\n')" "$before"
	contains "$(cell ctar_load load_params)" "tree=$PWD/linux"
	# As in 0.2.0, so that its results count as the same job.
	equal "$(header '.plan.job.params | keys_unsorted | join(" ")')" "source config target args space"
	contains "$(cell xtar_load load_params)" "tree=generated"
}

# bats test_tags=sanitized
@test "a tarball and a configuration file saved on Windows" {
	need_kernel_tools
	small_tree
	tar -cJf linux.tar.xz linux
	printf '\xef\xbb\xbfCONFIG_A=y\r\n# CONFIG_B is not set\r\n' >my.config
	measure -n 1 --warmup 0 --job kernel --set kernel.source=linux.tar.xz \
		--set kernel.config=my.config --set kernel.tree=full xtar_load
	equal "$(cat config.seen)" $'CONFIG_A=y\n# CONFIG_B is not set'
	equal "$(xargs <calls)" "olddefconfig prepare vmlinux vmlinux"
}

# bats test_tags=sanitized
@test "a distribution's configuration: compressed, with its keys cleared, and what Kconfig dropped" {
	need_kernel_tools
	compiling_tree
	touch linux/own.pem
	sed -i 's,^olddefconfig: .*,&; sed -i "/GONE/d; s/.*FORCED.*/CONFIG_FORCED=y/" $(O)/.config,' linux/Makefile
	printf '%s\n' CONFIG_{A,GONE}=y '# CONFIG_'{B,FORCED}' is not set' CONFIG_GONE_OFF=n \
		'CONFIG_SYSTEM_TRUSTED_KEYS="vendor/certs.pem"' 'CONFIG_SYSTEM_REVOCATION_KEYS="own.pem"' \
		'CONFIG_MODULE_SIG_KEY="/no/key.pem"' | gzip >config.gz
	# Recorded commands, the same from the cache, and Kbuild on the target.
	for target in lib/ lib/ vmlinux; do
		measure "${SMALL[@]}" --set kernel.config=config.gz --set kernel.target=$target
		equal "$(grep KEY config.seen | xargs)" "CONFIG_SYSTEM_TRUSTED_KEYS= \
CONFIG_SYSTEM_REVOCATION_KEYS=own.pem CONFIG_MODULE_SIG_KEY=certs/signing_key.pem"
		equal "$(cell no_load config_given) $(cell no_load config_kept_pct | cut -d. -f1)" "8 75"
		contains "$(cell no_load notes)" "settings dropped"
	done
	equal "$(header '.plan.notes[]' | grep -o 'CONFIG_[A-Z_]*' | xargs)" "CONFIG_SYSTEM_TRUSTED_KEYS CONFIG_MODULE_SIG_KEY"
	contains "$(contest run --dry-run "${SMALL[@]}" --set kernel.config=config.gz)" "CONFIG_SYSTEM_TRUSTED_KEYS is cleared"
	echo CONFIG_A=y >whole.config
	measure "${SMALL[@]}" --set kernel.config=whole.config
	lacks "$(cell no_load notes)" "settings dropped"
	head -c 40 config.gz >cut.gz
	refused "cut.gz is damaged" "${SMALL[@]}" --set kernel.config=cut.gz
	: >empty
	refused "has no CONFIG_ lines" "${SMALL[@]}" --set kernel.config=empty
	[ ! -r /proc/config.gz ] || contest run --dry-run "${SMALL[@]}" --set kernel.config=/proc/config.gz
}

@test "a guest builds with the host's /proc/config.gz" {
	need_kernel_tools
	need_uml
	[ -r /proc/config.gz ] || skip "needs /proc/config.gz"
	small_tree
	# The guest cannot write to the host's files.
	sed -i 's/^note = .*/note = true/; s/^olddefconfig: .*/olddefconfig: ;/' linux/Makefile
	set -- -n 1 --guest uml --disk ssd --fs ext2 --size 128M --job kernel --set kernel.source=linux \
		--set kernel.config=/proc/config.gz --set kernel.space=16M no_load
	measure "$@"
	equal "$(cell no_load config_given)" "$(zgrep -cE '^CONFIG_|^# CONFIG_.* is not set$' /proc/config.gz)"
	refused "a guest would read its own" "$@" --set kernel.tree=full
}

@test "a configuration for another architecture is refused, unless kernel.args names that" {
	need_kernel_tools
	compiling_tree
	echo CONFIG_S390=y | tee setting.config >linux/.config
	printf '# Linux/sparc64 6.1.0 Kernel Configuration\nCONFIG_A=y\n' >heading.config
	refused 'set kernel.args to "ARCH=s390"' "${SMALL[@]}" --set kernel.config=setting.config
	refused 'is for sparc, and make would build x86' "${SMALL[@]}" --set kernel.config=heading.config \
		--set kernel.args=ARCH=i386
	contest run --dry-run "${SMALL[@]}" --set kernel.config=heading.config --set kernel.args=ARCH=sparc32
	printf '#\n# Linux/riscv 6.6.0 Kernel Configuration\n#\nCONFIG_64BIT=y\nCONFIG_RISCV=y\n' >whole.config
	refused 'kernel.args to "ARCH=riscv"' "${SMALL[@]}" --set kernel.args=ARCH=x86_64 --set kernel.config=whole.config
	refused "the tree's .config: it is for s390" "${SMALL[@]}" --set kernel.config=as-is
	tar -cf linux.tar linux
	exits 1 "it is for s390" measure "${SMALL[@]}" --set kernel.config=as-is --set kernel.source=linux.tar
}

@test "the outside configurations" {
	need_kernel_tools
	need_samples
	compiling_tree
	refused 'kernel.args to "ARCH=arm64"' "${SMALL[@]}" --set kernel.args=ARCH=x86_64 \
		--set "kernel.config=$SAMPLES/faults/arm.config"
	contains "$(contest run --dry-run "${SMALL[@]}" --set "kernel.config=$SAMPLES/faults/certs.config")" \
		"CONFIG_SYSTEM_TRUSTED_KEYS is cleared"
}

@test "a build that fails is no time" {
	need_kernel_tools
	small_tree
	exits 1 "No rule to make target" measure -n 1 --job kernel --set kernel.source=linux \
		--set kernel.target=nonsense --set kernel.tree=full no_load
	equal "$(cell no_load time_s)" null
	exits 1 "No rule to make target" measure -n 1 --job kernel --set kernel.source=linux \
		--set kernel.target=nonsense no_load
	[ ! -e "$XDG_CACHE_HOME/contest" ]
}

@test "a built tree that links to directories outside is not cleaned" {
	need_kernel_tools
	small_tree
	mkdir outside
	touch linux/.config
	ln -s "$PWD/outside" linux/include
	exits 1 "give a clean tree" measure --job kernel --set kernel.source=linux no_load
	[ ! -e calls ]
}

@test "bad kernel settings are refused" {
	need_kernel_tools
	small_tree
	mkdir 'a b'
	set -- --job kernel --set kernel.source=linux
	refused "has no Kconfig" --job kernel --set 'kernel.source=a b'
	refused "No such file" --job kernel --set kernel.source=missing
	refused "kernel.config is a file, or a target" "$@" --set kernel.config=missing.cfg
	refused "not something to build" "$@" --set kernel.target=modules_install
	refused "not something to build" "$@" --set kernel.target=clean
	refused "asks questions" "$@" --set kernel.config=menuconfig
	refused "would build outside the target" "$@" --set kernel.args=O=elsewhere
	refused "would build outside the target" "$@" --set kernel.args=O:=elsewhere
	refused "not one of full and needed" "$@" --set kernel.tree=some
	refused "builds in the whole tree" "$@" --set kernel.config=as-is --set kernel.tree=needed
	refused "its path has a ' '" "$@" --dir 'a b'
}

@test "the compile job builds everything in every sample, whatever the environment says" {
	printf '#!/bin/sh\necho "$CCACHE_DISABLE $*" >>%s/calls\nexec %s "$@"\n' "$PWD" \
		"$(command -v cc)" >"$WORK/cc"
	chmod +x "$WORK/cc"
	MAKEFLAGS=-n measure -n 2 --set compile.scale=0.02 no_load
	# Three files in each sample, and beforehand to try the tools.
	equal "$(grep -c '^1 .* -c -o ' calls)" 9
}
