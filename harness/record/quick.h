/*
 * The short way through a line of a results file, for the sound records that contest wrote itself.
 * Whatever is unusual or wrong is left to jansson, which alone says what is wrong.
 */
#pragma once

#include "harness/record/sample.h"
#include "lib/util/jsonscan.h"

struct quick_sample {
	struct sample sample; /* as from sample_from_json(), but for its timeline */
	struct span run;
	struct span timeline; /* of size 0 if there is none */
};

/* Both share what repeats between records through *known: see scan_shared(). */
bool quick_sample(const char *line, json_t **known, struct quick_sample *found);
json_t *quick_header(const char *line, json_t **known);
