/* The user's --before and --after commands, which run around a sample, outside its time. */
#pragma once

#include "harness/sample/sample_run.h"

/* In a child: sets the variables that tell a user's command which sample it runs for. */
void hooks_set_environment(const struct sample_run *run, const struct sample *sample);
/* Each does nothing without its command, and fails if that does. */
int hooks_before(const struct sample_run *run, const struct sample *sample, struct error *err);
/* Runs in an interrupted run too, since it may have a setting to put back. */
int hooks_after(const struct sample_run *run, const struct sample *sample, struct error *err);
