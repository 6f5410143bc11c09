#include "lib/util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/util/text.h"

void error_set(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	err->option = err->value = NULL;
}

void error_set_errno(struct error *err, const char *format, ...)
{
	const int cause = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	err->option = err->value = NULL;
	error_append(err, ": %s", strerror(cause));
	errno = cause;
}

void error_prefix(struct error *err, const char *format, ...)
{
	const struct error inner = *err;
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	error_append(err, ": %s", inner.text);
}

void error_append(struct error *err, const char *format, ...)
{
	const size_t used = strlen(err->text);
	va_list args;

	va_start(args, format);
	vsnprintf(err->text + used, sizeof(err->text) - used, format, args);
	va_end(args);
}

void error_about(struct error *err, const char *option, const char *value)
{
	if (err->option)
		return;
	err->option = option;
	err->value = text_intern(value);
}

void error_in_option(struct error *err, const char *option, const char *value)
{
	error_prefix(err, "--%s%s%s", option, value ? " " : "", value ? value : "");
	error_about(err, option, value);
}

void error_print(const struct error *err)
{
	notice("%s", err->text);
}

void notice(const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvprintf(format, args);
	va_end(args);
	fprintf(stderr, "contest: %s\n", text);
}
