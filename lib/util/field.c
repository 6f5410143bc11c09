#include "lib/util/field.h"

#include <inttypes.h>

#include "lib/util/choices.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

struct param_value value_of_size(uint64_t bytes)
{
	return (struct param_value){ text_intern(size_exact(bytes).text), bytes, (double)bytes };
}

struct param_value value_of_whole(int64_t number)
{
	return (struct param_value){ intern_printf("%" PRId64, number),
				     (uint64_t)max_i64(number, 0), (double)number };
}

struct param_value value_of_choice(const char *const *choices, uint64_t index)
{
	return (struct param_value){ choices[index], .integer = index };
}

static const char *duration_text(double seconds)
{
	return text_intern_taken(seconds < 1 ? xprintf("%.10gms", seconds * 1e3) :
					       xprintf("%.10gs", seconds));
}

static int parse_size_value(const struct field *row, const char *text, struct param_value *value,
			    struct error *err)
{
	uint64_t bytes;

	if (parse_size(text, &bytes, err))
		return -1;
	*value = value_of_size(bytes);
	if (row->max > 0 && (value->number < row->min || value->number > row->max))
		return fail(err, "\"%s\" is not a size from %s to %s", text,
			    size_exact((uint64_t)row->min).text,
			    size_exact((uint64_t)row->max).text);
	return 0;
}

static int parse_duration_value(const struct field *row, const char *text,
				struct param_value *value, struct error *err)
{
	int64_t ns;

	if (parse_duration(text, &ns, err))
		return -1;
	*value = (struct param_value){ duration_text((double)ns / 1e9), (uint64_t)ns,
				       (double)ns / 1e9 };
	if (row->max > 0 && (value->number < row->min || value->number > row->max))
		return fail(err, "\"%s\" is not a time from %s to %s", text,
			    duration_text(row->min), duration_text(row->max));
	if (value->number < row->min)
		return fail(err, "nothing can be done in no time; leave it out for no limit");
	return 0;
}

static int parse_flag(const char *text, struct param_value *value, struct error *err)
{
	const char *word = text_before(text, "");
	const bool yes = text_names_any(word, "yes true on 1");

	if (!yes && !text_names_any(word, "no false off 0"))
		return fail(err, "\"%s\" is neither yes nor no", text);
	*value = (struct param_value){ yes ? "yes" : "no", .integer = yes };
	return 0;
}

int field_parse(const struct field *row, const char *text, struct param_value *value,
		struct error *err)
{
	int64_t whole;

	switch (row->type) {
	case FIELD_FLAG:
		return parse_flag(text, value, err);
	case FIELD_SIZE:
		return parse_size_value(row, text, value, err);
	case FIELD_DURATION:
		return parse_duration_value(row, text, value, err);
	case FIELD_CHOICE:
		whole = parse_choice(text, row->choices, err);
		if (whole < 0)
			return -1;
		*value = value_of_choice(row->choices, (uint64_t)whole);
		return 0;
	case FIELD_WHOLE:
		if (parse_integer(text, (int64_t)row->min, (int64_t)row->max, &whole, err))
			return -1;
		*value = value_of_whole(whole);
		return 0;
	case FIELD_NUMBER:
		if (row->flags & PERCENTAGE ?
			    parse_percent(text, &value->number, err) :
			    parse_number(text, row->min, row->max, &value->number, err))
			return -1;
		value->text = intern_printf("%.15g", value->number);
		return 0;
	default:
		value->text = text_intern(text);
		return 0;
	}
}

int field_set(const struct field *row, const char *text, void *object, struct error *err)
{
	void *at = (char *)object + row->offset;
	struct param_value value = { 0 };

	if (field_parse(row, text, &value, err))
		return -1;
	if (row->type == FIELD_FLAG)
		*(bool *)at = value.integer != text_starts(row->name ?: "", "no-");
	else if (row->type == FIELD_CHOICE || row->type == FIELD_WHOLE)
		*(uint32_t *)at = (uint32_t)value.integer;
	else if (row->type == FIELD_SIZE || row->type == FIELD_DURATION)
		*(uint64_t *)at = value.integer;
	else if (row->type == FIELD_NUMBER)
		*(double *)at = value.number;
	else if (row->type == FIELD_TEXTS)
		strv_add(at, value.text);
	else
		*(const char **)at = value.text;
	return 0;
}

const struct field *field_find(const struct field *rows, size_t count, const char *name,
			       struct strv *others)
{
	for (size_t i = 0; i < count; i++) {
		if (rows[i].name && text_names(name, rows[i].name))
			return &rows[i];
		if (rows[i].name && others)
			strv_add(others, rows[i].name);
	}
	return NULL;
}
