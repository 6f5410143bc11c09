#include "harness/record/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "harness/record/output.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define DEFAULT_DIRECTORY "results"
#define HEADER_START "{\"record\":\"header\""
#define LONGEST_TAIL (4 * MIB)

int writer_check(const char *path, struct error *err)
{
	struct stat st;

	if (path && !*path)
		return fail(err, "--out is empty");
	if (path && lstat(path, &st) == 0)
		return fail(err,
			    "%s exists, and results are never overwritten; give --out a new "
			    "name, or --resume to finish it",
			    path);
	if (output_check_creatable(path ? path : DEFAULT_DIRECTORY "/new", "the results file", err))
		return fail_adding(err, "; give --out FILE in a directory that can be written");
	return 0;
}

char *writer_newest(void)
{
	char *newest = NULL;
	int64_t newest_ns = INT64_MIN;
	AUTO_STRV struct strv names = { 0 };

	directory_names(DEFAULT_DIRECTORY, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xprintf(DEFAULT_DIRECTORY "/%s", names.items[i]);
		struct stat st;

		if (!text_ends(path, ".jsonl") || stat(path, &st) ||
		    timespec_ns(st.st_mtim) < newest_ns)
			continue;
		newest_ns = timespec_ns(st.st_mtim);
		text_replace(&newest, xstrdup(path));
	}
	return newest;
}

static void create_dated(struct writer *writer)
{
	const time_t now = time(NULL);
	char stamp[32];
	struct tm local;

	strftime(stamp, sizeof(stamp), "%Y-%m-%d-%H%M%S", localtime_r(&now, &local));
	writer->path = xprintf(DEFAULT_DIRECTORY "/%s.jsonl", stamp);
	for (uint32_t n = 2; (writer->fd = output_create(writer->path)) < 0; n++) {
		if (errno != EEXIST)
			break;
		text_replace(&writer->path, xprintf(DEFAULT_DIRECTORY "/%s_%u.jsonl", stamp, n));
	}
}

/* Some network filesystems have no locks, and are then used without. */
static int lock(struct writer *writer, struct error *err)
{
	if (flock(writer->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		return 0;
	writer->worth_keeping = true;
	return fail(err, "another run of contest is writing %s", writer->path);
}

int writer_open(struct writer *writer, const char *path, struct error *err)
{
	AUTO_FREE char *directory = path ? path_parent(path) : xstrdup(DEFAULT_DIRECTORY);

	*writer = (struct writer){ .fd = -1 };
	for (; access(directory, F_OK) && errno == ENOENT;
	     text_replace(&directory, path_parent(directory)))
		strv_add(&writer->made_directories, directory);
	if (path) {
		writer->path = xstrdup(path);
		writer->fd = output_create(path);
	} else {
		create_dated(writer);
	}
	if (writer->fd < 0)
		error_set_errno(err, "cannot create %s", writer->path);
	else if (lock(writer, err) == 0)
		return 0;
	free(writer_close(writer));
	return -1;
}

/* Finds the last whole record. A crash leaves part of one after it, or NULs in its place. */
static int find_end(struct writer *writer, uint64_t size, struct error *err)
{
	const size_t length = min_u64(size, LONGEST_TAIL);
	AUTO_FREE char *text = xcalloc(length + 1, 1);
	const char *tail;
	json_auto_t *record = NULL;

	if (pread(writer->fd, text, length, (off_t)(size - length)) != (ssize_t)length)
		return fail_errno(err, "cannot read %s", writer->path);
	tail = memrchr(text, '\n', length);
	tail = tail ? tail + 1 : text;
	if (strstr(tail, "\r{"))
		return fail(err, "the lines of %s end in returns alone; save it with newlines",
			    writer->path);
	record = json_loads(text_skip_bom(tail), 0, NULL);
	writer->unended = record;
	writer->whole_bytes = size - length + (uint64_t)(tail - text) + (record ? strlen(tail) : 0);
	writer->broken = writer->whole_bytes < size;
	if (!writer->whole_bytes &&
	    (text_starts(HEADER_START, tail) ? !*tail && length : !text_starts(tail, HEADER_START)))
		return fail(err, "%s is not a results file", writer->path);
	return 0;
}

int writer_reopen(struct writer *writer, const char *path, struct error *err)
{
	struct stat st;

	*writer = (struct writer){ .fd = -1, .path = xstrdup(path), .worth_keeping = true };
	if (!file_is_regular(path))
		return fail(err, "%s is not a results file", path);
	writer->fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
	if (writer->fd < 0)
		return fail_errno(err, "cannot write %s", path);
	if (lock(writer, err))
		return -1;
	if (fstat(writer->fd, &st))
		return fail_errno(err, "cannot read %s", path);
	return find_end(writer, (uint64_t)st.st_size, err);
}

/* Writes the results anew if a job's command, such as "git clean", has removed them. */
static int restore_if_removed(struct writer *writer)
{
	AUTO_FREE char *text = NULL;
	struct stat st;
	int fd;

	if (fstat(writer->fd, &st) || st.st_nlink > 0)
		return 0;
	if (lseek(writer->fd, 0, SEEK_SET) || !(text = fd_read_all(writer->fd)))
		return -1;
	fd = output_create(writer->path);
	if (fd < 0 && errno == EEXIST) {
		notice("%s has been replaced, so the samples go to %s.%d.jsonl", writer->path,
		       writer->path, getpid());
		text_replace(&writer->path, xprintf("%s.%d.jsonl", writer->path, getpid()));
		fd = output_create(writer->path);
	}
	if (fd < 0)
		return -1;
	close(writer->fd);
	writer->fd = fd;
	flock(fd, LOCK_EX | LOCK_NB);
	return fd_write_all(fd, text, strlen(text));
}

int writer_append(struct writer *writer, const json_t *record, struct error *err)
{
	AUTO_FREE char *text = must(json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(12)));
	AUTO_FREE char *line = xprintf("%s%s\n", writer->unended ? "\n" : "", text);

	if (restore_if_removed(writer) ||
	    (writer->broken && ftruncate(writer->fd, (off_t)writer->whole_bytes)) ||
	    fd_write_all(writer->fd, line, strlen(line)) || fdatasync(writer->fd))
		return fail_errno(err, "cannot write %s", writer->path);
	writer->broken = writer->unended = false;
	writer->worth_keeping |= !text_is(get_text(record, "record"), "header");
	return 0;
}

static void follow_if_moved(struct writer *writer)
{
	AUTO_FREE char *link = xprintf("/proc/self/fd/%d", writer->fd);
	AUTO_FREE char *named = realpath(writer->path, NULL);
	char *actual = realpath(link, NULL);

	if (actual && !(named && text_is(named, actual)))
		text_replace(&writer->path, actual);
	else
		free(actual);
}

char *writer_close(struct writer *writer)
{
	char *kept = NULL;
	struct stat st;

	if (writer->fd >= 0)
		follow_if_moved(writer);
	if (writer->worth_keeping) {
		restore_if_removed(writer);
		kept = xstrdup(writer->path);
	} else if (writer->fd >= 0 && fstat(writer->fd, &st) == 0 && st.st_nlink) {
		unlink(writer->path);
	}
	for (size_t i = 0; !kept && i < writer->made_directories.count; i++)
		rmdir(writer->made_directories.items[i]);
	close_at(&writer->fd);
	free(writer->path);
	strv_free(&writer->made_directories);
	*writer = (struct writer){ .fd = -1 };
	return kept;
}
