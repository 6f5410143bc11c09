/* Telling the user what a mistyped word might have been. */
#pragma once

#include "lib/util/strv.h"

/* NULL if there are no choices. */
const char *choices_nearest(const char *typed, const struct strv *choices);
/* Adds "; the choices are a, b and c, and the nearest is b". Returns -1. */
int fail_with_choices(struct error *err, const char *typed, const struct strv *choices);
