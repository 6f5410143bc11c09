/* What the processes below a supervisor are doing at this moment. */
#pragma once

#include <sys/types.h>

#include "lib/util/strv.h"

/* One that a signal has stopped; or 0. */
pid_t descendants_find_stopped(pid_t root);
/*
 * Adds the names of all, each once. A daemon has a session of its own, and every thread asleep.
 * Any other process is work.
 */
void descendants_name(pid_t root, struct strv *work, struct strv *daemons);
