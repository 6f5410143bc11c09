/* Every setting survives the results file and the hand-over to a guest, and counts where it should.
 */
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

#include "harness/cli/experiments.h"
#include "harness/plan/handover.h"
#include "harness/plan/planner.h"
#include "harness/plan/record.h"
#include "harness/plan/stages.h"
#include "harness/record/jsonl.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

#define CASES 200

/* Bytes, so that the comparison does not rest on the code that it tests. */
static size_t size_of(const struct field *member)
{
	switch (member->type) {
	case FIELD_FLAG:
		return sizeof(bool);
	case FIELD_CHOICE:
	case FIELD_WHOLE:
		return sizeof(uint32_t);
	case FIELD_TEXT:
		return sizeof(char *);
	default:
		return sizeof(uint64_t);
	}
}

static void set_at_random(const struct field *member, void *object, gsl_rng *rng)
{
	static const char *const texts[] = { "", "a b", "\"q\"\\", "caf\xc3\xa9\n", "x=1,y=2" };
	void *value = (char *)object + member->offset;
	const uint32_t number = rng_below(rng, 3) ? rng_below(rng, UINT32_MAX) : 0;
	uint32_t choices = 0;

	while (member->choices && member->choices[choices])
		choices++;
	if (member->type == FIELD_FLAG)
		*(bool *)value = number % 2;
	else if (member->type == FIELD_TEXT)
		*(const char **)value = text_intern(texts[number % COUNT_OF(texts)]);
	else if (size_of(member) == sizeof(uint32_t))
		*(uint32_t *)value = choices ? number % choices : number;
	else if (member->type == FIELD_NUMBER)
		*(double *)value = number ? number % 1024 / 1024.0 : NAN;
	else if (member->type == FIELD_SIZE)
		*(uint64_t *)value = (uint64_t)number << 20;
	else
		*(int64_t *)value = number ? (int64_t)number * 1000 : UNKNOWN;
}

static void fill_at_random(const struct schema *schema, void *object, gsl_rng *rng)
{
	for (size_t i = 0; i < schema->count; i++)
		set_at_random(&schema->members[i], object, rng);
}

static bool is_same(const struct field *member, const void *a, const void *b)
{
	return memcmp((const char *)a + member->offset, (const char *)b + member->offset,
		      size_of(member)) == 0;
}

static void assert_same(const struct schema *schema, const void *a, const void *b)
{
	for (size_t i = 0; i < schema->count; i++)
		if (!is_same(&schema->members[i], a, b))
			assert_string_equal(schema->members[i].key, "unchanged");
}

static struct plans plans_of(const char *line)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_EXPERIMENTS struct experiments experiments = { 0 };
	struct plans plans = { 0 };
	struct error err;

	assert_succeeds(strv_split_words(&words, line, &err) ||
			experiments_of_words(&experiments, &words, &err) ||
			plans_add(&plans, &experiments.items->args.request, 0, NULL, &err));
	plans.items = must(plans.items);
	return plans;
}

#define VARIED                                                                                  \
	"run --job postmark --vary postmark.number=5,7 --set job.nice=3 --set io_load.size=1M " \
	"--set read_load.size=2M --vary io_load.rate=none,5M --once read_load "                 \
	"read_load io_load+read_load"

static void read_back(const struct plans *plans, struct results *results)
{
	AUTO_HEADER struct header header = plans_header(plans, 0, &(struct strv){ 0 });
	AUTO_LINE_READER struct line_reader lines = { 0 };
	json_auto_t *record = NULL;
	AUTO_FREE char *text = NULL;
	struct error err;
	FILE *in;

	schema_blank(&kernel_schema, ARRAY_PUSH(header.kernels, header.kernel_count));
	record = header_to_json(&header);
	text = json_dumps(record, JSON_COMPACT);
	in = fmemopen(text, strlen(text), "r");
	lines = line_reader_of(in, "f");
	assert_succeeds(jsonl_read(results, &lines, &err));
	fclose(in);
}

static struct plan handed_over(struct plan *plan)
{
	struct guest_kernel guest = { 0 };
	AUTO_STRV struct strv devices = { 0 };
	json_auto_t *message = NULL;
	struct plan received;
	struct error err;

	strv_add(&devices, "/dev/vda");
	plan->guests = &guest;
	message = handover_write(plan, 0, &devices);
	plan->guests = NULL;
	assert_succeeds(handover_read(&received, message, &err));
	return received;
}

static void assert_same_setup(const struct setup *a, const struct setup *b)
{
	assert_string_equal(a->work->name, b->work->name);
	assert_string_equal(a->varied, b->varied);
	for (size_t i = 0; i < a->work->param_count; i++) {
		assert_string_equal(a->values[i].text, b->values[i].text);
		assert_int_equal(a->values[i].integer, b->values[i].integer);
	}
	for (size_t i = 0; i < CONTROLS; i++) {
		assert_string_equal(a->controls[i].text ?: "", b->controls[i].text ?: "");
		assert_int_equal(a->controls[i].integer, b->controls[i].integer);
	}
}

