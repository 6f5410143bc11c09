/* One sample and its record in the results file: raw counters only, UNKNOWN where unread. */
#pragma once

#include "harness/record/header.h"
#include "harness/record/load_part.h"
#include "harness/record/monitors.h"
#include "harness/sys/proctree.h"
#include "lib/workload/job_phases.h"
#include "lib/workload/reported.h"

/* The names of phases and counters are interned. */
struct phase {
	const char *name;
	int64_t measures[PHASE_MEASURES];
};

struct counter {
	const char *name;
	int64_t value;
};

/* What a job measures of itself. */
struct job_figures {
	struct phase *phases;
	size_t phase_count;
	struct counter *counters;
	size_t counter_count;
	struct reported_figure *reported; /* by a command */
	size_t reported_count;
};

struct sample {
	int64_t number; /* within its run, from 1 */
	int64_t round; /* from 1 */
	int64_t attempt; /* from 1; UNKNOWN unless a guest or a disk has failed in one */
	uint64_t session; /* the same for samples whose rounds belong together; not stored */
	bool invalid; /* the guest or the disk failed, and not a workload */
	bool disturbed; /* only the host's other work spoiled it; the file keeps its counters */
	bool timed_out; /* it failed because the job ran into --timeout */
	int64_t limit_ns; /* after a timeout, the Time that the job had reached: a lower bound */
	bool retaken; /* another attempt takes its place */
	bool stopped_on_width; /* its run had --until; not stored */
	bool logged; /* it comes from a 0.61 log, in whole seconds */
	bool resumed; /* it is the first after --resume, on targets made anew */
	bool crowded; /* another run of contest was on the machine */
	/* Indexes into the header's arrays. */
	int64_t kernel;
	int64_t job; /* its variant: see plan_record_job() */
	int64_t load;
	int64_t target;
	int64_t job_target;

	char *error; /* NULL unless the sample failed, in which case no counter holds */
	char *log; /* the end of the failed workload's output, or NULL */
	char *kernel_log; /* the kernel's warning or oops during the sample, or NULL */
	/* These two are set after a filesystem on an image has failed. They are interned, or "". */
	const char *check; /* what came of its checker, and of keeping the image */
	const char *kept; /* the name of the folder that holds them */
	const char *left_running; /* the job's processes that outlived its first; interned, or "" */

	/* Everything from here on covers one span: the job's start to its end. */
	int64_t wall_ns;
	struct cpu_time job_cpu;
	struct cpu_time load_cpu;
	struct faults job_faults;
	struct faults load_faults;
	struct part_progress *parts; /* one for each load that ran */
	size_t part_count;
	double passes; /* NaN if unknown, as it is for a mix */
	int64_t load_read_bytes; /* as the load counted them, or else as the kernel did for it */
	int64_t load_written_bytes;
	int64_t load_read_call_bytes; /* only in the second case: see struct io_bytes */
	int64_t load_write_call_bytes;
	int64_t device_read_bytes; /* as the target's device counted them, for anyone */
	int64_t device_written_bytes;

	int64_t load_wall_ns; /* if known, the span of the load's and the device's figures */
	int64_t drained_bytes; /* written by the load before the span, and by the device in it */
	struct job_figures job_figures;

	int64_t monitors[MONITORS];
	struct named_times threads; /* the kernel's busiest */
	struct sampled_waits waits;
	const char *during; /* the name of its tracer's folder, interned; or "" */
	char *timeline; /* JSON, or NULL */
	/* With --fairness, these are of the load running by itself. */
	int64_t alone_wall_ns;
	double alone_passes;

	/* The host measures these. */
	int64_t disk_late_ns; /* during which a model's request was overdue */
	int64_t disk_worst_late_ns;
	int64_t guest_cpu_ns; /* of a whole User-Mode Linux */
	bool cpu_exact; /* that guest accounts by an exact clock, and not by its ticks */
	int64_t host_wall_ns; /* in virtual time: how long the span really took */
	int64_t host_others_ns; /* and how much of that other work had the guest's CPU */

	int64_t head_start_ns;
	int64_t used_bytes; /* of the target, before the load started */
	int64_t capacity_bytes;
	struct facts facts; /* of the target */
	struct facts job_facts; /* of the job's target, if that is another */
};

/* This replaces a results file's ".jsonl" to name the directory of the `kept` folders. */
#define FAILURES_SUFFIX ".failures"

/* Caching and truncation swallow part of an honest load's bytes, but not nine tenths. */
#define LEAST_SHARE_ON_DEVICE 0.1

struct sample sample_blank(void);
/* Whether the sample was finished, well or not, rather than interrupted. */
bool sample_is_taken(const struct sample *sample);
/* Whether one of the sample's disks is a model that the machine cannot keep up with. */
bool sample_is_host_limited(const struct sample *sample);
/* The span that the figures of load, device and monitors cover. */
int64_t sample_span_ns(const struct sample *sample);
/* Copies a job's phases and counters. The phases' sums become its time and CPU time. */
void sample_take_phases(struct sample *sample, const struct job_phases *phases);
/* A reported figure, a counter, a phase's measure ("cold.wall_ns"), or "wall_ns"; else NaN. */
double sample_figure_named(const struct sample *sample, const char *name);
void sample_free(struct sample *sample);
json_t *sample_to_json(const struct sample *sample, const char *run_id);
int sample_from_json(const json_t *record, struct sample *sample, struct error *err);
