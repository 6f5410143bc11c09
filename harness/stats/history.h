/* Each cell over many runs, and the steps in its figures. Pure. */
#pragma once

#include "harness/stats/names.h"

#define MOST_FOLLOWED 2

/* One run, with its statistics worked out by itself. */
struct night {
	struct summary summary; /* of one table */
};

struct point {
	const struct night *night;
	struct line line;
};

struct level_step {
	size_t figure; /* an index into its track's measures */
	/* Indexes of points: the runs on either side that have the figure. */
	size_t before;
	size_t after;
	double old_level;
	double new_level;
	bool worse;
	bool news; /* the latest night's runs have brought it to light */
};

/* One cell, whatever its kernel and label, and through a change of machine or settings. */
struct track {
	struct point *points; /* oldest first */
	size_t count;
	/* Time for a baseline; otherwise Ratio and the load's rate. */
	size_t measures[MOST_FOLLOWED];
	size_t measure_count;
	double *levels[MOST_FOLLOWED]; /* at each point; NaN where it lacks the figure */
	struct level_step *steps; /* by figure, and then oldest first */
	size_t step_count;
};

struct history {
	struct night *nights; /* oldest first */
	size_t night_count;
	struct track *tracks;
	size_t track_count;
	double threshold;
	bool identities; /* for whoever prints it */
};

#define AUTO_HISTORY __attribute__((cleanup(history_free)))

/* The results must outlive the history. `threshold` is the least step, as a share. */
struct history history_of(const struct results *const *results, size_t count, double threshold);
/* Once the identities in the results are as they are to be shown. */
void history_name_rows(struct history *history);
void history_free(struct history *history);

const struct run *night_run(const struct night *night);
const struct estimate *track_estimate(const struct track *track, size_t figure, size_t point);
/* NaN unless it is above 0, and in the unit of the track's last point. */
double track_value(const struct track *track, size_t figure, size_t point);
/* The point since which every run has had a timeout or no good sample; otherwise their count. */
size_t track_failing_since(const struct track *track);
/* Whether the latest night has made its failing known. */
bool track_broke_tonight(const struct history *history, const struct track *track);
/* Whether it is still being run, and keeps failing or has its latest step for the worse. */
bool track_got_worse(const struct history *history, const struct track *track);
/* "worse" or "better" for the first point after a step, and otherwise "". */
const char *track_change(const struct track *track, size_t point);
