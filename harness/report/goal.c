/* The answer to --goal: which settings meet it, which gives the load most, and how to apply it. */
#include <stdlib.h>
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "harness/stats/differences.h"
#include "harness/stats/goal.h"
#include "lib/util/text.h"

#define MOST_ANSWERS_TOLD 2
/* Where settings are varied, rows that differ in one of these get answers of their own. */
#define PLACE_FACTORS (1U << FACTOR_SYSTEM | 1U << FACTOR_FILESYSTEM | 1U << FACTOR_DISK)

/* The settings that were tried for one goal, under one load and in one place. */
struct answer {
	struct goal goal;
	struct cells cells;
	size_t counts[GOAL_MISSED + 1];
	const struct cell *best[GOAL_MISSED + 1]; /* of each attainment; or NULL */
};

struct answers {
	struct answer *items;
	size_t count;
};

#define AUTO_ANSWERS __attribute__((cleanup(answers_free)))

static void answers_free(struct answers *answers)
{
	for (size_t i = 0; i < answers->count; i++)
		free(answers->items[i].cells.items);
	free(answers->items);
}

/* Before a run, its tables have no cells, and the figures of a user's command are not yet known. */
static int check_planned(const struct summary *summary, struct error *err)
{
	for_each(table, summary->tables) {
		for (size_t k = 0; k < table->run_count && !table->cells.count; k++) {
			const char *text = table->runs[k]->header.plan.settings.goal;
			struct goal goal;

			if (text && *text &&
			    (goal_parse(text, &goal, err) ||
			     (!table->job->works_at_top && goal_check_column(&goal, table, err))))
				return fail_in_option(err, "goal", text);
		}
	}
	return 0;
}

int goal_apply(struct summary *summary, const char *text, struct error *err)
{
	struct goal goal;
	bool found = false;

	if (!text)
		return check_planned(summary, err);
	if (goal_parse(text, &goal, err))
		return fail_in_option(err, "goal", text);
	for_each(table, summary->tables) {
		if (goal_check_column(&goal, table, err))
			continue;
		table->goal = goal.text;
		found = true;
	}
	return found ? 0 : fail_in_option(err, "goal", text);
}

static bool is_on_load(const struct goal *goal)
{
	return goal->measure == MEASURE_LOAD_RATE || goal->measure == MEASURE_PASS_RATE;
}

/* A setting is as good as the side without a goal; or, if it misses, as it comes near the goal. */
static double merit_of(const struct cell *cell, const struct goal *goal, enum attainment attainment)
{
	const size_t of_job = cell->block->measure;
	double merit = cell_value(cell, MEASURE_LOAD_RATE);

	if (attainment == GOAL_MISSED || block_is_baseline(cell->block))
		merit = cell_value(cell, goal->measure) * (goal->below ? -1 : 1);
	else if (is_on_load(goal))
		merit = cell_value(cell, of_job) * measure_direction(cell->table, of_job);
	return isnan(merit) ? -INFINITY : merit;
}

static void answer_add(struct answer *answer, struct cell *cell)
{
	const enum attainment attainment = cell_attainment(cell);
	const struct cell **best = &answer->best[attainment];

	LIST_ADD(answer->cells, cell);
	answer->counts[attainment]++;
	if (answer->goal.measure != SIZE_MAX &&
	    (!*best || merit_of(cell, &answer->goal, attainment) >
			       merit_of(*best, &answer->goal, attainment)))
		*best = cell;
}

static void add_answers(const struct block *block, struct answers *answers)
{
	const size_t first = answers->count;
	bool varied = false;
	bool remedied = false;

	if (!block->own.items[0]->sample_count ||
	    (block_is_baseline(block) && cells_have_load(block->table->cells)))
		return;
	for_each(cell, block->own) {
		varied = varied || *row_varied(cell->row);
		remedied =
			remedied || (cell_varies_remedy(cell) && !block_is_baseline(cell->block));
	}
	for_each(cell, block->own) {
		const struct goal goal = cell_goal(cell);
		size_t i = first;

		if (!goal.given && (!remedied || goal.measure == SIZE_MAX))
			continue;
		while (i < answers->count &&
		       (answers->items[i].goal.text != goal.text ||
			(varied &&
			 rows_differ_in(answers->items[i].cells.items[0]->row, cell->row) &
				 PLACE_FACTORS)))
			i++;
		if (i == answers->count)
			ARRAY_PUSH(answers->items, answers->count)->goal = goal;
		answer_add(&answers->items[i], cell);
	}
}

