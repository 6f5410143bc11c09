/* Runs and their samples in memory, wherever they were read from. */
#pragma once

#include "harness/record/identity.h"
#include "harness/record/posted_row.h"
#include "harness/record/sample.h"
#include "lib/util/map.h"

enum origin {
	ORIGIN_RESULTS,
	ORIGIN_LOGS, /* of contest 0.61 */
	ORIGIN_POSTED,
};

/* One header and the samples that name it. */
struct run {
	enum origin origin;
	const char *file; /* that had its header, as it was opened; interned */
	struct header header;
	struct sample *samples;
	size_t sample_count;
	struct posted_row *posted; /* of a posted table, in place of samples */
	size_t posted_count;
};

struct results {
	struct run *runs;
	size_t run_count;
	struct strv warnings;
	bool drop_timelines; /* set before reading, by whoever has no use for them */
	bool skip_bad_files; /* set before reading: a directory's other files are still read */
	size_t bad_files; /* how many of those there were; each has a warning */
	bool too_large; /* for one report, whichever file is left out */
	size_t headers_read;
	struct map run_indexes; /* by run id */
	struct map samples_seen; /* by run and number, so that a file given twice counts once */
	struct map rows_seen; /* these four are for harness/record/bounds.h */
	struct map indexes_counted;
	struct map blocks_seen;
	struct map cells_seen;
};

#define AUTO_RESULTS __attribute__((cleanup(results_free)))

void results_free(struct results *results);
/* Adds "NAME:LINE: ...", unless there are far more warnings than anyone reads. */
void results_warn(struct results *results, const char *name, size_t line, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* A run that comes from no results file gets a header too, with the little that is known. */
struct run *results_add_imported(struct results *results, enum origin origin, const char *source,
				 const char *job);
/* These return an index into the run's header, and add the load or kernel if it is new. */
size_t imported_load(struct run *run, const char *name, const char *as_posted);
size_t imported_kernel(struct run *run, const char *label, const char *heading, uint32_t copy);

/* The conditions of one of the run's samples, on the load's target. */
struct conditions run_conditions(const struct run *run, const struct sample *sample);
/* The number of samples, without the attempts that were retaken. */
size_t run_samples_taken(const struct run *run);
/* The run's file as a report shows it: without --identities, only its base name. */
const char *run_file_shown(const struct run *run, bool identities);
/* What was planned and is missing, as phrases such as "2 of 6 planned samples were taken". */
void results_gaps(const struct results *results, struct strv *gaps);
