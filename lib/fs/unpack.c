#include "lib/fs/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/fs/builder.h"
#include "lib/util/text.h"

/* A directory that entries are still being made in, so that its time cannot be set yet. */
struct unfinished {
	struct unfinished *parent;
	struct timespec time;
	char path[];
};

struct reader {
	struct unfinished *innermost;
	struct archive *archive;
	struct stream in;
	char *buffer;
	const char *kind; /* "tar archive" */
	struct error read_error; /* without a text until a read fails */
};

#define AUTO_READER __attribute__((cleanup(reader_close)))
#define NO_READER ((struct reader){ .in = NO_STREAM })

static void drop_innermost(struct reader *reader)
{
	struct unfinished *directory = reader->innermost;

	reader->innermost = directory->parent;
	free(directory);
}

static void reader_close(struct reader *reader)
{
	while (reader->innermost)
		drop_innermost(reader);
	archive_read_free(reader->archive);
	stream_drop(&reader->in);
	free(reader->buffer);
}

static la_ssize_t read_block(struct archive *archive, void *arg, const void **data)
{
	struct reader *reader = arg;

	(void)archive;
	*data = reader->buffer;
	return stream_read(&reader->in, reader->buffer, STREAM_BUFFER_BYTES, &reader->read_error);
}

static la_int64_t seek_block(struct archive *archive, void *arg, la_int64_t offset, int whence)
{
	const struct reader *reader = arg;
	const off_t position = lseek(reader->in.fd, offset, whence);

	(void)archive;
	return position < 0 ? ARCHIVE_FATAL : position;
}

/* Only the directory at a zip archive's end tells links from files. */
static int support_zip(struct archive *archive)
{
	return archive_read_set_seek_callback(archive, seek_block) ||
	       archive_read_support_format_zip_seekable(archive);
}

static int support_any_bytes(struct archive *archive)
{
	return archive_read_support_format_raw(archive) ||
	       archive_read_support_format_empty(archive);
}

static int reader_failed(const struct reader *reader, struct error *err)
{
	const char *why = archive_error_string(reader->archive);

	if (*reader->read_error.text)
		return fail(err, "%s", reader->read_error.text);
	return fail(err, "%s is damaged or not a %s: %s", reader->in.name, reader->kind,
		    why ? why : "it ends too early");
}

static int reader_open(struct reader *reader, const char *path, int (*format)(struct archive *),
		       const struct io_style *style, struct error *err)
{
	if (stream_open(&reader->in, path, style, err))
		return -1;
	reader->kind = format == support_zip	   ? "zip archive" :
		       format == support_any_bytes ? "compressed file" :
						     "tar archive";
	reader->buffer = stream_buffer_new();
	reader->archive = must(archive_read_new());
	archive_read_support_filter_all(reader->archive);
	if (format(reader->archive) ||
	    archive_read_open(reader->archive, reader, NULL, read_block, NULL))
		return reader_failed(reader, err);
	return 0;
}

/* Returns 1 with the next header, or 0 at the end. */
static int reader_next(struct reader *reader, struct archive_entry **header, struct error *err)
{
	const int status = archive_read_next_header(reader->archive, header);

	if (status == ARCHIVE_EOF)
		return 0;
	if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || !archive_entry_pathname(*header))
		return reader_failed(reader, err);
	return 1;
}

static int copy_data(struct reader *reader, struct stream *out, struct error *err)
{
	const void *data;
	size_t size;
	la_int64_t offset;
	int status;

	while (!(status = archive_read_data_block(reader->archive, &data, &size, &offset))) {
		if (offset != out->position && lseek(out->fd, offset, SEEK_SET) < 0)
			return fail_errno(err, "cannot write %s", out->name);
		out->position = offset;
		if (stream_write(out, data, size, err))
			return -1;
		load_progress_advance(out->style.progress, size);
	}
	return status == ARCHIVE_EOF ? 0 : reader_failed(reader, err);
}

static struct timespec time_of(struct archive_entry *header)
{
	return (struct timespec){ archive_entry_mtime(header), archive_entry_mtime_nsec(header) };
}

static int extract_file(struct reader *reader, struct builder *builder,
			struct archive_entry *header, struct error *err)
{
	const char *path = archive_entry_pathname(header);
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, time_of(header) };
	const int fd = builder_file(builder, path, archive_entry_mode(header), err);
	AUTO_STREAM struct stream out = stream_adopt(fd, path, true, &reader->in.style);

	if (fd < 0 || copy_data(reader, &out, err))
		return -1;
	/* A sparse file may end in a hole. */
	if (out.position < archive_entry_size(header) && ftruncate(fd, archive_entry_size(header)))
		return fail_errno(err, "cannot write %s", path);
	if (futimens(fd, times))
		return fail_errno(err, "cannot set the time of %s", path);
	return stream_close(&out, err);
}

static int extract_directory(struct reader *reader, struct builder *builder,
			     struct archive_entry *header, struct error *err)
{
	const char *path = archive_entry_pathname(header);
	const size_t length = strlen(path);
	struct unfinished *directory = xcalloc(1, sizeof(*directory) + length + sizeof("/"));

	memcpy(directory->path, path, length + 1);
	if (length && path[length - 1] != '/')
		directory->path[length] = '/';
	directory->time = time_of(header);
	directory->parent = reader->innermost;
	reader->innermost = directory;
	return builder_directory(builder, path, err);
}

/* As tar does, sets the times of the directories that the next entry, if any, is not in. */
static int finish_directories(struct reader *reader, struct builder *builder, const char *next,
			      struct error *err)
{
	while (reader->innermost && !(next && text_starts(next, reader->innermost->path))) {
		if (builder_date_directory(builder, reader->innermost->path,
					   reader->innermost->time, err))
			return -1;
		drop_innermost(reader);
	}
	return 0;
}

