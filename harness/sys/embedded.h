/* Libraries that other programs load for contest. They lie inside it, so that it stays one file. */
#pragma once

#include "lib/util/error.h"

enum embedded {
	EMBEDDED_UML_PRELOAD,
	EMBEDDED_DISK_MODEL,
};

/* A path from which a program that this process goes on to run can load it; or NULL. */
char *embedded_path(enum embedded which, struct error *err);
