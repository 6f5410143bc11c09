#include "harness/record/sample.h"

#include <string.h>

#include "lib/util/text.h"

#define AT(key, type, name) MEMBER_AT(key, type, offsetof(struct sample, name))
#define COUNTER_AT(key, name) AT(key, FIELD_COUNTER, name)
#define COUNTER(name) COUNTER_AT(#name, name)
#define IF_ANY(name, type) AT(#name, type, name), OMIT_NONE
#define TABLE(type, rows) (&(const struct schema)SCHEMA_OF(type, rows))
#define LIST(key, name, count, type, rows)                      \
	AT(key, FIELD_LIST, name), .schema = TABLE(type, rows), \
				   .count_offset = offsetof(struct sample, count)
#define FACTS(name)                                               \
	AT(#name, FIELD_OBJECT, name), OMIT_NONE | MAY_BE_ABSENT, \
		.schema = &facts_schema,                          \
		.count_offset = offsetof(struct sample, name) + offsetof(struct facts, known)
/* A part of the record has no size, so that reading it leaves the rest of the sample alone. */
#define PART(rows) (&(const struct schema){ (rows), COUNT_OF(rows), 0 })

#define MEASURE(key, index) MEMBER_AT(key, FIELD_COUNTER, (index) * sizeof(int64_t))
static const struct field phase_measures[PHASE_MEASURES] = {
	{ MEASURE("wall_ns", PHASE_WALL_NS) },
	{ MEASURE("cpu_ns", PHASE_CPU_NS) },
	{ MEASURE("user_ns", PHASE_USER_NS) },
	{ MEASURE("system_ns", PHASE_SYSTEM_NS) },
	{ MEASURE("read_bytes", PHASE_READ_BYTES) },
	{ MEASURE("written_bytes", PHASE_WRITTEN_BYTES) },
};

/* The values of the lists that are keyed by name. */
static const struct field phase_value[] = {
	{ MEMBER(struct phase, measures, FIELD_OBJECT), .schema = PART(phase_measures) },
};
static const struct field counter_value[] = { { MEMBER(struct counter, value, FIELD_COUNTER) } };
static const struct field reported_value[] = {
	{ MEMBER(struct reported_figure, value, FIELD_NUMBER), OMIT_NONE },
};
static const struct field time_value[] = {
	{ MEMBER(struct named_time, ns, FIELD_COUNTER), OMIT_NONE },
};

static const char *const wait_sources[] = { "", "stack", "wchan", "state", NULL };
static const struct field waits_members[] = {
	{ MEMBER(struct sampled_waits, source, FIELD_CHOICE), .choices = wait_sources },
	{ MEMBER(struct sampled_waits, looks, FIELD_SIZE), WRITE_EMPTY },
	{ MEMBER(struct sampled_waits, covered_ns, FIELD_SIZE), WRITE_EMPTY },
	{ MEMBER_AT("stacks", FIELD_LIST, offsetof(struct sampled_waits, stacks.items)), KEYED,
	  .schema = TABLE(struct named_time, time_value),
	  .count_offset = offsetof(struct sampled_waits, stacks.count) },
};
static const struct schema waits_schema = SCHEMA_OF(struct sampled_waits, waits_members);

#define MONITOR(index, key, ...) { MEASURE(key, index) },
#define MONITOR_IF_KNOWN(index, key, ...) { MEASURE(key, index), OMIT_NONE },
static const struct field all_monitors[] = { MONITOR_TABLE(MONITOR) };
static const struct field known_monitors[] = { MONITOR_TABLE(MONITOR_IF_KNOWN) };

/* Every sample must have these counters. */
static const struct field position[] = {
	{ COUNTER(number) }, { COUNTER(round) },  { COUNTER(kernel) },
	{ COUNTER(load) },   { COUNTER(target) }, { COUNTER(job_target) },
};

/* A failed sample has none of these members, and any other must have the first. */
static const struct field measured[] = {
	{ COUNTER(wall_ns) },
	{ COUNTER_AT("job_cpu_ns", job_cpu.total_ns) },
	{ COUNTER_AT("job_user_ns", job_cpu.user_ns) },
	{ COUNTER_AT("job_system_ns", job_cpu.system_ns) },
	{ COUNTER_AT("load_cpu_ns", load_cpu.total_ns) },
	{ COUNTER_AT("load_user_ns", load_cpu.user_ns) },
	{ COUNTER_AT("load_system_ns", load_cpu.system_ns) },
	{ COUNTER_AT("job_minor_faults", job_faults.minor) },
	{ COUNTER_AT("job_major_faults", job_faults.major) },
	{ COUNTER_AT("load_minor_faults", load_faults.minor) },
	{ COUNTER_AT("load_major_faults", load_faults.major) },
	{ COUNTER(load_read_bytes) },
	{ COUNTER(load_written_bytes) },
	{ COUNTER(device_read_bytes) },
	{ COUNTER(device_written_bytes) },
	{ COUNTER(load_wall_ns) },
	{ COUNTER(alone_wall_ns) },
	{ COUNTER(head_start_ns) },
	{ COUNTER(used_bytes) },
	{ COUNTER(capacity_bytes) },
	{ AT("load_passes", FIELD_NUMBER, passes) },
	{ AT("alone_passes", FIELD_NUMBER, alone_passes) },
	{ AT("load_parts", FIELD_LIST, parts), OMIT_NONE, .schema = &part_progress_schema,
	  .count_offset = offsetof(struct sample, part_count) },
};

/* A measured sample has one of these two parts. The second is for --no-monitors. */
static const struct field monitored[] = {
	{ AT("monitors", FIELD_OBJECT, monitors), .schema = PART(all_monitors) },
	{ LIST("threads", threads.items, threads.count, struct named_time, time_value),
	  .flags = KEYED },
	{ IF_ANY(waits, FIELD_OBJECT), .schema = &waits_schema },
	{ IF_ANY(timeline, FIELD_JSON) },
};
static const struct field unmonitored[] = {
	{ AT("monitors", FIELD_OBJECT, monitors), .schema = PART(known_monitors) },
};

/* Only a failed sample has these. */
static const struct field failure[] = {
	{ AT("error", FIELD_OWNED_TEXT, error) }, { AT("log", FIELD_OWNED_TEXT, log) },
	{ IF_ANY(invalid, FIELD_FLAG) },	  { IF_ANY(timed_out, FIELD_FLAG) },
	{ IF_ANY(retaken, FIELD_FLAG) },	  { IF_ANY(disturbed, FIELD_FLAG) },
};

/* Any sample may have these. */
static const struct field optional[] = {
	{ IF_ANY(job, FIELD_SIZE) },
	{ IF_ANY(load_read_call_bytes, FIELD_COUNTER) },
	{ IF_ANY(load_write_call_bytes, FIELD_COUNTER) },
	{ IF_ANY(drained_bytes, FIELD_COUNTER) },
	{ IF_ANY(attempt, FIELD_COUNTER) },
	{ IF_ANY(limit_ns, FIELD_COUNTER) },
	{ IF_ANY(disk_late_ns, FIELD_COUNTER) },
	{ IF_ANY(disk_worst_late_ns, FIELD_COUNTER) },
	{ IF_ANY(guest_cpu_ns, FIELD_COUNTER) },
	{ IF_ANY(host_wall_ns, FIELD_COUNTER) },
	{ IF_ANY(host_others_ns, FIELD_COUNTER) },
	{ IF_ANY(crowded, FIELD_FLAG) },
	{ IF_ANY(resumed, FIELD_FLAG) },
	{ IF_ANY(cpu_exact, FIELD_FLAG) },
	{ IF_ANY(left_running, FIELD_TEXT) },
	{ IF_ANY(during, FIELD_TEXT) },
	{ IF_ANY(check, FIELD_TEXT) },
	{ IF_ANY(kept, FIELD_TEXT) },
	{ IF_ANY(kernel_log, FIELD_OWNED_TEXT) },
	{ LIST("phases", job_figures.phases, job_figures.phase_count, struct phase, phase_value),
	  .flags = KEYED | OMIT_NONE },
	{ LIST("counters", job_figures.counters, job_figures.counter_count, struct counter,
	       counter_value),
	  .flags = KEYED | OMIT_NONE },
	{ LIST("figures", job_figures.reported, job_figures.reported_count, struct reported_figure,
	       reported_value),
	  .flags = KEYED | OMIT_NONE },
	{ FACTS(facts) },
	{ FACTS(job_facts) },
};

static void read_parts(const json_t *record, bool failed, struct sample *sample)
{
	*sample = (struct sample){ 0 };
	schema_read(PART(position), record, sample);
	schema_read(PART(measured), failed ? NULL : record, sample);
	schema_read(PART(monitored), failed ? NULL : record, sample);
	schema_read(PART(failure), failed ? record : NULL, sample);
	schema_read(PART(optional), record, sample);
}

struct sample sample_blank(void)
{
	static struct sample blank;

	/* A blank sample owns no memory, so one serves for all. */
	if (!blank.kept)
		read_parts(NULL, false, &blank);
	return blank;
}

int64_t sample_span_ns(const struct sample *sample)
{
	return sample->load_wall_ns > 0 ? sample->load_wall_ns : sample->wall_ns;
}

bool sample_is_host_limited(const struct sample *sample)
{
	return sample->facts.host_limited || sample->job_facts.host_limited;
}

bool sample_is_taken(const struct sample *sample)
{
	return sample->error || sample->wall_ns != UNKNOWN;
}

void sample_take_phases(struct sample *sample, const struct job_phases *phases)
{
	struct job_figures *own = &sample->job_figures;
	int64_t sums[PHASE_MEASURES] = { 0 };

	for (size_t i = 0; i < phases->counter_count; i++)
		*ARRAY_PUSH(own->counters, own->counter_count) =
			(struct counter){ text_intern(phases->counters[i].name),
					  phases->counters[i].value };
	if (!phases->phase_count)
		return;
	for (size_t i = 0; i < phases->phase_count; i++) {
		struct phase *phase = ARRAY_PUSH(own->phases, own->phase_count);

		phase->name = text_intern(phases->phases[i].name);
		for (size_t k = 0; k < PHASE_MEASURES; k++) {
			phase->measures[k] = phases->phases[i].measures[k];
			sums[k] += phase->measures[k];
		}
	}
	sample->wall_ns = sums[PHASE_WALL_NS];
	sample->job_cpu =
		(struct cpu_time){ sums[PHASE_CPU_NS], sums[PHASE_USER_NS], sums[PHASE_SYSTEM_NS] };
}

double sample_figure_named(const struct sample *sample, const char *name)
{
	const struct job_figures *own = &sample->job_figures;
	const char *dot = strchr(name, '.');
	const size_t length = dot ? (size_t)(dot - name) : 0;

	for (size_t i = 0; i < own->reported_count; i++)
		if (text_is(own->reported[i].name, name))
			return own->reported[i].value;
	if (text_is(name, "wall_ns"))
		return counter_figure(sample->wall_ns);
	for (size_t i = 0; !dot && i < own->counter_count; i++)
		if (text_is(own->counters[i].name, name))
			return counter_figure(own->counters[i].value);
	for (size_t i = 0; dot && i < own->phase_count; i++) {
		if (strncmp(own->phases[i].name, name, length) != 0 || own->phases[i].name[length])
			continue;
		for (size_t k = 0; k < PHASE_MEASURES; k++)
			if (text_is(phase_measures[k].key, dot + 1))
				return counter_figure(own->phases[i].measures[k]);
	}
	return NAN;
}

void sample_free(struct sample *sample)
{
	schema_free(PART(measured), sample);
	schema_free(PART(monitored), sample);
	schema_free(PART(failure), sample);
	schema_free(PART(optional), sample);
	*sample = sample_blank();
}

json_t *sample_to_json(const struct sample *sample, const char *run_id)
{
	json_t *record = must(json_object());

	put_text(record, "record", "sample");
	put_text(record, "run", run_id);
	put_text(record, "status", sample->error ? "failed" : "ok");
	schema_write(PART(position), sample, record);
	if (sample->error)
		schema_write(PART(failure), sample, record);
	if (!sample->error || sample->disturbed) {
		schema_write(PART(measured), sample, record);
		schema_write(sample->timeline ? PART(monitored) : PART(unmonitored), sample,
			     record);
	}
	return schema_write(PART(optional), sample, record);
}

/* The part's first `needed` counters must be in the record, and the others may be null. */
static int check_counters(const struct schema *part, size_t needed, const json_t *record,
			  struct error *err)
{
	for (size_t i = 0; i < part->count; i++) {
		const char *key = part->members[i].key;
		const json_t *given = json_object_get(record, key);

		if (part->members[i].type == FIELD_COUNTER &&
		    (i < needed || (given && !json_is_null(given))) &&
		    get_counter(record, key) == UNKNOWN)
			return fail(err, "the sample's \"%s\" is %s", key,
				    given ? "not a whole number of 0 or more" : "missing");
	}
	return 0;
}

int sample_from_json(const json_t *record, struct sample *sample, struct error *err)
{
	const bool failed = text_names(get_text(record, "status"), "failed");

	*sample = sample_blank();
	if (!failed && !text_names(get_text(record, "status"), "ok"))
		return fail(err, "the sample's \"status\" is neither \"ok\" nor \"failed\"");
	if (check_counters(PART(position), COUNT_OF(position), record, err) ||
	    (!failed && check_counters(PART(measured), 1, record, err)) ||
	    check_counters(PART(optional), 0, record, err))
		return -1;
	if (!failed && get_counter(record, "wall_ns") == 0)
		return fail(err, "the sample's \"wall_ns\" is 0");
	read_parts(record, failed, sample);
	if (failed && !sample->error)
		sample->error = xstrdup("");
	/* Stacks from a source that a later release adds cannot be interpreted. */
	if (!sample->waits.source)
		schema_free(&waits_schema, &sample->waits);
	sample->part_count = min_u64(sample->part_count, MOST_LOADS_AT_ONCE);
	sample->job_figures.reported_count =
		min_u64(sample->job_figures.reported_count, MOST_REPORTED);
	return 0;
}
