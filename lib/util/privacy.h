/*
 * What a recorded text may reveal of who ran a benchmark and where. Each setting's row names one
 * of these, and harness/report/identities.c puts placeholders in accordingly.
 */
#pragma once

/* Where several rows have one name, the greatest of their values holds. */
enum privacy {
	PRIVACY_PUBLIC = -1, /* it is the experiment, such as a command or label, and stays */
	PRIVACY_DEFAULT, /* it loses its absolute paths and its addresses */
	PRIVACY_MESSAGE, /* a sentence, which also loses the hosts and users that are known */
	PRIVACY_ARGUMENTS, /* of a program, which also lose their relative paths */
	PRIVACY_MOUNT_OPTIONS, /* as the kernel lists them */
	PRIVACY_ROW_NAMES, /* patterns for a report's rows */
	PRIVACY_SETTINGS, /* "KEY=VALUE, KEY=VALUE": each value goes by its parameter's row */
	PRIVACY_SETTING, /* KEY=VALUE */
	PRIVACY_SETTING_VALUES, /* KEY=V1,V2 */
	PRIVACY_PARAMETERS, /* pairs: each value goes by its parameter's row */
	PRIVACY_GUEST, /* ENGINE:PATH */
	PRIVACY_LOAD_DIRECTORY, /* LOAD=PATH */
	PRIVACY_PLAN, /* a shipped plan's name, or a file */
	PRIVACY_CONFIG, /* a make target such as defconfig, or a file */
	PRIVACY_SOURCE, /* a word such as "generated", or a path */
	PRIVACY_DIRECTORIES, /* each with a weight after it, or none */
	PRIVACY_DIRECTORY,
	PRIVACY_PATH,
	PRIVACY_DEVICE,
	PRIVACY_SERIAL,
	PRIVACY_HOST,
};
