/* Small questions about strings, and making any bytes safe to show or store. */
#pragma once

#include "lib/util/base.h"

bool text_is(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* Whether a name that a user typed means `name`: letter case, and - for _, do not matter. */
bool text_names(const char *typed, const char *name);
/* The same, for any of the names in a list with spaces between them. */
bool text_names_any(const char *typed, const char *names);
/* How many slips of the finger lie between such a name and `name`. */
size_t text_distance(const char *typed, const char *name);
/* Cuts white space from both ends, in place. */
char *text_trim(char *text);
/* The text after a leading UTF-8 byte-order mark, if there is one. */
const char *text_skip_bom(const char *text);
/* Frees *slot and puts the allocated `text` there. */
void text_replace(char **slot, char *text);
/* An equal text that lasts as long as the program, so that it needs no owner; "" for NULL. */
const char *text_intern(const char *text);
/* The same, and frees `text`. */
const char *text_intern_taken(char *text);
#define intern_printf(...) text_intern_taken(xprintf(__VA_ARGS__))
#define intern_join(list, separator) text_intern_taken(strv_join(list, separator))
#define intern_prose(list) text_intern_taken(strv_join_prose(list))
#define intern_printable(text) text_intern_taken(text_printable(text))
/* What stands before the first of these separators, or else all of the text; trimmed, interned. */
const char *text_before(const char *text, const char *separators);

/* A copy that is valid UTF-8: other bytes are spelled \xNN. */
char *text_utf8(const char *text);
/* The same, with control characters spelled out too, so it is one harmless line on a terminal. */
char *text_printable(const char *text);
/* The same, with every byte beyond ASCII spelled out. */
char *text_ascii(const char *text);
