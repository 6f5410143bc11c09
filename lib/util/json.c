#include "lib/util/json.h"

#include <math.h>

#include "lib/util/text.h"

static json_t *string_of(const char *text)
{
	AUTO_FREE char *valid = text_utf8(text);

	return must(json_string(valid));
}

void put_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, text ? string_of(text) : json_null());
}

void put_counter(json_t *object, const char *key, int64_t value)
{
	json_object_set_new(object, key, value == UNKNOWN ? json_null() : json_integer(value));
}

void put_figure(json_t *object, const char *key, double value)
{
	json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

void put_flag(json_t *object, const char *key, bool value)
{
	json_object_set_new(object, key, json_boolean(value));
}

void put_texts(json_t *object, const char *key, const struct strv *texts)
{
	json_t *array = put_array(object, key);

	for (size_t i = 0; i < texts->count; i++)
		json_array_append_new(array, string_of(texts->items[i]));
}

json_t *put_object(json_t *object, const char *key)
{
	json_object_set_new(object, key, must(json_object()));
	return json_object_get(object, key);
}

json_t *put_array(json_t *object, const char *key)
{
	json_object_set_new(object, key, must(json_array()));
	return json_object_get(object, key);
}

json_t *append_object(json_t *array)
{
	json_array_append_new(array, must(json_object()));
	return json_array_get(array, json_array_size(array) - 1);
}

const char *get_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

int64_t get_counter(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	const double real = json_real_value(value);

	/* Tools that rewrite JSON may turn 3 into 3.0. */
	if (json_is_real(value))
		return real >= 0 && real <= 0x1p53 && real == floor(real) ? (int64_t)real : UNKNOWN;
	if (!json_is_integer(value) || json_integer_value(value) < 0)
		return UNKNOWN;
	return json_integer_value(value);
}

double get_figure(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

bool get_flag(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

void get_texts(const json_t *object, const char *key, struct strv *texts)
{
	const json_t *value;
	size_t i;

	json_array_foreach(json_object_get(object, key), i, value)
		if (json_is_string(value))
			strv_add(texts, json_string_value(value));
}

char *packed_json(json_t *value)
{
	char *text = json_is_object(value) ? must(json_dumps(value, JSON_COMPACT)) : NULL;

	json_decref(value);
	return text;
}
