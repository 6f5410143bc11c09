#include "harness/record/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

const struct sample_field sample_fields[] = {
	{ "number", offsetof(struct sample, number), FIELD_ALWAYS },
	{ "round", offsetof(struct sample, round), FIELD_ALWAYS },
	{ "kernel", offsetof(struct sample, kernel), FIELD_ALWAYS },
	{ "load", offsetof(struct sample, load), FIELD_ALWAYS },
	{ "target", offsetof(struct sample, target), FIELD_ALWAYS },
	{ "job_target", offsetof(struct sample, job_target), FIELD_ALWAYS },
	{ "wall_ns", offsetof(struct sample, wall_ns), FIELD_IF_VALID },
	{ "job_cpu_ns", offsetof(struct sample, job_cpu.total_ns), FIELD_OPTIONAL },
	{ "job_user_ns", offsetof(struct sample, job_cpu.user_ns), FIELD_OPTIONAL },
	{ "job_system_ns", offsetof(struct sample, job_cpu.system_ns), FIELD_OPTIONAL },
	{ "load_cpu_ns", offsetof(struct sample, load_cpu.total_ns), FIELD_OPTIONAL },
	{ "load_user_ns", offsetof(struct sample, load_cpu.user_ns), FIELD_OPTIONAL },
	{ "load_system_ns", offsetof(struct sample, load_cpu.system_ns), FIELD_OPTIONAL },
	{ "job_minor_faults", offsetof(struct sample, job_faults.minor), FIELD_OPTIONAL },
	{ "job_major_faults", offsetof(struct sample, job_faults.major), FIELD_OPTIONAL },
	{ "load_minor_faults", offsetof(struct sample, load_faults.minor), FIELD_OPTIONAL },
	{ "load_major_faults", offsetof(struct sample, load_faults.major), FIELD_OPTIONAL },
	{ "load_read_bytes", offsetof(struct sample, load_read_bytes), FIELD_OPTIONAL },
	{ "load_written_bytes", offsetof(struct sample, load_written_bytes), FIELD_OPTIONAL },
	{ "device_read_bytes", offsetof(struct sample, device_read_bytes), FIELD_OPTIONAL },
	{ "device_written_bytes", offsetof(struct sample, device_written_bytes), FIELD_OPTIONAL },
	{ "load_wall_ns", offsetof(struct sample, load_wall_ns), FIELD_OPTIONAL },
	{ "alone_wall_ns", offsetof(struct sample, alone_wall_ns), FIELD_OPTIONAL },
	{ "head_start_ns", offsetof(struct sample, head_start_ns), FIELD_OPTIONAL },
	{ "used_bytes", offsetof(struct sample, used_bytes), FIELD_OPTIONAL },
	{ "capacity_bytes", offsetof(struct sample, capacity_bytes), FIELD_OPTIONAL },
	{ "load_read_call_bytes", offsetof(struct sample, load_read_call_bytes), FIELD_IF_KNOWN },
	{ "load_write_call_bytes", offsetof(struct sample, load_write_call_bytes), FIELD_IF_KNOWN },
	{ "drained_bytes", offsetof(struct sample, drained_bytes), FIELD_IF_KNOWN },
	{ "attempt", offsetof(struct sample, attempt), FIELD_IF_KNOWN },
	{ "limit_ns", offsetof(struct sample, limit_ns), FIELD_IF_KNOWN },
	{ "disk_late_ns", offsetof(struct sample, disk_late_ns), FIELD_IF_KNOWN },
	{ "disk_worst_late_ns", offsetof(struct sample, disk_worst_late_ns), FIELD_IF_KNOWN },
	{ "guest_cpu_ns", offsetof(struct sample, guest_cpu_ns), FIELD_IF_KNOWN },
	{ "host_wall_ns", offsetof(struct sample, host_wall_ns), FIELD_IF_KNOWN },
	{ "host_others_ns", offsetof(struct sample, host_others_ns), FIELD_IF_KNOWN },
};
const size_t sample_fields_count = COUNT_OF(sample_fields);

static int64_t *slot(struct sample *sample, const struct sample_field *field)
{
	return (int64_t *)((char *)sample + field->offset);
}

