/*
 * commit: small records, written and synced at a set pace, as a database writes its log. A commit's
 * latency runs from when it was due, so a stall shows in every commit that it held up.
 */
#include <fcntl.h>
#include <sys/prctl.h>

#include "kernels/jobs.h"
#include "lib/fs/commit_log.h"
#include "lib/util/histogram.h"

/*
 * Each commit is due at a random moment in this first part of its period. An exact period could
 * keep step with the disk's rotation, the kernel's tick or a paced load.
 */
#define JITTER_SHARE 0.2
#define JITTER_STEPS 65536
#define FEWEST_FOR_P99 100
#define COMMIT_CPU_S 1e-4

enum {
	BLOCK,
	PACE,
	DURATION,
	OVERWRITE,
	CALL,
	GROUP
};

static const struct field params[] = {
	[BLOCK] = { .name = "block",
		    .type = FIELD_SIZE,
		    .preset = "4K",
		    .min = 1,
		    .max = NOISE_BYTES,
		    .help = "the size of one record" },
	[PACE] = { .name = "pace",
		   .type = FIELD_NUMBER,
		   .preset = "10",
		   .min = 0.1,
		   .max = 1e5,
		   .help = "commits that fall due each second" },
	[DURATION] = { .name = "duration",
		       .type = FIELD_DURATION,
		       .preset = "20s",
		       .min = 0.01,
		       .max = 3600,
		       .help = "of one sample; a p99 needs 100 commits" },
	[OVERWRITE] = { .name = "overwrite",
			.type = FIELD_FLAG,
			.preset = "no",
			.help = "yes overwrites a file in place of appending" },
	[CALL] = { .name = "call",
		   .type = FIELD_CHOICE,
		   .choices = sync_call_names,
		   .preset = "fsync",
		   .help = "fsync or fdatasync" },
	[GROUP] = { .name = "group",
		    .type = FIELD_FLAG,
		    .preset = "yes",
		    .help = "whether overdue commits share one sync" },
};

static uint64_t commit_count(const struct param_value *values)
{
	return max_u64((uint64_t)llround(values[PACE].number * values[DURATION].number), 1);
}

static int settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	(void)err;
	if (commit_count(values) < FEWEST_FOR_P99)
		strv_add_once(around->notes, "The p99 is unknown below 100 commits in a sample; "
					     "raise commit.duration or commit.pace.");
	return 0;
}

static uint64_t log_bytes(const struct param_value *values)
{
	return commit_count(values) * values[BLOCK].integer;
}

static struct space_need space_need(const struct workspace *space)
{
	const uint64_t bytes = log_bytes(space->values);

	return space->values[OVERWRITE].integer ?
		       (struct space_need){ .kept_bytes = bytes, .files = 1 } :
		       (struct space_need){ .scratch_bytes = bytes, .files = 1 };
}

static struct effort effort(const struct workspace *space)
{
	return (struct effort){ .cpu_s = COMMIT_CPU_S * (double)commit_count(space->values),
				.paced_s = space->values[DURATION].number,
				.shortened_by = "duration" };
}

static char *log_path(const struct workspace *space)
{
	return xprintf("%s/log", space->values[OVERWRITE].integer ? space->kept : space->scratch);
}

static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *path = log_path(space);
	AUTO_NOISE struct noise noise = noise_new(space->seed);

	if (!space->values[OVERWRITE].integer)
		return 0;
	return stream_write_file(path, log_bytes(space->values), NULL, &noise, err);
}

/* When a commit is due, counted from the job's start. */
static int64_t due_ns(const struct workspace *space, uint64_t commit)
{
	const double jitter = JITTER_SHARE *
			      (double)(seed_mix(space->data_seed, commit) % JITTER_STEPS) /
			      JITTER_STEPS;

	return llround(((double)commit + jitter) / space->values[PACE].number * (double)NS_PER_S);
}

static int commit_all(const struct workspace *space, struct commit_log *log,
		      struct histogram *latencies, struct error *err)
{
	const uint64_t count = commit_count(space->values);
	const int64_t start_ns = space->phases->start_ns = now_ns();

	for (uint64_t next = 0; next < count;) {
		uint64_t end = next + 1;
		int64_t at_ns;

		sleep_until_ns(start_ns + due_ns(space, next));
		at_ns = now_ns() - start_ns;
		while (space->values[GROUP].integer && end < count && due_ns(space, end) <= at_ns)
			end++;
		if (commit_log_write(log, end - next, err))
			return -1;
		for (at_ns = now_ns() - start_ns; next < end; next++)
			histogram_add(latencies, at_ns - due_ns(space, next));
	}
	sleep_until_ns(start_ns + (int64_t)space->values[DURATION].integer);
	return 0;
}

/* A percentile is known only if at least one commit lies beyond it. */
static int64_t percentile_ns(const struct histogram *latencies, uint64_t percent)
{
	if (latencies->count * (100 - percent) < 100)
		return UNKNOWN;
	return histogram_quantile(latencies, (double)percent / 100);
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *path = log_path(space);
	AUTO_FREE struct histogram *latencies = xcalloc(1, sizeof(*latencies));
	AUTO_COMMIT_LOG struct commit_log log =
		commit_log_new((size_t)space->values[BLOCK].integer,
			       (enum sync_call)space->values[CALL].integer, space->data_seed);

	/* The usual slack of 50 us would be added to every latency. */
	prctl(PR_SET_TIMERSLACK, 1UL);
	log.out = stream_adopt(open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644), path,
			       true, &plain_io);
	if (log.out.fd < 0)
		return fail_errno(err, "cannot write %s", path);
	/* A sync of no records makes the new file durable before the clock starts. */
	if (commit_log_write(&log, 0, err) || commit_all(space, &log, latencies, err))
		return -1;
	job_phases_set_counter(space->phases, "commits", (int64_t)latencies->count);
	job_phases_set_counter(space->phases, "commit_p50_ns", percentile_ns(latencies, 50));
	job_phases_set_counter(space->phases, "commit_p99_ns", percentile_ns(latencies, 99));
	job_phases_set_counter(space->phases, "commit_max_ns", latencies->maximum);
	return stream_close(&log.out, err);
}

static void views(const struct param_value *values, struct views *list)
{
	static const struct metric metrics[] = {
		{ .key = "commit_p50_ms", .title = "p50", .of = "commit_p50_ns", .scale = 1e-6 },
		{ .key = "commit_p99_ms",
		  .title = "p99",
		  .of = "commit_p99_ns",
		  .scale = 1e-6,
		  .leads = true },
		{ .key = "commit_max_ms", .title = "Max", .of = "commit_max_ns", .scale = 1e-6 },
	};

	(void)values;
	view_add(list, "commit latency in ms", VIEW_ROW_PER_TARGET, metrics, COUNT_OF(metrics));
}

const struct job commit_job = {
	.work = {
		.name = "commit",
		.summary = "writes small records at a set pace, and syncs all that are due at once",
		WORKLOAD_PARAMS(params),
		.settle = settle,
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.default_loads = "io_load read_load",
	.effort = effort,
	.views = views,
};
