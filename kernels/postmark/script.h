/* PostMark's command files: "set ...", "run", "load FILE", "quit". */
#pragma once

#include "lib/workload/workload.h"

/* Adds the settings of each "run", or the last ones if there is none. */
int postmark_read_script(const char *path, struct variants *runs, struct error *err);
