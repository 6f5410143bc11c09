#include "lib/workload/param.h"

#include <inttypes.h>

#include "lib/fs/file.h"
#include "lib/fs/stream.h"
#include "lib/util/choices.h"
#include "lib/util/text.h"
#include "lib/util/units.h"
#include "lib/workload/source.h"

#define SMALLEST_SIZE (64 * KIB)

static const char *const sync_names[] = {
	[SYNC_NONE] = "none",
	[SYNC_PASS] = "pass",
	[SYNC_RANGE] = "range",
	NULL,
};

void param_set_size(struct param_value *value, uint64_t bytes)
{
	value->integer = bytes;
	value->text = text_intern(size_exact(bytes).text);
}

void param_set_integer(struct param_value *value, int64_t number)
{
	value->number = (double)number;
	value->integer = number < 0 ? 0 : (uint64_t)number;
	value->text = text_intern_taken(xprintf("%" PRId64, number));
}

void param_set_choice(const struct param *param, struct param_value *value, uint64_t index)
{
	value->integer = index;
	value->text = param->choices[index];
}

void param_set_sync(struct param_value *value, uint64_t mode)
{
	value->integer = mode;
	value->text = sync_names[mode];
}

bool param_is_auto(const struct param_value *value)
{
	return text_is(value->text, PARAM_AUTO);
}

static bool take_word(const char *text, const char *word, struct param_value *value)
{
	if (!text_names(text_before(text, ""), word))
		return false;
	value->text = word;
	return true;
}

static int parse_size_value(const char *text, struct param_value *value, struct error *err)
{
	uint64_t bytes;

	if (take_word(text, SIZE_RAM, value) || take_word(text, SIZE_RAM_OR_LESS, value))
		return 0;
	if (parse_size(text, &bytes, err))
		return fail_adding(err, ", or ram");
	if (bytes < SMALLEST_SIZE)
		return fail(err, "\"%s\" is below %s; a size without a unit is in bytes", text,
			    size_exact(SMALLEST_SIZE).text);
	param_set_size(value, bytes);
	return 0;
}

static int parse_bytes_value(const struct param *param, const char *text, struct param_value *value,
			     struct error *err)
{
	uint64_t bytes;

	if (parse_size(text, &bytes, err))
		return -1;
	if ((double)bytes < param->min || (double)bytes > param->max)
		return fail(err, "\"%s\" is not a size from %s to %s", text,
			    size_exact((uint64_t)param->min).text,
			    size_exact((uint64_t)param->max).text);
	param_set_size(value, bytes);
	return 0;
}

static const char *duration_text(double seconds)
{
	return text_intern_taken(seconds < 1 ? xprintf("%.10gms", seconds * 1e3) :
					       xprintf("%.10gs", seconds));
}

static int parse_duration_value(const struct param *param, const char *text,
				struct param_value *value, struct error *err)
{
	int64_t ns;

	if (parse_duration(text, &ns, err))
		return -1;
	*value = (struct param_value){ duration_text((double)ns / 1e9), (uint64_t)ns,
				       (double)ns / 1e9 };
	if (value->number < param->min || value->number > param->max)
		return fail(err, "\"%s\" is not a time from %s to %s", text,
			    duration_text(param->min), duration_text(param->max));
	return 0;
}

static int parse_integer_value(const struct param *param, const char *text,
			       struct param_value *value, struct error *err)
{
	int64_t number;

	if (parse_integer(text, (int64_t)param->min, (int64_t)param->max, &number, err))
		return -1;
	param_set_integer(value, number);
	return 0;
}

static int parse_choice_value(const char *const *choices, const char *text,
			      struct param_value *value, struct error *err)
{
	const int index = parse_choice(text, choices, err);

	if (index < 0)
		return -1;
	value->integer = (uint64_t)index;
	value->text = choices[index];
	return 0;
}

static int parse_flag(const char *text, struct param_value *value, struct error *err)
{
	AUTO_FREE char *word = text_trim(xstrdup(text));
	const bool yes = text_names_any(word, "yes true on 1");

	if (!yes && !text_names_any(word, "no false off 0"))
		return fail(err, "\"%s\" is neither yes nor no", text);
	value->integer = yes;
	value->text = yes ? "yes" : "no";
	return 0;
}

static int parse_tree_value(const struct param *param, const char *text, struct param_value *value,
			    struct error *err)
{
	char *path;

	if (!param->never_generated && take_word(text, TREE_GENERATED, value))
		return 0;
	path = text_names(text, TREE_KERNEL) && !file_exists("%s", text) ?
		       source_of_distribution(err) :
		       path_resolve(text, err);
	if (!path)
		return -1;
	value->text = text_intern_taken(path);
	return 0;
}

int param_parse(const struct param *param, const char *text, struct param_value *value,
		struct error *err)
{
	if (text_is(param->preset, PARAM_AUTO) && take_word(text, PARAM_AUTO, value))
		return 0;
	switch (param->type) {
	case PARAM_INTEGER:
		return parse_integer_value(param, text, value, err);
	case PARAM_CHOICE:
		return parse_choice_value(param->choices, text, value, err);
	case PARAM_FLAG:
		return parse_flag(text, value, err);
	case PARAM_BYTES:
		return parse_bytes_value(param, text, value, err);
	case PARAM_DURATION:
		return parse_duration_value(param, text, value, err);
	case PARAM_SIZE:
		return parse_size_value(text, value, err);
	case PARAM_SYNC:
		return parse_choice_value(sync_names, text, value, err);
	case PARAM_TREE:
		return parse_tree_value(param, text, value, err);
	case PARAM_NUMBER:
		if (parse_number(text, param->min, param->max, &value->number, err))
			return -1;
		value->text = text_intern_taken(xprintf("%.15g", value->number));
		return 0;
	case PARAM_TEXT:
		break;
	}
	value->text = text_intern(text);
	return 0;
}

int param_restore(const struct param *param, const char *text, struct param_value *value,
		  struct error *err)
{
	if (param->type != PARAM_SIZE)
		return param_parse(param, text, value, err);
	value->text = text_intern(text);
	return parse_size(text, &value->integer, err);
}
