#include "lib/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include "lib/tree.h"

struct packer {
	struct archive *archive;
	struct archive_entry *header;
	struct stream *out;
	char *buffer;
	bool zip;
	bool write_failed;
	struct error write_error;
};

static la_ssize_t write_block(struct archive *archive, void *arg, const void *data, size_t size)
{
	struct packer *packer = arg;

	(void)archive;
	if (!packer->write_failed && stream_write(packer->out, data, size, &packer->write_error))
		packer->write_failed = true;
	return packer->write_failed ? -1 : (la_ssize_t)size;
}

static int archive_failed(const struct packer *packer, struct error *err)
{
	if (packer->write_failed)
		return fail(err, "%s", packer->write_error.text);
	return fail(err, "cannot write %s: %s", packer->out->name,
		    archive_error_string(packer->archive));
}

static int pack_contents(struct packer *packer, const struct walk_entry *entry, struct error *err)
{
	const int fd = openat(entry->dir_fd, entry->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_STREAM struct stream in = stream_adopt(fd, entry->path, false, &packer->out->style);

	if (fd < 0)
		return fail_errno(err, "cannot read %s", entry->path);
	while (in.position < entry->st.st_size) {
		const ssize_t got = stream_read(&in, packer->buffer, STREAM_BUFFER_BYTES, err);

		if (got <= 0)
			return got ? -1 : fail(err, "%s shrank while it was read", entry->path);
		if (archive_write_data(packer->archive, packer->buffer, (size_t)got) < 0)
			return archive_failed(packer, err);
		meter_advance(in.style.meter, (uint64_t)got);
	}
	return stream_close(&in, err);
}

static int pack_entry(const struct walk_entry *entry, void *arg, struct error *err)
{
	struct packer *packer = arg;
	struct archive_entry *header = archive_entry_clear(packer->header);
	const mode_t mode = entry->st.st_mode;

	if (!tree_holds(mode))
		return 0;
	archive_entry_copy_pathname(header, entry->path);
	archive_entry_set_mode(header, mode);
	archive_entry_set_size(header, S_ISREG(mode) ? entry->st.st_size : 0);
	archive_entry_set_mtime(header, entry->st.st_mtim.tv_sec, 0);
	if (S_ISLNK(mode)) {
		AUTO_FREE char *link = tree_read_link(entry, err);

		if (!link)
			return -1;
		archive_entry_copy_symlink(header, link);
	}
	if (archive_write_header(packer->archive, header) < ARCHIVE_WARN)
		return archive_failed(packer, err);
	meter_advance(packer->out->style.meter, ENTRY_UNITS);
	return S_ISREG(mode) ? pack_contents(packer, entry, err) : 0;
}

static int write_archive(struct packer *packer, const char *root, struct error *err)
{
	const struct walk walk = { .flags = WALK_SOURCE, .enter = pack_entry, .arg = packer };

	if ((packer->zip ? archive_write_set_format_zip :
			   archive_write_set_format_gnutar)(packer->archive) ||
	    archive_write_set_bytes_per_block(packer->archive, (int)STREAM_BUFFER_BYTES) ||
	    archive_write_set_bytes_in_last_block(packer->archive, packer->zip ? 1 : 512) ||
	    archive_write_open(packer->archive, packer, NULL, write_block, NULL))
		return archive_failed(packer, err);
	if (walk_tree(root, &walk, err))
		return -1;
	return archive_write_close(packer->archive) ? archive_failed(packer, err) : 0;
}

static int pack(const char *root, const char *archive_path, bool zip, const struct io_style *style,
		struct error *err)
{
	AUTO_STREAM struct stream out = NO_STREAM;
	AUTO_FREE char *buffer = xcalloc(1, STREAM_BUFFER_BYTES);
	struct packer packer = { .out = &out, .buffer = buffer, .zip = zip };
	int result;

	if (stream_create(&out, archive_path, style, err))
		return -1;
	packer.archive = must(archive_write_new());
	packer.header = must(archive_entry_new());
	result = write_archive(&packer, root, err);
	archive_entry_free(packer.header);
	archive_write_free(packer.archive);
	return result ? -1 : stream_end_pass(&out, err);
}

int pack_tree(const char *root, const char *archive_path, const struct io_style *style,
	      struct error *err)
{
	return pack(root, archive_path, false, style, err);
}

int pack_zip(const char *root, const char *archive_path, struct error *err)
{
	return pack(root, archive_path, true, &plain_io, err);
}
