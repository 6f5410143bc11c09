/* The text format. A terminal gets bars beside the tables; other output ignores the environment. */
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
#define LONGEST_BARS 40
#define EIGHTHS 8
#define BASE_COLOUR "\033[36m"
#define EXCESS_COLOUR "\033[33m"
#define PLAIN "\033[0m"

struct terminal {
	struct layout layout; /* first, so that add_table_with_bars() finds the rest */
	bool colour;
	bool utf8;
	/* All bars start in one column and have one length, so that they compare. */
	size_t bars_start;
	size_t bars_width;
};

static const char *variable(const char *name)
{
	return getenv(name) ?: "";
}

/* The locale is judged by its name, since contest never loads the user's locale. */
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

/* The table alone, with a line for each row however wide that is. */
static struct layout rows_of(const struct text_table *table, size_t width)
{
	struct layout layout = { .width = PAGE_WIDTH, .table_width = width };
	struct text_table bare = *table;

	bare.remarks = (struct strv){ 0 };
	layout_table(&layout, &bare);
	if (layout.lines.count == table->row_count)
		return layout;
	layout_free(&layout);
	return rows_of(table, SIZE_MAX);
}

/* The width of the widest table that has bars. */
static size_t widest_with_bars(const struct chapter *chapter, size_t room)
{
	size_t widest = 0;

	for (size_t i = 0; i < chapter->section_count; i++) {
		for (size_t k = 0; k < chapter->sections[i].item_count; k++) {
			const struct text_table *table = &chapter->sections[i].items[k].table;
			AUTO_LAYOUT struct layout rows = { 0 };

			if (table->bars.title)
				rows = rows_of(table, room);
			for (size_t y = 0; y < rows.lines.count; y++)
				widest = max_u64(widest, layout_width_of(rows.lines.items[y]));
		}
	}
	return widest;
}

static void add_bar(GString *line, const struct terminal *terminal, const struct bars *bars,
		    double value)
{
	static const char *const blocks[EIGHTHS] = { "\u258f", "\u258e", "\u258d", "\u258c",
						     "\u258b", "\u258a", "\u2589", "\u2588" };
	const size_t steps = terminal->utf8 ? EIGHTHS : 1;
	const double scale = (double)terminal->bars_width / bars->longest;
	const size_t length = max_u64(1, (size_t)lround(value * scale * (double)steps));
	const size_t base = value > bars->base ? (size_t)lround(bars->base * scale) : SIZE_MAX;

	for (size_t column = 0; column * steps < length; column++) {
		if (terminal->colour && (!column || column == base))
			g_string_append(line, column == base ? EXCESS_COLOUR : BASE_COLOUR);
		g_string_append(line,
				terminal->utf8 ?
					blocks[min_u64(length - column * steps, EIGHTHS) - 1] :
					"#");
	}
	if (terminal->colour)
		g_string_append(line, PLAIN);
}

static size_t room_beside_bars(const struct layout *layout)
{
	return max_u64(layout->table_width - GAP - SHORTEST_BARS, MAIL_WIDTH);
}

static void add_table_with_bars(struct layout *layout, const struct text_table *table)
{
	const struct terminal *terminal = (const struct terminal *)layout;
	AUTO_LAYOUT struct layout rows = rows_of(table, room_beside_bars(layout));

	for (size_t y = 0; y < rows.lines.count; y++) {
		g_autoptr(GString) line = g_string_new(rows.lines.items[y]);

		g_string_append_printf(line, "%*s%s",
				       (int)(terminal->bars_start - layout_width_of(line->str)), "",
				       y ? "" : table->bars.title);
		if (y && table->bars.values[y - 1] > 0)
			add_bar(line, terminal, &table->bars, table->bars.values[y - 1]);
		strv_add(&layout->lines, g_strchomp(line->str));
	}
	layout_remarks(layout, table);
}

static void suit_terminal(struct terminal *terminal, size_t width, const struct document *document)
{
	const bool dumb = !*variable("TERM") || text_is(variable("TERM"), "dumb");
	struct layout *layout = &terminal->layout;

	terminal->colour = !dumb && !*variable("NO_COLOR");
	terminal->utf8 = !dumb && locale_is_utf8();
	layout->answer_last = document->findings.count;
	layout->width = min_u64(max_u64(width, LEAST_WIDTH), PAGE_WIDTH);
	layout->table_width = max_u64(width, MAIL_WIDTH);
	for (size_t i = 0; i < document->chapter_count; i++)
		terminal->bars_start = max_u64(
			terminal->bars_start,
			GAP + widest_with_bars(&document->chapters[i], room_beside_bars(layout)));
	if (terminal->bars_start + SHORTEST_BARS > width)
		return;
	terminal->bars_width = min_u64(width - terminal->bars_start, LONGEST_BARS);
	layout->table_with_bars = add_table_with_bars;
}

static void draw(const struct document *document, FILE *out)
{
	struct terminal terminal = { .layout = { .width = PAGE_WIDTH, .table_width = SIZE_MAX } };

	if (isatty(fileno(out)))
		suit_terminal(&terminal, width_of(fileno(out)), document);
	layout_document(&terminal.layout, document);
	layout_print(&terminal.layout, out);
	layout_free(&terminal.layout);
}

const struct format format_text = {
	.name = "text",
	.summary = "the findings, then a table for each load, with notes",
	.draw = draw,
};
