/* The values of --vary: a list, in which LOW..HIGH stands for a geometric series. */
#pragma once

#include "lib/util/strv.h"

/* Adds the values between the commas. The ends of a series are numbers, sizes or durations. */
int series_split(struct strv *values, const char *text, struct error *err);
