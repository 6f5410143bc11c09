/* The command that repeats a run, for pasting into a shell from plain ASCII mail. */
#pragma once

#include "harness/record/results.h"

/* In lines of at most `width`, without the options that only say where its output went. */
char *repeat_command(const struct run *run, size_t width);
