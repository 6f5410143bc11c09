/*
 * A struct described by a table of its members. The table drives writing and reading it as JSON,
 * telling whether two are alike, and saying how they differ.
 *
 * Single texts are interned (see text_intern()), so nobody owns them. None is NULL once a struct
 * has been blanked or read.
 */
#pragma once

#include "lib/util/json.h"
#include "lib/util/privacy.h"

/* With each, its C type, and the value that stands for none. */
enum member_type {
	MEMBER_TEXT, /* const char *; "" */
	MEMBER_FLAG, /* bool; false */
	MEMBER_CHOICE, /* an enum; 0 */
	MEMBER_WHOLE, /* uint32_t; 0 */
	MEMBER_SIZE, /* uint64_t, in bytes; 0 */
	MEMBER_COUNTER, /* int64_t; UNKNOWN */
	MEMBER_DURATION, /* int64_t, in nanoseconds; UNKNOWN */
	MEMBER_NUMBER, /* double; NaN */
	MEMBER_TEXTS, /* struct strv */
	MEMBER_PAIRS, /* struct pairs */
	MEMBER_OBJECT, /* a struct */
	MEMBER_LIST, /* a pointer to structs, with a size_t that counts them */
};

/* A size_t. */
#define MEMBER_INDEX (sizeof(size_t) == sizeof(uint64_t) ? MEMBER_SIZE : MEMBER_WHOLE)

enum member_flag {
	/* None is written as null, but for these. */
	OMIT_NONE = 1 << 0,
	WRITE_EMPTY = 1 << 1, /* as "" or 0 */
	/* The members of this object stand among those of its owner. */
	INLINED = 1 << 5,
	/* A size of memory, which moves a little from boot to boot. */
	ROUGH_BYTES = 1 << 2,
	/* Who passes over a difference in it. */
	IGNORED_BY_RESUME = 1 << 3,
	IGNORED_BY_COMPARE = 1 << 4,
	/* Older files lack it, so none is no difference. */
	MAY_BE_UNRECORDED = 1 << 6,
	BY_CHANCE = IGNORED_BY_RESUME | IGNORED_BY_COMPARE,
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

struct member {
	const char *key; /* in JSON */
	size_t offset;
	uint32_t flags;
	enum identity identity;
	enum member_type type;
	enum privacy privacy; /* of its texts */
	enum scope scope; /* of a setting */
	const char *const *choices; /* "" first, and NULL last */
	const struct schema *schema; /* of an object, or of a list's elements */
	size_t count_offset; /* of a list */

	/* Only for a setting, which the user gives as an option. */
	const char *option; /* that of a flag turns it off if it starts with "no-" */
	char letter;
	const char *preset; /* NULL: none, or what the plan works out */
	uint64_t least;
	uint64_t most;
	const char *argument;
	const char *heading; /* of "contest run --help" */
	const char *help;
};

struct schema {
	const struct member *members;
	size_t count;
	size_t size;
};

#define SCHEMA_OF(type, table)                         \
	{                                              \
		(table), COUNT_OF(table), sizeof(type) \
	}
/* The first three of a row, for a member that has the name of its key. */
#define MEMBER(owner, name, kind) MEMBER_AT(#name, kind, offsetof(owner, name))
#define MEMBER_AT(name, kind, at) .key = (name), .type = (kind), .offset = (at)
#define MEMBER_LIST_OF(owner, name, count, elements)             \
	MEMBER(owner, name, MEMBER_LIST), .schema = &(elements), \
					  .count_offset = offsetof(owner, count)

/* Names with a text each, in the order in which they were set. */
struct pairs {
	struct strv names;
	struct strv texts;
};

#define AUTO_PAIRS __attribute__((cleanup(pairs_free)))

/* Reads "NAME=TEXT, NAME=TEXT", the form in which results keep what --set and --vary gave. */
struct pairs pairs_parse(const char *text);
/* Writes that form, allocated, without the pairs whose text is empty. */
char *pairs_join(const struct pairs *pairs);
void pairs_add(struct pairs *pairs, const char *name, const char *text);
/* "" if it is not there. */
const char *pairs_get(const struct pairs *pairs, const char *name);
void pairs_free(struct pairs *pairs);

/* Sets every member to none. */
void schema_blank(const struct schema *schema, void *object);
/* Interns those of its own single texts that were set otherwise, or left NULL. */
void schema_intern_texts(const struct schema *schema, void *object);
void schema_free(const struct schema *schema, void *object);
/* A member that is missing, or of another type, is none. Unknown keys are passed over. */
void schema_read(const struct schema *schema, const json_t *json, void *object);
/* Adds the members to `json`, or to a new object if that is NULL, and returns it. */
json_t *schema_write(const struct schema *schema, const void *object, json_t *json);

/* The value for people, allocated; "" for none, and for an object or a list. */
char *member_text(const struct member *member, const void *object);
/* Adds its value to a key, which is equal for equal values. */
void member_add_key(const struct member *member, const void *object, struct strv *key);
/* The same for all members with that identity or a stricter one. `object` may be NULL. */
void schema_add_key(const struct schema *schema, const void *object, enum identity least,
		    struct strv *key);

/* Adds lines such as "kernel vm dirty_ratio: 20 -> 5", but for members with a flag in `ignored`. */
void schema_diff(const struct schema *schema, const char *name, const void *before,
		 const void *after, uint32_t ignored, struct strv *lines);
/* Adds "NAME KEY: BEFORE -> AFTER" if the two differ. `name` may be "". */
void text_diff(const char *name, const char *key, const char *before, const char *after,
	       struct strv *lines);
void pairs_diff(const char *name, const struct pairs *before, const struct pairs *after,
		struct strv *lines);

/* Returns the allocated text that takes the place of `text`. `key` is a pair's name, or NULL. */
typedef char *text_rewriter(void *arg, enum privacy privacy, const char *key, const char *text);
/* For every text that is not empty, at any depth. */
void schema_rewrite_texts(const struct schema *schema, void *object, text_rewriter *rewrite,
			  void *arg);
