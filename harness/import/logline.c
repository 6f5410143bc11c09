#include "harness/import/logline.h"

#include <inttypes.h>

#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"
#include "loads/loads.h"

#define FIELDS 13
#define LOAD_FIELD 6
/* 31 years, so that nanoseconds and sums of them cannot overflow. */
#define LONGEST_S 1000000000
#define LARGEST_COUNT INT64_C(1000000000000)

static int parse_field(const struct strv *words, size_t index, int64_t most, int64_t *value,
		       struct error *err)
{
	if (parse_integer(words->items[index], 0, most, value, err))
		return fail_within(err, "field %zu", index + 1);
	return 0;
}

int logline_parse(const char *text, struct logline *line, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };
	const struct load *load;

	*line = (struct logline){ 0 };
	strv_split(&words, text, " \t");
	if (words.count != FIELDS)
		return fail(err, "a line of a 0.61 log has %d fields, and this has %zu", FIELDS,
			    words.count);
	for (size_t i = 0; i < LOG_USAGE_FIELDS; i++) {
		const int64_t most = i <= LOG_WALL ? LONGEST_S : LARGEST_COUNT;

		if (parse_field(&words, 1 + i, most, &line->job[i], err) ||
		    parse_field(&words, LOAD_FIELD + 1 + i, most, &line->background[i], err))
			return -1;
	}
	if (parse_field(&words, FIELDS - 1, LARGEST_COUNT, &line->progress, err))
		return -1;
	load = load_find(words.items[LOAD_FIELD]);
	line->label = text_intern(words.items[0]);
	line->load = text_intern(load ? load->work.name : words.items[LOAD_FIELD]);
	return 0;
}

static void add_usage(struct strv *words, const char *name, const int64_t *fields)
{
	strv_add(words, name);
	for (size_t i = 0; i < LOG_USAGE_FIELDS; i++)
		strv_addf(words, "%" PRId64, fields[i]);
}

char *logline_text(const struct logline *line)
{
	AUTO_STRV struct strv words = { 0 };

	add_usage(&words, line->label, line->job);
	add_usage(&words, line->load, line->background);
	strv_addf(&words, "%" PRId64, line->progress);
	return strv_join(&words, " ");
}

static int64_t whole_seconds(double ns)
{
	return llround(fmax(ns, 0) / 1e9);
}

/* The total is exact and its split only sampled, so the two parts are made to add up to it. */
static void round_usage(int64_t *fields, const struct cpu_time *cpu, int64_t wall_ns,
			const struct faults *faults)
{
	const double split = (double)cpu->user_ns + (double)cpu->system_ns;
	const double user_share = split > 0 ? (double)cpu->user_ns / split : 1;

	fields[LOG_USER] = whole_seconds((double)cpu->total_ns * user_share);
	fields[LOG_SYSTEM] = whole_seconds((double)cpu->total_ns) - fields[LOG_USER];
	fields[LOG_WALL] = whole_seconds((double)wall_ns);
	fields[LOG_MINOR_FAULTS] = faults->minor == UNKNOWN ? 0 : faults->minor;
	fields[LOG_MAJOR_FAULTS] = faults->major == UNKNOWN ? 0 : faults->major;
}

struct logline logline_of_sample(const char *label, const char *load, const struct sample *sample)
{
	struct logline line = {
		.label = text_intern(label),
		.load = text_intern(load),
		.progress = llround(100 * fmin(fmax(sample->passes, 0), LARGEST_COUNT / 100)),
	};

	round_usage(line.job, &sample->job_cpu, sample->wall_ns, &sample->job_faults);
	round_usage(line.background, &sample->load_cpu,
		    sample->load_wall_ns == UNKNOWN ? sample->wall_ns : sample->load_wall_ns,
		    &sample->load_faults);
	return line;
}

static void spread_usage(const int64_t *fields, struct cpu_time *cpu, int64_t *wall_ns,
			 struct faults *faults)
{
	cpu->user_ns = fields[LOG_USER] * NS_PER_S;
	cpu->system_ns = fields[LOG_SYSTEM] * NS_PER_S;
	cpu->total_ns = cpu->user_ns + cpu->system_ns;
	*wall_ns = fields[LOG_WALL] * NS_PER_S;
	*faults = (struct faults){ fields[LOG_MINOR_FAULTS], fields[LOG_MAJOR_FAULTS] };
}

struct sample logline_to_sample(const struct logline *line)
{
	struct sample sample = sample_blank();

	spread_usage(line->job, &sample.job_cpu, &sample.wall_ns, &sample.job_faults);
	spread_usage(line->background, &sample.load_cpu, &sample.load_wall_ns, &sample.load_faults);
	sample.logged = true;
	sample.passes = (double)line->progress / 100;
	if (!sample.wall_ns)
		sample.error =
			xstrdup("the log gives 0 seconds: the build failed, or was too short");
	return sample;
}
