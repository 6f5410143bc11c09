#include "harness/stats/history.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "harness/stats/changepoints.h"
#include "harness/stats/summary.h"
#include "lib/util/text.h"

/* The chance of a false step anywhere in the history. */
#define ERROR_RATE 0.05
/* Runs that start within this of the last one are of the latest night. */
#define NIGHT_US (12 * G_TIME_SPAN_HOUR)
/* A step that was known may move by so many runs when another is added. */
#define MOST_MOVED 5
#define MOST_FOLLOWED 64

static int by_start(const void *first, const void *second)
{
	const struct run *a = (*(const struct table *const *)first)->runs[0];
	const struct run *b = (*(const struct table *const *)second)->runs[0];
	const int order = strcmp(a->header.started, b->header.started);

	return order ?: strverscmp(a->file, b->file) ?: ORDER(a, b);
}

/* A copy of a file counts once. */
static void add_nights(struct history *history, const struct results *results, struct map *seen)
{
	for (struct run *run = results->runs; run < results->runs + results->run_count; run++) {
		AUTO_FREE char *key = xprintf("%s %s", run->header.run, run->header.started);
		struct summary summary;

		if (run->origin != ORIGIN_RESULTS || !run_samples_taken(run) || !map_add(seen, key))
			continue;
		summary = summary_of(&(struct results){ .runs = run, .run_count = 1 });
		history->summaries =
			array_grow(history->summaries, history->runs.count, sizeof(summary));
		history->summaries[history->runs.count] = summary;
		LIST_ADD(history->runs, summary.tables.items[0]);
	}
}

static void find_traits(const struct cell *cell, const char **traits)
{
	const struct conditions conditions = cell_conditions(cell);
	const struct row *row = cell->row;

	traits[TRAIT_KIND] =
		intern_printf("%s\n%s\n%s %d\n%s\n%s\n%zu", conditions.job->name,
			      conditions.load->name, row->target->type, row->target->other,
			      row->target->disk_model, row_varied(row), row->system);
	traits[TRAIT_TARGET] =
		text_intern_taken(conditions_key(&conditions, PART_TARGET, IDENTITY_VARIANT));
	traits[TRAIT_JOB] =
		text_intern_taken(conditions_key(&conditions, PART_JOB, IDENTITY_VARIANT));
	traits[TRAIT_LOAD] =
		text_intern_taken(conditions_key(&conditions, PART_LOAD, IDENTITY_VARIANT));
	traits[TRAIT_HOST] =
		intern_printf("%s %s %s", row->machine->host, row->kernel->engine,
			      row->target->kind == TARGET_DIRECTORY ? row->target->path : "");
	traits[TRAIT_LABEL] = text_intern(row->kernel->label);
}

/* A track for each set of points that agree in every trait. */
static struct tracks unchanging_tracks(struct tables runs)
{
	AUTO_MAP struct map indexes = { 0 };
	struct tracks all = { 0 };

	for_each(table, runs) {
		for_each(cell, table->cells) {
			struct track own = { 0 };
			size_t index;

			find_traits(cell, own.traits);
			index = map_number(&indexes, own.traits, sizeof(own.traits));
			if (index >= all.count)
				LIST_ADD(all, g_memdup2(&own, sizeof(own)));
			LIST_ADD(all.items[index]->points, cell);
		}
	}
	return all;
}

/* Two tracks that share a run, or that keep taking turns, are measured side by side. */
static bool may_continue(struct cells track, struct cells more)
{
	size_t spells = 0;
	size_t k = 0;

	for_each(cell, more) {
		const size_t before = k;

		while (k < track.count &&
		       track.items[k]->table->run_number < cell->table->run_number)
			k++;
		if (k < track.count && track.items[k]->table == cell->table)
			return false;
		spells += !spells || k > before;
	}
	return spells == 1 || 2 * spells <= more.count;
}

static uint32_t likeness(const struct track *a, const struct track *b)
{
	uint32_t bits = 0;

	for (size_t i = 0; i < TRAITS; i++)
		bits = bits << 1 | (a->traits[i] == b->traits[i]);
	return bits;
}

static int by_night(const void *first, const void *second)
{
	return ORDER((*(const struct cell *const *)first)->table->run_number,
		     (*(const struct cell *const *)second)->table->run_number);
}

