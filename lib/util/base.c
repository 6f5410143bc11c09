#include "lib/util/base.h"

#include <errno.h>
#include <glib.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int out_of_memory_status = EXIT_FAILURE;

_Noreturn void out_of_memory(void)
{
	static const char message[] = "contest: out of memory\n";

	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(out_of_memory_status);
}

void *must(void *allocated)
{
	if (!allocated)
		out_of_memory();
	return allocated;
}

/* Without memory, Jansson would report a damaged record, or leave a value out. */
static void *xmalloc(size_t size)
{
	return must(malloc(size));
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message, void *arg)
{
	if (strstr(message, "failed to allocate"))
		out_of_memory();
	g_log_default_handler(domain, level, message, arg);
}

/* GSL aborts when malloc() fails, and so does GLib if it has no room for its message. */
static void on_abort(int number)
{
	if (errno == ENOMEM) /* NOLINT(*-signal-handler,cert-sig30-c): POSIX lets it read errno */
		out_of_memory();
	signal(number, SIG_DFL);
	raise(number);
}

void exit_when_out_of_memory(int status)
{
	out_of_memory_status = status;
	json_set_alloc_funcs(xmalloc, free);
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
	signal(SIGABRT, on_abort);
}

void *xcalloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

void *xshared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return must(memory == MAP_FAILED ? NULL : memory);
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
