/* Brings the records of earlier releases to today's, once, as they are read. */
#pragma once

#include "harness/record/sample.h"

void upgrade_header(struct header *header);
void upgrade_sample(const struct plan_record *plan, struct sample *sample);
