#include "harness/guest/boot_files.h"

#include <archive.h>
#include <archive_entry.h>
#include <glib.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/fs/builder.h"
#include "lib/fs/file.h"
#include "lib/fs/unpack.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

/* What it takes to mount the host's root. The rest is loaded from there when it is needed. */
#define ROOT_MODULES "virtio_pci 9pnet_virtio 9p"

static void list_built_modules(const char *tree, struct strv *names)
{
	AUTO_FREE char *order = file_text("%s/modules.order", tree);

	strv_split(names, order ? order : "", "\n");
	/* Since Linux 6.2 the list names the objects. */
	for (size_t i = 0; i < names->count; i++)
		if (text_ends(names->items[i], ".o"))
			text_replace(&names->items[i],
				     xprintf("%.*sko", (int)strlen(names->items[i]) - 1,
					     names->items[i]));
}

/* depmod's indexes are left out, since it would write through a link to one, or beside it. */
static void list_installed_modules(const char *directory, struct strv *names)
{
	AUTO_STRV struct strv all = { 0 };

	directory_names(directory, &all);
	for (size_t i = 0; i < all.count; i++)
		if (!text_starts(all.items[i], "modules."))
			strv_add(names, all.items[i]);
}

static int index_modules(const char *boot_files, const struct guest_kernel *kernel,
			 struct error *err)
{
	AUTO_FREE char *usr = xprintf("%s/usr", boot_files);
	AUTO_FREE char *lib = xprintf("%s/lib", boot_files);
	AUTO_FREE char *parent = xprintf("%s/modules", lib);
	AUTO_FREE char *directory = xprintf("%s/%s", parent, kernel->release);
	AUTO_BUILDER struct builder builder = NO_BUILDER;
	AUTO_INVOCATION struct invocation call = { 0 };
	AUTO_STRV struct strv names = { 0 };

	if (directory_make(lib, err) || directory_make(parent, err))
		return -1;
	/* Some builds of kmod look in /usr/lib/modules. */
	if (symlink(".", usr))
		return fail_errno(err, "cannot make %s", usr);
	if (!kernel->modules_in_build_tree && file_exists("%s/modules.dep.bin", kernel->modules))
		return symlink(kernel->modules, directory) ?
			       fail_errno(err, "cannot make %s", directory) :
			       0;
	if (builder_open(&builder, directory, err))
		return -1;
	strv_split(&names, "modules.order modules.builtin modules.builtin.modinfo", " ");
	(kernel->modules_in_build_tree ? list_built_modules :
					 list_installed_modules)(kernel->modules, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *from = xprintf("%s/%s", kernel->modules, names.items[i]);

		if (file_exists("%s", from) && builder_symlink(&builder, names.items[i], from, err))
			return -1;
	}
	strv_split(&call.args, "depmod -C /dev/null -b", " ");
	strv_add(&call.args, boot_files);
	strv_add(&call.args, kernel->release);
	return program_run(&call, err);
}

/* The host's modprobe configuration is for another kernel, so it is left out. */
static int write_modprobe(const char *boot_files, const struct guest_kernel *kernel,
			  struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/" BOOT_FILE_MODPROBE, boot_files);
	AUTO_FREE char *program = program_find("modprobe");
	AUTO_FREE char *line = NULL;
	AUTO_STRV struct strv words = { 0 };

	if (!program)
		return program_require("modprobe", "kmod", err);
	strv_add(&words, program);
	strv_addf(&words, "--dirname=%s", boot_files);
	strv_addf(&words, "--set-version=%s", kernel->release);
	line = strv_join_words(&words);
	if (file_create(path, intern_printf("#!/bin/sh\nexec %s -C /dev/null \"$@\"\n", line), err))
		return -1;
	return chmod(path, 0755) ? fail_errno(err, "cannot write %s", path) : 0;
}

/* A module that is missing may be built in; if it is not, the boot will say so. */
static void list_root_modules(const char *boot_files, struct strv *files)
{
	AUTO_FREE char *script = xprintf("%s/" BOOT_FILE_MODPROBE, boot_files);
	AUTO_STRV struct strv wanted = { 0 };

	strv_split(&wanted, ROOT_MODULES, " ");
	for (size_t i = 0; i < wanted.count; i++) {
		AUTO_FREE char *answer =
			program_output("sh", script, "--show-depends", wanted.items[i], NULL);
		AUTO_STRV struct strv lines = { 0 };

		strv_split(&lines, answer ? answer : "", "\n");
		for (size_t k = 0; k < lines.count; k++)
			if (text_starts(lines.items[k], "insmod "))
				strv_add_once(files, text_trim(lines.items[k] + strlen("insmod ")));
	}
}

