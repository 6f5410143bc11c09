#include "harness/record/sample.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

#define COUNTER_AT(key, name) MEMBER_AT(key, MEMBER_COUNTER, offsetof(struct sample, name))
#define COUNTER(name) COUNTER_AT(#name, name)
#define IF_ANY(name, type) MEMBER(struct sample, name, type), .flags = OMIT_NONE
/* A part of the record has no size, so that reading it leaves the rest of the sample alone. */
#define PART(table) (&(const struct schema){ (table), COUNT_OF(table), 0 })

static const struct member position[] = {
	{ COUNTER(number) }, { COUNTER(round) },  { COUNTER(kernel) },
	{ COUNTER(load) },   { COUNTER(target) }, { COUNTER(job_target) },
};

/* A failed sample has none of these, and any other has the first. */
static const struct member span_counters[] = {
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
};

static const struct member load_work[] = {
	{ MEMBER_AT("load_passes", MEMBER_NUMBER, offsetof(struct sample, passes)) },
	{ MEMBER(struct sample, alone_passes, MEMBER_NUMBER) },
	{ MEMBER_AT("load_parts", MEMBER_LIST, offsetof(struct sample, parts)), OMIT_NONE,
	  .schema = &part_progress_schema, .count_offset = offsetof(struct sample, part_count) },
};

static const struct member counters_if_known[] = {
	{ IF_ANY(load_read_call_bytes, MEMBER_COUNTER) },
	{ IF_ANY(load_write_call_bytes, MEMBER_COUNTER) },
	{ IF_ANY(drained_bytes, MEMBER_COUNTER) },
	{ IF_ANY(attempt, MEMBER_COUNTER) },
	{ IF_ANY(limit_ns, MEMBER_COUNTER) },
	{ IF_ANY(disk_late_ns, MEMBER_COUNTER) },
	{ IF_ANY(disk_worst_late_ns, MEMBER_COUNTER) },
	{ IF_ANY(guest_cpu_ns, MEMBER_COUNTER) },
	{ IF_ANY(host_wall_ns, MEMBER_COUNTER) },
	{ IF_ANY(host_others_ns, MEMBER_COUNTER) },
};

static const struct member failure_marks[] = {
	{ IF_ANY(invalid, MEMBER_FLAG) },
	{ IF_ANY(timed_out, MEMBER_FLAG) },
	{ IF_ANY(retaken, MEMBER_FLAG) },
	{ IF_ANY(disturbed, MEMBER_FLAG) },
};

static const struct member marks[] = {
	{ IF_ANY(crowded, MEMBER_FLAG) },   { IF_ANY(resumed, MEMBER_FLAG) },
	{ IF_ANY(cpu_exact, MEMBER_FLAG) }, { IF_ANY(left_running, MEMBER_TEXT) },
	{ IF_ANY(during, MEMBER_TEXT) },    { IF_ANY(check, MEMBER_TEXT) },
	{ IF_ANY(kept, MEMBER_TEXT) },
};

struct sample sample_blank(void)
{
	struct sample sample = {
		.facts = facts_from_json(NULL),
		.job_facts = facts_from_json(NULL),
	};

	schema_blank(PART(position), &sample);
	schema_blank(PART(span_counters), &sample);
	schema_blank(PART(counters_if_known), &sample);
	schema_blank(PART(load_work), &sample);
	schema_blank(PART(marks), &sample);
	for (size_t i = 0; i < MONITORS; i++)
		sample.monitors[i] = UNKNOWN;
	return sample;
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
			if (text_is(phase_measure_names[k], dot + 1))
				return counter_figure(own->phases[i].measures[k]);
	}
	return NAN;
}

void sample_free(struct sample *sample)
{
	free(sample->parts);
	free(sample->kernel_log);
	free(sample->error);
	free(sample->log);
	named_times_free(&sample->threads);
	named_times_free(&sample->waits.stacks);
	free(sample->timeline);
	free(sample->job_figures.phases);
	free(sample->job_figures.counters);
	free(sample->job_figures.reported);
	facts_free(&sample->facts);
	facts_free(&sample->job_facts);
	*sample = sample_blank();
}

static void put_monitors(json_t *record, const struct sample *sample)
{
	json_t *monitors = put_object(record, "monitors");

	for (size_t i = 0; i < MONITORS; i++)
		if (monitor_rows[i].key && (sample->timeline || sample->monitors[i] != UNKNOWN))
			put_counter(monitors, monitor_rows[i].key, sample->monitors[i]);
	if (!sample->timeline)
		return;
	json_object_set_new(record, "threads", named_times_to_json(&sample->threads));
	if (sample->waits.source)
		json_object_set_new(
			schema_write(&waits_schema, &sample->waits, put_object(record, "waits")),
			"stacks", named_times_to_json(&sample->waits.stacks));
	json_object_set_new(record, "timeline", json_loads(sample->timeline, 0, NULL));
}

static void get_monitors(json_t *record, struct sample *sample)
{
	const json_t *monitors = json_object_get(record, "monitors");
	const json_t *waits = json_object_get(record, "waits");

	for (size_t i = 0; i < MONITORS; i++)
		sample->monitors[i] = get_counter(monitors, monitor_rows[i].key ?: "");
	sample->threads = named_times_from_json(json_object_get(record, "threads"));
	schema_read(&waits_schema, waits, &sample->waits);
	if (sample->waits.source)
		sample->waits.stacks = named_times_from_json(json_object_get(waits, "stacks"));
	else
		sample->waits = (struct sampled_waits){ .source = WAITS_NOT_SAMPLED };
	sample->timeline = packed_json(json_incref(json_object_get(record, "timeline")));
}

