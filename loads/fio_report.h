/* The running totals in one of fio's json+ reports, and what lies between two of them. */
#pragma once

#include "lib/util/error.h"
#include "lib/workload/load_progress.h"

/* The description of a job whose engine moves no data, though fio counts bytes for it. */
#define FIO_DATALESS "dataless"

/* So many operations took about so long. */
struct latency_bin {
	int64_t ns;
	int64_t count;
};

struct latency_bins {
	struct latency_bin *items; /* from the shortest */
	size_t count;
};

struct fio_totals {
	int64_t read_bytes;
	int64_t written_bytes;
	int64_t other_bytes; /* trimmed, or of jobs that move no data */
	int64_t operations; /* all but syncs */
	struct latency_bins latencies[LATENCIES];
};

#define AUTO_FIO_TOTALS __attribute__((cleanup(fio_totals_free)))

/* Sums over all the jobs of the report. */
int fio_totals_parse(struct fio_totals *totals, const char *report, struct error *err);
/* `sign` is 1 or -1. */
void fio_totals_add(struct fio_totals *sum, const struct fio_totals *other, int64_t sign);
struct load_account fio_totals_account(const struct fio_totals *totals, uint64_t pass_bytes);
void fio_totals_free(struct fio_totals *totals);
