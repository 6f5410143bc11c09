#include "harness/report/headline.h"

#include <math.h>

#include "harness/report/caveats.h"
#include "lib/util/text.h"

static bool is_loaded(const struct line *line)
{
	return !block_is_baseline(&line->table->blocks[line->cell->block]);
}

/* What its block is judged by. */
static double figure_of(const struct line *line)
{
	return is_loaded(line) ? line->cell->figures.ratio : line->cell->figures.time_s;
}

static const char *load_of(const struct line *line)
{
	return line->table->blocks[line->cell->block].load->name;
}

/* "4.12 (95% 3.80-4.50)". */
static char *figure_with_interval(const struct line *line)
{
	const struct figures *figures = &line->cell->figures;
	const bool loaded = is_loaded(line);
	AUTO_FREE char *figure = figure_shown(figure_of(line), loaded ? 0 : 3, 2);
	AUTO_FREE char *interval = loaded ? interval_shown(figures->ratio_lo, figures->ratio_hi) :
					    time_interval_shown(figures);

	return xprintf(text_is(interval, UNKNOWN_SHOWN) ? "%s%s%.0s" : "%s%s (95%% %s)", figure,
		       loaded ? " times" : " s", interval);
}

struct extremes {
	const struct line *highest; /* a loaded one, if there is any */
	const struct line *upper; /* of the widest difference that is known to be real */
	const struct line *lower;
	bool tested;
	bool measured;
};

/* Any difference under a load goes before all those without one. */
static bool outranks(const struct line *line, double size, const struct line *other,
		     double other_size)
{
	return !other ||
	       (is_loaded(line) == is_loaded(other) ? size > other_size : is_loaded(line));
}

static void consider(struct extremes *found, const struct section *section, const struct line *line)
{
	found->measured = found->measured || line->cell->figures.runs;
	found->tested = found->tested || line->cell->tested;
	if (isfinite(figure_of(line)) && outranks(line, figure_of(line), found->highest,
						  found->highest ? figure_of(found->highest) : 0))
		found->highest = line;
	for (const struct line *other = section->lines;
	     other < section->lines + section->line_count; other++) {
		if (other->table != line->table || !cell_is_above(line->cell, other->cell->row) ||
		    !outranks(line, figure_of(line) / figure_of(other), found->upper,
			      found->upper ? figure_of(found->upper) / figure_of(found->lower) : 0))
			continue;
		found->upper = line;
		found->lower = other;
	}
}

static void add_finding(const struct extremes *found, size_t rows, struct strv *sentences)
{
	const struct line *line = found->upper ? found->upper : found->highest;
	AUTO_FREE char *first = line ? figure_with_interval(line) : NULL;
	AUTO_FREE char *second = found->lower ? figure_with_interval(found->lower) : NULL;

	if (!line)
		strv_add(sentences, found->measured ?
					    "There is no good no_load sample, so no Ratio." :
					    "No sample succeeded.");
	else if (second && is_loaded(line))
		strv_addf(
			sentences,
			"The largest real difference is under %s: the job takes %s as long on %s, "
			"and %s on %s.",
			load_of(line), first, line_name(line), second, line_name(found->lower));
	else if (second)
		strv_addf(sentences,
			  "The largest real difference is with no load: the job takes %s on %s, "
			  "and %s on %s.",
			  first, line_name(line), second, line_name(found->lower));
	else if (is_loaded(line) && !(line->cell->figures.ratio_lo > 1))
		strv_addf(sentences,
			  "The highest Ratio is under %s on %s, where the job takes %s as long; "
			  "that may be noise.",
			  load_of(line), line_name(line), first);
	else if (is_loaded(line))
		strv_addf(sentences, "The highest Ratio is under %s on %s, which slows the job %s.",
			  load_of(line), line_name(line), first);
	else
		strv_addf(sentences, "With no load, the job takes %s on %s%s.", first,
			  line_name(line), rows > 1 ? ", the highest Time" : "");
	if (line && !second && rows > 1 && !is_loaded(line) &&
	    table_origin(line->table) == ORIGIN_RESULTS && table_has_several_machines(line->table))
		strv_add(sentences, "Times of different machines are not compared.");
	else if (line && !second && rows > 1)
		strv_add(sentences, found->tested ?
					    "No two rows can be told apart." :
					    "There are too few runs to tell the rows apart.");
}

char *headline_of(const struct page *page)
{
	static const char *const grave[] = { INCOMPLETE, QUICK_LOOK, NOT_A_DISK, MODELLED_DISK };
	const struct table *table = page->tables[0];
	AUTO_STRV struct strv sentences = { 0 };
	AUTO_STRV struct strv marks = { 0 };
	struct extremes found = { 0 };
	size_t rows = 0;

	if (table_origin(table) == ORIGIN_POSTED)
		return xstrdup("These figures are as they were posted.");
	for (const struct section *section = page->sections;
	     section < page->sections + page->section_count; section++)
		for (size_t i = 0; i < section->line_count && section->lines[i].table == table; i++)
			consider(&found, section, &section->lines[i]);
	for (size_t i = 0; i < table->row_count; i++)
		rows += !row_is_other(&table->rows[i]);
	add_finding(&found, rows, &sentences);
	if (table->hidden_cells)
		strv_add(&sentences, "That is of the rows and loads shown; more were measured.");
	for (size_t i = 0; i < table->cell_count; i++)
		caveats_of_cell(table, &table->cells[i], &marks);
	for (size_t i = 0; i < COUNT_OF(grave); i++)
		if (strv_has(&marks, grave[i]))
			strv_addf(&sentences, "Caution: %s.", grave[i]);
	return strv_join(&sentences, " ");
}