static bool is_extracted(struct archive_entry *header)
{
	return archive_entry_hardlink(header) || tree_holds(archive_entry_mode(header));
}

static int extract_entry(struct reader *reader, struct builder *builder,
			 struct archive_entry *header, struct error *err)
{
	const char *path = archive_entry_pathname(header);
	const char *link = archive_entry_symlink(header);

	if (!is_extracted(header))
		return 0;
	if (finish_directories(reader, builder, path, err))
		return -1;
	load_progress_advance(reader->in.style.progress, ENTRY_UNITS);
	if (archive_entry_hardlink(header))
		return builder_hardlink(builder, path, archive_entry_hardlink(header), err);
	if (S_ISDIR(archive_entry_mode(header)))
		return extract_directory(reader, builder, header, err);
	if (!S_ISLNK(archive_entry_mode(header)))
		return extract_file(reader, builder, header, err);
	if (builder_symlink(builder, path, link ? link : "", err))
		return -1;
	return builder_date_symlink(builder, path, time_of(header), err);
}

/* A hard link has no data of its own. */
static bool is_omitted(struct archive_entry *header, tree_filter *omits)
{
	const char *first_name = archive_entry_hardlink(header);

	return omits && omits(first_name ? first_name : archive_entry_pathname(header));
}

static int unpack(const char *archive_path, const char *root, int (*format)(struct archive *),
		  const struct io_style *style, tree_filter *omits, struct error *err)
{
	AUTO_READER struct reader reader = NO_READER;
	AUTO_BUILDER struct builder builder = NO_BUILDER;
	struct archive_entry *header;
	int more;

	if (reader_open(&reader, archive_path, format, style, err) ||
	    builder_open(&builder, root, err))
		return -1;
	while ((more = reader_next(&reader, &header, err)) > 0)
		if (!is_omitted(header, omits) && extract_entry(&reader, &builder, header, err))
			return fail_within(err, "extracting %s", archive_path);
	if (more < 0 || finish_directories(&reader, &builder, NULL, err))
		return -1;
	return stream_end_pass(&reader.in, err);
}

int unpack_tree(const char *archive_path, const char *root, const struct io_style *style,
		struct error *err)
{
	return unpack(archive_path, root, archive_read_support_format_tar, style, NULL, err);
}

int unpack_part(const char *archive_path, const char *root, tree_filter *omits, struct error *err)
{
	return unpack(archive_path, root, archive_read_support_format_tar, &plain_io, omits, err);
}

int unpack_zip(const char *archive_path, const char *root, struct error *err)
{
	return unpack(archive_path, root, support_zip, &plain_io, NULL, err);
}

static int summarise_entry(struct archive_entry *header, struct tarball_summary *summary,
			   struct error *err)
{
	const char *path = archive_entry_pathname(header);
	const bool regular = S_ISREG(archive_entry_mode(header));
	AUTO_STRV struct strv names = { 0 };

	strv_split(&names, text_starts(path, "./") ? path + 2 : path, "/");
	if (strv_has(&names, ".."))
		return fail(err, "the path %s leads out of its tree", path);
	if (is_extracted(header))
		tree_size_add(&summary->tree_size,
			      regular ? (uint64_t)archive_entry_size(header) : 0);
	if (regular && (names.count == 1 || names.count == 2))
		strv_add(&summary->shallow, names.items[names.count - 1]);
	return 0;
}

int unpack_summarise(const char *archive_path, struct tarball_summary *summary, struct error *err)
{
	AUTO_READER struct reader reader = NO_READER;
	struct archive_entry *header;
	int more;

	if (reader_open(&reader, archive_path, archive_read_support_format_tar, &plain_io, err))
		return -1;
	summary->compressed = archive_filter_code(reader.archive, 0) != ARCHIVE_FILTER_NONE;
	while ((more = reader_next(&reader, &header, err)) > 0)
		if (summarise_entry(header, summary, err))
			return fail_within(err, "%s", archive_path);
	return more;
}

int unpack_decompress(const char *archive_path, const char *plain_path, struct error *err)
{
	AUTO_READER struct reader reader = NO_READER;
	AUTO_STREAM struct stream out = NO_STREAM;
	struct archive_entry *header;

	if (reader_open(&reader, archive_path, archive_read_support_format_raw, &plain_io, err))
		return -1;
	if (reader_next(&reader, &header, err) <= 0)
		return reader_failed(&reader, err);
	if (stream_create(&out, plain_path, &plain_io, err) || copy_data(&reader, &out, err))
		return -1;
	return stream_close(&out, err);
}

int unpack_read_lines(const char *path, struct text_lines *lines, struct error *err)
{
	AUTO_READER struct reader reader = NO_READER;
	/* Pages that are never written take no memory. */
	AUTO_FREE char *bytes = xcalloc(MOST_TEXT_BYTES + 1, 1);
	struct archive_entry *header;
	la_ssize_t got;
	int more;

	if (reader_open(&reader, path, support_any_bytes, &plain_io, err) ||
	    (more = reader_next(&reader, &header, err)) < 0)
		return -1;
	got = more ? archive_read_data(reader.archive, bytes, MOST_TEXT_BYTES + 1) : 0;
	if (got < 0)
		return reader_failed(&reader, err);
	if ((uint64_t)got > MOST_TEXT_BYTES)
		return fail(err, "%s holds more than %s", path, size_exact(MOST_TEXT_BYTES).text);
	return textfile_read_memory(bytes, (size_t)got, path, lines, err);
}
