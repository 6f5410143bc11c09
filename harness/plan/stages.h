/* The stages of planning, in the order in which planner.c takes them. They touch no file. */
#pragma once

#include "harness/plan/plan.h"
#include "harness/plan/request.h"
#include "lib/fs/stream.h"

/* guests.c */
/* With guests, plan->settings.cpus goes from what --cpus gave to the number that each has. */
int guests_choose(struct plan *plan, const struct request *request, struct error *err);
/* What can only be checked once the targets and the parameters are known. */
int guests_check(struct plan *plan, struct error *err);
/* Adds to an error of the host's the command that would measure these filesystems in a guest. */
void guests_suggest(const struct request *request, struct error *err);
/* Chooses the clock, after the targets. `earlier` is the plan of a resumed file, or NULL. */
int clock_choose(struct plan *plan, const struct plan_record *earlier, struct error *err);
/* Chooses the number of lanes, once the images have their sizes. */
int clock_choose_parallel(struct plan *plan, struct error *err);

/* workloads.c */
int workloads_choose(struct plan *plan, const struct request *request, struct error *err);
/* Once the targets are known: fits the parameters to the machine, and checks what they need. */
int workloads_settle(struct plan *plan, struct error *err);
/* Once no load can be given up any more: adds those that are LOAD+LOAD. */
int workloads_mix(struct plan *plan, const struct request *request, struct error *err);
/* `err` says why the load cannot run. An optional one is left out with a note; others fail. */
int workloads_give_up(struct plan *plan, struct setup *load, struct error *err);
/* Decides which tree each workload uses, and measures the user's trees. */
int workloads_survey(struct plan *plan, struct error *err);

/* params.c: needs the job and the loads. Each value of a --vary copies its workload's setup. */
int params_give_workloads(struct plan *plan, const struct request *request, struct error *err);
/* Applies keys such as queue.scheduler. Each tag and each varied value copies every target. */
int params_give_targets(struct plan *plan, const struct request *request, struct error *err);

/* targets.c: needs the plan's job and loads. An image's size stays 0 unless --size gives it. */
int targets_choose(struct plan *plan, const struct request *request, struct error *err);

/* filesystems.c */
/* *second_disk is set to the image that a guest's job would get for --other-dir. */
int filesystems_choose(struct plan *plan, const struct request *request,
		       struct target_spec *second_disk, struct error *err);

/* cells.c: needs the mixes. */
int cells_make(struct plan *plan, const struct request *request, struct error *err);

/* tuning_check.c: needs the cells. */
int tuning_check(struct plan *plan, struct error *err);
/* Checks priorities and limits, once sizing_settle() has chosen how each load syncs. */
int tuning_check_controls(struct plan *plan, struct error *err);

bool tuning_has_controls(const struct setup *setup);
/* The block device of a directory or a device; otherwise 0. */
dev_t tuning_device_of(const struct target_spec *spec);

/* hiding.c: sets hides_files, or refuses a job that would meet a load's files. */
int hiding_settle(struct plan *plan, struct error *err);

/* sizing.c */
int sizing_settle(struct plan *plan, struct error *err);

/*
 * The largest pass that the setup should get by default: UINT64_MAX unless it is a load that is
 * sized to the job, and `if_unknown` for a job without an estimate.
 */
uint64_t sizing_most_for_job(const struct plan *plan, const struct setup *setup,
			     uint64_t if_unknown);
/* SYNC_NONE where a pass is too large to stay in memory, otherwise SYNC_RANGE. */
enum sync_mode sizing_sync(enum device_use use, uint64_t pass_bytes, int64_t memory_bytes,
			   int64_t dirty_limit_bytes);
