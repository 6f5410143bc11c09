#include "harness/format/bars.h"

#include <math.h>

#define EIGHTHS 8
#define BASE_COLOUR "\033[36m"
#define EXCESS_COLOUR "\033[33m"
#define PLAIN "\033[0m"

static double figure_of(const struct bars *bars, const struct cell *cell)
{
	const double figure = bars->of_time ? cell->figures.time_s : cell->figures.ratio;

	return isfinite(figure) && figure > 0 ? figure : 0;
}

/* Bars of Time would set one machine's against another's. */
static bool is_one_machine(const struct section *section)
{
	const struct line *first = section->lines;

	for (const struct line *line = first; line < first + section->line_count; line++)
		if (line->table != first->table ||
		    line->table->rows[line->cell->row].host !=
			    first->table->rows[first->cell->row].host)
			return false;
	return true;
}

struct bars bars_of(const struct page *page, const struct section *section,
		    const struct terminal *terminal, size_t width)
{
	struct bars bars = { terminal, width, block_is_baseline(section->block), 0 };

	if (!width || (bars.of_time && !is_one_machine(section)))
		return bars;
	for (const struct section *other = page->sections;
	     other < page->sections + page->section_count; other++) {
		if (bars.of_time ? other != section : block_is_baseline(other->block))
			continue;
		for (size_t i = 0; i < other->line_count; i++)
			bars.longest = fmax(bars.longest, figure_of(&bars, other->lines[i].cell));
	}
	return bars;
}

const char *bars_title(const struct bars *bars)
{
	return bars->of_time ? "Time" : "Ratio";
}

bool bars_cover(const struct bars *bars, const struct cell *cell)
{
	return bars->longest > 0 && figure_of(bars, cell) > 0;
}

size_t bars_print(const struct bars *bars, const struct cell *cell, FILE *out)
{
	static const char *const blocks[EIGHTHS] = { "\u258f", "\u258e", "\u258d", "\u258c",
						     "\u258b", "\u258a", "\u2589", "\u2588" };
	const struct terminal *terminal = bars->terminal;
	const size_t steps = terminal->utf8 ? EIGHTHS : 1;
	const double figure = figure_of(bars, cell);
	size_t length;
	size_t base;
	size_t column = 0;

	length = max_u64(1, (size_t)lround(figure / bars->longest * (double)(bars->width * steps)));
	/* What lies beyond a Ratio of 1 is the load's doing. */
	base = bars->of_time || figure <= 1 ? SIZE_MAX :
					      (size_t)lround((double)bars->width / bars->longest);
	for (; column * steps < length; column++) {
		if (terminal->colour && (!column || column == base))
			fputs(column == base ? EXCESS_COLOUR : BASE_COLOUR, out);
		fputs(terminal->utf8 ? blocks[min_u64(length - column * steps, EIGHTHS) - 1] : "#",
		      out);
	}
	if (terminal->colour)
		fputs(PLAIN, out);
	return column;
}
