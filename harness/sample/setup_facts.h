/* The rest of a target's facts, as they are for one sample: a hook may have changed them. */
#pragma once

#include "harness/target/target.h"

void setup_facts_add(struct target *target);
