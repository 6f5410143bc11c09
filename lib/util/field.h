/*
 * One row describes every named value: an option or key of a plan, a setting of a run, a parameter
 * of a workload or target, and a member of a record (see schema.h). Rows leave out what they lack.
 */
#pragma once

#include "lib/util/strv.h"

/* Beside each type are its C type in a struct, and the value that stands for none. */
enum field_type {
	FIELD_TEXT, /* const char *; "" */
	FIELD_OWNED_TEXT, /* char *, for bulk that should not be interned; NULL */
	FIELD_JSON, /* char *: any object, as text, which takes far less memory; NULL */
	FIELD_FLAG, /* bool; false */
	FIELD_CHOICE, /* an enum; 0 */
	FIELD_WHOLE, /* uint32_t; 0 */
	FIELD_SIZE, /* uint64_t, in bytes; 0 */
	FIELD_COUNTER, /* int64_t; UNKNOWN */
	FIELD_DURATION, /* int64_t, in nanoseconds; UNKNOWN */
	FIELD_NUMBER, /* double; NaN */
	FIELD_TEXTS, /* struct strv */
	FIELD_PAIRS, /* struct pairs */
	FIELD_OBJECT, /* a struct */
	FIELD_LIST, /* a pointer to structs, with a size_t that counts them */
};

/* A size_t. */
#define FIELD_INDEX (sizeof(size_t) == sizeof(uint64_t) ? FIELD_SIZE : FIELD_WHOLE)

enum field_flag {
	/* An unset value is written as null, unless it has one of these two flags. */
	OMIT_NONE = 1 << 0,
	WRITE_EMPTY = 1 << 1, /* as "" or 0 */
	/* The members of this object stand among those of its owner. */
	INLINED = 1 << 5,
	/* A size of memory, which moves a little from boot to boot. */
	ROUGH_BYTES = 1 << 2,
	/* --resume, or "contest compare", passes over a difference in this member. */
	IGNORED_BY_RESUME = 1 << 3,
	IGNORED_BY_COMPARE = 1 << 4,
	/* None means that it could not be read, and is no difference from any value. */
	MAY_BE_UNKNOWN = 1 << 6,
	IGNORED_IN_DIFFS = IGNORED_BY_RESUME | IGNORED_BY_COMPARE,
	/* A number that users write as "3%", and that is kept as a share of 1. */
	PERCENTAGE = 1 << 7,
	/* In a guest, this PARAM_SIZE is by default all of the memory. */
	FILLS_GUEST = 1 << 8,
	/* This PARAM_TREE must be a real one. */
	NEVER_GENERATED = 1 << 9,
	/* This parameter names a script, whose runs set the others, so it cannot be varied. */
	NAMES_SCRIPT = 1 << 12,
	/* In JSON this list is an object. An element starts with its key, and has one row. */
	KEYED = 1 << 10,
	/* The bool at count_offset says whether this object is there. */
	MAY_BE_ABSENT = 1 << 11,
};

/*
 * Samples are averaged only if they agree in all but IDENTITY_NONE. Where "contest compare" finds
 * no partner that agrees in all those, it gives them up in this order, except for the last.
 */
enum identity {
	IDENTITY_NONE,
	IDENTITY_PLACE, /* it often goes with the machine: a path, an image's size */
	IDENTITY_VARIANT, /* it may be what two runs were made to differ in */
	IDENTITY_ALWAYS,
};

/* What a setting bears on. Cells that differ only in SCOPE_LOAD share their baseline. */
enum scope {
	SCOPE_RUN,
	SCOPE_TARGET,
	SCOPE_JOB,
	SCOPE_LOAD,
};

/*
 * What a recorded text may reveal of who ran a benchmark and where, so that reports can put
 * placeholders in. Where several rows have one name, the greatest of their values holds.
 */
enum privacy {
	PRIVACY_PUBLIC = -1, /* it is the experiment, such as a command or label, and stays */
	PRIVACY_DEFAULT, /* it loses its absolute paths and its addresses */
	PRIVACY_MESSAGE, /* a sentence, which also loses the hosts and users that are known */
	PRIVACY_ARGUMENTS, /* of a program, which also lose their relative paths */
	PRIVACY_MOUNT_OPTIONS, /* as the kernel lists them */
	PRIVACY_ROW_NAMES, /* patterns for a report's rows */
	PRIVACY_SETTINGS, /* "KEY=VALUE, KEY=VALUE": each value goes by its parameter's row */
	PRIVACY_SETTING, /* KEY=VALUE */
	PRIVACY_SETTING_VALUES, /* KEY=V1,V2 */
	PRIVACY_PARAMETERS, /* pairs: each value goes by its parameter's row */
	PRIVACY_GUEST, /* ENGINE:PATH */
	PRIVACY_LOAD_DIRECTORY, /* LOAD=PATH */
	PRIVACY_PLAN, /* a shipped plan's name, or a file */
	PRIVACY_CONFIG, /* a make target such as defconfig, or a file */
	PRIVACY_SOURCE, /* a word such as "generated", or a path */
	PRIVACY_DIRECTORIES, /* each with a weight after it, or none */
	PRIVACY_DIRECTORY,
	PRIVACY_PATH,
	PRIVACY_DEVICE,
	PRIVACY_SERIAL,
	PRIVACY_HOST,
};

/* The parameters of a workload that the plan works out. Each role is also a type of value. */
enum param_role {
	PARAM_PLAIN,
	PARAM_SIZE, /* bytes, "ram", or what fits: "auto" up to roomy_bytes, or "ram-or-less" */
	PARAM_SYNC, /* an enum sync_mode by name, or "auto" */
	PARAM_TREE, /* a directory or tarball, "generated", "kernel", or "auto" */
};

struct field {
	const char *name; /* as users write it; a flag's that starts with "no-" turns it off */
	char letter; /* of an option */
	enum field_type type;
	size_t offset; /* in its struct; a parameter's value is found by its row's index */
	const char *argument; /* for the help, such as "FILE" */
	const char *help;
	const char *heading; /* under which "contest run --help" lists it */
	const char *preset; /* the default, as a user would write it */
	double min; /* of a duration, in seconds */
	double max; /* 0 for a size or duration without a limit */
	const char *const *choices; /* NULL is the last; "" may be the first, and is none */
	enum param_role role;
	uint64_t roomy_bytes; /* the most that "auto" gives a PARAM_SIZE */

	const char *key; /* in JSON */
	uint32_t flags;
	enum identity identity;
	enum privacy privacy; /* of its texts */
	enum scope scope; /* of a run's setting */
	const struct schema *schema; /* of an object, or of a list's elements */
	size_t count_offset; /* of a list */
};

struct param_value {
	const char *text; /* it has no owner, and one spelling for each value */
	uint64_t integer; /* bytes, nanoseconds, the index of a choice, a count, or 1 for yes */
	double number; /* of a number, whole or not; a duration's seconds */
};

struct param_value value_of_size(uint64_t bytes);
struct param_value value_of_whole(int64_t number);
struct param_value value_of_choice(const char *const *choices, uint64_t index);

/* Checks what a user wrote against the row's type, bounds and choices. */
int field_parse(const struct field *row, const char *text, struct param_value *value,
		struct error *err);
/* The same, and stores the value in the struct `object`. A list of texts gets one more. */
int field_set(const struct field *row, const char *text, void *object, struct error *err);
/* The row that a user means by `name`, or NULL. Adds the names that it passes to `others`. */
const struct field *field_find(const struct field *rows, size_t count, const char *name,
			       struct strv *others);
