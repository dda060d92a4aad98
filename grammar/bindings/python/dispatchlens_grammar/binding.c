#include <Python.h>

typedef struct TSLanguage TSLanguage;
const TSLanguage *tree_sitter_mlir(void);

static PyObject *language(PyObject *self, PyObject *unused) {
  (void)self, (void)unused;
  return PyCapsule_New((void *)tree_sitter_mlir(), "tree_sitter.Language", NULL);
}

static PyMethodDef methods[] = {
    {"language", language, METH_NOARGS, "The MLIR grammar, for tree_sitter.Language."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_binding", NULL, 0, methods};

PyMODINIT_FUNC PyInit__binding(void) { return PyModuleDef_Init(&module); }
