#include "runtime/hotspot/hotspot_sites.h"

#include "runtime/hotspot/hotspot_scopes.h"
#include "runtime/hotspot/hotspot_x86.h"

static bool is_adapter(const struct hotspot_blob *blob)
{
	return starts_with(blob->name, "I2C/C2I") || starts_with(blob->name, "MethodHandles");
}

static enum hotspot_shape shape_at(const struct hotspot_blob *blob, uint64_t pc,
				   const unsigned char *code)
{
	if (is_adapter(blob))
		return SHAPE_ADAPTER;
	if (starts_with(blob->name, "vtable") || starts_with(blob->name, "InlineCache"))
		return SHAPE_FRAMELESS;
	if (!blob->method)
		return SHAPE_UNKNOWN;
	/* The intrinsics of method handles only jump. */
	if (pc <= blob->entry || !blob->frame_size || (pc >= blob->stubs && blob->points.size))
		return SHAPE_FRAMELESS;
	if (pc < blob->complete)
		return hotspot_x86_prologue(code);
	return hotspot_x86_body(code);
}

/* Returns how many frames there are. */
static uint32_t describe(struct hotspot_jvm *jvm, const struct hotspot_blob *blob, uint64_t pc,
			 bool is_exact, struct hotspot_site *site, uint64_t *frames)
{
	unsigned char bytes[2 * HOTSPOT_CODE_REACH];
	const unsigned char *code = bytes + HOTSPOT_CODE_REACH;

	if (!hotspot_read(jvm->process, pc - HOTSPOT_CODE_REACH, bytes, sizeof(bytes)))
		return 0;
	site->shape = is_exact		 ? shape_at(blob, pc, code)
		      : blob->frame_size ? SHAPE_WHOLE
					 : SHAPE_UNKNOWN;
	site->is_deoptimised = !is_exact && blob->method &&
			       (pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1]);
	site->is_return = site->is_deoptimised || hotspot_x86_follows_call(code);
	if (!blob->method) {
		const char *name = pc == jvm->call_return ? "call_stub" : blob->name;

		*frames = runtime_frame(
			jvm->process, (struct managed_frame){ .name = name, .is_compiled = true });
		return 1;
	}
	if (!is_exact && hotspot_has_point(jvm, blob, pc))
		site->is_return = true;
	else if (!is_exact && !site->is_return)
		return 0;
	if (site->shape != SHAPE_WHOLE || pc < blob->complete || site->is_deoptimised)
		return hotspot_scopes_root(jvm, blob, frames);
	return hotspot_scopes_at(jvm, blob, pc, is_exact, frames);
}

const struct hotspot_site *hotspot_site_at(struct hotspot_jvm *jvm, uint64_t address, bool is_exact)
{
	const uint64_t key = address << 1 | is_exact;

	if (!hotspot_heap_of(jvm, address))
		return NULL;
	struct hotspot_site *known = map_pointer(&jvm->sites, key);

	if (known && hotspot_blob_again(jvm, known->blob, known->serial))
		return known;
	const struct hotspot_blob *blob = hotspot_blob_find(jvm, address);

	if (!blob)
		return NULL;
	uint64_t frames[HOTSPOT_INLINE_LIMIT];
	struct hotspot_site head = { .blob = blob->start,
				     .serial = blob->serial,
				     .frame_size = (uint32_t)blob->frame_size,
				     .is_method = blob->method,
				     .original_pc = blob->original_pc };

	head.count = describe(jvm, blob, address + !is_exact, is_exact, &head, frames);
	if (!head.count)
		return NULL;
	const size_t size = head.count * sizeof(*frames);
	AUTO_FREE struct hotspot_site *site = malloc(sizeof(head) + size);

	if (!shortage_check(jvm->process->shortage,
			    site && map_set_pointer(&jvm->sites, key, site)))
		return NULL;
	free(known);
	*site = head;
	memcpy(site->frames, frames, size);
	jvm->cached_size += sizeof(head) + size + 4 * sizeof(struct map_slot);
	return take(site);
}

void hotspot_sites_forget(struct hotspot_jvm *jvm)
{
	map_for_each(slot, &jvm->sites)
		free(slot->pointer);
	map_release(&jvm->sites);
}
