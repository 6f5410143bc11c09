#include "lib/fs/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <string.h>

#include "lib/fs/tree.h"

/*
 * The archive is gathered into blocks here and not by libarchive, so that a file can be read
 * straight to its place in the block. Only data for deflating goes through a buffer of its own.
 */
struct packer {
	struct archive *archive;
	struct archive_entry *header;
	struct stream *out;
	char *block;
	size_t filled; /* always less than a whole block */
	char *to_deflate; /* NULL for tar */
	struct error write_error; /* without a text until a write fails */
};

static int write_block(struct packer *packer, struct error *err)
{
	const size_t size = packer->filled;

	packer->filled = 0;
	return stream_write(packer->out, packer->block, size, err);
}

/* Takes what fits the block; libarchive comes again with the rest. */
static la_ssize_t gather(struct archive *archive, void *arg, const void *data, size_t size)
{
	struct packer *packer = arg;
	char *into = packer->block + packer->filled;

	(void)archive;
	if (*packer->write_error.text)
		return -1;
	size = min_u64(size, STREAM_BUFFER_BYTES - packer->filled);
	if (data != into)
		memmove(into, data, size);
	packer->filled += size;
	if (packer->filled == STREAM_BUFFER_BYTES && write_block(packer, &packer->write_error))
		return -1;
	return (la_ssize_t)size;
}

static int archive_failed(const struct packer *packer, struct error *err)
{
	if (*packer->write_error.text)
		return fail(err, "%s", packer->write_error.text);
	return fail(err, "cannot write %s: %s", packer->out->name,
		    archive_error_string(packer->archive));
}

/* `link` is NULL for all but symbolic links. */
static int pack_header(struct packer *packer, const char *path, const struct stat *st,
		       const char *link, struct error *err)
{
	struct archive_entry *header = packer->header;

	archive_entry_copy_pathname(header, path);
	archive_entry_copy_symlink(header, link);
	archive_entry_set_mode(header, st->st_mode);
	archive_entry_set_size(header, S_ISREG(st->st_mode) ? st->st_size : 0);
	archive_entry_set_mtime(header, st->st_mtim.tv_sec, 0);
	if (archive_write_header(packer->archive, header) < ARCHIVE_WARN)
		return archive_failed(packer, err);
	load_progress_advance(packer->out->style.progress, ENTRY_UNITS);
	return 0;
}

static int pack_contents(struct packer *packer, struct stream *in, off_t size, struct error *err)
{
	while (in->position < size) {
		char *into =
			packer->to_deflate ? packer->to_deflate : packer->block + packer->filled;
		const size_t room = STREAM_BUFFER_BYTES - (packer->to_deflate ? 0 : packer->filled);
		const ssize_t got =
			stream_read(in, into, min_u64(room, (uint64_t)(size - in->position)), err);

		if (got <= 0)
			return got ? -1 : fail(err, "%s shrank while it was read", in->name);
		if (archive_write_data(packer->archive, into, (size_t)got) < 0)
			return archive_failed(packer, err);
		load_progress_advance(in->style.progress, (uint64_t)got);
	}
	return 0;
}

/* The details come from the open file, so its name is looked up only once. */
static int pack_file(struct packer *packer, const struct walk_entry *entry, struct error *err)
{
	const int fd = openat(entry->dir_fd, entry->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_STREAM struct stream in = stream_adopt(fd, entry->path, false, &packer->out->style);
	struct stat st;

	if (fd < 0 || fstat(fd, &st))
		return fail_errno(err, "cannot read %s", entry->path);
	if (!S_ISREG(st.st_mode))
		return fail(err, "%s was replaced while it was read", entry->path);
	if (pack_header(packer, entry->path, &st, NULL, err) ||
	    pack_contents(packer, &in, st.st_size, err))
		return -1;
	return stream_close(&in, err);
}

static int pack_link(struct packer *packer, const struct walk_entry *entry, struct error *err)
{
	AUTO_FREE char *link = tree_read_link(entry, err);
	struct stat st;

	if (!link)
		return -1;
	if (fstatat(entry->dir_fd, entry->name, &st, AT_SYMLINK_NOFOLLOW))
		return fail_errno(err, "cannot read the link %s", entry->path);
	return pack_header(packer, entry->path, &st, link, err);
}

static int pack_entry(const struct walk_entry *entry, void *arg, struct error *err)
{
	if (S_ISREG(entry->st.st_mode))
		return pack_file(arg, entry, err);
	if (S_ISLNK(entry->st.st_mode))
		return pack_link(arg, entry, err);
	return S_ISDIR(entry->st.st_mode) ? pack_header(arg, entry->path, &entry->st, NULL, err) :
					    0;
}

static int write_archive(struct packer *packer, const char *root, uint32_t order, struct error *err)
{
	const struct walk walk = {
		.flags = WALK_SOURCE | WALK_TYPES_ONLY | order,
		.enter = pack_entry,
		.arg = packer,
	};

	if ((packer->to_deflate ? archive_write_set_format_zip :
				  archive_write_set_format_gnutar)(packer->archive) ||
	    archive_write_set_bytes_per_block(packer->archive, 0) ||
	    archive_write_open(packer->archive, packer, NULL, gather, NULL))
		return archive_failed(packer, err);
	if (walk_tree(root, &walk, err))
		return -1;
	if (archive_write_close(packer->archive))
		return archive_failed(packer, err);
	return write_block(packer, err);
}

static int pack(const char *root, const char *archive_path, bool zip, uint32_t order,
		const struct io_style *style, struct error *err)
{
	AUTO_STREAM struct stream out = NO_STREAM;
	AUTO_FREE char *block = stream_buffer_new();
	AUTO_FREE char *to_deflate = zip ? stream_buffer_new() : NULL;
	struct packer packer = { .out = &out, .block = block, .to_deflate = to_deflate };
	int result;

	if (stream_create(&out, archive_path, style, err))
		return -1;
	packer.archive = must(archive_write_new());
	packer.header = must(archive_entry_new());
	result = write_archive(&packer, root, order, err);
	archive_entry_free(packer.header);
	archive_write_free(packer.archive);
	return result ? -1 : stream_end_pass(&out, err);
}

int pack_tree(const char *root, const char *archive_path, const struct io_style *style,
	      struct error *err)
{
	return pack(root, archive_path, false, 0, style, err);
}

int pack_tree_sorted(const char *root, const char *archive_path, struct error *err)
{
	return pack(root, archive_path, false, WALK_SORTED, &plain_io, err);
}

int pack_zip(const char *root, const char *archive_path, struct error *err)
{
	return pack(root, archive_path, true, 0, &plain_io, err);
}
