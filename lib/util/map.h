/*
 * A hash table from keys of any bytes to numbers, which starts as { 0 }. It is GLib's, behind a
 * type that a header can hold without including glib.h.
 */
#pragma once

#include "lib/util/base.h"

struct map {
	void *table;
};

#define AUTO_MAP __attribute__((cleanup(map_free)))

/* The key's number, or UNKNOWN if it is not there. */
int64_t map_get(const struct map *map, const void *key, size_t size);
void map_put(struct map *map, const void *key, size_t size, int64_t value);
/* The number of an equal key. A new key gets the next one, from 0. */
size_t map_number(struct map *map, const void *key, size_t size);
/* Uses the map as a set of texts. Returns whether this one is new. */
bool map_add(struct map *map, const char *text);
size_t map_count(const struct map *map);
void map_free(struct map *map);
