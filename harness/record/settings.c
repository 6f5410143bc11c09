#include "harness/record/settings.h"

#include <sched.h>

#include "lib/util/choices.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define SETTING(name, type) MEMBER(struct settings, name, type)

static const char *const cache_methods[] = { "", "remount", "evict", "drop", "warm", NULL };
static const char *const clocks[] = { "", "real", "virtual", NULL };
static const char *const until_figures[] = { "", "ratio", "stretch", NULL };

static const struct member rows[] = {
	{ SETTING(rounds, MEMBER_WHOLE), IGNORED_BY_COMPARE, .option = "runs", .letter = 'n',
	  .least = 1, .most = 100000, .preset = "5", .argument = "N", .heading = HEADING_MOST,
	  .help = "rounds (default 5)" },
	{ SETTING(until, MEMBER_NUMBER), IGNORED_BY_COMPARE, .option = "until", .argument = "PCT",
	  .heading = HEADING_HOW, .help = "add rounds until every 95% interval is within PCT" },
	{ SETTING(until_on, MEMBER_CHOICE), IGNORED_BY_COMPARE, .choices = until_figures,
	  .option = "until-on", .argument = "WHAT", .heading = HEADING_HOW,
	  .help = "ratio (default) or stretch" },
	{ SETTING(threshold, MEMBER_NUMBER), OMIT_NONE | IGNORED_BY_COMPARE, .option = "threshold",
	  .argument = "PCT", .heading = HEADING_HOW,
	  .help = "with several guests, add rounds until it is clear whether\neach differs from "
		  "the first by PCT" },
	{ SETTING(on, MEMBER_TEXT), OMIT_NONE | IGNORED_BY_COMPARE, .option = "on",
	  .argument = "FIGURE[,...]", .heading = HEADING_HOW,
	  .help = "the columns that decide that, such as time or commit_p99_ms",
	  .privacy = PRIVACY_PUBLIC },
	{ SETTING(goal, MEMBER_TEXT), OMIT_NONE | BY_CHANCE, .option = "goal",
	  .argument = "COLUMN<VALUE", .heading = HEADING_HOW,
	  .help = "name the value of --vary that meets this and gives\n"
		  "the load the most (default ratio<1.1)" },
	/* It is for one sitting, and changes no sample. */
	{ SETTING(max_time_ns, MEMBER_DURATION), IGNORED_BY_RESUME | IGNORED_BY_COMPARE,
	  .option = "max-time", .least = 1, .argument = "T", .heading = HEADING_HOW,
	  .help = "start no round that would end after this" },
	{ SETTING(fairness, MEMBER_FLAG), .option = "fairness", .heading = HEADING_WHY,
	  .help = "after each sample, time the load alone for a moment" },
	{ SETTING(monitors, MEMBER_FLAG), .option = "no-monitors", .heading = HEADING_WHY,
	  .help = "record no pressure, threads, delays, stacks or timeline" },
	{ SETTING(probes, MEMBER_FLAG), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .option = "probes", .heading = HEADING_WHY,
	  .help = "time small reads and fsyncs, which adds to the I/O" },
	{ SETTING(during, MEMBER_TEXT), OMIT_NONE, IDENTITY_VARIANT, .scope = SCOPE_JOB,
	  .option = "during", .argument = "CMD", .heading = HEADING_WHY,
	  .help = "run a tracer for just the timed span of each sample",
	  .privacy = PRIVACY_PUBLIC },
	{ SETTING(seed, MEMBER_WHOLE), WRITE_EMPTY, .option = "seed", .preset = "1",
	  .most = UINT32_MAX, .argument = "N", .heading = HEADING_HOW,
	  .help = "for the order and the data (default 1)" },
	{ SETTING(make_jobs, MEMBER_WHOLE), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .option = "jobs", .letter = 'j', .least = 1, .most = 65536, .argument = "N",
	  .heading = HEADING_HOW, .help = "make's jobs (default 4 x CPUs)" },
	{ SETTING(cpus, MEMBER_WHOLE), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .option = "cpus", .least = 1, .most = CPU_SETSIZE, .argument = "N",
	  .heading = HEADING_HOW, .help = "confine job and load to N CPUs; a guest's CPUs" },
	{ SETTING(clock, MEMBER_CHOICE), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .choices = clocks, .option = "clock", .argument = "CLOCK", .heading = HEADING_HOW,
	  .help = "a guest's clock: virtual skips all waiting (default with\n"
		  "--guest uml on modelled disks), or real" },
	{ SETTING(cpu_speed, MEMBER_NUMBER), OMIT_NONE, IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .option = "cpu-speed", .least = 16, .most = 128, .argument = "X", .heading = HEADING_HOW,
	  .help = "in virtual time, a CPU X times as fast\n(default 1; more for ssd and nvme)" },
	{ SETTING(parallel, MEMBER_WHOLE), BY_CHANCE, .option = "parallel", .least = 1, .most = 64,
	  .argument = "N", .heading = HEADING_HOW,
	  .help = "in virtual time, N guests side by side (default: all that fit)" },
	{ SETTING(cache, MEMBER_CHOICE), .identity = IDENTITY_ALWAYS, .scope = SCOPE_JOB,
	  .choices = cache_methods, .option = "cache", .argument = "METHOD", .heading = HEADING_HOW,
	  .help = "how a sample starts cold: remount (default with --fs),\n"
		  "evict (default with a directory), drop, or warm" },
	{ SETTING(head_start_ns, MEMBER_DURATION), .identity = IDENTITY_ALWAYS, .scope = SCOPE_LOAD,
	  .option = "warmup", .argument = "T", .heading = HEADING_HOW,
	  .help = "the load's head start (default: until steady, up to 3s)" },
	{ SETTING(timeout_ns, MEMBER_DURATION), IGNORED_BY_COMPARE, .option = "timeout", .least = 1,
	  .argument = "T", .heading = HEADING_HOW,
	  .help = "end a job, hook or mkfs that takes longer" },
	{ SETTING(retakes, MEMBER_FLAG), IGNORED_BY_COMPARE, .option = "no-retakes",
	  .heading = HEADING_HOW, .help = "keep a disturbed sample, and do not take it again" },
	{ SETTING(remake, MEMBER_FLAG), .identity = IDENTITY_VARIANT, .scope = SCOPE_TARGET,
	  .option = "no-remake", .heading = HEADING_WHERE,
	  .help = "keep one instance of each filesystem for all rounds" },
};
const struct schema settings_schema = SCHEMA_OF(struct settings, rows);

