#include "harness/report/remedies.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "lib/util/intern.h"
#include "lib/util/units.h"

/* A results file may hold any text, and a command gets no character that a shell would act on. */
#define HARMLESS_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./: -"
#define IO_MAX_COMMAND                                                   \
	"systemd-run --scope -p 'IOReadBandwidthMax=/dev/DISK {value}' " \
	"-p 'IOWriteBandwidthMax=/dev/DISK {value}' {work}"

static const struct remedy {
	const char *key; /* with a dot at its end, it stands for a target's keys that start so */
	const char *command;
	const char *remark;
} remedies[] = {
	{ "nice", "nice -n {value} {work}", NULL },
	{ "ionice", "ionice -c {value} {work}", NULL },
	{ "io_max", IO_MAX_COMMAND, NULL },
	{ "io_weight", "systemd-run --scope -p IOWeight={value} {work}",
	  "Under bfq, systemd may rescale this weight: check the scope's io.bfq.weight." },
	{ "io_latency",
	  "systemd-run --scope -p 'IODeviceLatencyTargetSec=/dev/DISK {value}' {work}", NULL },
	{ "rate", IO_MAX_COMMAND,
	  "What was measured is a load that paces itself, as rsync --bwlimit does, and by default "
	  "flushes as it writes. The kernel's limit may act otherwise: vary io_max to measure "
	  "it." },
	{ "queue.io_cost_lat_usec",
	  "sh -c 'echo MAJOR:MINOR enable=1 rpct=90 rlat={value} wpct=90 wlat={value} > "
	  "/sys/fs/cgroup/io.cost.qos'",
	  NULL },
	{ "queue.", "sh -c 'echo {value} > /sys/block/DISK/queue/{name}'", NULL },
	{ "vm.", "sysctl vm.{name}={value}", NULL },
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

bool line_varies_remedy(const struct line *line)
{
	AUTO_PAIRS struct pairs varied = pairs_parse(row_varied(line->row));

	for (size_t i = 0; i < varied.names.count; i++)
		if (remedy_of(varied.names.items[i]))
			return true;
	return false;
}

static struct strv command_of(const struct remedy *remedy, const char *key, const char *value,
			      const char *work)
{
	g_autoptr(GString) command = g_string_new(remedy->command);
	struct strv words = { 0 };
	struct error ignored;
	uint64_t bytes;

	/* Sizes go in bytes, since systemd's suffixes are powers of 1000 and sysctl has none. */
	if (parse_size(value, &bytes, &ignored) == 0)
		value = intern_printf("%" PRIu64, bytes);
	g_string_replace(command, "{value}", value, 0);
	g_string_replace(command, "{name}", last_part(key), 0);
	g_string_replace(command, "{work}", work, 0);
	if (text_is(remedy->key, "ionice"))
		g_string_replace(command, ":", " -n ", 0);
	strv_split_words(&words, command->str, &ignored);
	return words;
}

static bool caps_operations(const struct line *line)
{
	const struct sample *sample = cell_first_valid(line->cell);

	for (size_t i = 0; sample && i < sample->part_count; i++)
		if (sample->parts[i].cap != UNKNOWN && sample->parts[i].cap_unit != RATE_BYTES)
			return true;
	return false;
}

static void add_commands(const struct line *line, const struct pairs *settings, const char *work,
			 struct section *section)
{
	for (size_t i = 0; i < settings->names.count; i++) {
		const char *key = settings->names.items[i];
		const char *value = settings->texts.items[i];
		const char *both = intern_printf("%s%s", key, value);
		const struct remedy *remedy = remedy_of(key);

		if (!remedy || (strstr(key, "io_cost") && text_is(value, "0")) ||
		    both[strspn(both, HARMLESS_CHARACTERS)])
			continue;
		/* A job's rate is its own business, and the kernel limits no rate of operations. */
		if (text_is(remedy->key, "rate") && (text_is(work, "JOB") || caps_operations(line)))
			continue;
		section_add(section, ITEM_COMMAND, NULL)->words =
			command_of(remedy, key, value, work);
		if (remedy->remark)
			section_add(section, ITEM_PARAGRAPH, remedy->remark);
	}
}

void add_remedy_commands(const struct line *line, struct section *section)
{
	const struct conditions conditions = line_conditions(line);
	AUTO_PAIRS struct pairs settings = pairs_parse(conditions.target->settings);
	const size_t count = section->item_count;

	section_add(
		section, ITEM_PARAGRAPH,
		intern_printf("To apply %s yourself (contest has applied nothing):", line->title));
	add_commands(line, &settings, "", section);
	add_commands(line, &conditions.job->params, "JOB", section);
	add_commands(line, &conditions.load->params, "LOAD", section);
	if (section->item_count == count + 1)
		section_drop_last(section);
}
