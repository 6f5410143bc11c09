/* What changed between two descriptions, in words. */
#pragma once

#include "lib/util/json.h"

/*
 * Adds lines such as "kernel vm dirty_ratio: 20 -> 10". Keys among `ignored`, which has spaces
 * between them, are passed over at any depth. Members named *_bytes may differ by a little.
 */
void jsondiff_add(const char *name, const json_t *before, const json_t *after, const char *ignored,
		  struct strv *lines);
