/* Values into and out of jansson's objects, with null for whatever is unknown. */
#pragma once

#include <jansson.h>

#include "lib/util/strv.h"

/* Any bytes will do for `text`: see text_utf8(). NULL, UNKNOWN and NaN become null. */
void put_text(json_t *object, const char *key, const char *text);
void put_counter(json_t *object, const char *key, int64_t value);
void put_figure(json_t *object, const char *key, double value);
void put_flag(json_t *object, const char *key, bool value);
void put_texts(json_t *object, const char *key, const struct strv *texts);
/* Adds an empty object or array under `key`, and returns it. */
json_t *put_object(json_t *object, const char *key);
json_t *put_array(json_t *object, const char *key);
json_t *append_object(json_t *array);

/* A missing key, a value of another type or a NULL object gives "", UNKNOWN, NaN or false. */
const char *get_text(const json_t *object, const char *key);
int64_t get_counter(const json_t *object, const char *key);
double get_figure(const json_t *object, const char *key);
bool get_flag(const json_t *object, const char *key);
void get_texts(const json_t *object, const char *key, struct strv *texts);
/* An object as text, which takes far less memory; NULL for all else. Releases `value`. */
char *packed_json(json_t *value);
