/*
 * What --set gives a sample beyond its workloads' own parameters: the queue's and writeback's
 * settings, and the priorities and limits of the job and the loads. See doc/tuning.md.
 */
#pragma once

#include "harness/proc/lock.h"
#include "harness/sample/sample_run.h"
#include "harness/sys/iolimit.h"
#include "harness/sys/undo.h"

struct tuning {
	const struct local_executor *executor;
	struct pairs settings;
	dev_t device; /* of the row's target */
	struct lock *locks; /* on the folders of the settings, until those are put back */
	size_t lock_count;
	struct undo undo;
	const struct setup *setups[1 + MOST_LOADS_AT_ONCE]; /* in the order of the limits' items */
	struct iolimits limits;
	struct pairs *applied; /* what was read back, among the facts of the cell's target */
};

/* Tries all that the plan asks of this kernel, and undoes it. Call it before a target is made. */
int tuning_try(const struct local_executor *executor, struct error *err);

/* Call tuning_undo() even on failure. */
int tuning_apply(const struct sample_run *run, struct error *err);
/* Gives a process that has not begun its cgroups, the accounting ones too, and its priorities. */
int tuning_attach(struct tuning *tuning, const struct setup *setup, pid_t pid, struct error *err);
/* Lifts the limits, before the processes are killed. Fails if a setting was changed meanwhile. */
int tuning_end(const struct tuning *tuning, struct error *err);
int tuning_undo(struct tuning *tuning, struct error *err);