static int64_t value_of(const struct sample *sample, const struct sample_field *field)
{
	return *(const int64_t *)((const char *)sample + field->offset);
}

struct sample sample_blank(void)
{
	struct sample sample = {
		.passes = (double)NAN,
		.alone_passes = (double)NAN,
		.facts = facts_from_json(NULL),
		.job_facts = facts_from_json(NULL),
	};

	for (size_t i = 0; i < sample_fields_count; i++)
		*slot(&sample, &sample_fields[i]) = UNKNOWN;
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
	free(sample->left_running);
	free(sample->error);
	free(sample->log);
	named_times_free(&sample->threads);
	named_times_free(&sample->waits.stacks);
	free(sample->timeline);
	free(sample->job_figures.phases);
	free(sample->job_figures.counters);
	facts_free(&sample->facts);
	facts_free(&sample->job_facts);
	*sample = sample_blank();
}

static void put_monitors(json_t *record, const struct sample *sample)
{
	json_t *monitors;

	if (!sample->timeline)
		return;
	monitors = put_object(record, "monitors");
	for (size_t i = 0; i < MONITORS; i++)
		put_counter(monitors, monitor_keys[i], sample->monitors[i]);
	json_object_set_new(record, "threads", named_times_to_json(&sample->threads));
	if (sample->waits.source)
		json_object_set_new(record, "waits", sampled_waits_to_json(&sample->waits));
	json_object_set_new(record, "timeline", json_loads(sample->timeline, 0, NULL));
}

static void get_monitors(json_t *record, struct sample *sample)
{
	const json_t *monitors = json_object_get(record, "monitors");

	for (size_t i = 0; i < MONITORS; i++)
		sample->monitors[i] = get_counter(monitors, monitor_keys[i]);
	sample->threads = named_times_from_json(json_object_get(record, "threads"));
	sample->waits = sampled_waits_from_json(json_object_get(record, "waits"));
	sample->timeline = packed_json(json_incref(json_object_get(record, "timeline")));
}

static void put_job_figures(json_t *record, const struct job_figures *own)
{
	json_t *phases = own->phase_count ? put_object(record, "phases") : NULL;
	json_t *counters = own->counter_count ? put_object(record, "counters") : NULL;

	for (size_t i = 0; i < own->phase_count; i++) {
		json_t *phase = put_object(phases, own->phases[i].name);

		for (size_t k = 0; k < PHASE_MEASURES; k++)
			put_counter(phase, phase_measure_names[k], own->phases[i].measures[k]);
	}
	for (size_t i = 0; i < own->counter_count; i++)
		put_counter(counters, own->counters[i].name, own->counters[i].value);
}

static void get_job_figures(json_t *record, struct job_figures *own)
{
	json_t *phases = json_object_get(record, "phases");
	json_t *counters = json_object_get(record, "counters");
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
}

static void put_parts(json_t *record, const struct sample *sample)
{
	json_t *parts = sample->part_count ? put_array(record, "load_parts") : NULL;

	for (size_t i = 0; i < sample->part_count; i++)
		schema_write(&part_progress_schema, &sample->parts[i], append_object(parts));
}

static void get_parts(const json_t *record, struct sample *sample)
{
	const json_t *parts = json_object_get(record, "load_parts");

	for (size_t i = 0; i < json_array_size(parts) && i < MOST_LOADS_AT_ONCE; i++)
		schema_read(&part_progress_schema, json_array_get(parts, i),
			    ARRAY_PUSH(sample->parts, sample->part_count));
}

static bool has_counters(const struct sample *sample)
{
	return !sample->error || sample->disturbed;
}

static bool is_written(const struct sample *sample, const struct sample_field *field)
{
	if (field->presence == FIELD_IF_KNOWN)
		return value_of(sample, field) != UNKNOWN;
	return has_counters(sample) || field->presence == FIELD_ALWAYS;
}

