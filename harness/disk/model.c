#include "harness/disk/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/util/clock.h"
#include "lib/util/strv.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

/* Data sheets count in powers of ten. */
#define MB UINT64_C(1000000)
#define BLOCK_BYTES (4 * KIB)

/* doc/disks.md gives the sources, and tests/bench/drives.txt the figures that these must meet. */
const struct disk_model disk_models[] = {
	{
		.name = "ide2002",
		.summary = "an IDE disk of 2002",
		.rotating = true,
		.capacity_bytes = 115 * GIB,
		.queue_depth = 4,
		.max_request_bytes = 128 * KIB,
		.cache_bytes = 2 * MIB,
		.rate = 48 * MB,
		.inner_percent = 48,
		.rpm = 7200,
		.seek_ns = 8500 * NS_PER_US,
		.track_seek_ns = 1200 * NS_PER_US,
		.settle_ns = 700 * NS_PER_US,
		.command_ns = 300 * NS_PER_US,
		.bus_rate = 100 * MB,
		.readahead_bytes = 512 * KIB,
	},
	{
		.name = "hdd",
		.summary = "a SATA hard disk",
		.rotating = true,
		.capacity_bytes = 1863 * GIB,
		.queue_depth = 32,
		.max_request_bytes = 512 * KIB,
		.cache_bytes = 32 * MIB,
		.rate = 138 * MB,
		.flush_ns = 19 * NS_PER_MS,
		.inner_percent = 50,
		.rpm = 7200,
		.seek_ns = 13200 * NS_PER_US,
		.track_seek_ns = 2400 * NS_PER_US,
		.settle_ns = NS_PER_MS,
		.command_ns = 100 * NS_PER_US,
		.bus_rate = 550 * MB,
		.readahead_bytes = 2 * MIB,
		.patience_ns = 700 * NS_PER_MS,
		.catch_up_ns = 280 * NS_PER_MS,
		.runs = 64,
		.streams = 16,
	},
	{
		.name = "nearline",
		.summary = "a server's 8 TB hard disk",
		.rotating = true,
		.capacity_bytes = 7452 * GIB,
		.queue_depth = 32,
		.max_request_bytes = 512 * KIB,
		.cache_bytes = 64 * MIB,
		.rate = 269 * MB,
		.flush_ns = 9900 * NS_PER_US,
		.inner_percent = 48,
		.rpm = 7200,
		.seek_ns = 7500 * NS_PER_US,
		.track_seek_ns = 700 * NS_PER_US,
		.settle_ns = 100 * NS_PER_US,
		.command_ns = 80 * NS_PER_US,
		.bus_rate = 550 * MB,
		.readahead_bytes = 4 * MIB,
		.patience_ns = 2 * NS_PER_S,
		.catch_up_ns = 800 * NS_PER_MS,
		.write_gap_ns = 850 * NS_PER_US,
		.runs = 2048,
		.streams = 16,
		.media_cache_bytes = 8 * MIB,
	},
	{
		.name = "ssd",
		.summary = "a SATA solid-state disk",
		.capacity_bytes = 932 * GIB,
		.queue_depth = 32,
		.max_request_bytes = 512 * KIB,
		.cache_bytes = GIB,
		.rate = 560 * MB,
		.flush_ns = 3100 * NS_PER_US,
		.write_rate = 530 * MB,
		.iops = 98400,
		.write_iops = 92000,
		.parallel = 32,
		.latency_ns = 87 * NS_PER_US,
		.write_latency_ns = 28 * NS_PER_US,
		.dies = 16,
		.read_tail_percent = 35,
		.flush_tail_percent = 130,
		.flush_delay_ns = 100 * NS_PER_US,
	},
	{
		.name = "nvme",
		.summary = "a server's NVMe disk with power-loss protection",
		.capacity_bytes = 3576 * GIB,
		.queue_depth = 128,
		.max_request_bytes = 512 * KIB,
		.rate = 3000 * MB,
		.write_rate = 1550 * MB,
		.iops = 520000,
		.write_iops = 74000,
		.parallel = 128,
		.latency_ns = 112 * NS_PER_US,
		.write_latency_ns = 32 * NS_PER_US,
		.dies = 128,
		.program_ns = 250 * NS_PER_US,
		.read_tail_percent = 63,
	},
	{
		.name = "sdcard",
		.summary = "a memory card",
		.capacity_bytes = 60 * GIB,
		.queue_depth = 4,
		.max_request_bytes = 512 * KIB,
		.rate = 10 * MB,
		.iops = 1500,
		.write_iops = 500,
		.parallel = 1,
		.latency_ns = 667 * NS_PER_US,
		.write_latency_ns = 2 * NS_PER_MS,
	},
	{
		.name = "cloud",
		.summary = "a cloud provider's network volume",
		.capacity_bytes = 1024 * GIB,
		.queue_depth = 32,
		.max_request_bytes = 256 * KIB,
		.rate = 125 * MIB,
		.iops = 3000,
		.parallel = 32,
		.latency_ns = NS_PER_MS,
		.write_latency_ns = NS_PER_MS,
	},
};
const size_t disk_models_count = COUNT_OF(disk_models);

