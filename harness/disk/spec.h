/* What --disk names: the kind of disk under a fresh filesystem, and for a model its parameters. */
#pragma once

#include "harness/disk/model.h"
#include "lib/util/strv.h"

#define LONGEST_DISK_NAME 255
#define DISK_HOST_NAME "host"
#define DISK_CACHED_NAME "cached"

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

/* One name, with any keys. */
int disk_spec_parse(struct disk_spec *spec, const char *text, struct error *err);
/* The same for a text that is known to be sound, where "" is a device. Never freed. */
const struct disk_spec *disk_spec_of(const char *text);
/* Adds a text for disk_spec_parse() for each name in NAME[,NAME...][:KEY=VALUE,...]. */
void disk_spec_split(const char *option, struct strv *texts);