static void add_tracks(struct history *history)
{
	AUTO_LIST struct tracks all = unchanging_tracks(history->runs);

	for_each(next, all) {
		struct track *best = NULL;

		for_each(earlier, history->tracks)
			if (earlier->traits[TRAIT_KIND] == next->traits[TRAIT_KIND] &&
			    (!best || likeness(earlier, next) > likeness(best, next)) &&
			    may_continue(earlier->points, next->points))
				best = earlier;
		if (!best) {
			LIST_ADD(history->tracks, next);
			next->number = history->tracks.count;
			continue;
		}
		for_each(cell, next->points)
			LIST_ADD(best->points, cell);
		qsort(best->points.items, best->points.count, sizeof(struct cell *), by_night);
		memcpy(best->traits, next->traits, sizeof(next->traits));
		free(next->points.items);
		free(next);
	}
}

size_t track_measure(const struct track *track, size_t figure, size_t point)
{
	return table_measure_named(track->points.items[point]->table, track->figures.items[figure]);
}

struct estimate track_estimate(const struct track *track, size_t figure, size_t point)
{
	const size_t measure = track_measure(track, figure, point);

	return measure == SIZE_MAX ? estimate_unknown() :
				     track->points.items[point]->figures[measure];
}

double track_value(const struct track *track, size_t figure, size_t point)
{
	const struct cell *cell = track->points.items[point];
	const double value = track_estimate(track, figure, point).value;
	size_t last = track->points.count - 1;

	while (last > point && !track->points.items[last]->succeeded)
		last--;
	if (track_measure(track, figure, point) == MEASURE_LOAD_RATE &&
	    cell->block->rate_in_bytes != track->points.items[last]->block->rate_in_bytes)
		return NAN;
	return value > 0 && isfinite(value) ? value : NAN;
}

static int64_t start_us(const struct table *table)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_iso8601(table->runs[0]->header.started, NULL);

	return time ? g_date_time_to_unix(time) * G_TIME_SPAN_SECOND : 0;
}

static bool is_tonight(const struct history *history, const struct cell *point)
{
	return start_us(point->table) >=
	       start_us(history->runs.items[history->runs.count - 1]) - NIGHT_US;
}

/* Whether the series showed such a step on any earlier night, though it may have faded since. */
static bool was_known(const double *logs, size_t count, double error_rate, double least,
		      const struct segment *next)
{
	const bool rises = next->level > next[-1].level;

	for (size_t nights = count; nights > next->start; nights--) {
		AUTO_SEGMENTS struct segments then = segments_of(logs, nights, error_rate, least);

		for (const struct segment *old = then.items + 1; old < then.items + then.count;
		     old++)
			if (old->start + MOST_MOVED >= next->start &&
			    old->start <= next->start + MOST_MOVED &&
			    (old->level > old[-1].level) == rises)
				return true;
	}
	return false;
}

static void find_steps(const struct history *history, struct track *track, size_t figure,
		       double error_rate)
{
	const double least = log1p(history->threshold);
	AUTO_FREE double *logs = xcalloc(track->points.count, sizeof(*logs));
	AUTO_FREE size_t *points = xcalloc(track->points.count, sizeof(*points));
	AUTO_SEGMENTS struct segments now = { 0 };
	double exact = NAN;
	size_t earlier;
	size_t count = 0;

	track->levels[figure] = xcalloc(track->points.count, sizeof(double));
	for (size_t i = 0; i < track->points.count; i++) {
		const struct estimate estimate = track_estimate(track, figure, i);
		const double value = track_value(track, figure, i);

		track->levels[figure][i] = NAN;
		/* A bound that the last exact value satisfies shows no change. */
		if (isnan(value) || (isinf(estimate.lowered) && value < exact) ||
		    (isinf(estimate.raised) && value > exact))
			continue;
		exact = estimate_is_bound(&estimate) ? exact : value;
		logs[count] = log(value);
		points[count++] = i;
	}
	now = segments_of(logs, count, error_rate, least);
	earlier = count - (count && is_tonight(history, track->points.items[points[count - 1]]));
	for (size_t i = 0, k = 0; i < count; i++) {
		k += k + 1 < now.count && now.items[k + 1].start == i;
		track->levels[figure][points[i]] = exp(now.items[k].level);
	}
	for (size_t k = 1; k < now.count; k++) {
		const struct segment *next = &now.items[k];
		const size_t after = points[next->start];
		const int sign = measure_direction(track->points.items[after]->table,
						   track_measure(track, figure, after));
		const bool worse = (next->level > next[-1].level) == (sign < 0);

		*ARRAY_PUSH(track->steps, track->step_count) = (struct level_step){
			figure,
			points[next->start - 1],
			after,
			exp(next[-1].level),
			exp(next->level),
			.change = !sign ? "changed" :
				  worse ? "worse" :
					  "better",
			.news = earlier < count &&
				!was_known(logs, earlier, error_rate, least, next),
		};
	}
}