enum key_type {
	KEY_SIZE, /* uint64_t */
	KEY_CAP, /* the same, or 0 for none */
	KEY_BLOCKS, /* a size, and a multiple of BLOCK_BYTES */
	KEY_TIME, /* int64_t */
	KEY_COUNT, /* uint32_t */
};

enum key_scope {
	FOR_ALL,
	FOR_ROTATING,
	FOR_OTHERS
};

struct key {
	const char *name;
	enum key_scope scope;
	enum key_type type;
	size_t field;
	uint64_t min;
	uint64_t max;
	bool optional; /* 0 turns its mechanism off, and leaves it out of the model's text */
};

#define FIELD(name) offsetof(struct disk_model, name)
#define MAX_CAPACITY (GIB * 1024 * 64)
#define MIN_RATE (100 * KIB)
#define MAX_RATE (64 * GIB)
#define MAX_IOPS 10000000
#define MAX_WAIT (60 * NS_PER_S)

/* The bounds keep every time that is worked out from a model within 63 bits. */
static const struct key keys_table[] = {
	{ "capacity", FOR_ALL, KEY_BLOCKS, FIELD(capacity_bytes), 16 * MIB, MAX_CAPACITY, false },
	{ "offset", FOR_ALL, KEY_BLOCKS, FIELD(offset_bytes), 0, MAX_CAPACITY, false },
	{ "depth", FOR_ALL, KEY_COUNT, FIELD(queue_depth), 4, 128, false },
	{ "request", FOR_ALL, KEY_BLOCKS, FIELD(max_request_bytes), BLOCK_BYTES, MIB, false },
	{ "cache", FOR_ALL, KEY_SIZE, FIELD(cache_bytes), 0, GIB, false },
	{ "rate", FOR_ALL, KEY_SIZE, FIELD(rate), MIN_RATE, MAX_RATE, false },
	{ "inner", FOR_ROTATING, KEY_COUNT, FIELD(inner_percent), 10, 100, false },
	{ "rpm", FOR_ROTATING, KEY_COUNT, FIELD(rpm), 1000, 30000, false },
	{ "seek", FOR_ROTATING, KEY_TIME, FIELD(seek_ns), 0, NS_PER_S, false },
	{ "track_seek", FOR_ROTATING, KEY_TIME, FIELD(track_seek_ns), 0, NS_PER_S, false },
	{ "settle", FOR_ROTATING, KEY_TIME, FIELD(settle_ns), 0, NS_PER_S, false },
	{ "command", FOR_ROTATING, KEY_TIME, FIELD(command_ns), 0, NS_PER_S, false },
	{ "bus", FOR_ROTATING, KEY_SIZE, FIELD(bus_rate), MIN_RATE, MAX_RATE, false },
	{ "readahead", FOR_ROTATING, KEY_SIZE, FIELD(readahead_bytes), 0, 64 * MIB, false },
	{ "flush", FOR_ROTATING, KEY_TIME, FIELD(flush_ns), 0, NS_PER_S, true },
	{ "patience", FOR_ROTATING, KEY_TIME, FIELD(patience_ns), 0, MAX_WAIT, true },
	{ "catch_up", FOR_ROTATING, KEY_TIME, FIELD(catch_up_ns), 0, MAX_WAIT, true },
	{ "write_gap", FOR_ROTATING, KEY_TIME, FIELD(write_gap_ns), 0, NS_PER_S, true },
	{ "runs", FOR_ROTATING, KEY_COUNT, FIELD(runs), 0, DISK_MAX_RUNS, true },
	{ "streams", FOR_ROTATING, KEY_COUNT, FIELD(streams), 0, DISK_MAX_STREAMS, true },
	{ "media_cache", FOR_ROTATING, KEY_SIZE, FIELD(media_cache_bytes), 0, GIB, true },
	{ "write_rate", FOR_OTHERS, KEY_CAP, FIELD(write_rate), MIN_RATE, MAX_RATE, false },
	{ "iops", FOR_OTHERS, KEY_COUNT, FIELD(iops), 1, MAX_IOPS, false },
	{ "write_iops", FOR_OTHERS, KEY_COUNT, FIELD(write_iops), 0, MAX_IOPS, false },
	{ "parallel", FOR_OTHERS, KEY_COUNT, FIELD(parallel), 1, DISK_MAX_PARALLEL, false },
	{ "latency", FOR_OTHERS, KEY_TIME, FIELD(latency_ns), 0, NS_PER_S, false },
	{ "write_latency", FOR_OTHERS, KEY_TIME, FIELD(write_latency_ns), 0, NS_PER_S, false },
	{ "flush", FOR_OTHERS, KEY_TIME, FIELD(flush_ns), 0, NS_PER_S, false },
	{ "dies", FOR_OTHERS, KEY_COUNT, FIELD(dies), 0, DISK_MAX_PARALLEL, true },
	{ "program", FOR_OTHERS, KEY_TIME, FIELD(program_ns), 0, NS_PER_S, true },
	{ "read_tail", FOR_OTHERS, KEY_COUNT, FIELD(read_tail_percent), 0, 300, true },
	{ "flush_tail", FOR_OTHERS, KEY_COUNT, FIELD(flush_tail_percent), 0, 300, true },
	{ "flush_delay", FOR_OTHERS, KEY_TIME, FIELD(flush_delay_ns), 0, NS_PER_S, true },
};

