#include "lib/workload/param.h"

#include "lib/fs/file.h"
#include "lib/fs/stream.h"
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

void param_set_sync(struct param_value *value, uint64_t mode)
{
	*value = value_of_choice(sync_names, mode);
}

int param_resolve_path(struct param_value *value, struct error *err)
{
	char *path = path_resolve(value->text, err);

	if (!path)
		return -1;
	value->text = text_intern_taken(path);
	return 0;
}

bool param_is_auto(const struct param_value *value)
{
	return text_is(value->text, PARAM_AUTO);
}

static bool take_word(const char *text, const char *word, struct param_value *value)
{
	if (!text_names(text_before(text, ""), word))
		return false;
	*value = (struct param_value){ .text = word };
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
	*value = value_of_size(bytes);
	return 0;
}

static int parse_tree_value(const struct field *param, const char *text, struct param_value *value,
			    struct error *err)
{
	if (!(param->flags & NEVER_GENERATED) && take_word(text, TREE_GENERATED, value))
		return 0;
	value->text = text;
	if (text_names(text, "kernel") && !file_exists("%s", text)) {
		value->text = text_intern_taken(source_of_distribution(err));
		return *value->text ? 0 : -1;
	}
	return param_resolve_path(value, err);
}

int param_parse(const struct field *param, const char *text, struct param_value *value,
		struct error *err)
{
	static const struct field sync = { .type = FIELD_CHOICE, .choices = sync_names };

	if (text_is(param->preset ?: "", PARAM_AUTO) && take_word(text, PARAM_AUTO, value))
		return 0;
	if (param->role == PARAM_SIZE)
		return parse_size_value(text, value, err);
	if (param->role == PARAM_TREE)
		return parse_tree_value(param, text, value, err);
	return field_parse(param->role == PARAM_SYNC ? &sync : param, text, value, err);
}

bool param_is_recorded(const struct field *param, const struct param_value *value)
{
	return !(param->flags & OMIT_NONE) || value->integer;
}

int param_restore(const struct field *param, const char *text, struct param_value *value,
		  struct error *err)
{
	static const struct field any_size = { .type = FIELD_SIZE };

	if (!*text && param->flags & OMIT_NONE)
		text = param->type == FIELD_FLAG ? "no" : param->choices[0];
	return param_parse(param->role == PARAM_SIZE ? &any_size : param, text, value, err);
}
