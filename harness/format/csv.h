/* RFC 4180 quoting, with plain newlines between rows. */
#pragma once

#include <stdio.h>

#include "lib/util/json.h"

/* A header of the first object's keys, and a row for each object of the array. */
void csv_print_objects(json_t *objects, FILE *out);
