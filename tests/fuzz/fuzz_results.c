/* Results files. Changed bytes seldom leave valid JSON, so most changes are to whole values. */
#include "tests/fuzz/support.h"

#include <string.h>

#include "lib/util/json.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed);

static const char odd_values[] =
	"[null, true, false, 0, 1, 2, 3, -1, 0.5, -0.5, 1e-320, 1e308, -1e308, 2147483648,"
	" 4294967296, 9223372036854775807, -9223372036854775808, \"\", \" \", \"%s%n\", \"a.b\","
	" \"\\n\\t\\u001b\", \"\\u00e9\\u4e16\", \"no_load\", \"failed\", \"directory\", \"qemu\","
	" \"ratios\", \"columns\", \"median\", \"wall_ns\", [], [[]], [null], [{}], {}, {\"\": "
	"{}}]";

struct place {
	json_t *parent;
	const char *key; /* NULL in an array */
	size_t index;
	json_t *value;
};

struct places {
	struct place *items;
	size_t count;
};

static void find_places(json_t *parent, struct places *places)
{
	const char *key;
	json_t *value;
	size_t i;

	json_array_foreach(parent, i, value) {
		*ARRAY_PUSH(places->items, places->count) =
			(struct place){ parent, NULL, i, value };
		find_places(value, places);
	}
	json_object_foreach(parent, key, value) {
		*ARRAY_PUSH(places->items, places->count) = (struct place){ parent, key, 0, value };
		find_places(value, places);
	}
}

/* Removes a value, or puts an odd one or a copy of another in its place or beside it. */
static void change(const struct places *places, gsl_rng *rng)
{
	json_auto_t *odd = must(json_loads(odd_values, 0, NULL));
	const struct place *at = &places->items[rng_below(rng, places->count)];
	const struct place *other = &places->items[rng_below(rng, places->count)];
	const json_t *choices[] = { json_array_get(odd, rng_below(rng, json_array_size(odd))),
				    other->value };
	json_auto_t *fresh = json_deep_copy(choices[rng_below(rng, 4) == 0]);
	const uint32_t how = rng_below(rng, 6);

	if (how == 0 && at->key)
		json_object_del(at->parent, at->key);
	else if (how == 0)
		json_array_remove(at->parent, at->index);
	else if (how == 1 && !at->key)
		json_array_append_new(at->parent, json_deep_copy(at->value));
	else if (at->key)
		json_object_set(at->parent, how == 1 && other->key ? other->key : at->key, fresh);
	else
		json_array_set(at->parent, at->index, fresh);
}

/* Intervals, outliers and verdicts need more rounds, runs and rows than a small seed has. */
static void add_relative(struct strv *lines, json_t *record, gsl_rng *rng)
{
	static const char *const indexes[] = { "kernel", "load", "target", "round" };
	const char *key = indexes[rng_below(rng, COUNT_OF(indexes))];

	if (text_is(get_text(record, "record"), "header") || rng_below(rng, 4) == 0)
		put_text(record, "run", intern_printf("%u", rng_below(rng, 3)));
	put_counter(record, "number", (int64_t)lines->count);
	put_counter(record, key, rng_below(rng, text_is(key, "round") ? 8 : 2));
	put_counter(record, "wall_ns", 1 + rng_below(rng, UINT32_MAX));
	strv_take(lines, must(json_dumps(record, JSON_COMPACT)));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	AUTO_RNG gsl_rng *rng = rng_new(seed);
	AUTO_FREE char *text = must(strndup((const char *)data, size));
	AUTO_STRV struct strv lines = { 0 };
	json_auto_t *record = NULL;
	struct places places = { 0 };
	size_t line = 0;

	strv_split(&lines, text, "\n");
	if (lines.count && rng_below(rng, 8)) {
		line = rng_below(rng, 2) ? 0 : rng_below(rng, lines.count);
		record = json_loads(lines.items[line], 0, NULL);
		find_places(record, &places);
	}
	if (!places.count)
		return LLVMFuzzerMutate(data, size, room);
	if (json_is_object(record) && rng_below(rng, 4) == 0) {
		add_relative(&lines, record, rng);
	} else {
		change(&places, rng);
		text_replace(&lines.items[line], must(json_dumps(record, JSON_COMPACT)));
	}
	free(places.items);
	free(text);
	text = strv_join(&lines, "\n");
	size = strnlen(text, room);
	memcpy(data, text, size);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_report("results.jsonl", data, size);
	return 0;
}
