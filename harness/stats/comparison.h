/*
 * What changed between two sides, cell by cell, and whether it is more than noise. This is the one
 * rule behind the verdicts of report, compare and ab, and behind the rounds that ab adds. Pure.
 */
#pragma once

#include "harness/stats/sides.h"

/* The default change that matters to compare and history, as a share. */
#define DEFAULT_THRESHOLD 0.03

/* The verdicts stand in rising order of concern. */
enum verdict {
	VERDICT_NONE, /* the figure does not exist */
	VERDICT_SAME,
	VERDICT_BETTER,
	VERDICT_INCONCLUSIVE,
	VERDICT_STARVED, /* the job gained, and the load lost */
	VERDICT_WORSE,
};

/* The first changes of every match. */
enum aspect {
	ASPECT_TIME,
	ASPECT_RATIO,
	ASPECT_RATE,
	ASPECTS,
};

/* Why a change is inconclusive although its interval is narrow enough. */
enum doubt {
	DOUBT_NONE,
	DOUBT_DRIFT, /* the two are separate runs, and the machine's drift could explain it */
	DOUBT_DISTURBED,
	DOUBT_BOUND, /* a job was ended at a limit, and the bound does not decide it */
	DOUBT_NEUTRAL, /* the figure has changed, but neither more nor less of it is better */
};

struct change {
	const char *key; /* "time", "ratio", "rate", or the name of another column */
	size_t measure; /* in the new cell's table; SIZE_MAX if a side lacks the figure */
	int direction; /* see measure_sign() */
	bool decides; /* the cell's verdict */
	struct estimate before;
	struct estimate after;
	struct contrast quotient; /* new over old */
	struct interval interval;
	enum verdict verdict;
	enum doubt doubt;
};

struct match {
	struct cell *old_cell;
	struct cell *new_cell;
	struct change *changes; /* one for each of the comparison's keys */
	size_t change_count;
	bool interleaved; /* the two were measured in turns */
	bool repeated_looks; /* their run added rounds until it had a verdict */
	enum verdict verdict;
};

/* What is left out here is as the new side's run recorded it, or else as usual. */
struct criteria {
	double threshold; /* the slowdown that matters, as a share; or NaN */
	const char *on; /* the deciding columns, with commas between them; or NULL */
};

#define RECORDED_CRITERIA ((struct criteria){ NAN, NULL })

struct comparison {
	const struct side *old_side;
	const struct side *new_side;
	double threshold;
	struct strv on;
	struct match *matches;
	size_t count;
	enum verdict verdict; /* that of most concern */
	/* For whoever prints it. */
	bool identities;
	bool details;
	bool for_mail;
};

#define AUTO_COMPARISON __attribute__((cleanup(comparison_free)))

struct comparison comparison_of(const struct side *old_side, const struct side *new_side,
				struct criteria criteria);
void comparison_free(struct comparison *comparison);
/* Fails unless each column that `on` names is a figure of some table of the summary. */
int comparison_check_figures(const struct summary *summary, const char *on, struct error *err);
bool comparison_has(const struct comparison *comparison, const struct cell *cell);
/* Whether a side has loaded cells, and none of them has a partner. */
bool comparison_misses_loads(const struct comparison *comparison);
/* Adds what keeps the cells without a partner from having one. */
void comparison_mismatches(const struct comparison *comparison, struct strv *lines);
/* Whether it is an inconclusive baseline, which does not count beside loaded cells. */
bool match_is_set_aside(const struct comparison *comparison, const struct match *match);
const char *verdict_name(enum verdict verdict);

/* A run that adds rounds until it has a verdict looks at them only a few times. */
#define MOST_ROUNDS_FOR_VERDICT 60
/* Returns after how many rounds the verdict is next tested. */
uint32_t comparison_next_look(uint32_t rounds);
/* Whether more rounds of this cell could still change the comparison's verdict. */
bool match_needs_rounds(const struct comparison *comparison, const struct match *match);
