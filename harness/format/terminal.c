#include "harness/format/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/util/text.h"

#define USUAL_WIDTH 80
#define LEAST_WIDTH 20

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

/* By its name, since contest never loads the user's locale. */
static bool locale_is_utf8(void)
{
	static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *locale = variable(names[i]);

		if (*locale)
			return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
	}
	return false;
}

static size_t width_of(int fd)
{
	const long given = strtol(variable("COLUMNS"), NULL, 10);
	struct winsize size;

	if (given > 0 && given <= UINT16_MAX)
		return (size_t)given;
	return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

struct terminal terminal_of(FILE *out)
{
	const bool dumb = !*variable("TERM") || text_is(variable("TERM"), "dumb");

	if (!isatty(fileno(out)))
		return (struct terminal){ .width = SIZE_MAX };
	return (struct terminal){
		.present = true,
		.colour = !dumb && !*variable("NO_COLOR"),
		.utf8 = !dumb && locale_is_utf8(),
		.width = max_u64(width_of(fileno(out)), LEAST_WIDTH),
	};
}