TEST(every_setting_survives_the_file_and_the_hand_over)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	AUTO_PLANS struct plans plans = plans_of(VARIED);
	struct plan *plan = plans.items;

	for (size_t i = 0; i < CASES; i++) {
		AUTO_RESULTS struct results results = { 0 };
		AUTO_PLANS struct plans guest = { 0 };
		struct target_spec seen;

		fill_at_random(&settings_schema, &plan->settings, rng);
		/* Every plan has a clock; a file without one is an old one, and is upgraded. */
		plan->settings.clock = plan->settings.clock ?: CLOCK_REAL;
		fill_at_random(&target_schema, plan->targets, rng);
		/* Likewise, every image lies on a disk. */
		plan->targets->disk =
			*plan->targets->disk ? plan->targets->disk : text_intern("host");
		read_back(&plans, &results);
		assert_same(&settings_schema, &plan->settings, &results.runs->header.plan.settings);
		assert_same(&target_schema, plan->targets, results.runs->header.plan.targets);

		*ARRAY_PUSH(guest.items, guest.count) = handed_over(plan);
		seen = plan->targets[0];
		if (seen.kind == TARGET_IMAGE || seen.kind == TARGET_DEVICE) {
			seen.kind = TARGET_DEVICE;
			seen.path = text_intern("/dev/vda");
		}
		assert_same(&settings_schema, &plan->settings, &guest.items->settings);
		assert_same(&target_schema, &seen, guest.items->targets);
	}
}

TEST(a_guest_gets_every_variant_and_mix)
{
	AUTO_PLANS struct plans plans = plans_of(VARIED);
	AUTO_PLANS struct plans guest = { 0 };
	const struct plan *plan = plans.items;

	*ARRAY_PUSH(guest.items, guest.count) = handed_over(plans.items);
	/* Two jobs, each with no load, with read_load, and with two mixes. */
	assert_int_equal(guest.items->cell_count, 8);
	assert_memory_equal(plan->cells, guest.items->cells, 8 * sizeof(struct plan_cell));
	assert_int_equal(plan_setup_count(plan), plan_setup_count(guest.items));
	for (size_t i = 0; i < plan_setup_count(plan); i++)
		assert_same_setup(plan_setup(plan, i), plan_setup(guest.items, i));
	for (size_t i = 0; i < plan->load_count; i++) {
		assert_int_equal(plan->loads[i].once, guest.items->loads[i].once);
		assert_memory_equal(plan->loads[i].parts, guest.items->loads[i].parts,
				    sizeof(plan->loads[i].parts));
	}
}

TEST(variants_share_a_baseline_only_where_the_key_cannot_affect_it)
{
	AUTO_PLANS struct plans plans = plans_of(VARIED);
	const struct plan *plan = plans.items;

	for (size_t i = 0; i < plan->cell_count; i++)
		assert_int_equal(plan_baseline_of(plan, i), i - i % 4);
	assert_taken_equal(plan_cell_varied(plan, &plan->cells[4]), "postmark.number=7");
	assert_taken_equal(plan_cell_varied(plan, &plan->cells[7]),
			   "postmark.number=7, io_load.rate=5M");
	assert_int_equal(plan_loads_of(plan, plan->cells[7].load).count, 2);
}

static char *key_with(struct plan_record *record, const struct settings *settings)
{
	const struct target_spec *target = record->targets;

	record->settings = *settings;
	record->targets->kind = TARGET_IMAGE;
	record->targets->disk = "host";
	return conditions_key(&(struct conditions){ record, &record->loads[1], .target = target },
			      PART_JOB | PART_LOAD | PART_TARGET, IDENTITY_PLACE);
}

TEST(a_setting_parts_cells_and_stops_a_resumed_run_as_its_row_says)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	AUTO_PLANS struct plans plans = plans_of(VARIED);
	AUTO_PLAN_RECORD struct plan_record record = plan_record_of(plans.items);

	for (size_t i = 0; i < CASES * settings_schema.count; i++) {
		const struct field *row = &settings_schema.members[i % settings_schema.count];
		AUTO_STRV struct strv lines = { 0 };
		AUTO_FREE char *first = NULL;
		AUTO_FREE char *second = NULL;
		struct settings before;
		struct settings after;
		bool changed;

		fill_at_random(&settings_schema, &before, rng);
		after = before;
		set_at_random(row, &after, rng);
		changed = !is_same(row, &before, &after);
		first = key_with(&record, &before);
		second = key_with(&record, &after);
		assert_int_equal(!text_is(first, second), changed && row->scope != SCOPE_RUN);
		schema_diff(&settings_schema, "", &before, &after, IGNORED_BY_RESUME, &lines);
		assert_int_equal(lines.count, changed && !(row->flags & IGNORED_BY_RESUME));
	}
}

TEST(every_setting_is_an_option_and_a_key_of_plans)
{
	for (size_t i = 0; i < settings_schema.count; i++) {
		struct error err;

		assert_non_null(run_option_find(settings_schema.members[i].name, &err));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(every_setting_survives_the_file_and_the_hand_over),
		scratch_test(a_guest_gets_every_variant_and_mix),
		scratch_test(variants_share_a_baseline_only_where_the_key_cannot_affect_it),
		scratch_test(a_setting_parts_cells_and_stops_a_resumed_run_as_its_row_says),
		cmocka_unit_test(every_setting_is_an_option_and_a_key_of_plans),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