const struct disk_model *disk_model_find(const char *name)
{
	for (size_t i = 0; i < disk_models_count; i++)
		if (text_names(name, disk_models[i].name))
			return &disk_models[i];
	return NULL;
}

static bool key_applies(const struct key *key, const struct disk_model *model)
{
	return key->scope == FOR_ALL || (key->scope == FOR_ROTATING) == model->rotating;
}

static const struct key *key_find(const struct disk_model *model, const char *name,
				  struct error *err)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *choices = NULL;

	for (const struct key *key = keys_table; key < keys_table + COUNT_OF(keys_table); key++) {
		if (!key_applies(key, model))
			continue;
		if (text_names(name, key->name))
			return key;
		strv_add(&names, key->name);
	}
	choices = strv_join_prose(&names);
	error_set(err, "the disk %s has no key \"%s\"; its keys are %s", model->name, name,
		  choices);
	return NULL;
}

static struct short_text value_text(const struct key *key, uint64_t value)
{
	struct short_text out;

	/* %g would print the least times with an exponent, which does not read back. */
	if (key->type == KEY_TIME && value > 0 && value < 100 * NS_PER_US)
		snprintf(out.text, sizeof(out.text), "%.10gus", (double)value / 1e3);
	else if (key->type == KEY_TIME)
		snprintf(out.text, sizeof(out.text), "%.10gms", (double)value / 1e6);
	else if (key->type == KEY_COUNT)
		snprintf(out.text, sizeof(out.text), "%" PRIu64, value);
	else
		out = size_exact(value);
	return out;
}

static int value_parse(const struct key *key, const char *text, uint64_t *value, struct error *err)
{
	if (key->type == KEY_COUNT)
		return parse_count(text, key->min, key->max, value, err);
	if (key->type == KEY_TIME ? parse_duration(text, (int64_t *)value, err) :
				    parse_size(text, value, err))
		return -1;
	if (*value > key->max || (*value < key->min && !(key->type == KEY_CAP && *value == 0)))
		return fail(err, "\"%s\" is not from %s to %s", text,
			    value_text(key, key->min).text, value_text(key, key->max).text);
	if (key->type == KEY_BLOCKS && *value % BLOCK_BYTES)
		return fail(err, "\"%s\" is not a multiple of 4K", text);
	return 0;
}

static int set_one(struct disk_model *model, char *setting, struct error *err)
{
	char *equals = strchr(setting, '=');
	const struct key *key;
	uint64_t value = 0;
	void *field;

	if (!equals)
		return fail(err, "\"%s\" is not KEY=VALUE, such as rate=80M", setting);
	*equals = '\0';
	key = key_find(model, text_trim(setting), err);
	if (!key)
		return -1;
	if (value_parse(key, equals + 1, &value, err))
		return fail_within(err, "%s of the disk %s", key->name, model->name);
	field = (char *)model + key->field;
	if (key->type == KEY_COUNT)
		*(uint32_t *)field = (uint32_t)value;
	else
		*(uint64_t *)field = value;
	return 0;
}

static int check_together(const struct disk_model *model, struct error *err)
{
	if (model->offset_bytes >= model->capacity_bytes)
		return fail(err,
			    "the disk %s ends at %s, before its offset; lower offset or raise "
			    "capacity",
			    model->name, size_about(model->capacity_bytes).text);
	if (model->seek_ns < model->track_seek_ns)
		return fail(err,
			    "the average seek of the disk %s is shorter than its %gms to the next "
			    "track; raise seek or lower track_seek",
			    model->name, (double)model->track_seek_ns / 1e6);
	if (model->rotating && model->rate > model->bus_rate)
		return fail(err,
			    "the rate of the disk %s is above the %s of its bus; lower rate or "
			    "raise bus",
			    model->name, size_about(model->bus_rate).text);
	return 0;
}

int disk_model_set(struct disk_model *model, const char *keys, struct error *err)
{
	AUTO_STRV struct strv settings = { 0 };
	struct disk_model changed = *model;

	strv_split(&settings, keys, ",");
	for (size_t i = 0; i < settings.count; i++)
		if (set_one(&changed, settings.items[i], err))
			return -1;
	if (check_together(&changed, err))
		return -1;
	*model = changed;
	return 0;
}

char *disk_model_text(const struct disk_model *model)
{
	AUTO_STRV struct strv settings = { 0 };

	for (const struct key *key = keys_table; key < keys_table + COUNT_OF(keys_table); key++) {
		const void *field = (const char *)model + key->field;
		const uint64_t value = key->type == KEY_COUNT ? *(const uint32_t *)field :
								*(const uint64_t *)field;

		if (key_applies(key, model) && (value || !key->optional))
			strv_addf(&settings, "%s=%s", key->name, value_text(key, value).text);
	}
	return strv_join(&settings, ",");
}
