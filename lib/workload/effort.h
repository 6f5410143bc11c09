/* The built-in figures from which a run's duration is estimated, until it has been measured. */
#pragma once

#include "lib/util/base.h"

/* Of one run of a job. CPU times are those of one core of a recent host. */
struct effort {
	double cpu_s; /* 0 if it cannot be told */
	double seeks; /* requests that each wait for the disk */
	double bytes; /* read or written in sequence */
	double prepare_s; /* on each target, beyond placing its files */
	bool parallel; /* it uses as many CPUs as make has jobs */
	const char *shortened_by; /* the parameter that makes it shorter */
};
