#include "lib/util/map.h"

#include <glib.h>
#include <string.h>

int64_t map_get(const struct map *map, const void *key, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(key, size);
	const int64_t *value = map->table ? g_hash_table_lookup(map->table, bytes) : NULL;

	return value ? *value : UNKNOWN;
}

static void free_key(void *key)
{
	g_bytes_unref(key);
}

void map_put(struct map *map, const void *key, size_t size, int64_t value)
{
	if (!map->table)
		map->table = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_key, g_free);
	g_hash_table_insert(map->table, g_bytes_new(key, size), g_memdup2(&value, sizeof(value)));
}

size_t map_number(struct map *map, const void *key, size_t size)
{
	const int64_t known = map_get(map, key, size);

	if (known != UNKNOWN)
		return (size_t)known;
	map_put(map, key, size, (int64_t)map_count(map));
	return map_count(map) - 1;
}

bool map_add(struct map *map, const char *text)
{
	const size_t before = map_count(map);

	map_put(map, text, strlen(text), 0);
	return map_count(map) > before;
}

size_t map_count(const struct map *map)
{
	return map->table ? g_hash_table_size(map->table) : 0;
}

void map_free(struct map *map)
{
	if (map->table)
		g_hash_table_unref(map->table);
	map->table = NULL;
}
