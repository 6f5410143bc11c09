#include "harness/guest/initramfs.h"

#include <archive.h>
#include <archive_entry.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/fs/stream.h"
#include "lib/fs/unpack.h"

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

/* The kernel makes no directory that the archive does not list. */
static int add_parents(struct archive *archive, const char *name, struct error *err)
{
	for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *parent = must(strndup(name, (size_t)(slash - name)));

		if (add_header(archive, parent, S_IFDIR | 0755, 0, err))
			return -1;
	}
	return 0;
}

static int add_file(struct archive *archive, const char *name, const char *from, struct error *err)
{
	AUTO_FREE char *buffer = xcalloc(1, STREAM_BUFFER_BYTES);
	AUTO_STREAM struct stream in = NO_STREAM;
	struct stat st;
	ssize_t got;

	if (stream_open(&in, from, &plain_io, err))
		return -1;
	if (fstat(in.fd, &st))
		return fail_errno(err, "cannot read %s", from);
	if (add_parents(archive, name, err) ||
	    add_header(archive, name, S_IFREG | 0755, st.st_size, err))
		return -1;
	while ((got = stream_read(&in, buffer, STREAM_BUFFER_BYTES, err)) > 0)
		if (archive_write_data(archive, buffer, (size_t)got) != got)
			return archive_failed(archive, err);
	return got < 0 ? -1 : 0;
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

static int add_all(struct archive *archive, const char *path, const char *program,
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

int initramfs_write(const char *path, const char *program, const struct strv *modules,
		    struct error *err)
{
	struct archive *archive = must(archive_write_new());
	const int result = add_all(archive, path, program, modules, err);

	archive_write_free(archive);
	return result;
}
