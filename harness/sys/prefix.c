#include "harness/sys/prefix.h"

#include <glob.h>
#include <stdlib.h>

#include "lib/fs/file.h"

static const char *prefix = "";

void sys_set_prefix(const char *directory)
{
	prefix = directory;
}

PRINTF_LIKE(1, 0) static char *prefixed(const char *format, va_list args)
{
	AUTO_FREE char *path = xvprintf(format, args);

	return xprintf("%s%s", prefix, path);
}

#define FORMAT_PATH(path, format)                \
	do {                                     \
		va_list args;                    \
		va_start(args, format);          \
		(path) = prefixed(format, args); \
		va_end(args);                    \
	} while (0)

char *sys_path(const char *format, ...)
{
	char *path;

	FORMAT_PATH(path, format);
	return path;
}

char *sys_text(const char *format, ...)
{
	AUTO_FREE char *path = NULL;

	FORMAT_PATH(path, format);
	return file_text("%s", path);
}

int64_t sys_number(const char *format, ...)
{
	AUTO_FREE char *path = NULL;

	FORMAT_PATH(path, format);
	return file_number("%s", path);
}

bool sys_exists(const char *format, ...)
{
	AUTO_FREE char *path = NULL;

	FORMAT_PATH(path, format);
	return file_exists("%s", path);
}

void sys_names(struct strv *names, const char *format, ...)
{
	AUTO_FREE char *path = NULL;

	FORMAT_PATH(path, format);
	directory_names(path, names);
}

void sys_find(struct strv *paths, const char *format, ...)
{
	AUTO_FREE char *pattern = NULL;
	glob_t found;

	FORMAT_PATH(pattern, format);
	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *resolved = realpath(found.gl_pathv[i], NULL);

		if (resolved)
			strv_take(paths, resolved);
	}
	globfree(&found);
}
