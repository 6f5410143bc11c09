#include "lib/util/jsondiff.h"

#include <math.h>
#include <string.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

/* Sizes of memory move a little from boot to boot, and the dirty limit from minute to minute. */
#define SAME_SIZE_WITHIN 0.05

struct diff {
	struct strv ignored;
	struct strv *lines;
};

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
	return must(json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12)));
}

static void add_differences(const struct diff *diff, const char *name, json_t *before,
			    json_t *after);

static void add_members(const struct diff *diff, const char *name, json_t *before, json_t *after)
{
	json_auto_t *keys = must(json_object());
	const char *key;
	json_t *unused;

	json_object_update(keys, before);
	json_object_update(keys, after);
	json_object_foreach(keys, key, unused) {
		AUTO_FREE char *member = xprintf("%s%s%s", name, *name ? " " : "", key);

		if (!strv_has(&diff->ignored, key))
			add_differences(diff, member, json_object_get(before, key),
					json_object_get(after, key));
	}
}

static void add_differences(const struct diff *diff, const char *name, json_t *before,
			    json_t *after)
{
	AUTO_FREE char *old_text = value_text(name, before);
	AUTO_FREE char *new_text = value_text(name, after);
	AUTO_FREE char *line = xprintf("%s: %s -> %s", name, old_text, new_text);

	if (json_is_object(before) && json_is_object(after))
		add_members(diff, name, before, after);
	else if (json_array_size(before) && json_array_size(before) == json_array_size(after))
		for (size_t i = 0; i < json_array_size(before); i++)
			add_differences(diff, name, json_array_get(before, i),
					json_array_get(after, i));
	else if (!text_is(old_text, new_text) &&
		 !(is_size(name) && fabs(json_number_value(after) / json_number_value(before) - 1) <
					    SAME_SIZE_WITHIN))
		strv_add_once(diff->lines, line);
}

void jsondiff_add(const char *name, const json_t *before, const json_t *after, const char *ignored,
		  struct strv *lines)
{
	json_auto_t *first = json_deep_copy(before);
	json_auto_t *second = json_deep_copy(after);
	struct diff diff = { .lines = lines };

	strv_split(&diff.ignored, ignored, " ");
	add_differences(&diff, name, first, second);
	strv_free(&diff.ignored);
}
