/*
 * A struct described by a table of its members. The table drives writing and reading it as JSON,
 * telling whether two are alike, and saying how they differ.
 *
 * Single texts are interned (see text_intern()), so nobody owns them. None is NULL once a struct
 * has been blanked or read.
 */
#pragma once

#include "lib/util/field.h"
#include "lib/util/json.h"

struct schema {
	const struct field *members;
	size_t count;
	size_t size;
};

#define SCHEMA_OF(type, table)                         \
	{                                              \
		(table), COUNT_OF(table), sizeof(type) \
	}
/* Starts the row of a member that has the name of its key. Flags and identity may follow. */
#define MEMBER(owner, name, kind) MEMBER_AT(#name, kind, offsetof(owner, name))
#define MEMBER_AT(name, kind, at) .type = (kind), .offset = (at), .key = (name)
#define MEMBER_LIST_OF(owner, name, count, elements)            \
	MEMBER(owner, name, FIELD_LIST), .schema = &(elements), \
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
/* Leaves the pairs that start with `prefix` out of a text of that form; interned. */
const char *pairs_without(const char *text, const char *prefix);
void pairs_add(struct pairs *pairs, const char *name, const char *text);
/* The text with that name, or "" if there is none. */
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
char *field_text(const struct field *member, const void *object);
/* Adds its value to a key, which is equal for equal values. */
void field_add_key(const struct field *member, const void *object, struct strv *key);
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
/* Rewrites every text that is not empty, at any depth. */
void schema_rewrite_texts(const struct schema *schema, void *object, text_rewriter *rewrite,
			  void *arg);
