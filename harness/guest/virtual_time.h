/* contest's side of User-Mode Linux's clocks: see uml_clock.h. */
#pragma once

#include "harness/engine/uml_clock.h"
#include "lib/util/json.h"

/* Maps the clock for an engine that inherits *fd. Returns NULL on failure. */
struct shared_clock *virtual_time_open(double cpu_speed, int port_fd, int *fd, struct error *err);

/* Gives a guest the address of its sched_clock(); 0 without KALLSYMS. */
int64_t sched_clock_find(void);
/* Has a guest sleep, and puts in its answer how long that took. */
void virtual_time_try(json_t *answer);
/* Fails, on the host, unless that answer shows that the clock works. */
int virtual_time_check(const struct shared_clock *clock, const json_t *answer, size_t disk_count,
		       struct error *err);
