/*
 * The parameters of a job or load. One table for each drives --set, "contest list" and the
 * results header. A workload reads its values by their index in that table.
 */
#pragma once

#include "lib/util/error.h"
#include "lib/util/privacy.h"

#define MAX_PARAMS 16
/* The default of a parameter that the plan works out. */
#define PARAM_AUTO "auto"
#define SIZE_RAM "ram"
#define SIZE_RAM_OR_LESS "ram-or-less"
#define TREE_GENERATED "generated"
#define TREE_KERNEL "kernel"

enum param_type {
	PARAM_TEXT,
	PARAM_NUMBER, /* from min to max */
	PARAM_INTEGER, /* the same, but whole; or "auto" if that is the preset */
	PARAM_CHOICE, /* one of choices; or "auto" if that is the preset */
	PARAM_FLAG, /* yes or no, which are 1 and 0 */
	PARAM_BYTES, /* from min to max, written as a size */
	PARAM_DURATION, /* from min to max seconds */
	PARAM_SIZE, /* bytes, "ram", or what fits: "auto" up to roomy_bytes, or "ram-or-less" */
	PARAM_SYNC, /* an enum sync_mode by name, or "auto" */
	PARAM_TREE, /* a directory or tarball, "generated", "kernel", or "auto" */
};

struct param {
	const char *name;
	enum param_type type;
	enum privacy privacy; /* a PARAM_TREE needs none */
	bool fills_guest; /* in a guest, an auto size is all of its memory */
	bool never_generated; /* of a PARAM_TREE */
	const char *preset;
	const char *help;
	/* A value that results leave out, so that they match those from before the parameter. */
	const char *unrecorded;
	double min;
	double max;
	uint64_t roomy_bytes;
	const char *const *choices; /* ends with NULL */
};

struct param_value {
	const char *text; /* it has no owner, and one spelling for each value */
	uint64_t integer; /* bytes, nanoseconds, the index of a choice, or a count */
	double number; /* of PARAM_NUMBER and PARAM_INTEGER; a duration's seconds */
};

/* Checks `text` and stores it. "auto" and "ram" stay words until the plan replaces them. */
int param_parse(const struct param *param, const char *text, struct param_value *value,
		struct error *err);
/* The same for a value that a plan has settled, which may be one that a user could not give. */
int param_restore(const struct param *param, const char *text, struct param_value *value,
		  struct error *err);
void param_set_size(struct param_value *value, uint64_t bytes);
void param_set_integer(struct param_value *value, int64_t number);
void param_set_choice(const struct param *param, struct param_value *value, uint64_t index);
void param_set_sync(struct param_value *value, uint64_t mode);
bool param_is_auto(const struct param_value *value);
