/* For a terminal, with bars beside the tables. Output to anything else ignores the environment. */
#include "lib/util/text.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "harness/format/formats.h"
#include "harness/format/layout.h"

#define USUAL_WIDTH 80
#define LEAST_WIDTH 20
#define GAP 2
#define SHORTEST_BARS 6
#define GOOD_BARS 12
#define LONGEST_BARS 40
#define EIGHTHS 8
#define BASE_COLOUR "\033[36m"
#define EXCESS_COLOUR "\033[33m"
#define PLAIN "\033[0m"

struct terminal {
	bool colour;
	bool utf8;
	size_t width; /* SIZE_MAX if it is none */
	/* All bars start in one column and have one length, so that they compare. */
	size_t bars_start;
	size_t bars_width; /* 0 for none */
};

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

static struct terminal terminal_of(FILE *out)
{
	const bool dumb = !*variable("TERM") || text_is(variable("TERM"), "dumb");

	if (!isatty(fileno(out)))
		return (struct terminal){ .width = SIZE_MAX };
	return (struct terminal){
		.colour = !dumb && !*variable("NO_COLOR"),
		.utf8 = !dumb && locale_is_utf8(),
		.width = max_u64(width_of(fileno(out)), LEAST_WIDTH),
	};
}

/* A line for each row, however wide. It is squeezed if that makes room for bars. */
static struct layout rows_of(const struct text_table *table, size_t width)
{
	const size_t tries[] = { width - (width < SIZE_MAX ? GAP + SHORTEST_BARS : 0), width,
				 SIZE_MAX };
	struct layout layout = { .width = PAGE_WIDTH };

	for (size_t i = 0; i < COUNT_OF(tries) && layout.lines.count != table->row_count; i++) {
		strv_free(&layout.lines);
		layout.table_width = tries[i];
		layout_table(&layout, table);
	}
	return layout;
}

static size_t widest_of(const struct strv *texts)
{
	size_t widest = 0;

	for (size_t i = 0; i < texts->count; i++)
		widest = max_u64(widest, layout_width_of(texts->items[i]));
	return widest;
}

static void measure(const struct section *section, struct terminal *terminal, size_t *remarks)
{
	for (size_t i = 0; i < section->item_count; i++) {
		const struct text_table *table = &section->items[i].table;
		AUTO_LAYOUT struct layout rows = { 0 };

		if (!table->bars.title)
			continue;
		rows = rows_of(table, terminal->width);
		terminal->bars_start = max_u64(terminal->bars_start, widest_of(&rows.lines) + GAP);
		if (text_table_has_remarks(table))
			*remarks = max_u64(*remarks, GAP + widest_of(&table->remarks));
	}
}

/* The bars leave room for the remarks, unless that would make them too short to read. */
static void place_bars(const struct document *document, struct terminal *terminal)
{
	size_t remarks = 0;
	size_t room;

	for (size_t i = 0; i < document->chapter_count; i++)
		for (size_t k = 0; k < document->chapters[i].section_count; k++)
			measure(&document->chapters[i].sections[k], terminal, &remarks);
	if (terminal->bars_start + SHORTEST_BARS > terminal->width)
		return;
	room = terminal->width - terminal->bars_start;
	terminal->bars_width =
		min_u64(room >= remarks + GOOD_BARS ? room - remarks : room, LONGEST_BARS);
}

/* Returns how many columns it took. */
static size_t add_bar(GString *line, const struct terminal *terminal, const struct bars *bars,
		      double value)
{
	static const char *const blocks[EIGHTHS] = { "\u258f", "\u258e", "\u258d", "\u258c",
						     "\u258b", "\u258a", "\u2589", "\u2588" };
	const size_t steps = terminal->utf8 ? EIGHTHS : 1;
	const double scale = (double)terminal->bars_width / bars->longest;
	const size_t length = max_u64(1, (size_t)lround(value * scale * (double)steps));
	const size_t base = value > bars->base ? (size_t)lround(bars->base * scale) : SIZE_MAX;
	size_t column = 0;

	for (; column * steps < length; column++) {
		if (terminal->colour && (!column || column == base))
			g_string_append(line, column == base ? EXCESS_COLOUR : BASE_COLOUR);
		g_string_append(line,
				terminal->utf8 ?
					blocks[min_u64(length - column * steps, EIGHTHS) - 1] :
					"#");
	}
	if (terminal->colour)
		g_string_append(line, PLAIN);
	return column;
}

/* Returns the column that it has come to. */
static size_t pad(GString *line, size_t from, size_t to)
{
	g_string_append_printf(line, "%*s", (int)(to - from), "");
	return to;
}

static void add_main_table(struct layout *layout, const struct text_table *table, const void *arg)
{
	const struct terminal *terminal = arg;
	AUTO_LAYOUT struct layout rows = rows_of(table, terminal->width);
	const struct bars *bars = terminal->bars_width && table->bars.title ? &table->bars : NULL;
	const size_t remarks_start =
		GAP + (bars ? terminal->bars_start + terminal->bars_width : widest_of(&rows.lines));

	for (size_t y = 0; y < rows.lines.count; y++) {
		g_autoptr(GString) line = g_string_new(rows.lines.items[y]);
		AUTO_FREE char *remark = text_printable(
			y && table->remarks.count ? table->remarks.items[y - 1] : "");
		const bool beside = remarks_start + layout_width_of(remark) <= terminal->width;
		size_t column = layout_width_of(line->str);

		if (bars && !y) {
			column = pad(line, column, terminal->bars_start);
			g_string_append(line, bars->title);
		} else if (bars && bars->values[y - 1] > 0) {
			column = pad(line, column, terminal->bars_start);
			column += add_bar(line, terminal, bars, bars->values[y - 1]);
		}
		if (*remark && beside) {
			pad(line, column, remarks_start);
			g_string_append(line, remark);
		}
		strv_add(&layout->lines, line->str);
		if (*remark && !beside)
			strv_addf(&layout->lines, "  (%s)", remark);
	}
}

static void add_heading(struct layout *layout, const struct section *section)
{
	AUTO_FREE char *title = xprintf("%s%s%s:", section->title, section->detail ? " " : "",
					section->detail ? section->detail : "");

	strv_take(&layout->lines, text_printable(title));
}

static void draw(const struct document *document, FILE *out)
{
	struct terminal terminal = terminal_of(out);
	AUTO_LAYOUT struct layout layout = { .width = min_u64(terminal.width, PAGE_WIDTH),
					     .table_width = terminal.width };

	if (terminal.width < SIZE_MAX)
		place_bars(document, &terminal);
	layout_document(&layout, document,
			&(struct layout_style){ add_heading, add_main_table, &terminal });
	layout_print(&layout, out);
}

const struct format format_text = {
	.name = "text",
	.summary = "the findings, then a table for each load, with notes",
	.draw = draw,
};
