/* The figures that a user's command reports, as NAME=NUMBER lines in the file $CONTEST_FIGURES. */
#pragma once

#include "lib/util/error.h"

#define FIGURES_VARIABLE "CONTEST_FIGURES"
#define MOST_REPORTED 32
#define LONGEST_REPORTED_NAME 48

struct reported_figure {
	const char *name; /* interned */
	double value; /* finite */
};

/* Opens an empty file in memory, so that reporting a figure never waits for the loaded disk. */
int reported_open(struct error *err);
/* Names that file in the environment of this process, which must keep it open. */
void reported_export(int fd);
/* Adds the file's figures to an array, in their order. The error quotes the first bad line. */
int reported_read(int fd, struct reported_figure **figures, size_t *count, struct error *err);