/* A step of another figure goes with one of the first, if noise has put them one run apart. */
static void align_steps(struct track *track)
{
	struct level_step *const end = track->steps + track->step_count;

	for (struct level_step *rate = track->steps; rate < end; rate++) {
		for (const struct level_step *job = track->steps; rate->figure && !job->figure;
		     job++) {
			if (job->after == rate->before || job->before == rate->after) {
				rate->before = job->before;
				rate->after = job->after;
				break;
			}
		}
	}
}

static void choose_figures(struct history *history, struct track *track)
{
	const struct cell *last = track->points.items[track->points.count - 1];

	strv_add(&track->figures, table_measure_key(last->table, last->block->measure));
	if (!block_is_baseline(last->block))
		strv_add(&track->figures, table_measure_key(last->table, MEASURE_LOAD_RATE));
	for (size_t i = 0; i < track->points.count; i++) {
		const struct view *view = track->points.items[i]->table->main_view;

		for (size_t k = 0; view && k < view->metric_count; k++) {
			if (history->own_figures.count < MOST_FOLLOWED)
				strv_add_once(&history->own_figures, view->metrics[k].key);
			if (strv_has(&history->own_figures, view->metrics[k].key))
				strv_add_once(&track->figures, view->metrics[k].key);
		}
	}
	track->levels = xcalloc(track->figures.count, sizeof(*track->levels));
}

struct history history_of(const struct results *const *results, size_t count, double threshold)
{
	struct history history = { .threshold = threshold };
	AUTO_MAP struct map seen = { 0 };
	double tested = 0;

	for (size_t i = 0; i < count; i++)
		add_nights(&history, results[i], &seen);
	if (!history.runs.count)
		return history;
	qsort(history.runs.items, history.runs.count, sizeof(struct table *), by_start);
	for (size_t i = 0; i < history.runs.count; i++)
		history.runs.items[i]->run_number = i;
	add_tracks(&history);
	for_each(track, history.tracks) {
		choose_figures(&history, track);
		if (track->points.count >= FEWEST_FOR_CHANGEPOINT)
			tested += (double)track->figures.count;
	}
	for_each(track, history.tracks) {
		for (size_t i = 0; i < track->figures.count; i++)
			find_steps(&history, track, i, ERROR_RATE / fmax(tested, 1));
		if (track->step_count)
			align_steps(track);
	}
	return history;
}

const char *track_change(const struct track *track, size_t point)
{
	const char *change = "";

	for (size_t i = 0; i < track->step_count; i++)
		if (track->steps[i].after == point && !text_is(change, "worse"))
			change = track->steps[i].change;
	return change;
}

size_t track_failing_since(const struct track *track)
{
	size_t first = track->points.count;

	while (first && (!track->points.items[first - 1]->succeeded ||
			 track->points.items[first - 1]->timed_out))
		first--;
	return first;
}

/* A cell counts as broken once it has failed in two runs, as a step takes two. */
static bool has_broken(const struct track *track, size_t runs)
{
	return track_failing_since(track) + 2 <= runs;
}

bool track_newly_failing(const struct history *history, const struct track *track)
{
	return has_broken(track, track->points.count) &&
	       !has_broken(track, track->points.count - 1) &&
	       is_tonight(history, track->points.items[track->points.count - 1]);
}

/* Whether the cell has missed more runs since its last one than ever between two of its runs. */
static bool is_retired(const struct history *history, const struct track *track)
{
	size_t last = track->points.items[0]->table->run_number;
	size_t longest_gap = 1;

	for_each(point, track->points) {
		longest_gap = max_u64(longest_gap, point->table->run_number - last);
		last = point->table->run_number;
	}
	return history->runs.count - 1 - last > longest_gap;
}

bool track_got_worse(const struct history *history, const struct track *track)
{
	size_t latest = 0;

	if (is_retired(history, track))
		return false;
	for (size_t i = 0; i < track->step_count; i++)
		latest = max_u64(latest, track->steps[i].after);
	return has_broken(track, track->points.count) ||
	       text_is(track_change(track, latest), "worse");
}

void history_free(struct history *history)
{
	for_each(track, history->tracks) {
		free(track->points.items);
		free(track->steps);
		for (size_t k = 0; k < track->figures.count; k++)
			free(track->levels[k]);
		free(track->levels);
		strv_free(&track->figures);
		free(track);
	}
	for (size_t i = 0; i < history->runs.count; i++)
		summary_free(&history->summaries[i]);
	strv_free(&history->own_figures);
	free(history->tracks.items);
	free(history->runs.items);
	free(history->summaries);
}
