/* Reading a word that is one of several, and saying what a mistyped one might have been. */
#pragma once

#include "lib/util/strv.h"

/* The choice that is most like `typed`; NULL if there are none. */
const char *choices_nearest(const char *typed, const struct strv *choices);
/* Adds "; the choices are a, b and c, and the nearest is b". Returns -1. */
int fail_with_choices(struct error *err, const char *typed, const struct strv *choices);
/* The index of the word that `typed` means, or -1. The list ends with NULL; "" is no choice. */
int parse_choice(const char *typed, const char *const *words, struct error *err);