static int archive_failed(struct archive *archive, struct error *err)
{
	return fail(err, "cannot write the initramfs: %s", archive_error_string(archive));
}

static int add_header(struct archive *archive, const char *name, mode_t mode, int64_t size,
		      struct error *err)
{
	struct archive_entry *entry = must(archive_entry_new());
	int status;

	archive_entry_copy_pathname(entry, name + 1);
	archive_entry_set_mode(entry, mode);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, size);
	status = archive_write_header(archive, entry);
	archive_entry_free(entry);
	return status < ARCHIVE_WARN ? archive_failed(archive, err) : 0;
}

static int add_file(struct archive *archive, const char *name, const char *from, struct error *err)
{
	g_autoptr(GError) problem = NULL;
	g_autoptr(GMappedFile) file = g_mapped_file_new(from, FALSE, &problem);
	const size_t size = file ? g_mapped_file_get_length(file) : 0;

	if (!file)
		return fail(err, "%s", problem->message);
	/* The kernel makes no directory that the archive does not list. */
	for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
		if (add_header(archive, text_intern_taken(g_strndup(name, (size_t)(slash - name))),
			       S_IFDIR | 0755, 0, err))
			return -1;
	if (add_header(archive, name, S_IFREG | 0755, (int64_t)size, err))
		return -1;
	if (archive_write_data(archive, g_mapped_file_get_contents(file), size) != (ssize_t)size)
		return archive_failed(archive, err);
	return 0;
}

struct libraries {
	struct archive *archive;
	struct error *err;
};

static int add_library(struct dl_phdr_info *library, size_t size, void *arg)
{
	const struct libraries *into = arg;
	const char *path = library->dlpi_name;
	AUTO_FREE char *name = NULL;

	(void)size;
	/* The program itself and the vDSO have no path. */
	if (*path != '/')
		return 0;
	/* The loader must be where the program says; it is told where the others are. */
	name = library->dlpi_addr == getauxval(AT_BASE) ?
		       xstrdup(path) :
		       xprintf(INITRAMFS_LIBRARIES "/%s", basename(path));
	return add_file(into->archive, name, path, into->err);
}

/* Compressed modules are stored plain, since not every kernel can unpack them. */
static int write_initramfs(struct archive *archive, const char *path, const char *program,
			   const struct strv *modules, struct error *err)
{
	AUTO_FREE char *plain = xprintf("%s.module", path);
	struct libraries libraries = { archive, err };

	if (archive_write_set_format_cpio_newc(archive) ||
	    archive_write_open_filename(archive, path))
		return archive_failed(archive, err);
	if (add_file(archive, "/init", program, err) || dl_iterate_phdr(add_library, &libraries))
		return -1;
	for (size_t i = 0; i < modules->count; i++) {
		AUTO_FREE char *name = xprintf(INITRAMFS_MODULES "/%zu", i);

		if (unpack_decompress(modules->items[i], plain, err) ||
		    add_file(archive, name, plain, err))
			return -1;
	}
	return archive_write_close(archive) ? archive_failed(archive, err) : 0;
}

int boot_files_make(const char *boot_files, const struct guest_kernel *kernel, struct error *err)
{
	AUTO_FREE char *self = path_resolve("/proc/self/exe", err);
	AUTO_FREE char *init = xprintf("%s/" BOOT_FILE_INIT, boot_files);
	AUTO_FREE char *initramfs = xprintf("%s/" BOOT_FILE_INITRAMFS, boot_files);
	AUTO_STRV struct strv modules = { 0 };
	struct archive *archive;
	int result;

	if (!self)
		return -1;
	/* The kernel's command line cannot carry any path, but this directory's is plain. */
	if (symlink(self, init))
		return fail_errno(err, "cannot make %s", init);
	if (kernel->modules &&
	    (index_modules(boot_files, kernel, err) || write_modprobe(boot_files, kernel, err)))
		return -1;
	if (!kernel->engine->has_initramfs)
		return 0;
	if (kernel->modules)
		list_root_modules(boot_files, &modules);
	archive = must(archive_write_new());
	result = write_initramfs(archive, initramfs, self, &modules, err);
	archive_write_free(archive);
	return result;
}
