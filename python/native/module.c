/* The module's entry point. */
#include "native.h"

static struct PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "ringtap._native",
	.m_doc = "The calls of libringtap that the package needs.",
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	PyMethodDef *const tables[] = { reader_functions, profile_functions, column_functions,
					field_functions,  record_functions,  ring_functions };
	OWNED *module = PyModule_Create(&definition);

	if (!module || PyModule_AddStringConstant(module, "version", ringtap_version()))
		return NULL;
	for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++)
		if (PyModule_AddFunctions(module, tables[i]))
			return NULL;
	return Py_NewRef(module);
}
