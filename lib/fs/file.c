#include "lib/fs/file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/util/text.h"

static const char *prefix = "";

char *fd_read_all(int fd)
{
	size_t capacity = 4096;
	size_t used = 0;
	char *text = xcalloc(capacity, 1);

	for (;;) {
		const ssize_t got = read(fd, text + used, capacity - used - 1);

		if (got < 0) {
			free(text);
			return NULL;
		}
		if (got == 0)
			break;
		used += (size_t)got;
		if (used + 1 == capacity) {
			capacity *= 2;
			text = must(realloc(text, capacity));
		}
	}
	text[used] = '\0';
	return text;
}

ssize_t fd_read_full(int fd, void *data, size_t size)
{
	size_t used = 0;

	while (used < size) {
		const ssize_t got = read(fd, (char *)data + used, size - used);

		if (got < 0)
			return -1;
		if (got == 0)
			break;
		used += (size_t)got;
	}
	return (ssize_t)used;
}

int fd_write_all(int fd, const void *data, size_t size)
{
	for (const char *rest = data; size > 0;) {
		const ssize_t written = write(fd, rest, size);

		if (written < 0)
			return -1;
		rest += written;
		size -= (size_t)written;
	}
	return 0;
}

void fd_close_others(const int *keep, size_t count)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names("/proc/self/fd", &names);
	for (size_t i = 0; i < names.count; i++) {
		const int fd = (int)strtol(names.items[i], NULL, 10);
		bool kept = fd <= STDERR_FILENO;

		for (size_t k = 0; k < count; k++)
			kept = kept || keep[k] == fd;
		if (!kept)
			close(fd);
	}
}

void fd_detach(const int *keep, size_t count)
{
	const int nothing = open("/dev/null", O_RDWR);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	close(nothing);
	fd_close_others(keep, count);
}

void sys_set_prefix(const char *directory)
{
	prefix = directory;
}

static const char *prefix_for(const char *path)
{
	return path_is_within(path, "/proc") || path_is_within(path, "/sys") ? prefix : "";
}

PRINTF_LIKE(2, 0) static void format_path(char path[PATH_MAX], const char *format, va_list args)
{
	AUTO_FREE char *plain = xvprintf(format, args);

	snprintf(path, PATH_MAX, "%s%s", prefix_for(plain), plain);
}

/* Fills `path` from the arguments of the function that this stands in. */
#define FORMAT_PATH(path, format)                \
	do {                                     \
		va_list args;                    \
		va_start(args, format);          \
		format_path(path, format, args); \
		va_end(args);                    \
	} while (0)

char *sys_path(const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	return text_starts(path, prefix) ? xstrdup(path) : xprintf("%s%s", prefix, path);
}

void sys_find(struct strv *paths, const char *format, ...)
{
	AUTO_FREE char *pattern = NULL;
	char path[PATH_MAX];
	glob_t found;

	FORMAT_PATH(path, format);
	pattern = sys_path("%s", path);
	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *resolved = realpath(found.gl_pathv[i], NULL);

		if (resolved)
			strv_take(paths, resolved);
	}
	globfree(&found);
}

static char *read_text(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *text = fd < 0 ? NULL : fd_read_all(fd);

	return text ? text_trim(text) : NULL;
}

char *file_text(const char *path_format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, path_format);
	return read_text(path);
}

static int64_t leading_number(const char *text)
{
	return text && isdigit((unsigned char)*text) ? strtoll(text, NULL, 10) : UNKNOWN;
}

int64_t file_number(const char *path_format, ...)
{
	AUTO_FREE char *text = NULL;
	char path[PATH_MAX];

	FORMAT_PATH(path, path_format);
	text = read_text(path);
	return leading_number(text);
}

int64_t keyed_number(const char *text, const char *key)
{
	const size_t length = strlen(key);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (text_starts(line, key) && strspn(line + length, ": \t") > 0)
			return leading_number(line + length + strspn(line + length, ": \t"));
	}
	return UNKNOWN;
}

void numbers_in_line(const char *text, int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		text += strspn(text, " ");
		numbers[i] = leading_number(text);
		text += strcspn(text, " \n");
	}
}

bool file_exists(const char *path_format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, path_format);
	return access(path, F_OK) == 0;
}

bool file_is_regular(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISREG(st.st_mode);
}

int file_create(const char *path, const char *text, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)))
		return fail_errno(err, "cannot create %s", path);
	return 0;
}

int file_poke(const char *path, const char *text, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)))
		return fail_errno(err, "cannot write to %s", path);
	return 0;
}

int file_poke_in(const char *directory, const char *file, struct error *err, const char *format,
		 ...)
{
	AUTO_FREE char *path = xprintf("%s/%s", directory, file);
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvprintf(format, args);
	va_end(args);
	return file_poke(path, text, err);
}

void directory_names(const char *path, struct strv *names)
{
	AUTO_FREE char *whole = xprintf("%s%s", prefix_for(path), path);
	struct dirent **entries = NULL;
	const int count = scandir(whole, &entries, NULL, versionsort);

	for (int i = 0; i < count; i++) {
		if (!text_is(entries[i]->d_name, ".") && !text_is(entries[i]->d_name, ".."))
			strv_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

int directory_make(const char *path, struct error *err)
{
	return mkdir(path, 0755) ? fail_errno(err, "cannot make the directory %s", path) : 0;
}

bool path_is_within(const char *path, const char *directory)
{
	const size_t length = text_is(directory, "/") ? 0 : strlen(directory);

	return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/');
}

char *path_parent(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);

	return xstrdup(dirname(copy));
}

/* Shells leave the tilde alone in --set kernel.source=~/linux and in --dir=~/x. */
char *path_with_home(const char *path)
{
	const size_t length = strcspn(path, "/");
	AUTO_FREE char *first = must(strndup(path, length));
	const struct passwd *user = *first == '~' ? getpwnam(first + 1) : NULL;
	const char *home = user ? user->pw_dir : text_is(first, "~") ? getenv("HOME") : NULL;

	return xprintf("%s%s", home ? home : first, path + length);
}

char *path_resolve(const char *path, struct error *err)
{
	AUTO_FREE char *whole = path_with_home(path);
	char *resolved = realpath(whole, NULL);

	if (!resolved)
		error_set_errno(err, "cannot use \"%s\"", path);
	return resolved;
}
