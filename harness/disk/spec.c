#include "harness/disk/spec.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "lib/util/choices.h"
#include "lib/util/text.h"

static int refuse_name(const char *name, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	strv_split(&names, DISK_HOST_NAME " " DISK_CACHED_NAME, " ");
	for (size_t i = 0; i < disk_models_count; i++)
		strv_add(&names, disk_models[i].name);
	error_set(err, "there is no disk \"%s\"", name);
	return fail_with_choices(err, name, &names);
}

int disk_spec_parse(struct disk_spec *spec, const char *text, struct error *err)
{
	const char *colon = strchrnul(text, ':');
	AUTO_FREE char *given = text_trim(must(strndup(text, (size_t)(colon - text))));
	AUTO_FREE char *keys = text_trim(xstrdup(*colon ? colon + 1 : ""));
	const struct disk_model *model = disk_model_find(given);
	const bool host = text_names(given, DISK_HOST_NAME);
	const char *image = host ? DISK_HOST_NAME : DISK_CACHED_NAME;
	const char *name = model ? model->name : image;

	if (!text_names(given, name))
		return refuse_name(given, err);
	*spec = model ? (struct disk_spec){ .kind = DISK_MODEL, .model = *model } :
			(struct disk_spec){ .kind = host ? DISK_HOST : DISK_CACHED };
	if (*keys && !model)
		return fail(err, "%s is no model, so it takes no keys", name);
	if (snprintf(spec->name, sizeof(spec->name), "%s%s%s", name, *keys ? ":" : "", keys) >
	    LONGEST_DISK_NAME)
		return fail(err, "it is longer than %d bytes", LONGEST_DISK_NAME);
	return model ? disk_model_set(&spec->model, keys, err) : 0;
}

void disk_spec_split(const char *option, struct strv *texts)
{
	const char *colon = strchrnul(option, ':');

	for (const char *name = option; name <= colon; name += strcspn(name, ",:") + 1)
		strv_addf(texts, "%.*s%s", (int)strcspn(name, ",:"), name, colon);
}

const struct disk_spec *disk_spec_of(const char *text)
{
	static GHashTable *parsed;
	struct disk_spec *spec;

	if (!parsed)
		parsed = g_hash_table_new(g_str_hash, g_str_equal);
	spec = g_hash_table_lookup(parsed, text);
	if (spec)
		return spec;
	spec = xcalloc(1, sizeof(*spec));
	if (*text)
		disk_spec_parse(spec, text, IGNORED_ERROR);
	g_hash_table_insert(parsed, xstrdup(text), spec);
	return spec;
}
