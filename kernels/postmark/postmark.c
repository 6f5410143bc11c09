/* postmark: Jeffrey Katcher's benchmark of many small files, as a mail or news server has them. */
#include <inttypes.h>
#include <string.h>

#include "kernels/jobs.h"
#include "kernels/postmark/settings.h"
#include "lib/util/map.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define OPERATION_S 40e-6
/* So many draws take seconds to plan. A longer run gets room for a table of the largest files. */
#define MOST_DRAWS_FORESEEN 250000000

static int variants(struct param_value *values, struct variants *runs, struct error *err)
{
	struct param_value *script = &values[POSTMARK_CONFIG];

	if (!*script->text)
		return 0;
	return param_resolve_path(script, err) ? -1 : postmark_read_script(script->text, runs, err);
}

static int check(struct param_value *values, struct error *err)
{
	struct locations locations = { 0 };
	struct size_range sizes;

	if (postmark_parse_sizes(values[POSTMARK_SIZE].text, &sizes, err))
		return fail_within(err, "size");
	if (locations_parse(values[POSTMARK_LOCATION].text, &locations, err))
		return fail_within(err, "location");
	values[POSTMARK_SIZE].text = intern_printf("%" PRIu32 "-%" PRIu32, sizes.low, sizes.high);
	values[POSTMARK_LOCATION].text = text_intern_taken(locations_text(&locations));
	/* The script's settings are in the other parameters by now, and decide what is alike. */
	values[POSTMARK_CONFIG].text = "";
	return 0;
}

static char *directory(const struct param_value *values)
{
	struct locations locations = { 0 };

	locations_parse(values[POSTMARK_LOCATION].text, &locations, IGNORED_ERROR);
	return locations.count == 1 ? xstrdup(locations.items[0].path) : NULL;
}

static int settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	AUTO_FREE char *only = directory(values);

	(void)err;
	if (*values[POSTMARK_LOCATION].text && (!only || around->target_named))
		strv_addf(around->notes,
			  "PostMark's location (%s) is not used: its files are in directories of "
			  "the target.",
			  values[POSTMARK_LOCATION].text);
	return 0;
}

/* A plan asks many times, so the answers are kept. */
static struct space_need remembered_peak(const struct param_value *values)
{
	static struct map indexes;
	static struct space_need *peaks;
	static size_t count;
	AUTO_STRV struct strv texts = { 0 };
	AUTO_FREE char *key = NULL;

	for (size_t i = 0; i < POSTMARK_PARAMS; i++)
		strv_add(&texts, values[i].text);
	key = strv_join(&texts, "\n");
	if (map_number(&indexes, key, strlen(key)) == count)
		*ARRAY_PUSH(peaks, count) = postmark_peak(values);
	return peaks[map_number(&indexes, key, strlen(key))];
}

static struct space_need space_need(const struct workspace *space)
{
	const struct param_value *values = space->values;
	const uint64_t number = values[POSTMARK_NUMBER].integer;
	const uint64_t transactions = values[POSTMARK_TRANSACTIONS].integer;
	struct space_need need = { .files = number + min_u64(number, transactions) };
	struct locations locations = { 0 };
	struct size_range sizes = { 0 };
	uint64_t directories;

	postmark_parse_sizes(values[POSTMARK_SIZE].text, &sizes, IGNORED_ERROR);
	locations_parse(values[POSTMARK_LOCATION].text, &locations, IGNORED_ERROR);
	directories = max_u64(locations.count, 1) * (values[POSTMARK_SUBDIRECTORIES].integer + 1);
	if (2 * (uint64_t)sizes.high + 4 * number + 16 * transactions <= MOST_DRAWS_FORESEEN)
		need = remembered_peak(values);
	else
		need.scratch_bytes = need.files * entry_disk_bytes(sizes.high);
	need.scratch_bytes += directories * entry_disk_bytes(0);
	need.files += directories;
	return need;
}

static struct effort effort(const struct workspace *space)
{
	const double operations = 2 * (double)space->values[POSTMARK_NUMBER].integer +
				  (double)space->values[POSTMARK_TRANSACTIONS].integer;

	return (struct effort){ .cpu_s = OPERATION_S * operations, .shortened_by = "transactions" };
}

static const struct metric rates[] = {
	{ .key = "transactions_per_s",
	  .title = "Transactions",
	  .of = "transactions",
	  .per = "transactions.wall_ns",
	  .scale = 1e9 },
	{ .key = "creations_per_s",
	  .title = "Creations",
	  .of = "created_alone",
	  .per = "creation.wall_ns",
	  .scale = 1e9 },
	{ .key = "deletions_per_s",
	  .title = "Deletions",
	  .of = "deleted_alone",
	  .per = "deletion.wall_ns",
	  .scale = 1e9 },
};

static const struct metric data_rates[] = {
	{ .key = "read_mib_per_s",
	  .title = "Read",
	  .of = "read_bytes",
	  .per = "wall_ns",
	  .scale = 1e9 / MIB },
	{ .key = "written_mib_per_s",
	  .title = "Written",
	  .of = "written_bytes",
	  .per = "wall_ns",
	  .scale = 1e9 / MIB },
};

static void add_latency(struct views *list, const char *operation,
			const struct postmark_quantile *quantile)
{
	AUTO_FREE char *key = xprintf("%s_%s_us", operation, quantile->name);
	AUTO_FREE char *of = xprintf("%s_%s_ns", operation, quantile->name);
	AUTO_FREE char *title = xprintf("%s %s", operation, quantile->name);

	view_add_metric(list,
			(struct metric){ .key = key,
					 .title = title,
					 .of = of,
					 .scale = 1e-3,
					 .statistic = quantile->share < 1 ? STATISTIC_MEDIAN :
									    STATISTIC_MAXIMUM });
}

static void views(const struct param_value *values, struct views *list)
{
	(void)values;
	view_add(list, "Per second", VIEW_ROW_PER_TARGET, rates, COUNT_OF(rates));
	view_add(list, "MiB per second", VIEW_ROW_PER_TARGET, data_rates, COUNT_OF(data_rates));
	view_add(list, "Latency in microseconds", VIEW_COLUMN_PER_TARGET, NULL, 0);
	for (size_t i = 0; i < OPERATIONS; i++)
		for (size_t k = 0; k < POSTMARK_QUANTILES; k++)
			add_latency(list, postmark_operations[i], &postmark_quantiles[k]);
}

const struct job postmark_job = {
	.work = {
		.name = "postmark",
		.summary = "creates, reads, appends to and deletes small files, as PostMark does",
		WORKLOAD_PARAMS(postmark_params),
		.check = check,
		.settle = settle,
		.space_need = space_need,
		.run = postmark_run,
	},
	.variants = variants,
	.directory = directory,
	.effort = effort,
	.views = views,
};
