#include "harness/stats/goal.h"

#include <glib.h>
#include <string.h>

#include "lib/util/text.h"

#define DEFAULT_GOAL "ratio<1.1"

int goal_parse(const char *text, struct goal *goal, struct error *err)
{
	const char *sign = strpbrk(text, "<>");
	const char *number;
	char *end;

	*goal = (struct goal){ .column = text_before(text, "<>"), .given = true };
	if (!sign || !*goal->column)
		return fail(err,
			    "write COLUMN<VALUE or COLUMN>VALUE, in quotes for the shell, as in "
			    "'commit_p99_ms<50'");
	goal->below = *sign == '<';
	goal->or_equal = sign[1] == '=';
	number = text_before(sign + 1 + goal->or_equal, "");
	goal->limit = g_ascii_strtod(number, &end);
	if (end == number || *end || !isfinite(goal->limit))
		return fail(err, "\"%s\" is not a plain number; give one, in the unit of %s",
			    number, goal->column);
	goal->text = intern_printf("%s%.*s%s", goal->column, 1 + goal->or_equal, sign, number);
	return 0;
}

int goal_check_column(const struct goal *goal, const struct table *table, struct error *err)
{
	const size_t measure = table_measure_named(table, goal->column);
	const struct metric *leading = leading_metric(table->job);

	if ((measure == MEASURE_TIME || measure == MEASURE_RATIO) && leading)
		return fail(err, "the job %s runs for a set time, so its %s says nothing; use %s",
			    intern_printable(table->job->name), goal->column,
			    intern_printable(leading->key));
	if (measure != SIZE_MAX)
		return 0;
	return fail(err, "\"%s\" is no figure with an interval; the job %s has %s", goal->column,
		    intern_printable(table->job->name), table_measure_names(table));
}

struct goal cell_goal(const struct cell *cell)
{
	const char *text = cell->table->goal ?: cell_plan(cell)->settings.goal;
	struct goal goal;

	if (!text || goal_parse(text, &goal, IGNORED_ERROR)) {
		goal_parse(DEFAULT_GOAL, &goal, IGNORED_ERROR);
		goal.given = false;
	}
	goal.measure = table_measure_named(cell->table, goal.column);
	/* A job with a leading figure runs for a set time, so its Ratio would meet any goal. */
	if (!goal.given && cell->block->measure >= MEASURE_METRICS)
		goal.measure = SIZE_MAX;
	return goal;
}

static bool satisfies(const struct goal *goal, double value)
{
	if (value == goal->limit)
		return goal->or_equal;
	return (value < goal->limit) == goal->below;
}

/* The interval is first widened by all that known disturbances could explain. */
enum attainment cell_attainment(const struct cell *cell)
{
	const struct goal goal = cell_goal(cell);
	struct interval interval;
	double low;
	double high;

	if (goal.measure == SIZE_MAX)
		return GOAL_UNDECIDED;
	interval = cell_interval(cell, goal.measure);
	low = interval.low * exp(-cell->figures[goal.measure].raised);
	high = interval.high * exp(cell->figures[goal.measure].lowered);
	if (isnan(low) || isnan(high) || satisfies(&goal, low) != satisfies(&goal, high))
		return GOAL_UNDECIDED;
	if (!satisfies(&goal, low))
		return GOAL_MISSED;
	/* The samples that failed may be just the slow ones. */
	return cell->failed ? GOAL_UNDECIDED : GOAL_MET;
}