_Static_assert(COUNT_OF(rows) <= MOST_SETTINGS, "struct given_settings has room for every row");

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
	return settings->cpu_speed == 1 ? "; virtual time" :
					  text_intern_taken(xprintf("; virtual time, CPU speed %g",
								    settings->cpu_speed));
}

bool setting_is_given(const struct given_settings *given, const char *option)
{
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (text_is(rows[i].option, option))
			return given->texts[i] || given->flags[i];
	return false;
}

static int parse_value(const struct member *row, const char *text, void *value, struct error *err)
{
	uint64_t count;
	int choice;

	switch (row->type) {
	case MEMBER_CHOICE:
		/* The first choice is "", which stands for none. */
		choice = parse_choice(text, row->choices + 1, err);
		*(uint32_t *)value = (uint32_t)(choice + 1);
		return choice < 0 ? -1 : 0;
	case MEMBER_NUMBER:
		/* A number with bounds is a factor, from 1 / least to most. */
		return row->most ? parse_number(text, 1 / (double)row->least, (double)row->most,
						value, err) :
				   parse_percent(text, value, err);
	case MEMBER_DURATION:
		if (parse_duration(text, value, err))
			return -1;
		if (*(int64_t *)value < (int64_t)row->least)
			return fail(err,
				    "nothing can be done in no time; leave it out for no limit");
		return 0;
	case MEMBER_WHOLE:
		if (parse_count(text, row->least, row->most, &count, err))
			return -1;
		*(uint32_t *)value = (uint32_t)count;
		return 0;
	default:
		*(const char **)value = text_intern(text);
		return 0;
	}
}

int settings_parse(struct settings *settings, const struct given_settings *given, struct error *err)
{
	schema_blank(&settings_schema, settings);
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		const struct member *row = &rows[i];
		const char *text = given->texts[i] ? given->texts[i] : row->preset;
		void *value = (char *)settings + row->offset;

		if (row->type == MEMBER_FLAG)
			*(bool *)value = given->flags[i] != text_starts(row->option, "no-");
		else if (text && parse_value(row, text, value, err))
			return fail_in_option(err, row->option, NULL);
	}
	return 0;
}
