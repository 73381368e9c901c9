/* A virtual CPU's exits: from leaving its guest until it enters again. */
#include <inttypes.h>

#include "interval/kinds.h"
#include "interval/tracepoints.h"

enum {
	EXIT = 1,
	ENTRY,
	PORT,
	MEMORY
};
/* An exit has its reason in the first two on x86, and in the next two on arm64. */
enum {
	VCPU,
	REASON,
	VENDOR,
	ARM_KIND,
	ARM_CLASS
};
enum {
	ADDRESS,
	DIRECTION
};
enum {
	MEMORY_WRITE = 2
};

struct vcpu {
	struct track track;
	int32_t number; /* + 1 */
	bool has_left;	/* its first entry follows no exit */
};

static struct ringtap_error *add_events(struct ringtap_events *events,
					const struct ringtap_interval_options *options)
{
	(void)options;
	return add_tracepoint(events, "kvm:kvm_exit", USE_STACKS, NULL)
		       ?: add_tracepoint(events, "kvm:kvm_entry", 0, NULL)
		       ?: add_tracepoint(events, "kvm:kvm_pio", USE_OPTIONAL, NULL)
		       ?: add_tracepoint(events, "kvm:kvm_mmio", USE_OPTIONAL, NULL);
}

static struct ringtap_error *begin(struct pairing *pairing)
{
	const char *needed = pairing->options.kind == RINGTAP_INTERVAL_VM_PORT ? "kvm:kvm_pio"
			     : pairing->options.kind == RINGTAP_INTERVAL_VM_MEMORY
				     ? "kvm:kvm_mmio"
				     : "kvm:kvm_entry";

	if (!pairing_has_event(pairing, needed))
		return error_advise(error_new(RINGTAP_ERROR_NOT_FOUND, "%s does not hold %s",
					      pairing->source->name, needed),
				    "record it with: ringtap kvm stat record (only x86 has ports)");
	return (pairing->own = calloc(1, sizeof(struct map))) ? NULL : error_no_memory();
}

/* x86 prints "reason HLT rip ...", and arm64 "TRAP: HSR_EC: 0x0001 (WFx), ..." or "IRQ: ...". */
static const char *name_in_text(struct pairing *pairing, const char *text, uint64_t reason)
{
	const char *x86 = strstr(text, "reason "), *end = strstr(text, " rip ");
	const char *class = starts_with(text, "TRAP:") ? strchr(text, '(') : NULL;

	if (x86 && end > x86 + strlen("reason "))
		return pairing_name(pairing, "%.*s", (int)(end - x86) - (int)strlen("reason "),
				    x86 + strlen("reason "));
	if (class)
		return pairing_name(pairing, "%.*s", (int)strcspn(class + 1, ")"), class + 1);
	if (strstr(text, ": HSR_EC"))
		return pairing_name(pairing, "%.*s", (int)strcspn(text, ":"), text);
	return pairing_name(pairing, "%#" PRIx64, reason);
}

/* The tracepoint's own format names the reasons, so they are those of the kernel that recorded. */
static const char *name_of_exit(struct pairing *pairing, const struct role *role,
				const struct sample *sample)
{
	const uint64_t reason =
		role_field(role, sample, REASON) | role_field(role, sample, ARM_CLASS);
	const uint64_t key =
		reason | (role_field(role, sample, VENDOR) | role_field(role, sample, ARM_KIND))
				 << 32;
	const char *name = map_pointer(pairing->own, key), *text;

	if (likely(name))
		return name;
	struct ringtap_error *error = ringtap_sample_trace_text(&sample->fields, &text);

	ringtap_error_free(error);
	name = error ? NULL : name_in_text(pairing, text ?: "", reason);
	return name && map_set_pointer(pairing->own, key, (void *)name) ? name : NULL;
}

