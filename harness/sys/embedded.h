/* The library that User-Mode Linux loads. It lies inside contest, so that that stays one file. */
#pragma once

#include "lib/util/error.h"

/* A path from which a program that this process goes on to run can load it; or NULL. */
char *embedded_preload_path(struct error *err);