/* "31.2 (95% interval 28.0-34.8)". */
static const char *figure_text(const struct answer *answer, const struct cell *cell)
{
	const size_t measure = answer->goal.measure;

	if (isnan(cell_interval(cell, measure).low))
		return measure_shown(cell, measure);
	return intern_printf("%s (95%% interval %s)", measure_shown(cell, measure),
			     measure_interval_shown(cell, measure));
}

/* Whether another row meets the goal, and its load's rate cannot be told from the winner's. */
static bool has_equal(const struct answer *answer)
{
	const struct cell *winner = answer->best[GOAL_MET];

	for_each(cell, answer->cells)
		if (cell != winner && cell->block == winner->block &&
		    !(rows_differ_in(cell->row, winner->row) & PLACE_FACTORS) &&
		    cell_attainment(cell) == GOAL_MET &&
		    !cells_differ(winner, cell, MEASURE_LOAD_RATE))
			return true;
	return false;
}

static const char *winner_text(const struct answer *answer)
{
	const struct cell *winner = answer->best[GOAL_MET];
	const struct cell *open = answer->best[GOAL_UNDECIDED];
	const char *load = winner->block->load->name;
	const char *text =
		intern_printf("The %s %s meets the goal %s, with %s",
			      *row_varied(winner->row) ? "setting" : "row", winner->title,
			      answer->goal.text, figure_text(answer, winner));

	if (block_is_baseline(winner->block))
		return text;
	if (is_on_load(&answer->goal))
		return answer->counts[GOAL_MET] > 1 ?
			       intern_printf("%s, and of the settings that do, it is the best for "
					     "the job",
					     text) :
			       text;
	text = intern_printf(
		has_equal(answer) ?
			"%s, and gives %s %s %s, though another that meets it may give as much" :
		answer->counts[GOAL_MET] > 1 ?
			"%s, and of the settings that do, it gives %s the most: %s %s" :
			"%s, and gives %s %s %s",
		text, load, measure_shown(winner, MEASURE_LOAD_RATE), winner->block->rate_unit);
	if (open && cell_value(open, MEASURE_LOAD_RATE) > cell_value(winner, MEASURE_LOAD_RATE))
		return intern_printf("%s; %s gives it more, and is undecided", text, open->title);
	return text;
}

static bool misses_unloaded(const struct answer *answer, const struct cell *cell)
{
	return cell->baseline && !is_on_load(&answer->goal) &&
	       cell_attainment(cell->baseline) == GOAL_MISSED;
}

static const char *no_winner_text(const struct answer *answer)
{
	const struct cell *nearest = answer->best[GOAL_MISSED];
	const struct cell *first = answer->cells.items[0];
	const char *under = block_is_baseline(first->block) ?
				    "" :
				    intern_printf(" under %s", first->block->load->name);

	if (answer->goal.measure == SIZE_MAX)
		return intern_printf("The goal %s cannot be judged%s: no sample has that figure",
				     answer->goal.text, under);
	if (!answer->counts[GOAL_UNDECIDED])
		return intern_printf("None of the settings tried meets the goal %s%s; the nearest "
				     "is %s, with %s%s",
				     answer->goal.text, under, nearest->title,
				     figure_text(answer, nearest),
				     *under && misses_unloaded(answer, nearest) ?
					     ", and the job misses it even with no load" :
					     "");
	return intern_printf(
		"No setting is shown to meet the goal %s%s: it is missed by %zu of %zu, "
		"and undecided for the rest, whose interval "
		"includes it, or whose samples are too few, failed or were disturbed",
		answer->goal.text, under, answer->counts[GOAL_MISSED], answer->cells.count);
}

