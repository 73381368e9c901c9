/* An add-on of Node whose export is a function: it calls its argument from call_back(). */
#include <stddef.h>

#include "burn.h"

/* Node-API is a stable ABI, in which these are opaque pointers. */
typedef void *callback_fn(void *env, void *info);
int napi_create_function(void *env, const char *name, size_t length, callback_fn *callback,
			 void *data, void **result);
int napi_get_cb_info(void *env, void *info, size_t *count, void **arguments, void **self,
		     void **data);
int napi_call_function(void *env, void *self, void *function, size_t count, void **arguments,
		       void **result);

static DISTINCT void *call_back(void *env, void *info)
{
	void *function, *self, *result = NULL;
	size_t count = 1;

	napi_get_cb_info(env, info, &count, &function, &self, NULL);
	take_steps(20000);
	napi_call_function(env, self, function, 0, NULL, &result);
	return result;
}

void *napi_register_module_v1(void *env, void *exports)
{
	napi_create_function(env, "", 0, call_back, NULL, &exports);
	return exports;
}
