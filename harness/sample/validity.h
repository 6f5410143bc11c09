/*
 * Whether a sample measured the kernel, or the machinery around it: a disk model that fell behind,
 * a helper that was stopped, a guest that stalled. Such a sample is invalid, and is taken again.
 */
#pragma once

#include "harness/disk/disk.h"
#include "harness/record/sample.h"

/* The points of a sample at which its disks' models are switched, or their lateness is read. */
enum moment {
	MOMENT_LOAD_STARTS,
	MOMENT_JOB_STARTS,
	MOMENT_JOB_ENDED,
};

/* The disks of a sample's load and job. Either may be NULL, and they may be the same. */
struct sample_disks {
	struct disk *items[2];
};

/* Whether both disks are models. If not, no model's image may be written out during the sample. */
bool validity_all_modelled(const struct sample_disks *disks);
/* Turns the disks' models on and off, and gives the sample their lateness during the job. */
void validity_note_moment(const struct sample_disks *disks, enum moment moment,
			  struct sample *sample);
/* Makes the sample invalid for this cause, which goes before any failure that followed from it. */
void validity_reject(struct sample *sample, const char *cause);

/* After a sample, each of these fails with the cause if it is invalid. */
int validity_check_helpers(const struct sample_disks *disks, struct error *err);
int validity_check_lateness(const struct sample *sample, struct error *err);
/* The two spans are the job's, by the guest's clock and by the host's. */
int validity_check_guest(int64_t stall_ns, int64_t guest_span_ns, int64_t host_span_ns,
			 struct error *err);
