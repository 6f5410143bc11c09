#include "lib/util/base.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *must(void *allocated)
{
	if (!allocated) {
		fputs("contest: out of memory\n", stderr);
		abort();
	}
	return allocated;
}

void *xcalloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return must(strdup(text));
}

char *xvprintf(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xprintf(const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	text = xvprintf(format, args);
	va_end(args);
	return text;
}

void *array_grow(void *array, size_t count, size_t size)
{
	/* The capacity is the count rounded up to a power of two, so it need not be stored. */
	if ((count & (count - 1)) == 0)
		array = must(reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

void free_at(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}

void close_at(int *fd)
{
	const int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}
