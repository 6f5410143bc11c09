/* The settings that can protect a job, and the commands that make them outside contest. */
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "harness/report/parts.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

/* A results file may hold any text, and a command gets no character that a shell would act on. */
#define HARMLESS_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./: -"
#define IO_MAX_PROPERTIES \
	"-p 'IOReadBandwidthMax=/dev/DISK {value}' -p 'IOWriteBandwidthMax=/dev/DISK {value}'"
#define USUAL_WEIGHT 100
/* systemd maps its weights from 100 to 10000 onto bfq's from 100 to 1000. */
#define SYSTEMD_STEPS_PER_BFQ_STEP 11

#define RATE_REMARK                                                                               \
	"Make the load's own program keep that rate and flush as it writes. The kernel's limit, " \
	"io_max, does not have the same effect."

static const struct remedy {
	const char *key; /* with a dot at its end, it stands for a target's keys that start so */
	/* For a workload, a wrapper; or with "-p", properties for systemd-run. */
	const char *command;
} remedies[] = {
	{ "nice", "nice -n {value}" },
	{ "ionice", "ionice -c {value}" },
	{ "io_max", IO_MAX_PROPERTIES },
	{ "io_weight", "-p IOWeight={value}" },
	{ "io_latency", "-p 'IODeviceLatencyTargetSec=/dev/DISK {value}'" },
	{ "rate", IO_MAX_PROPERTIES }, /* the workload's own pace, for which this only stands in */
	{ "queue.io_cost_lat_usec",
	  "sh -c 'echo MAJOR:MINOR enable=1 rpct=90 rlat={value} wpct=90 wlat={value} > "
	  "/sys/fs/cgroup/io.cost.qos'" },
	{ "queue.", "sh -c 'echo {value} > /sys/block/DISK/queue/{name}'" },
	{ "vm.", "sysctl vm.{name}={value}" },
};

/* The part of a key after a workload's name, as in "io_load.rate". */
static const char *last_part(const char *key)
{
	return strchr(key, '.') ? strchr(key, '.') + 1 : key;
}

static const struct remedy *remedy_of(const char *key)
{
	for (const struct remedy *row = remedies; row < remedies + COUNT_OF(remedies); row++)
		if (text_ends(row->key, ".") ?
			    text_starts(key, row->key) :
			    text_is(key, row->key) || text_is(last_part(key), row->key))
			return row;
	return NULL;
}

bool cell_varies_remedy(const struct cell *cell)
{
	AUTO_PAIRS struct pairs varied = pairs_parse(row_varied(cell->row));

	for_each(key, varied.names)
		if (remedy_of(key))
			return true;
	return false;
}

static void add_words(const struct cell *cell, const struct remedy *remedy, const char *key,
		      const char *value, struct strv *words)
{
	g_autoptr(GString) command = g_string_new(remedy->command);
	uint64_t number;

	/* Sizes go in bytes, since systemd's suffixes are powers of 1000 and sysctl has none. */
	if (parse_size(value, &number, IGNORED_ERROR) == 0) {
		if (text_is(remedy->key, "io_weight") && number > USUAL_WEIGHT &&
		    text_is(cell->row->facts->block.scheduler, "bfq"))
			number =
				USUAL_WEIGHT + (number - USUAL_WEIGHT) * SYSTEMD_STEPS_PER_BFQ_STEP;
		value = intern_printf("%" PRIu64, number);
	}
	g_string_replace(command, "{value}", value, 0);
	g_string_replace(command, "{name}", last_part(key), 0);
	if (text_is(remedy->key, "ionice"))
		g_string_replace(command, ":", " -n ", 0);
	strv_split_words(words, command->str, IGNORED_ERROR);
}

static bool caps_operations(const struct cell *cell)
{
	const struct sample *sample = cell_first_valid(cell);

	for (size_t i = 0; sample && i < sample->part_count; i++)
		if (sample->parts[i].cap != UNKNOWN && sample->parts[i].cap_unit != RATE_BYTES)
			return true;
	return false;
}

/* NULL for a setting that no command applies. */
static const struct remedy *usable_remedy(const char *key, const char *value)
{
	const char *both = intern_printf("%s%s", key, value);

	if ((strstr(key, "io_cost") && text_is(value, "0")) ||
	    both[strspn(both, HARMLESS_CHARACTERS)])
		return NULL;
	return remedy_of(key);
}

/* The scheduler comes first, since it makes the files in iosched/ and resets others. */
static void add_target_commands(const struct cell *cell, struct section *section)
{
	AUTO_PAIRS struct pairs settings = pairs_parse(cell->row->target->settings);

	for (int scheduler = 1; scheduler >= 0; scheduler--) {
		for (size_t i = 0; i < settings.names.count; i++) {
			const char *key = settings.names.items[i];
			const struct remedy *remedy = usable_remedy(key, settings.texts.items[i]);

			if (remedy && text_is(key, "queue.scheduler") == scheduler)
				add_words(cell, remedy, key, settings.texts.items[i],
					  &section_add(section, ITEM_COMMAND, NULL)->words);
		}
	}
}

/* Rows that the report leaves out count too. */
static bool has_measured_limit(const struct table *table)
{
	for (size_t i = 0; i < table->run_count; i++)
		for_each(key, table->runs[i]->header.plan.varied_keys)
			if (text_ends(key, ".io_max"))
				return true;
	return false;
}

/* One command starts the work with all its settings. */
static void add_work_command(const struct cell *cell, const struct pairs *params, const char *work,
			     struct section *section)
{
	AUTO_STRV struct strv properties = { 0 };
	AUTO_STRV struct strv wrappers = { 0 };
	struct strv *words;

	for (size_t i = 0; i < params->names.count; i++) {
		const char *key = params->names.items[i];
		const struct remedy *remedy = usable_remedy(key, params->texts.items[i]);
		const bool is_rate = remedy && text_is(remedy->key, "rate");

		/* A job's rate is its own business, and the kernel limits no rate of operations. */
		if (!remedy || (is_rate && (text_is(work, "JOB") || caps_operations(cell))))
			continue;
		if (is_rate)
			section_add(section, ITEM_PARAGRAPH, RATE_REMARK);
		/* The kernel's limit stands in for a rate only where no row says how it does. */
		if (!is_rate || !has_measured_limit(cell->table))
			add_words(cell, remedy, key, params->texts.items[i],
				  text_starts(remedy->command, "-p") ? &properties : &wrappers);
	}
	if (!properties.count && !wrappers.count)
		return;
	words = &section_add(section, ITEM_COMMAND, NULL)->words;
	strv_split(words, properties.count ? "systemd-run --scope" : "", " ");
	strv_extend(words, &properties);
	strv_extend(words, &wrappers);
	strv_add(words, work);
}

void add_remedy_commands(const struct cell *cell, struct section *section)
{
	const struct conditions conditions = cell_conditions(cell);
	const size_t count = section->item_count;

	if (!cell_varies_remedy(cell))
		return;
	section_add(
		section, ITEM_PARAGRAPH,
		intern_printf("contest has applied nothing. To apply %s yourself:", cell->title));
	add_target_commands(cell, section);
	add_work_command(cell, &conditions.job->params, "JOB", section);
	add_work_command(cell, &conditions.load->params, "LOAD", section);
	if (section->item_count > count + 1)
		return;
	section_drop_last(section);
	if (strstr(row_varied(cell->row), "=none"))
		section_add(section, ITEM_PARAGRAPH,
			    "The goal is met without a limit, so there is nothing to apply.");
}