static void put_job_figures(json_t *record, const struct job_figures *own)
{
	json_t *phases = own->phase_count ? put_object(record, "phases") : NULL;
	json_t *counters = own->counter_count ? put_object(record, "counters") : NULL;
	json_t *figures = own->reported_count ? put_object(record, "figures") : NULL;

	for (size_t i = 0; i < own->phase_count; i++) {
		json_t *phase = put_object(phases, own->phases[i].name);

		for (size_t k = 0; k < PHASE_MEASURES; k++)
			put_counter(phase, phase_measure_names[k], own->phases[i].measures[k]);
	}
	for (size_t i = 0; i < own->counter_count; i++)
		put_counter(counters, own->counters[i].name, own->counters[i].value);
	for (size_t i = 0; i < own->reported_count; i++)
		put_figure(figures, own->reported[i].name, own->reported[i].value);
}

static void get_job_figures(json_t *record, struct job_figures *own)
{
	json_t *phases = json_object_get(record, "phases");
	json_t *counters = json_object_get(record, "counters");
	json_t *figures = json_object_get(record, "figures");
	const char *name;
	const json_t *value;

	json_object_foreach(phases, name, value) {
		struct phase *phase = ARRAY_PUSH(own->phases, own->phase_count);

		phase->name = text_intern(name);
		for (size_t k = 0; k < PHASE_MEASURES; k++)
			phase->measures[k] = get_counter(value, phase_measure_names[k]);
	}
	json_object_foreach(counters, name, value)
		*ARRAY_PUSH(own->counters, own->counter_count) =
			(struct counter){ text_intern(name), get_counter(counters, name) };
	json_object_foreach(figures, name, value)
		if (json_is_number(value) && own->reported_count < MOST_REPORTED)
			*ARRAY_PUSH(own->reported, own->reported_count) =
				(struct reported_figure){ text_intern(name),
							  json_number_value(value) };
}

json_t *sample_to_json(const struct sample *sample, const char *run_id)
{
	const bool has_counters = !sample->error || sample->disturbed;
	json_t *record = must(json_object());

	put_text(record, "record", "sample");
	put_text(record, "run", run_id);
	put_text(record, "status", sample->error ? "failed" : "ok");
	if (sample->job)
		put_counter(record, "job", sample->job);
	schema_write(PART(position), sample, record);
	if (has_counters)
		schema_write(PART(span_counters), sample, record);
	schema_write(PART(counters_if_known), sample, record);
	if (sample->error) {
		put_text(record, "error", sample->error);
		put_text(record, "log", sample->log);
	}
	if (has_counters) {
		schema_write(PART(load_work), sample, record);
		put_monitors(record, sample);
	}
	schema_write(PART(failure_marks), sample, record);
	schema_write(PART(marks), sample, record);
	if (sample->kernel_log)
		put_text(record, "kernel_log", sample->kernel_log);
	put_job_figures(record, &sample->job_figures);
	if (sample->facts.known)
		schema_write(&facts_schema, &sample->facts, put_object(record, "facts"));
	if (sample->job_facts.known)
		schema_write(&facts_schema, &sample->job_facts, put_object(record, "job_facts"));
	return record;
}

/* The first `needed` of them must be there, and the others may be null. */
static int get_counters(const struct schema *part, size_t needed, const json_t *record,
			struct sample *sample, struct error *err)
{
	for (size_t i = 0; i < part->count; i++) {
		const char *key = part->members[i].key;
		const json_t *given = json_object_get(record, key);

		if ((i < needed || (given && !json_is_null(given))) &&
		    get_counter(record, key) == UNKNOWN)
			return fail(err, "the sample's \"%s\" is %s", key,
				    given ? "not a whole number of 0 or more" : "missing");
	}
	schema_read(part, record, sample);
	return 0;
}

int sample_from_json(json_t *record, struct sample *sample, struct error *err)
{
	const bool valid = text_names(get_text(record, "status"), "ok");

	*sample = sample_blank();
	if (!valid && !text_names(get_text(record, "status"), "failed"))
		return fail(err, "the sample's \"status\" is neither \"ok\" nor \"failed\"");
	if (get_counters(PART(position), COUNT_OF(position), record, sample, err) ||
	    (valid && get_counters(PART(span_counters), 1, record, sample, err)) ||
	    get_counters(PART(counters_if_known), 0, record, sample, err))
		return -1;
	if (valid && sample->wall_ns == 0)
		return fail(err, "the sample's \"wall_ns\" is 0");
	if (valid) {
		schema_read(PART(load_work), record, sample);
		sample->part_count = min_u64(sample->part_count, MOST_LOADS_AT_ONCE);
		get_monitors(record, sample);
	} else {
		sample->error = xstrdup(get_text(record, "error"));
		schema_read(PART(failure_marks), record, sample);
		sample->log = *get_text(record, "log") ? xstrdup(get_text(record, "log")) : NULL;
	}
	sample->facts = facts_from_json(json_object_get(record, "facts"));
	sample->job_facts = facts_from_json(json_object_get(record, "job_facts"));
	sample->job = max_i64(get_counter(record, "job"), 0);
	schema_read(PART(marks), record, sample);
	if (*get_text(record, "kernel_log"))
		sample->kernel_log = xstrdup(get_text(record, "kernel_log"));
	get_job_figures(record, &sample->job_figures);
	return 0;
}
