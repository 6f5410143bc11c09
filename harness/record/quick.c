#include "harness/record/quick.h"

#include "harness/record/bounds.h"
#include "harness/record/jsonl.h"
#include "lib/util/text.h"

enum kind {
	KIND_RUN,
	KIND_STATUS,
	KIND_FIGURE,
	KIND_MONITORS,
	KIND_THREADS,
	KIND_TIMELINE,
	KIND_FLAG,
	KIND_OWN,
	KIND_SHARED,
};

/* Beside sample_fields. */
static const struct member {
	const char *key;
	enum kind kind;
	size_t offset;
} members[] = {
	{ "run", KIND_RUN, 0 },
	{ "status", KIND_STATUS, 0 },
	{ "load_passes", KIND_FIGURE, offsetof(struct sample, passes) },
	{ "alone_passes", KIND_FIGURE, offsetof(struct sample, alone_passes) },
	{ "monitors", KIND_MONITORS, 0 },
	{ "threads", KIND_THREADS, 0 },
	{ "timeline", KIND_TIMELINE, 0 },
	{ "crowded", KIND_FLAG, offsetof(struct sample, crowded) },
	{ "resumed", KIND_FLAG, offsetof(struct sample, resumed) },
	{ "phases", KIND_OWN, offsetof(struct sample, phases) },
	{ "counters", KIND_OWN, offsetof(struct sample, counters) },
	{ "facts", KIND_SHARED, offsetof(struct sample, facts) },
	{ "job_facts", KIND_SHARED, offsetof(struct sample, job_facts) },
};

/* Leaves *at in place unless that key comes next. */
static bool take_key(const char **at, const char *key)
{
	const size_t size = strlen(key);
	const char *c = *at;

	if (c[0] != '"' || strncmp(c + 1, key, size) != 0 || c[size + 1] != '"' ||
	    c[size + 2] != ':')
		return false;
	*at += size + strlen("\"\":");
	return true;
}

/* Keys must come in the order in which they are written, so none can come twice. */
static bool take_monitors(const char **at, int64_t *monitors)
{
	char before = '{';

	for (size_t i = 0; i < MONITORS && **at == before; i++) {
		const char *c = *at + 1;

		if (!take_key(&c, monitor_keys[i]))
			continue;
		if (!scan_counter(&c, &monitors[i]))
			return false;
		*at = c;
		before = ',';
	}
	return before == ',' && scan_char(at, '}');
}

static bool take_threads(const char **at, struct sample *sample)
{
	struct span text;

	if (scan_counters(at, &text))
		sample->threads = must(strndup(text.start, text.size));
	else
		sample->threads = packed_json(scan_value(at));
	return sample->threads;
}

static bool take_scalar(const char **at, enum kind kind, void *place)
{
	json_auto_t *value = NULL;

	if (text_starts(*at, "null")) {
		*at += strlen("null");
		return true;
	}
	value = scan_value(at);
	if (kind == KIND_FLAG)
		*(bool *)place = json_is_true(value);
	else if (json_is_number(value))
		*(double *)place = json_number_value(value);
	return value;
}

static bool take_member(const char **at, const struct member *member, json_t **known,
			struct quick_sample *found)
{
	void *place = (char *)&found->sample + member->offset;
	struct span status;

	switch (member->kind) {
	case KIND_RUN:
		return scan_text(at, &found->run);
	case KIND_STATUS:
		return scan_text(at, &status) && span_is(status, "ok");
	case KIND_MONITORS:
		return take_monitors(at, found->sample.monitors);
	case KIND_THREADS:
		return take_threads(at, &found->sample);
	case KIND_TIMELINE:
		return scan_counters(at, &found->timeline);
	case KIND_OWN:
		*(json_t **)place = scan_value(at);
		return *(json_t **)place;
	case KIND_SHARED:
		*(json_t **)place = scan_shared(at, known);
		return *(json_t **)place;
	default:
		return take_scalar(at, member->kind, place);
	}
}

/* Leaves *at in place unless a comma and that key come next. */
static bool comes_next(const char **at, const char *key)
{
	const char *c = *at;

	if (!scan_char(&c, ',') || !take_key(&c, key))
		return false;
	*at = c;
	return true;
}

static bool take_fields(const char **at, struct sample *sample)
{
	for (size_t i = 0; i < sample_fields_count; i++) {
		const struct sample_field *field = &sample_fields[i];
		int64_t *value = (int64_t *)((char *)sample + field->offset);

		if ((comes_next(at, field->key) && !scan_counter(at, value)) ||
		    (*value == UNKNOWN && field->presence < FIELD_OPTIONAL))
			return false;
	}
	return sample->wall_ns > 0;
}

static bool take_record(const char *c, json_t **known, struct quick_sample *found)
{
	for (const struct member *member = members; member < members + COUNT_OF(members);
	     member++) {
		const bool needed = member->kind == KIND_RUN || member->kind == KIND_STATUS;

		if (comes_next(&c, member->key) ? !take_member(&c, member, known, found) : needed)
			return false;
		if (member->kind == KIND_STATUS && !take_fields(&c, &found->sample))
			return false;
	}
	return text_is(c, "}");
}

/* So short a line cannot break the bound on values. */
static bool is_short(const char *line)
{
	return strlen(line) < MOST_VALUES;
}

bool quick_sample(const char *line, json_t **known, struct quick_sample *found)
{
	static const char start[] = RECORD_START "\"sample\"";

	if (!text_starts(line, start) || !is_short(line))
		return false;
	*found = (struct quick_sample){ .sample = sample_blank() };
	if (take_record(line + strlen(start), known, found))
		return true;
	sample_free(&found->sample);
	return false;
}

/* The header and its plan differ from run to run, and most of their members do not. */
json_t *quick_header(const char *line, json_t **known)
{
	json_auto_t *header = text_starts(line, RECORD_START "\"header\"") && is_short(line) ?
				      scan_sharing(&line, known, "plan") :
				      NULL;

	return *line ? NULL : json_incref(header);
}
