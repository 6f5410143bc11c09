/* What --disk names: the kind of disk under a fresh filesystem, and for a model its parameters. */
#pragma once

#include "lib/util/strv.h"

#define LONGEST_DISK_NAME 255
#define DISK_HOST_NAME "host"
#define DISK_CACHED_NAME "cached"
#define DISK_MAX_PARALLEL 256
#define DISK_MAX_RUNS 2048
#define DISK_MAX_STREAMS 32

/* Rates are in bytes a second. doc/disks.md explains each parameter under the name of its key. */
struct disk_model {
	const char *name;
	const char *summary;
	bool rotating;
	uint32_t queue_depth; /* at least 4, the shortest queue that Linux lets one set */
	uint64_t capacity_bytes;
	uint64_t offset_bytes; /* where the filesystem starts on the drive */
	uint64_t max_request_bytes;
	uint64_t cache_bytes; /* 0: write through */
	uint64_t rate; /* of a rotating drive, on the outermost track */
	int64_t flush_ns;

	/* These are for a rotating drive. */
	uint32_t inner_percent;
	uint32_t rpm;
	int64_t seek_ns;
	int64_t track_seek_ns;
	int64_t settle_ns;
	int64_t command_ns;
	uint64_t bus_rate;
	uint64_t readahead_bytes;
	int64_t patience_ns; /* 0: one request at a time, and everything in the order of arrival */
	int64_t catch_up_ns;
	int64_t write_gap_ns;
	uint32_t runs; /* 0: 64 */
	uint32_t streams;
	uint64_t media_cache_bytes;

	/* These are for a drive that does not rotate. */
	uint64_t write_rate; /* 0: only `rate` caps writes */
	uint32_t iops;
	uint32_t write_iops; /* 0: only `iops` caps writes */
	uint32_t parallel;
	int64_t latency_ns;
	int64_t write_latency_ns;
	uint32_t dies;
	int64_t program_ns;
	uint32_t read_tail_percent;
	uint32_t flush_tail_percent;
	int64_t flush_delay_ns;
};

extern const struct disk_model disk_models[];
extern const size_t disk_models_count;

/* Finds a model by its name; NULL if there is none. */
const struct disk_model *disk_model_find(const char *name);
/* `keys` is like "rate=80M,seek=12ms", or empty. A failure leaves the model as it was. */
int disk_model_set(struct disk_model *model, const char *keys, struct error *err);
/*
 * The keys that apply, in a form that disk_model_set() reads back. Results are comparable if this
 * text is the same, so it leaves out the optional mechanisms that a model does not use.
 */
char *disk_model_text(const struct disk_model *model);

enum disk_kind {
	DISK_DEVICE, /* a block device that is there already */
	DISK_HOST, /* an image, past the host's page cache */
	DISK_CACHED, /* an image, through that cache */
	DISK_MODEL,
};

struct disk_spec {
	enum disk_kind kind;
	char name[LONGEST_DISK_NAME + 1]; /* with its keys: "hdd:rate=80M"; "" for a device */
	struct disk_model model;
};

/* Parses one name of --disk, with any keys. */
int disk_spec_parse(struct disk_spec *spec, const char *text, struct error *err);
/* The same for a text that is known to be sound, where "" is a device. Never freed. */
const struct disk_spec *disk_spec_of(const char *text);
/* Adds a text for disk_spec_parse() for each name in NAME[,NAME...][:KEY=VALUE,...]. */
void disk_spec_split(const char *option, struct strv *texts);
