/*
 * Takes out of loaded results all that tells who took them and where, so that no format has to.
 * The commands, hooks, labels and tags that the user typed are the experiment, and stay.
 */
#pragma once

#include "harness/record/results.h"

/*
 * Rewrites the records in place, so a summary made before shows the placeholders, and its cells
 * and figures owe nothing to them. Results that are given together share their placeholders.
 */
void identities_hide(const struct results *const *results, size_t count);
