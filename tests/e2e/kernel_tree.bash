# A tiny git tree whose Makefile answers as Kbuild does, for tests of the kernels that contest builds.
# shellcheck disable=SC2016

# commit_all TREE SUBJECT
commit_all() {
	git -C "$1" add -A
	git -C "$1" commit -q --allow-empty -m "$2"
}

# make_kernel_tree TREE: with one commit. Its "kernel" starts the packaged User-Mode Linux, with the
# words of the file cmdline added to the command line. Its *.c files are really compiled, and the
# options in the file unmet do not take effect.
make_kernel_tree() {
	mkdir -p "$1"
	git init -q "$1"
	cat >"$1/Makefile" <<-'EOF'
		VERSION = 6
		PATCHLEVEL = 1
		SUBLEVEL = 0
		EXTRAVERSION = -rc1
		.RECIPEPREFIX = >
		objects := $(patsubst %.c,$(O)/%.o,$(wildcard *.c))

		allnoconfig olddefconfig:
		>@test ! -e .config || { echo '*** The source tree is not clean'; false; }
		>@grep -vwFf unmet $(O)/$(or $(KCONFIG_ALLCONFIG),.config) >$(O)/new.config
		>@mv $(O)/new.config $(O)/.config

		vmlinux: $(objects)
		>@printf '#!/bin/sh\nexec %s "$$@" init=%s %s\n' "$$(cat engine)" "$$(cat init)" "$$(cat cmdline)" >$(O)/$@

		$(objects): $(O)/%.o: %.c $(O)/.%.o.cmd
		>@echo '  CC      $*.o'
		>@gcc -c -o $@ $<
		>@echo gcc >$(O)/.$*.o.cmd; touch -r $(O)/.$*.o.cmd $@

		$(O)/.%.o.cmd: ;
	EOF
	printf 'config BTRFS_FS\n\ttristate "Btrfs"\n\tdepends on PAGE_SIZE_LESS_THAN_256KB\n' >"$1/Kconfig"
	printf 'CONFIG_%s\n' BTRFS_FS REISERFS_FS >"$1/unmet"
	# contest gives a kernel that it has built no modules, and the package's virtio_blk is one.
	printf '#!/bin/sh\n%s %s\nexec "$CONTEST_BOOT_FILES/init"\n' "$(command -v insmod)" \
		"$(echo /usr/lib/uml/modules/*/kernel/drivers/block/virtio_blk.ko*)" >"$WORK/init"
	chmod +x "$WORK/init"
	command -v linux.uml >"$1/engine"
	echo "$WORK/init" >"$1/init"
	echo planted=0 >"$1/cmdline"
	echo 'int first;' >"$1/first.c"
	echo 'int second;' >"$1/second.c"
	printf '%s\n' '*.o' .config >"$1/.gitignore"
	commit_all "$1" "Start a tree"
}
