#include "lib/workload/reported.h"

#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/util/text.h"
#include "lib/util/textfile.h"

#define MOST_FILE_BYTES (64 * KIB)
#define MOST_QUOTED 100
#define LARGEST_FIGURE 1e18
/* Above the descriptors that a shell script redirects, or that its shell moves out of the way. */
#define LOWEST_FD 20
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-"

int reported_open(struct error *err)
{
	AUTO_CLOSE int first = memfd_create("figures", MFD_CLOEXEC);
	const int fd = first < 0 ? -1 : fcntl(first, F_DUPFD_CLOEXEC, LOWEST_FD);

	return fd < 0 ? fail_errno(err, "cannot make a file for $" FIGURES_VARIABLE) : fd;
}

void reported_export(int fd)
{
	/* Not /proc/self, since many programs close the descriptors that they inherit. */
	AUTO_FREE char *path = xprintf("/proc/%d/fd/%d", getpid(), fd);

	fcntl(fd, F_SETFD, 0);
	setenv(FIGURES_VARIABLE, path, 1);
}

static int parse_line(const char *line, struct reported_figure *figure, struct error *err)
{
	const char *equals = strchr(line, '=');
	const char *name = text_before(line, "=");
	const char *number;
	char *end;

	if (!equals)
		return fail(err, "it is not NAME=NUMBER");
	if (!g_ascii_isalpha(*name) || name[strspn(name, NAME_CHARACTERS)] ||
	    strlen(name) > LONGEST_REPORTED_NAME)
		return fail(err,
			    "a name starts with a letter, and has at most %d letters, digits, "
			    "\"_\", \".\" and \"-\"",
			    LONGEST_REPORTED_NAME);
	number = equals + 1 + strspn(equals + 1, " \t\"'");
	*figure = (struct reported_figure){ name, g_ascii_strtod(number, &end) };
	if (end == number || end[strspn(end, "\"'")] || !(fabs(figure->value) <= LARGEST_FIGURE))
		return fail(err,
			    "its value is not a number such as 12.5, from -%g to %g; a unit "
			    "belongs in the name",
			    LARGEST_FIGURE, LARGEST_FIGURE);
	return 0;
}

/* Reports name a figure's interval NAME_lo and NAME_hi, and a figure like a column job_NAME. */
static bool has_column_of(const char *name, const char *other)
{
	static const char *const forms[][2] = { { "", "_lo" }, { "", "_hi" }, { "job_", "" } };

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		AUTO_FREE char *column = xprintf("%s%s%s", forms[i][0], name, forms[i][1]);

		if (text_names(column, other))
			return true;
	}
	return false;
}

static int add_line(const char *line, struct reported_figure **figures, size_t *count,
		    struct error *err)
{
	struct reported_figure figure;

	if (parse_line(line, &figure, err))
		return -1;
	for (size_t i = 0; i < *count; i++) {
		const char *earlier = (*figures)[i].name;

		if (text_names(figure.name, earlier))
			return fail(err, "an earlier line has that name");
		if (has_column_of(figure.name, earlier) || has_column_of(earlier, figure.name))
			return fail(err, "it would share a column with %s; rename one", earlier);
	}
	if (*count == MOST_REPORTED)
		return fail(err, "a command may report at most %d figures", MOST_REPORTED);
	*ARRAY_PUSH(*figures, *count) = figure;
	return 0;
}

int reported_read(int fd, struct reported_figure **figures, size_t *count, struct error *err)
{
	AUTO_FREE char *data = xcalloc(MOST_FILE_BYTES + 1, 1);
	const ssize_t size = pread(fd, data, MOST_FILE_BYTES + 1, 0);
	AUTO_TEXT_LINES struct text_lines lines = { 0 };

	if (size < 0)
		return fail_errno(err, "cannot read $" FIGURES_VARIABLE);
	if ((size_t)size > MOST_FILE_BYTES)
		return fail(err, "$" FIGURES_VARIABLE " is larger than %s",
			    size_exact(MOST_FILE_BYTES).text);
	if (textfile_read_memory(data, (size_t)size, "$" FIGURES_VARIABLE, &lines, err))
		return -1;
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = text_before(lines.items[i].text, "#");
		AUTO_FREE char *shown = text_ascii(line);

		if (!*line || add_line(line, figures, count, err) == 0)
			continue;
		*count = 0;
		return fail_within(err, "line %zu of $" FIGURES_VARIABLE ", \"%.*s\"",
				   lines.items[i].number, MOST_QUOTED, shown);
	}
	return 0;
}
