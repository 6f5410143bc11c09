/*
 * Signals during a run. They are blocked and read from a descriptor, so they take effect only
 * where the harness waits, and every way out passes through the clean-up.
 */
#pragma once

#include <poll.h>

#include "lib/util/error.h"

int signals_catch(struct error *err);
/* Fails, with "interrupted", once INT, TERM, HUP or QUIT has come. */
int signals_check(struct error *err);
bool signals_interrupted(void);
/* Whether this process was stopped, or the machine slept, since the last call. */
bool signals_take_resumed(void);
#define SUSPENDED_TEXT "contest was suspended during the sample"

/* From now on signals_wait() goes on for this long after a signal; 0 is the usual. */
void signals_defer(int64_t ns);

/* Waits for a descriptor, a signal or the deadline. Fails as signals_check() does. */
int signals_wait(struct pollfd *fds, size_t count, int64_t deadline_ns, struct error *err);

/* Waits until standard error takes output. After a signal, it is given up if nobody reads it. */
void signals_await_stderr(void);
/* Unblocks the signals after the clean-up, so that a further one takes effect at once. */
void signals_release(void);
/* Dies of the signal that interrupted the run, if one did. */
void signals_die_if_interrupted(void);
/* Resets all signals, in a child that is about to do a workload's work. */
void signals_restore_defaults(void);
