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

need_kernel_tools() {
	command -v flex bison bc >/dev/null || skip "needs flex, bison and bc"
}

@test "the distribution's kernel builds, and every sample does the same work" {
	doctor_says kernel || skip "needs linux-source, flex, bison and bc"
	# The compiler notes each call, and where the source and the object lie.
	printf '#!/bin/sh\necho "$PWD $*" >>%s/calls\nexec gcc "$@"\n' "$PWD" >"$WORK/noting-gcc"
	chmod +x "$WORK/noting-gcc"
	mkdir target
	MAKEFLAGS='-n -j1' measure -n 2 --dir target --job kernel --set kernel.target=init/ \
		--set kernel.args=CC=noting-gcc no_load
	equal "$(cell no_load runs)" 2
	equal "$(grep -c "^$PWD/target/.* -o init/main.o .*$PWD/target/.*/init/main.c" calls ||
		true)" 2
	equal "$(grep -c ' -o kernel/bounds.s ' calls)" 1
	equal "$(grep -o ' -o init/[a-z_]*\.o ' calls | sort | uniq -c | awk '{ print $1 }' | sort -u)" 2
	contains "$(header '.kernels[0].compiler')" gcc
}

# bats test_tags=sanitized
@test "a tree is configured once, is never changed, and is what the tar loads copy" {
	need_kernel_tools
	small_tree
	echo CONFIG_OLD=y >linux/.config
	before=$(find linux -printf '%p %s %T@\n')
	measure -n 2 --warmup 0 --job kernel --set kernel.source=linux --set kernel.args=EXTRA=x \
		ctar_load xtar_load --set xtar_load.size=1M
	equal "$(uniq -c calls | xargs)" "1 mrproper x 1 tinyconfig x 1 prepare x 6 vmlinux x"
	equal "$(find linux -printf '%p %s %T@\n')" "$before"
	contains "$(cell ctar_load load_params)" "tree=$PWD/linux"
	contains "$(cell xtar_load load_params)" "tree=generated"
}

# bats test_tags=sanitized
@test "a tarball and a configuration file saved on Windows" {
	need_kernel_tools
	small_tree
	tar -cJf linux.tar.xz linux
	printf '\xef\xbb\xbfCONFIG_A=y\r\n# CONFIG_B is not set\r\n' >my.config
	measure -n 1 --warmup 0 --job kernel --set kernel.source=linux.tar.xz \
		--set kernel.config=my.config xtar_load
	equal "$(cat config.seen)" $'CONFIG_A=y\n# CONFIG_B is not set'
	equal "$(xargs <calls)" "olddefconfig prepare vmlinux vmlinux"
}

@test "a build that fails is no time" {
	need_kernel_tools
	small_tree
	exits 1 "No rule to make target" measure -n 1 --job kernel --set kernel.source=linux \
		--set kernel.target=nonsense no_load
	equal "$(cell no_load time_s)" null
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
	refused "its path has a ' '" "$@" --dir 'a b'
}

@test "the compile job builds everything in every sample, whatever the environment says" {
	printf '#!/bin/sh\necho "$CCACHE_DISABLE $*" >>%s/calls\nexec %s "$@"\n' "$PWD" \
		"$(command -v cc)" >"$WORK/cc"
	chmod +x "$WORK/cc"
	MAKEFLAGS=-n measure -n 2 --set compile.scale=0.125 no_load
	# Sixteen files in each sample, and eight beforehand to try the tools.
	equal "$(grep -c '^1 .* -c -o ' calls)" 40
}
