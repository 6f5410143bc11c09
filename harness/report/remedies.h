/* The settings that can protect a job, and the commands that make them outside contest. */
#pragma once

#include "harness/report/document.h"
#include "harness/stats/table.h"

/* Whether --vary gave the line's row such a setting. */
bool cell_varies_remedy(const struct cell *cell);
/* Adds a command for each such setting of a cell with samples, or nothing if it has none. */
void add_remedy_commands(const struct cell *cell, struct section *section);
