#!/usr/bin/env bats
# Paths as people type them, in reports without --identities. "secret" marks what must not show.
# bats file_tags=sanitized,unhurried
# shellcheck source=tests/e2e/helpers.bash disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"
# shellcheck source=tests/e2e/tables.bash
source "$BATS_TEST_DIRNAME/tables.bash"

@test "relative paths show in no parameter, variant, mkfs option or choice of rows" {
	mkdir secret-a secret-b
	cp /bin/true secret-a/prog
	contest run -q -n 1 --out started --job startup --set startup.starts=1 --dir secret-b \
		--vary 'startup.program=secret-a/prog secret.txt,./secret-a/prog -a' --rows '*secret.txt,*secret-a/prog*' no_load
	results made '.plan.targets[0].mkfs_options = "-d secret-c" | .plan.job.params.args = "KCONFIG_ALLCONFIG=secret-d" |
		.plan.job.params.tree = "/srv/secret-e" | .command = ["contest", "run", "--rows", "tree=secret-e,ext4(-d secret-c)",
			"--mkfs", "ext4=-d secret-c", "--fs", "xfs:logdev=secret-f"]'
	sed -i 's/"mkfs":"[^"]*"/"mkfs":"mkfs.ext4 -d secret-c"/' made
	for format in text mail html csv json; do
		contest report --explain --format $format started made >shown
		lacks "$(tr -d " \n\\\\'" <shown)" secret
	done
	contest report --format json started made >report.json
	equal "$(jq -r '.cells[0] | .varied, .job_params' report.json | cut -d, -f1 | xargs)" \
		"startup.program=PATH1 PATH2 program=PATH1 PATH2"
}

@test "a kernel has one placeholder, whatever led to it" {
	results a '.kernels[0].image = "/srv/linux/arch/x86/boot/bzImage" | .kernels += [.kernels[0] | .image = "/srv/real"] |
		.command = ["contest", "run", "--guest", "qemu:../linux", "--guest=qemu:link"]'
	equal "$(contest report --format json a | jq -r '.runs[0] | .kernels[].image, .command[3:][]' | xargs)" \
		"PATH1 PATH2 qemu:PATH1 --guest=qemu:PATH2"
}
