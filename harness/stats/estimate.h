/*
 * Figures with their confidence intervals, and tests between them: a moderated t on the log scale.
 * doc/method.md explains it. Pure functions, which know nothing of samples. NaN stands for unknown.
 */
#pragma once

#include "lib/util/base.h"

#define FEWEST_FOR_INTERVAL 3
/* The order of two numbers, for comparison functions: -1, 0 or 1. It is 0 if either is NaN. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* What one round gave for a figure. */
struct observation {
	uint64_t run;
	int64_t round;
	double log_value;
};

struct observations {
	struct observation *items; /* by run, and then by round */
	size_t count;
	size_t group; /* figures of one group are compared with each other */
	double rounding; /* the variance that their resolution alone gives them */
	double widening; /* a factor for the standard error, usually 1 */
	double offset; /* how far the figure's logarithm lies from that of these rounds alone */
};

/* How far the logarithm of a figure may be off. */
struct uncertainty {
	double error; /* the standard one */
	double degrees_of_freedom;
	double borrowed; /* those of them that come from other figures */
};

struct interval {
	double low;
	double high;
};

struct estimate {
	double value;
	double log_value; /* finite even for a value of 0 */
	/*
	 * By how much known disturbances could have raised or lowered the logarithm. Infinite where
	 * the figure is only a bound.
	 */
	double raised;
	double lowered;
	bool cancels_drift; /* it is a quotient within each run */

	/* The rest comes from estimates_finish(). */
	struct interval interval; /* 95% */
	bool runs_disagree; /* beyond their own noise */
	struct uncertainty own;
	struct uncertainty within_rounds; /* without the drift that its group shares */
	size_t count; /* of rounds */
	size_t runs;
	double run_variance; /* of the runs' means */
	uint64_t runs_digest; /* equal for figures of the same runs */
	uint64_t rounds_digest; /* and this for those of the same rounds */
};

struct estimate estimate_unknown(void);
/* Works out the uncertainty of like figures, which share their variance as far as they agree. */
void estimates_finish(struct estimate *estimates, const struct observations *all, size_t count);

bool estimate_is_bound(const struct estimate *estimate);
/* How far the interval reaches from the value, as a share of it. */
double estimate_half_width(const struct estimate *estimate);

/* What a set of variances says of any one of them. */
struct prior {
	double variance;
	double degrees_of_freedom; /* infinite if they vary no more than equal ones would */
};

/* Smyth's (2004) fit by moments, to at least two positive variances. */
struct prior prior_fit(const double *variances, const double *degrees_of_freedom, size_t count);

/* One figure over another. */
struct contrast {
	double value;
	double log_value;
	struct uncertainty uncertainty;
	/* By how much known disturbances could have raised or lowered the logarithm. */
	double raised;
	double lowered;
	/* They are of separate runs, and nothing shows how much runs vary. */
	bool drift_unknown;
};

struct contrast contrast_of(const struct estimate *top, const struct estimate *bottom);
/* The 95% confidence interval. */
struct interval contrast_interval(const struct contrast *contrast);
/* How much of its distance from 1, in logarithms, known disturbances could explain. */
double contrast_disturbed(const struct contrast *contrast);
/* Whether even the near end of that interval lies beyond what `explained` does to the logarithm. */
bool contrast_exceeds(const struct contrast *contrast, double explained);
/* Student's t, unsigned. */
double contrast_score(const struct contrast *contrast);
/* The two-sided p-value of a t score. */
double p_value_of(double score, double degrees_of_freedom);
