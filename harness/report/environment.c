#include "harness/report/environment.h"

#include <math.h>
#include <string.h>

#include "lib/text.h"
#include "lib/units.h"

/* Sizes of memory move a little from boot to boot, and the dirty limit from minute to minute. */
#define SAME_SIZE_WITHIN 0.05

static bool is_size(const char *key)
{
	return strstr(key, "_bytes") != NULL;
}

static char *value_text(const char *key, const json_t *value)
{
	if (!value || json_is_null(value))
		return xstrdup("none");
	if (json_is_string(value))
		return xstrdup(json_string_value(value));
	if (is_size(key) && json_integer_value(value) > 0)
		return xstrdup(size_about((uint64_t)json_integer_value(value)).text);
	return must(json_dumps(value, JSON_ENCODE_ANY));
}

static void add_differences(const char *name, json_t *before, json_t *after, struct strv *lines);

static void add_members(const char *name, json_t *before, json_t *after, struct strv *lines)
{
	/* A loop device's number is chance, and the mkfs command ends with it. */
	static const char *const by_chance[] = { "device", "mkfs" };
	json_auto_t *keys = must(json_object());
	const char *key;
	json_t *unused;

	json_object_update(keys, before);
	json_object_update(keys, after);
	for (size_t i = 0; i < COUNT_OF(by_chance); i++)
		json_object_del(keys, by_chance[i]);
	json_object_foreach(keys, key, unused) {
		AUTO_FREE char *member = xprintf("%s %s", name, key);

		add_differences(member, json_object_get(before, key), json_object_get(after, key),
				lines);
	}
}

static void add_differences(const char *name, json_t *before, json_t *after, struct strv *lines)
{
	AUTO_FREE char *old_text = value_text(name, before);
	AUTO_FREE char *new_text = value_text(name, after);
	AUTO_FREE char *line = xprintf("%s: %s -> %s", name, old_text, new_text);

	if (json_is_object(before) && json_is_object(after))
		add_members(name, before, after, lines);
	else if (json_array_size(before) && json_array_size(before) == json_array_size(after))
		for (size_t i = 0; i < json_array_size(before); i++)
			add_differences(name, json_array_get(before, i), json_array_get(after, i),
					lines);
	else if (!text_is(old_text, new_text) &&
		 !(is_size(name) && fabs(json_number_value(after) / json_number_value(before) - 1) <
					    SAME_SIZE_WITHIN))
		strv_add_once(lines, line);
}

static void add_part(const char *name, const json_t *before, const json_t *after,
		     struct strv *lines)
{
	json_auto_t *first = json_deep_copy(before);
	json_auto_t *second = json_deep_copy(after);

	add_differences(name, first, second, lines);
}

void environment_differences(const struct comparison *comparison, struct strv *lines)
{
	for (size_t i = 0; i < comparison->count; i++) {
		const struct placed_cell *old_cell = comparison->matches[i].old_cell;
		const struct placed_cell *new_cell = comparison->matches[i].new_cell;
		const struct row *before = placed_row(old_cell);
		const struct row *after = placed_row(new_cell);
		const char *type = get_text(before->target, "type");

		if (table_origin(old_cell->table) != table_origin(new_cell->table)) {
			strv_add_once(lines, "all that a 0.61 log does not record: the machine, "
					     "the build and the loads' sizes");
			continue;
		}
		add_part("machine", before->machine, after->machine, lines);
		add_part("kernel", before->kernel, after->kernel, lines);
		add_part(type, before->target, after->target, lines);
		add_part(type, before->facts, after->facts, lines);
		add_part("job", json_object_get(table_job(old_cell->table), "params"),
			 json_object_get(table_job(new_cell->table), "params"), lines);
		add_part("contest's version",
			 json_object_get(old_cell->table->runs[0]->header, "version"),
			 json_object_get(new_cell->table->runs[0]->header, "version"), lines);
	}
}
