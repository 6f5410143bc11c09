/* A guest kernel as the host sees it: booted under a keeper, asked, and always within a deadline.
 */
#pragma once

#include "harness/guest/channel.h"
#include "harness/guest/engine.h"
#include "harness/run/janitor.h"
#include "harness/run/task.h"

struct guest {
	struct guest_machine machine;
	char *kit;
	struct task task;
	struct channel channel;
	char *why_emulated; /* NULL unless KVM was wanted and could not be had */
};

/*
 * With ACCELERATION_KVM, falls back to emulation if KVM does not boot. Call guest_stop() even if
 * this fails. Here and below, an error ends with the last lines of the guest's console.
 */
int guest_boot(struct guest *guest, const struct guest_machine *machine,
	       const struct janitor *janitor, struct error *err);
/* Sends a message and returns the answer, or NULL. */
json_t *guest_ask(struct guest *guest, const json_t *message, struct error *err);
/* Stops the guest and adds the end of its console to the error. Returns -1. */
int guest_fail(struct guest *guest, struct error *err);
int guest_stop(struct guest *guest, struct error *err);

/* Whether /dev/kvm opens. Only a boot shows whether it works. */
int guest_check_kvm(struct error *err);
