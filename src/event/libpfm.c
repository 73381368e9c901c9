#include "event/libpfm.h"

#include <ctype.h>
#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>

enum {
	TABLE_LIMIT = 4096, /* a newer libpfm4 has more tables than its header here counts */
	TEXT_SIZE = 512
};

/* The library keeps its state in globals of its own, so it is started once and never unloaded. */
static struct {
	bool is_usable;
	__typeof__(pfm_get_pmu_info) *table_info;
	__typeof__(pfm_get_event_info) *event_info;
	__typeof__(pfm_get_event_attr_info) *attribute_info;
	__typeof__(pfm_get_event_next) *next_event;
	__typeof__(pfm_find_event) *find_event;
	__typeof__(pfm_get_os_event_encoding) *encode;
	__typeof__(pfm_strerror) *describe;
} pfm;

static void load(void)
{
	void *library = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_NODELETE);
	__typeof__(pfm_initialize) *initialise = library ? dlsym(library, "pfm_initialize") : NULL;

	pfm.is_usable = initialise && (pfm.table_info = dlsym(library, "pfm_get_pmu_info")) &&
			(pfm.event_info = dlsym(library, "pfm_get_event_info")) &&
			(pfm.attribute_info = dlsym(library, "pfm_get_event_attr_info")) &&
			(pfm.next_event = dlsym(library, "pfm_get_event_next")) &&
			(pfm.find_event = dlsym(library, "pfm_find_event")) &&
			(pfm.encode = dlsym(library, "pfm_get_os_event_encoding")) &&
			(pfm.describe = dlsym(library, "pfm_strerror"));
	/* If it fails, no table is present. */
	if (pfm.is_usable)
		initialise();
}

bool libpfm_is_usable(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return pfm.is_usable;
}

/* Whether it is a vendor's table for this processor. Others repeat the kernel's own names. */
static bool get_table(unsigned id, pfm_pmu_info_t *table)
{
	*table = (pfm_pmu_info_t){ .size = sizeof(*table) };
	return pfm.table_info((pfm_pmu_t)id, table) == PFM_SUCCESS && table->is_present &&
	       table->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool get_event(int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return index >= 0 && pfm.event_info(index, PFM_OS_PERF_EVENT, event) == PFM_SUCCESS;
}

static bool get_mask(const pfm_event_info_t *event, int index, pfm_event_attr_info_t *mask)
{
	*mask = (pfm_event_attr_info_t){ .size = sizeof(*mask) };
	return pfm.attribute_info(event->idx, index, PFM_OS_PERF_EVENT, mask) == PFM_SUCCESS &&
	       mask->type == PFM_ATTR_UMASK;
}

/* Finds the event with which the text begins. */
static bool find_event(const char *text, pfm_event_info_t *event)
{
	const char *table_end = strstr(text, "::"), *start = table_end ? table_end + 2 : text;
	char name[TEXT_SIZE];
	pfm_pmu_info_t table;

	snprintf(name, sizeof(name), "%.*s", (int)(start + strcspn(start, ".:") - text), text);
	return libpfm_is_usable() && get_event(pfm.find_event(name), event) &&
	       get_table(event->pmu, &table);
}

bool libpfm_has_event(const char *text)
{
	pfm_event_info_t event;

	return find_event(text, &event);
}

bool libpfm_has_mask(const char *text, const char *name)
{
	pfm_event_info_t event;
	pfm_event_attr_info_t mask;

	if (!find_event(text, &event))
		return false;
	for (int i = 0; i < event.nattrs; i++)
		if (get_mask(&event, i, &mask) && !strcmp(mask.name, name))
			return true;
	return false;
}

/* Returns one of the library's statuses. */
static int encode(const char *text, struct vendor_code *code)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
	int status = pfm.encode(text, PFM_PLM0 | PFM_PLM3 | PFM_PLMH, PFM_OS_PERF_EVENT, &request);
	/* The library leaves out guests unasked, and ringtap does not. */
	bool chose_guests = strcasestr(text, ":mg") || strcasestr(text, ":mh");

	*code = (struct vendor_code){ .type = attr.type,
				      .config = attr.config,
				      .config1 = attr.config1,
				      .config2 = attr.config2,
				      .excludes_user = attr.exclude_user,
				      .excludes_kernel = attr.exclude_kernel,
				      .excludes_hypervisor = attr.exclude_hv,
				      .excludes_host = chose_guests && attr.exclude_host,
				      .excludes_guests = chose_guests && attr.exclude_guest };
	return status;
}

