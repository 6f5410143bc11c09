#include "harness/target/ageing.h"

#include <stdlib.h>
#include <string.h>

#include "harness/record/identity.h"
#include "lib/util/text.h"

#define FAMILY "fs."
/* The peak takes one part in so many of the free space. */
#define PEAK_PART 4
#define LEAST_CHURNED_PART 4

enum {
	AGE,
	FULLNESS
};

const struct field ageing_params[] = {
	[AGE] = { .name = "age",
		  .type = FIELD_WHOLE,
		  .preset = "0",
		  .max = 1000,
		  .help = "passes of churn before the samples; 0 leaves it fresh" },
	[FULLNESS] = { .name = "fullness",
		       .type = FIELD_WHOLE,
		       .preset = "60",
		       .min = 10,
		       .max = 75,
		       .help = "of an aged one, in percent of its size" },
};

const char *ageing_spell_key(const char *name, struct error *err)
{
	const char *nearest = ageing_params[text_distance(name, ageing_params[FULLNESS].name) <
					    text_distance(name, ageing_params[AGE].name)]
				      .name;

	if (text_names(name, nearest))
		return intern_printf(FAMILY "%s", nearest);
	error_set(err, "fs has no parameter \"%s\"; the nearest is %s", name, nearest);
	return NULL;
}

const char *ageing_spell_value(const char *key, const char *value, struct error *err)
{
	const bool age = text_is(key, KEY_AGE);
	AUTO_FREE char *number =
		must(strndup(value, strlen(value) - (!age && text_ends(value, "%"))));
	struct param_value parsed = { 0 };

	return param_parse(&ageing_params[age ? AGE : FULLNESS], number, &parsed, err) ?
		       NULL :
		       parsed.text;
}

const char *ageing_other_settings(const struct target_spec *spec)
{
	return pairs_without(spec->settings, FAMILY);
}

static uint64_t value_of(const struct target_spec *spec, size_t param)
{
	const char *given =
		varied_value(spec->settings, intern_printf(FAMILY "%s", ageing_params[param].name));

	return strtoull(*given ? given : ageing_params[param].preset, NULL, 10);
}

bool ageing_is_given(const struct target_spec *spec)
{
	return *varied_value(spec->settings, KEY_AGE);
}

uint32_t ageing_passes(const struct target_spec *spec)
{
	return *spec->settings ? (uint32_t)value_of(spec, AGE) : 0;
}

static uint64_t full_bytes(const struct target_spec *spec)
{
	return spec->size_bytes / 100 * value_of(spec, FULLNESS);
}

struct churn ageing_churn(const struct target_spec *spec, uint64_t kept_bytes)
{
	struct churn churn = { .passes = ageing_passes(spec) };

	if (!churn.passes)
		return churn;
	churn.bytes = full_bytes(spec) - min_u64(kept_bytes, full_bytes(spec));
	churn.peak_bytes = full_bytes(spec) + (spec->size_bytes - full_bytes(spec)) / PEAK_PART;
	return churn;
}

bool ageing_is_crowded_out(const struct target_spec *spec, uint64_t kept_bytes)
{
	return ageing_passes(spec) &&
	       ageing_churn(spec, kept_bytes).bytes < full_bytes(spec) / LEAST_CHURNED_PART;
}
