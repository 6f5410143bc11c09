/* The running totals in one of fio's json+ reports, and what lies between two of them. */
#pragma once

#include "lib/util/error.h"
#include "lib/util/histogram.h"
#include "lib/workload/load_progress.h"

/* The description of a job whose engine moves no data, though fio counts bytes for it. */
#define FIO_DATALESS "dataless"

struct fio_totals {
	int64_t read_bytes;
	int64_t written_bytes;
	int64_t other_bytes; /* trimmed, or of jobs that move no data */
	int64_t operations; /* all but syncs */
	struct histogram latencies[LATENCIES];
};

/* Sums over all the jobs of the report. */
int fio_totals_parse(struct fio_totals *totals, const char *report, struct error *err);
/* Adds `other` to the sum with a `sign` of 1, or takes it away with -1. */
void fio_totals_add(struct fio_totals *sum, const struct fio_totals *other, int64_t sign);
struct load_account fio_totals_account(const struct fio_totals *totals, uint64_t pass_bytes);
