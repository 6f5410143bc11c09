/* A process's priorities for the CPU and for I/O, which its threads and children inherit. */
#pragma once

#include <sys/types.h>

#include "lib/util/error.h"

/* Spells a priority as "idle", "best-effort:4" or "realtime:0", interned; or gives NULL. */
const char *ionice_spell(const char *text, struct error *err);
/* These fail unless the kernel then shows the value. */
int ionice_set(pid_t pid, const char *text, struct error *err);
int nice_set(pid_t pid, int nice, struct error *err);
