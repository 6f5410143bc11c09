/*
 * Progress on standard error: one line that is redrawn on a terminal, plain lines elsewhere.
 * It is written between steps only, so nothing is drawn while the clock runs.
 */
#pragma once

#include "harness/record/sample.h"
#include "harness/run/duration.h"

struct progress {
	const struct plan *plan;
	const struct schedule *schedule;
	struct durations *durations; /* needed from the first step on */
	struct strv target_names;
	struct strv guest_names;
	bool quiet;
	bool bar;
	bool terminal;
	bool line_drawn;
	struct step step; /* the last that has begun */
	int64_t said_ns; /* when a line was last written */
	size_t done; /* samples, with those that a resumed file had */
};

bool progress_is_on_terminal(void);
struct progress progress_new(const struct plan *plan, const struct schedule *schedule, bool quiet);
void progress_free(struct progress *progress);

/* "making xfs", "round 2/3, xfs, io_load"; the caller frees it. */
char *progress_step_name(const struct progress *progress, const struct step *step);
void progress_say(struct progress *progress, const char *text);
/* The same for work that goes on. Away from a terminal it waits for ten seconds of silence. */
void progress_update(struct progress *progress, const char *text);
/* A line that stays, and is shown even when quiet. */
#define progress_warn(progress, ...) (progress_clear(progress), notice(__VA_ARGS__))
void progress_begin(struct progress *progress, const struct step *step);
/* An update on how far a step is. */
void progress_detail(struct progress *progress, const struct step *step, const char *text);
/* `sample` is NULL for other steps. A failed sample is shown even when quiet. */
void progress_end(struct progress *progress, const struct step *step, const struct sample *sample,
		  int64_t took_ns);
void progress_skip(struct progress *progress, const struct step *step);
/* Takes the redrawn line away, before other output. */
void progress_clear(struct progress *progress);
