/*
 * One machine's part of a run. The parts follow from the plans alone, so every machine finds the
 * same ones, and each has the baselines of its own cells.
 */
#pragma once

#include "harness/plan/plan.h"

/* `text` is I/N. Takes the other shards' cells out of the plans, which may leave some empty. */
int shard_take(struct plans *plans, const char *text, struct error *err);