static bool leave(struct pairing *pairing, struct vcpu *vcpu, const struct role *role,
		  const struct sample *sample)
{
	struct opening *opening = pairing_open(pairing, &vcpu->track, 0);

	vcpu->has_left = true;
	if (!opening || !sample_keep(&opening->start, sample, STACK_PART_USER))
		return false;
	opening->interval.fields.vcpu = vcpu->number - 1;
	return pairing->options.kind != RINGTAP_INTERVAL_VM_EXIT ||
	       (opening->interval.fields.name = name_of_exit(pairing, role, sample));
}

static bool enter(struct pairing *pairing, struct vcpu *vcpu, const struct sample *sample)
{
	struct opening *opening = track_find(&vcpu->track, 0);

	if (opening) {
		opening->interval.fields.vcpu = vcpu->number - 1;
		pairing_close(pairing, opening, sample->fields.time, sample->fields.cpu);
		return true;
	}
	if (!vcpu->has_left || pairing->options.kind != RINGTAP_INTERVAL_VM_EXIT)
		return true;
	if (!(opening = pairing_open(pairing, &vcpu->track, 0)) ||
	    !sample_keep(&opening->start, sample, STACK_PART_USER) ||
	    !(opening->interval.fields.name = pairing_name(pairing, "unknown")))
		return false;
	opening->interval.fields.vcpu = vcpu->number - 1;
	pairing_abandon(pairing, opening, RINGTAP_INTERVAL_NO_START);
	return true;
}

/* An exit may make several accesses, and the first names it. */
static bool name_access(struct pairing *pairing, struct vcpu *vcpu, const struct role *role,
			const struct sample *sample)
{
	const bool is_port = role->part->job == PORT;
	const uint64_t direction = role_field(role, sample, DIRECTION);
	struct opening *opening = track_find(&vcpu->track, 0);

	if (!opening || opening->interval.fields.name ||
	    pairing->options.kind !=
		    (is_port ? RINGTAP_INTERVAL_VM_PORT : RINGTAP_INTERVAL_VM_MEMORY))
		return true;
	return (opening->interval.fields.name = pairing_name(
			pairing, "%#" PRIx64 " %s", role_field(role, sample, ADDRESS),
			(is_port ? direction : direction == MEMORY_WRITE) ? "write" : "read"));
}

static bool take_sample(struct pairing *pairing, const struct role *role,
			const struct sample *sample)
{
	const struct ringtap_sample *fields = &sample->fields;
	struct vcpu *vcpu =
		(struct vcpu *)pairing_track(pairing, fields->pid, fields->tid, fields->cpu);

	if (!vcpu)
		return false;
	if (role->part->job >= PORT)
		return name_access(pairing, vcpu, role, sample);
	if (role->fields[VCPU].size)
		vcpu->number = (int32_t)(role_field(role, sample, VCPU) % INT32_MAX) + 1;
	return role->part->job == EXIT ? leave(pairing, vcpu, role, sample)
				       : enter(pairing, vcpu, sample);
}

static void release(struct pairing *pairing)
{
	map_release(pairing->own);
	free(pairing->own);
}

static const struct part parts[] = {
	{ "kvm:kvm_exit", EXIT, true, { "vcpu_id", "exit_reason", "isa", "ret", "esr_ec" } },
	{ "kvm:kvm_entry", ENTRY, false, { "vcpu_id" } },
	{ "kvm:kvm_pio", PORT, false, { "port", "rw" } },
	{ "kvm:kvm_mmio", MEMORY, false, { "gpa", "type" } },
	{ 0 },
};

const struct rules vm_exit_rules = {
	.measure = { RINGTAP_MEASURE_INTERVALS, "time in VM exits", "nanoseconds", true, true },
	.subject = "VM exits",
	.command = "kvm stat",
	.parts = parts,
	.track_size = sizeof(struct vcpu),
	.add_events = add_events,
	.begin = begin,
	.take_sample = take_sample,
	.release = release,
};
