/* The keys fs.age and fs.fullness, which stand among a target's settings. */
#pragma once

#include "harness/record/header.h"
#include "lib/fs/churn.h"

#define KEY_AGE "fs.age"

extern const struct field ageing_params[2];

/* These two give the one spelling, interned, or NULL. `name` is what follows the dot. */
const char *ageing_spell_key(const char *name, struct error *err);
const char *ageing_spell_value(const char *key, const char *value, struct error *err);

/* The target's settings without these, and so the kernel's; interned. */
const char *ageing_other_settings(const struct target_spec *spec);
/* Whether it has an age, though that may be 0. */
bool ageing_is_given(const struct target_spec *spec);
uint32_t ageing_passes(const struct target_spec *spec);
/* The churn, but for its root and seed; 0 for no age. The workloads' files count towards it. */
struct churn ageing_churn(const struct target_spec *spec, uint64_t kept_bytes);
/* Whether those files leave it too little to work with. */
bool ageing_is_crowded_out(const struct target_spec *spec, uint64_t kept_bytes);
