#include "event/vendor.h"

/*
 * Where libpfm4 does not know a core PMU's type, it gives a raw event for the kind of core that
 * comes first. Another kind would take the same code for something else.
 */
const struct vendor_code *vendor_code_for(const vendor_codes *codes, const struct pmu *pmu)
{
	bool is_first_core = pmu->is_core && (!pmu->is_hybrid || (pmu->cpus && *pmu->cpus == '0'));
	const struct vendor_code *raw = NULL;

	vector_for_each(code, codes) {
		if (code->type == pmu->type)
			return code;
		if (code->type == PERF_TYPE_RAW && is_first_core)
			raw = code;
	}
	return raw;
}

void vendor_code_apply(const struct vendor_code *code, struct event_spec *spec)
{
	struct perf_event_attr *attr = &spec->attr;

	attr->config = code->config;
	attr->config1 = code->config1;
	attr->config2 = code->config2;
	attr->exclude_host = code->excludes_host;
	attr->exclude_guest = code->excludes_guests;
	if (!code->excludes_user && !code->excludes_kernel)
		return;
	attr->exclude_user = code->excludes_user;
	attr->exclude_kernel = code->excludes_kernel;
	attr->exclude_hv = code->excludes_hypervisor;
	spec->chose_levels = true;
}

struct ringtap_error *vendor_name_apply(const char *name, const struct pmu *pmu,
					struct event_spec *spec)
{
	AUTO_VECTOR vendor_codes codes = { 0 };
	struct ringtap_error *error = libpfm_encode(name, &codes);
	const struct vendor_code *code = vendor_code_for(&codes, pmu);

	if (error)
		return error;
	if (!code)
		return error_advise(error_new(RINGTAP_ERROR_NOT_FOUND,
					      "libpfm4 has %s, but not for %s", name, pmu->name),
				    "give the name alone, without the PMU");
	vendor_code_apply(code, spec);
	return NULL;
}
