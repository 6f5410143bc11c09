#include "harness/record/settings.h"

#include <sched.h>

#include "lib/util/text.h"

#define SETTING(name, type) MEMBER(struct settings, name, type)

static const char *const cache_methods[] = { "", "remount", "evict", "drop", "warm", NULL };
static const char *const clocks[] = { "", "real", "virtual", NULL };
static const char *const until_figures[] = { "", "ratio", "stretch", NULL };

static const struct field rows[] = {
	{ SETTING(rounds, FIELD_WHOLE), IGNORED_BY_COMPARE, .name = "runs", .letter = 'n', .min = 1,
	  .max = 100000, .preset = "5", .argument = "N", .heading = HEADING_MOST,
	  .help = "rounds (default 5)" },
	{ SETTING(until, FIELD_NUMBER), PERCENTAGE | IGNORED_BY_COMPARE, .name = "until",
	  .argument = "PCT", .heading = HEADING_HOW,
	  .help = "add rounds until every 95% interval is within PCT" },
	{ SETTING(until_on, FIELD_CHOICE), IGNORED_BY_COMPARE, .choices = until_figures,
	  .name = "until-on", .argument = "WHAT", .heading = HEADING_HOW,
	  .help = "ratio (default) or stretch" },
	{ SETTING(threshold, FIELD_NUMBER), PERCENTAGE | OMIT_NONE | IGNORED_BY_COMPARE,
	  .name = "threshold", .argument = "PCT", .heading = HEADING_HOW,
	  .help = "with several guests, add rounds until it is clear whether\neach differs from "
		  "the first by PCT" },
	{ SETTING(on, FIELD_TEXT), OMIT_NONE | IGNORED_BY_COMPARE, .name = "on",
	  .argument = "FIGURE[,...]", .heading = HEADING_HOW,
	  .help = "the columns that decide that, such as time or commit_p99_ms",
	  .privacy = PRIVACY_PUBLIC },
	{ SETTING(goal, FIELD_TEXT), OMIT_NONE | IGNORED_IN_DIFFS, .name = "goal",
	  .argument = "COLUMN<VALUE", .heading = HEADING_HOW,
	  .help = "name the value of --vary that meets this and gives\n"
		  "the load the most (default ratio<1.1)" },
	/* A resumed run may have another limit, since that changes no sample. */
	{ SETTING(max_time_ns, FIELD_DURATION), IGNORED_BY_RESUME | IGNORED_BY_COMPARE,
	  .name = "max-time", .min = 1e-9, .argument = "T", .heading = HEADING_HOW,
	  .help = "start no round that would end after this" },
	{ SETTING(fairness, FIELD_FLAG), .name = "fairness", .heading = HEADING_WHY,
	  .help = "after each sample, time the load alone for a moment" },
	{ SETTING(monitors, FIELD_FLAG), .name = "no-monitors", .heading = HEADING_WHY,
	  .help = "record no pressure, threads, delays, stacks or timeline" },
	{ SETTING(probes, FIELD_FLAG), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .name = "probes", .heading = HEADING_WHY,
	  .help = "time small reads and fsyncs, which adds to the I/O" },
	{ SETTING(during, FIELD_TEXT), OMIT_NONE, IDENTITY_VARIANT, .scope = SCOPE_JOB,
	  .name = "during", .argument = "CMD", .heading = HEADING_WHY,
	  .help = "run a tracer for just the timed span of each sample",
	  .privacy = PRIVACY_PUBLIC },
	{ SETTING(seed, FIELD_WHOLE), WRITE_EMPTY, .name = "seed", .preset = "1", .max = UINT32_MAX,
	  .argument = "N", .heading = HEADING_HOW,
	  .help = "for the order and the data (default 1)" },
	{ SETTING(make_jobs, FIELD_WHOLE), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .name = "jobs", .letter = 'j', .min = 1, .max = 65536, .argument = "N",
	  .heading = HEADING_HOW, .help = "make's jobs (default 4 x CPUs)" },
	{ SETTING(cpus, FIELD_WHOLE), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .name = "cpus", .min = 1, .max = CPU_SETSIZE, .argument = "N", .heading = HEADING_HOW,
	  .help = "confine job and load to N CPUs; a guest's CPUs" },
	{ SETTING(clock, FIELD_CHOICE), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .choices = clocks, .name = "clock", .argument = "CLOCK", .heading = HEADING_HOW,
	  .help = "a guest's clock: virtual skips all waiting (default with\n"
		  "--guest uml on modelled disks), or real" },
	{ SETTING(cpu_speed, FIELD_NUMBER), OMIT_NONE, IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .name = "cpu-speed", .min = 1.0 / 16, .max = 128, .argument = "X", .heading = HEADING_HOW,
	  .help = "in virtual time, a CPU X times as fast\n(default 1; more for ssd and nvme)" },
	{ SETTING(parallel, FIELD_WHOLE), IGNORED_IN_DIFFS, .name = "parallel", .min = 1, .max = 64,
	  .argument = "N", .heading = HEADING_HOW,
	  .help = "in virtual time, N guests side by side (default: all that fit)" },
	{ SETTING(cache, FIELD_CHOICE), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .choices = cache_methods, .name = "cache", .argument = "METHOD", .heading = HEADING_HOW,
	  .help = "how a sample starts cold: remount (default with --fs),\n"
		  "evict (default with a directory), drop, or warm" },
	{ SETTING(head_start_ns, FIELD_DURATION), .identity = IDENTITY_ALWAYS, .scope = SCOPE_LOAD,
	  .name = "warmup", .argument = "T", .heading = HEADING_HOW,
	  .help = "the load's head start (default: until steady, up to 60s)" },
	{ SETTING(timeout_ns, FIELD_DURATION), IGNORED_BY_COMPARE, .name = "timeout", .min = 1e-9,
	  .argument = "T", .heading = HEADING_HOW,
	  .help = "end a job, hook or mkfs that takes longer" },
	{ SETTING(retakes, FIELD_FLAG), IGNORED_BY_COMPARE, .name = "no-retakes",
	  .heading = HEADING_HOW, .help = "keep a disturbed sample, and do not take it again" },
	{ SETTING(remake, FIELD_FLAG), .identity = IDENTITY_VARIANT, .scope = SCOPE_TARGET,
	  .name = "no-remake", .heading = HEADING_WHERE,
	  .help = "keep one instance of each filesystem for all rounds" },
};
const struct schema settings_schema = SCHEMA_OF(struct settings, rows);

const char *cache_method_name(enum cache_method method)
{
	return cache_methods[method];
}

const char *clock_name(enum clock clock)
{
	return clocks[clock];
}

const char *settings_clock_text(const struct settings *settings)
{
	if (settings->clock != CLOCK_VIRTUAL)
		return "";
	return settings->cpu_speed == 1 ?
		       "; virtual time" :
		       intern_printf("; virtual time, CPU speed %g", settings->cpu_speed);
}

struct settings settings_preset(void)
{
	struct settings settings;

	schema_blank(&settings_schema, &settings);
	for (const struct field *row = rows; row < rows + COUNT_OF(rows); row++)
		if (row->preset || row->type == FIELD_FLAG)
			field_set(row, row->preset ?: "no", &settings, IGNORED_ERROR);
	return settings;
}
