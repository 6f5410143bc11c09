#include "harness/disk/model.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/util/choices.h"
#include "lib/util/clock.h"
#include "lib/util/field.h"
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

#define KEY(key, field, kind, least, most)                                           \
	.name = (key), .type = (kind), .offset = offsetof(struct disk_model, field), \
	.min = (least), .max = (most)
#define MAX_CAPACITY (GIB * 1024 * 64)
#define MIN_RATE (100 * KIB)
#define MAX_RATE (64 * GIB)
#define MAX_IOPS 10000000

/*
 * The bounds keep every time that is worked out from a model within 63 bits. With OMIT_NONE, 0
 * turns a key's mechanism off, and leaves the key out of the model's text.
 */
static const struct field common_keys[] = {
	{ KEY("capacity", capacity_bytes, FIELD_SIZE, 16 * MIB, MAX_CAPACITY) },
	{ KEY("offset", offset_bytes, FIELD_SIZE, 0, MAX_CAPACITY) },
	{ KEY("depth", queue_depth, FIELD_WHOLE, 4, 128) },
	{ KEY("request", max_request_bytes, FIELD_SIZE, BLOCK_BYTES, MIB) },
	{ KEY("cache", cache_bytes, FIELD_SIZE, 0, GIB) },
	{ KEY("rate", rate, FIELD_SIZE, MIN_RATE, MAX_RATE) },
};

static const struct field rotating_keys[] = {
	{ KEY("inner", inner_percent, FIELD_WHOLE, 10, 100) },
	{ KEY("rpm", rpm, FIELD_WHOLE, 1000, 30000) },
	{ KEY("seek", seek_ns, FIELD_DURATION, 0, 1) },
	{ KEY("track_seek", track_seek_ns, FIELD_DURATION, 0, 1) },
	{ KEY("settle", settle_ns, FIELD_DURATION, 0, 1) },
	{ KEY("command", command_ns, FIELD_DURATION, 0, 1) },
	{ KEY("bus", bus_rate, FIELD_SIZE, MIN_RATE, MAX_RATE) },
	{ KEY("readahead", readahead_bytes, FIELD_SIZE, 0, 64 * MIB) },
	{ KEY("flush", flush_ns, FIELD_DURATION, 0, 1), .flags = OMIT_NONE },
	{ KEY("patience", patience_ns, FIELD_DURATION, 0, 60), .flags = OMIT_NONE },
	{ KEY("catch_up", catch_up_ns, FIELD_DURATION, 0, 60), .flags = OMIT_NONE },
	{ KEY("write_gap", write_gap_ns, FIELD_DURATION, 0, 1), .flags = OMIT_NONE },
	{ KEY("runs", runs, FIELD_WHOLE, 0, DISK_MAX_RUNS), .flags = OMIT_NONE },
	{ KEY("streams", streams, FIELD_WHOLE, 0, DISK_MAX_STREAMS), .flags = OMIT_NONE },
	{ KEY("media_cache", media_cache_bytes, FIELD_SIZE, 0, GIB), .flags = OMIT_NONE },
};

static const struct field flash_keys[] = {
	{ KEY("write_rate", write_rate, FIELD_SIZE, 0, MAX_RATE) },
	{ KEY("iops", iops, FIELD_WHOLE, 1, MAX_IOPS) },
	{ KEY("write_iops", write_iops, FIELD_WHOLE, 0, MAX_IOPS) },
	{ KEY("parallel", parallel, FIELD_WHOLE, 1, DISK_MAX_PARALLEL) },
	{ KEY("latency", latency_ns, FIELD_DURATION, 0, 1) },
	{ KEY("write_latency", write_latency_ns, FIELD_DURATION, 0, 1) },
	{ KEY("flush", flush_ns, FIELD_DURATION, 0, 1) },
	{ KEY("dies", dies, FIELD_WHOLE, 0, DISK_MAX_PARALLEL), .flags = OMIT_NONE },
	{ KEY("program", program_ns, FIELD_DURATION, 0, 1), .flags = OMIT_NONE },
	{ KEY("read_tail", read_tail_percent, FIELD_WHOLE, 0, 300), .flags = OMIT_NONE },
	{ KEY("flush_tail", flush_tail_percent, FIELD_WHOLE, 0, 300), .flags = OMIT_NONE },
	{ KEY("flush_delay", flush_delay_ns, FIELD_DURATION, 0, 1), .flags = OMIT_NONE },
};

const struct disk_model *disk_model_find(const char *name)
{
	for (size_t i = 0; i < disk_models_count; i++)
		if (text_names(name, disk_models[i].name))
			return &disk_models[i];
	return NULL;
}

/* The keys of the model's kind of drive, one after another; NULL after the last. */
static const struct field *key_at(const struct disk_model *model, size_t index)
{
	if (index < COUNT_OF(common_keys))
		return &common_keys[index];
	index -= COUNT_OF(common_keys);
	if (model->rotating)
		return index < COUNT_OF(rotating_keys) ? &rotating_keys[index] : NULL;
	return index < COUNT_OF(flash_keys) ? &flash_keys[index] : NULL;
}

static int set_one(struct disk_model *model, const char *setting, struct error *err)
{
	const char *name = text_before(setting, "=");
	const char *equals = strchr(setting, '=');
	AUTO_STRV struct strv names = { 0 };
	const struct field *key;

	if (!equals)
		return fail(err, "\"%s\" is not KEY=VALUE, such as rate=80M", setting);
	for (size_t i = 0; (key = key_at(model, i)) && !text_names(name, key->name); i++)
		strv_add(&names, key->name);
	if (!key)
		return fail(err, "the disk %s has no key \"%s\"; its keys are %s", model->name,
			    name, intern_prose(&names));
	if (field_set(key, equals + 1, model, err))
		return fail_within(err, "%s of the disk %s", key->name, model->name);
	return 0;
}

static int check_together(const struct disk_model *model, struct error *err)
{
	if ((model->capacity_bytes | model->offset_bytes | model->max_request_bytes) % BLOCK_BYTES)
		return fail(err,
			    "the capacity, offset and request of the disk %s must each be a "
			    "multiple of 4K",
			    model->name);
	if (model->write_rate && model->write_rate < MIN_RATE)
		return fail(err, "the write_rate of the disk %s is neither 0 nor from 100K to 64G",
			    model->name);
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
	const struct field *key;

	for (size_t i = 0; (key = key_at(model, i)); i++) {
		const void *field = (const char *)model + key->offset;
		const uint64_t value = key->type == FIELD_WHOLE ? *(const uint32_t *)field :
								  *(const uint64_t *)field;

		if (!value && key->flags & OMIT_NONE)
			continue;
		/* %g would print the least times with an exponent, which does not read back. */
		if (key->type == FIELD_DURATION && value > 0 && value < 100 * NS_PER_US)
			strv_addf(&settings, "%s=%.10gus", key->name, (double)value / 1e3);
		else if (key->type == FIELD_DURATION)
			strv_addf(&settings, "%s=%.10gms", key->name, (double)value / 1e6);
		else if (key->type == FIELD_WHOLE)
			strv_addf(&settings, "%s=%" PRIu64, key->name, value);
		else
			strv_addf(&settings, "%s=%s", key->name, size_exact(value).text);
	}
	return strv_join(&settings, ",");
}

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
