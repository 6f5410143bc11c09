/* Each cell over many runs, and the steps in its figures. Pure. */
#pragma once

#include "harness/stats/table.h"

struct level_step {
	size_t figure; /* an index into its track's figures */
	/* Indexes of points: the runs on either side that have the figure. */
	size_t before;
	size_t after;
	double old_level;
	double new_level;
	const char *change; /* "worse", "better", or "changed" for a figure that is neither */
	bool news; /* the latest night's runs have brought it to light */
};

/* What never changes along a track, and then what may, from the most telling on. */
enum trait {
	TRAIT_KIND,
	TRAIT_TARGET,
	TRAIT_JOB,
	TRAIT_LOAD,
	TRAIT_HOST,
	TRAIT_LABEL,
	TRAITS
};

/* One cell, whatever its kernel and label, and through a change of machine or settings. */
struct track {
	size_t number; /* from 1 */
	struct cells points; /* the cell in each of its runs, oldest first */
	const char *traits[TRAITS]; /* interned: those of the points that joined it last */
	/* Columns: what the block is judged by, a load's rate, and the job's main figures. */
	struct strv figures;
	double **levels; /* of each figure at each point; NaN where it lacks the figure */
	struct level_step *steps; /* by figure, and then oldest first */
	size_t step_count;
};

struct tracks {
	struct track **items;
	size_t count;
};

struct history {
	struct summary *summaries; /* one for each run, whose statistics are worked out by itself */
	struct tables runs; /* the one table of each, oldest first */
	struct tracks tracks;
	struct strv own_figures; /* those of the jobs that any track follows */
	double threshold;
	bool identities; /* for whoever prints it */
};

#define AUTO_HISTORY __attribute__((cleanup(history_free)))

/* The results must outlive the history. `threshold` is the least step, as a share. */
struct history history_of(const struct results *const *results, size_t count, double threshold);

void history_free(struct history *history);

/* SIZE_MAX if that run lacks the figure. */
size_t track_measure(const struct track *track, size_t figure, size_t point);
struct estimate track_estimate(const struct track *track, size_t figure, size_t point);
/* The figure at that point; NaN unless it is above 0 and in the unit of the track's last point. */
double track_value(const struct track *track, size_t figure, size_t point);
/* The point since which every run has had a timeout or no good sample; otherwise their count. */
size_t track_failing_since(const struct track *track);
/* Whether the latest night has made its failing known. */
bool track_newly_failing(const struct history *history, const struct track *track);
/* Whether the cell is still being run, and keeps failing or has its latest step for the worse. */
bool track_got_worse(const struct history *history, const struct track *track);
/* Returns the change at the first point after a step, where "worse" goes first; otherwise "". */
const char *track_change(const struct track *track, size_t point);
