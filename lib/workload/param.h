/*
 * The parameters of a job or load. One table for each drives --set, "contest list" and the
 * results header. A workload reads its values by their index in that table.
 */
#pragma once

#include "lib/util/field.h"

#define MAX_PARAMS 16
/* The default of a parameter that the plan works out. Such a one takes this word, of any type. */
#define PARAM_AUTO "auto"
#define SIZE_RAM "ram"
#define SIZE_RAM_OR_LESS "ram-or-less"
#define TREE_GENERATED "generated"

/* As field_parse(), with the words of its role, which stay until the plan replaces them. */
int param_parse(const struct field *param, const char *text, struct param_value *value,
		struct error *err);
/* With OMIT_NONE, results leave out "no" and the first choice. */
bool param_is_recorded(const struct field *param, const struct param_value *value);
/* Parses what a plan recorded, which a user may be unable to give; "" if it was left out. */
int param_restore(const struct field *param, const char *text, struct param_value *value,
		  struct error *err);
/* Makes a value that names a file absolute, and fails if there is no such file. */
int param_resolve_path(struct param_value *value, struct error *err);
void param_set_sync(struct param_value *value, uint64_t mode);
bool param_is_auto(const struct param_value *value);