json_t *sample_to_json(const struct sample *sample, const char *run_id)
{
	json_t *record = must(json_object());

	put_text(record, "record", "sample");
	put_text(record, "run", run_id);
	put_text(record, "status", sample->error ? "failed" : "ok");
	if (sample->job)
		put_counter(record, "job", sample->job);
	for (size_t i = 0; i < sample_fields_count; i++)
		if (is_written(sample, &sample_fields[i]))
			put_counter(record, sample_fields[i].key,
				    value_of(sample, &sample_fields[i]));
	if (sample->error) {
		put_text(record, "error", sample->error);
		put_text(record, "log", sample->log);
	}
	if (has_counters(sample)) {
		put_figure(record, "load_passes", sample->passes);
		put_figure(record, "alone_passes", sample->alone_passes);
		put_parts(record, sample);
		put_monitors(record, sample);
	}
	if (sample->invalid)
		put_flag(record, "invalid", true);
	if (sample->timed_out)
		put_flag(record, "timed_out", true);
	if (sample->retaken)
		put_flag(record, "retaken", true);
	if (sample->disturbed)
		put_flag(record, "disturbed", true);
	if (sample->crowded)
		put_flag(record, "crowded", true);
	if (sample->resumed)
		put_flag(record, "resumed", true);
	if (sample->left_running)
		put_text(record, "left_running", sample->left_running);
	if (sample->during)
		put_text(record, "during", sample->during);
	if (sample->kernel_log)
		put_text(record, "kernel_log", sample->kernel_log);
	if (sample->check)
		put_text(record, "check", sample->check);
	if (sample->kept)
		put_text(record, "kept", sample->kept);
	put_job_figures(record, &sample->job_figures);
	if (sample->facts.known)
		schema_write(&facts_schema, &sample->facts, put_object(record, "facts"));
	if (sample->job_facts.known)
		schema_write(&facts_schema, &sample->job_facts, put_object(record, "job_facts"));
	return record;
}

int sample_from_json(json_t *record, struct sample *sample, struct error *err)
{
	const bool valid = text_names(get_text(record, "status"), "ok");

	*sample = sample_blank();
	if (!valid && !text_names(get_text(record, "status"), "failed"))
		return fail(err, "the sample's \"status\" is neither \"ok\" nor \"failed\"");
	for (size_t i = 0; i < sample_fields_count; i++) {
		const struct sample_field *field = &sample_fields[i];
		const json_t *given = json_object_get(record, field->key);
		const bool needed =
			field->presence < FIELD_OPTIONAL || (given && !json_is_null(given));

		if (!valid && field->presence != FIELD_ALWAYS && field->presence != FIELD_IF_KNOWN)
			continue;
		*slot(sample, field) = get_counter(record, field->key);
		if (needed && value_of(sample, field) == UNKNOWN)
			return fail(err, "the sample's \"%s\" is %s", field->key,
				    given ? "not a whole number of 0 or more" : "missing");
	}
	if (valid && sample->wall_ns == 0)
		return fail(err, "the sample's \"wall_ns\" is 0");
	if (valid) {
		sample->passes = get_figure(record, "load_passes");
		sample->alone_passes = get_figure(record, "alone_passes");
		get_parts(record, sample);
		get_monitors(record, sample);
	} else {
		sample->error = xstrdup(get_text(record, "error"));
		sample->invalid = get_flag(record, "invalid");
		sample->disturbed = get_flag(record, "disturbed");
		sample->timed_out = get_flag(record, "timed_out");
		sample->retaken = get_flag(record, "retaken");
		sample->log = *get_text(record, "log") ? xstrdup(get_text(record, "log")) : NULL;
	}
	sample->facts = facts_from_json(json_object_get(record, "facts"));
	sample->job_facts = facts_from_json(json_object_get(record, "job_facts"));
	sample->job = max_i64(get_counter(record, "job"), 0);
	sample->crowded = get_flag(record, "crowded");
	sample->resumed = get_flag(record, "resumed");
	if (*get_text(record, "left_running"))
		sample->left_running = xstrdup(get_text(record, "left_running"));
	if (*get_text(record, "during"))
		sample->during = text_intern(get_text(record, "during"));
	if (*get_text(record, "kernel_log"))
		sample->kernel_log = xstrdup(get_text(record, "kernel_log"));
	if (*get_text(record, "check"))
		sample->check = text_intern(get_text(record, "check"));
	if (*get_text(record, "kept"))
		sample->kept = text_intern(get_text(record, "kept"));
	get_job_figures(record, &sample->job_figures);
	return 0;
}