static void lower_case(char *text)
{
	for (; *text; text++)
		*text = (char)tolower((unsigned char)*text);
}

static struct ringtap_error *explain(const char *text, int status)
{
	pfm_event_info_t event;
	char name[TEXT_SIZE];

	if (status == PFM_ERR_NOMEM)
		return error_no_memory();
	if (status == PFM_ERR_NOTSUPP)
		return error_advise(
			error_new(
				RINGTAP_ERROR_UNSUPPORTED,
				"this machine has no PMU for %s; virtual machines often have none",
				text),
			"see what there is with: ringtap list");
	snprintf(name, sizeof(name), "%s", find_event(text, &event) ? event.name : "vendor");
	lower_case(name);
	return error_advise(error_new(RINGTAP_ERROR_INVALID, "libpfm4 cannot encode '%s': %s", text,
				      pfm.describe(status)),
			    "see the names that it has with: ringtap list %s", name);
}

static bool add_code(vendor_codes *codes, const struct vendor_code *code)
{
	vector_for_each(other, codes)
		if (other->type == code->type)
			return true;
	return vector_push(codes, *code);
}

struct ringtap_error *libpfm_encode(const char *text, vendor_codes *codes)
{
	struct vendor_code code;
	pfm_pmu_info_t table;
	char in_table[2 * TEXT_SIZE];

	if (!libpfm_is_usable() || strlen(text) >= TEXT_SIZE)
		return error_new(RINGTAP_ERROR_INVALID, "'%s' is not the name of an event", text);
	int status = encode(text, &code);

	if (status == PFM_SUCCESS && !add_code(codes, &code))
		return error_no_memory();
	/* Each memory controller, and each kind of core, has a table of its own. */
	for (unsigned id = 0; id < TABLE_LIMIT && !strstr(text, "::"); id++) {
		if (!get_table(id, &table))
			continue;
		snprintf(in_table, sizeof(in_table), "%s::%s", table.name, text);
		if (encode(in_table, &code) == PFM_SUCCESS && !add_code(codes, &code))
			return error_no_memory();
	}
	return codes->count ? NULL : explain(text, status);
}

struct tour {
	libpfm_visitor *visit;
	void *context;
};

/* `mask` may be NULL. A name that does not encode, as when the kernel lacks its PMU, is skipped. */
static void visit_name(const struct tour *tour, const pfm_event_info_t *event,
		       const pfm_event_attr_info_t *mask)
{
	struct vendor_code code;
	char name[TEXT_SIZE];

	snprintf(name, sizeof(name), "%s%s%s", event->name, mask ? "." : "",
		 mask ? mask->name : "");
	lower_case(name);
	if (encode(name, &code) == PFM_SUCCESS)
		tour->visit(tour->context, name, (mask ? mask->desc : event->desc) ?: "");
}

static void visit_event(const struct tour *tour, const pfm_event_info_t *event)
{
	pfm_event_attr_info_t mask;
	bool has_masks = false;

	/* An event that several tables have is visited in the one that its bare name finds. */
	if (pfm.find_event(event->name) != event->idx)
		return;
	for (int i = 0; i < event->nattrs; i++) {
		if (get_mask(event, i, &mask)) {
			visit_name(tour, event, &mask);
			has_masks = true;
		}
	}
	if (!has_masks)
		visit_name(tour, event, NULL);
}

void libpfm_visit(bool has_core_pmu, libpfm_visitor *visit, void *context)
{
	const struct tour tour = { .visit = visit, .context = context };
	pfm_pmu_info_t table;
	pfm_event_info_t event;

	for (unsigned id = 0; id < TABLE_LIMIT && libpfm_is_usable(); id++) {
		if (!get_table(id, &table) || (table.type == PFM_PMU_TYPE_CORE && !has_core_pmu))
			continue;
		for (int index = table.first_event; index >= 0; index = pfm.next_event(index))
			if (get_event(index, &event))
				visit_event(&tour, &event);
	}
}