/* The sentence starts with the job and the place, where the report has several. */
static const char *answer_text(const struct report *report, const struct answer *answer)
{
	const char *place = answer->cells.items[0]->row->base_name;
	AUTO_STRV struct strv parts = { 0 };

	if (report->tables.count > 1)
		strv_addf(&parts, "Job %s", answer->cells.items[0]->table->job->name);
	if (!answer->best[GOAL_MET] && *place &&
	    place == answer->cells.items[answer->cells.count - 1]->row->base_name)
		strv_add(&parts, place);
	strv_addf(&parts, "%s.",
		  answer->best[GOAL_MET] ? winner_text(answer) : no_winner_text(answer));
	return intern_join(&parts, ": ");
}

/* Nobody asked for the default goal, so that it is missed is news only for a limit on the load. */
static bool is_worth_telling(const struct answer *answer)
{
	const char *varied = row_varied(answer->cells.items[answer->cells.count - 1]->row);

	return answer->goal.given || answer->best[GOAL_MET] || strstr(varied, ".rate=") ||
	       strstr(varied, ".io_max=");
}

void add_goal_findings(const struct report *report, struct strv *sentences, struct strv *jobs)
{
	AUTO_ANSWERS struct answers answers = { 0 };
	bool given = false;
	size_t told = 0;
	size_t others_met = 0;

	for_each(table, report->tables)
		for_each(block, table->shown_blocks)
			add_answers(block, &answers);
	for (size_t i = 0; i < answers.count; i++)
		given = given || answers.items[i].goal.given;
	for (int met = 1; met >= 0; met--) {
		for (size_t i = 0; i < answers.count; i++) {
			const struct answer *answer = &answers.items[i];

			if ((answer->best[GOAL_MET] != NULL) != met ||
			    answer->goal.given != given || !is_worth_telling(answer))
				continue;
			strv_add_once(jobs, answer->cells.items[0]->table->name);
			if (told++ < MOST_ANSWERS_TOLD)
				strv_add(sentences, answer_text(report, answer));
			else
				others_met += (size_t)met;
		}
	}
	if (given && told > MOST_ANSWERS_TOLD)
		strv_addf(sentences,
			  "Of the other cases in the tables, %zu of %zu have a setting that is "
			  "shown to meet the goal.",
			  others_met, told - MOST_ANSWERS_TOLD);
}

static const char *attainment_shown(const struct answers *answers, const struct cell *cell)
{
	static const char *const words[] = {
		[GOAL_UNDECIDED] = "unsure",
		[GOAL_MET] = "met",
		[GOAL_MISSED] = "missed",
	};

	for (size_t i = 0; i < answers->count; i++)
		if (answers->items[i].best[GOAL_MET] == cell)
			return "best";
	return words[cell_attainment(cell)];
}

void add_goal_columns(const struct block *block, struct text_table *table, struct strv *legend)
{
	AUTO_ANSWERS struct answers answers = { 0 };
	const struct goal goal = cell_goal(block->shown.items[0]);

	add_answers(block, &answers);
	if (!answers.count || !goal.given || goal.measure == SIZE_MAX)
		return;
	if (goal.measure != block->measure && goal.measure != MEASURE_LOAD_RATE) {
		text_table_add_column(table, goal.column, (struct text_column){ 0 });
		for_each(cell, block->shown)
			text_table_put(table, cell->table == block->table ?
						      measure_shown(cell, goal.measure) :
						      UNKNOWN_SHOWN);
		add_interval_column(block, goal.measure, "GoalCI", table);
	}
	text_table_add_column(table, "Goal", (struct text_column){ .left = true, .follows = true });
	for_each(cell, block->shown)
		text_table_put(table, cell->table == block->table ?
					      attainment_shown(&answers, cell) :
					      UNKNOWN_SHOWN);
	strv_add_once(legend, "A goal is met or missed only if the whole interval says so.");
}

void add_goal(const struct block *block, struct section *section)
{
	AUTO_ANSWERS struct answers answers = { 0 };

	add_answers(block, &answers);
	for (size_t i = 0; i < answers.count; i++)
		if (answers.items[i].best[GOAL_MET])
			add_remedy_commands(answers.items[i].best[GOAL_MET], section);
}
