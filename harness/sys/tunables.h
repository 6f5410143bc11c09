/*
 * The kernel's settings that --set takes: queue.NAME for a file in a disk's queue folder, and
 * vm.NAME for writeback. `queue` is that folder, and means nothing for a key of the second kind.
 */
#pragma once

#include "harness/sys/undo.h"

#define KEY_SCHEDULER "queue.scheduler"
#define KEY_READ_AHEAD "queue.read_ahead_kb"
#define KEY_WRITE_CACHE "queue.write_cache"
/*
 * This key is no file of the queue, but the disk's latency target for io.cost; 0 switches that off.
 * With the kernel's own targets io.cost may never throttle, and weights then have no effect.
 */
#define KEY_IO_COST "queue.io_cost_lat_usec"

/* These give the canonical spelling, interned; or NULL for what no kernel would take. */
const char *tunable_spell_key(const char *key, struct error *err);
const char *tunable_spell_value(const char *key, const char *value, struct error *err);

bool tunable_is_of_queue(const char *key);
/* The key that the kernel sets to 0 when this one is set, or NULL. */
const char *tunable_cancelled_by(const char *key);
/* Keys are set in this order, from 0, since some reset others. */
#define TUNABLE_RANKS 4
uint32_t tunable_rank(const char *key);

/* Reads a setting in its canonical spelling, interned; "" if it cannot be read. */
const char *tunable_read(const char *key, const char *queue);
/* Sets a value after saving all that it may change. Fails unless the kernel then shows it. */
int tunable_set(const char *key, const char *value, const char *queue, struct undo *undo,
		struct error *err);

/* Adds the keys that this kernel has: those of `queue`, or of writeback for NULL. */
void tunables_list(const char *queue, struct strv *keys);
/* Adds the I/O schedulers of the running kernel, loaded or not. */
void tunables_list_schedulers(struct strv *names);
/* These refuse a scheduler that this kernel, or the one with these modules, clearly lacks. */
int tunables_check_own_scheduler(const char *name, struct error *err);
int tunables_check_scheduler(const char *name, const char *modules, struct error *err);
