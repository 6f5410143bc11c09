/*
 * The parameters of a job or load. One table for each drives --set, "contest list" and the
 * results header. A workload reads its values by their index in that table.
 */
#pragma once

#include "lib/error.h"

#define MAX_PARAMS 16
/* The default of a parameter that the plan works out. */
#define PARAM_AUTO "auto"
#define TREE_GENERATED "generated"

enum param_type {
	PARAM_TEXT,
	PARAM_NUMBER, /* from min to max */
	PARAM_SIZE, /* bytes, "ram", or "auto": what fits, up to roomy_bytes */
	PARAM_SYNC, /* an enum sync_mode by name, or "auto" */
	PARAM_TREE, /* a directory or tarball, "generated", or "auto" */
};

struct param {
	const char *name;
	enum param_type type;
	bool fills_guest; /* in a guest, an auto size is all of its memory */
	const char *preset;
	const char *help;
	double min;
	double max;
	uint64_t roomy_bytes;
	const char *landmark; /* a file that a PARAM_TREE has at its top; rules out "generated" */
};

struct param_value {
	char *text; /* in one spelling, so that equal values are equal strings */
	uint64_t integer; /* of PARAM_SIZE and PARAM_SYNC */
	double number;
};

/* Checks `text` and stores it. "auto" and "ram" stay words until the plan replaces them. */
int param_parse(const struct param *param, const char *text, struct param_value *value,
		struct error *err);
/* The same for a value that a plan has settled, which may be one that a user could not give. */
int param_restore(const struct param *param, const char *text, struct param_value *value,
		  struct error *err);
void param_set_size(struct param_value *value, uint64_t bytes);
void param_set_sync(struct param_value *value, uint64_t mode);
bool param_is_auto(const struct param_value *value);
